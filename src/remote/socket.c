/*
 * socket.c: the transport under a native client.
 */
#include "postgres.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "remote/socket.h"

#define LAST_LOOK_MS 1000

/*
 * WaitLatchOrSocket takes five system calls to make and free a set for each wait. So the last one is kept. One for each
 * socket would halve the number of scans that the limit on open files allows.
 */
static WaitEventSet *wait_set;
static pgsocket wait_set_fd = PGINVALID_SOCKET;

enum
{
    SOCKET_POSITION,
    LATCH_POSITION,
    NUM_WAIT_EVENTS = 3,
};

static void
free_wait_set(void)
{
    if (wait_set != NULL)
        FreeWaitEventSet(wait_set);
    wait_set = NULL;
    wait_set_fd = PGINVALID_SOCKET;
}

static void
prepare_wait_set(pgsocket fd, int readiness)
{
    if (wait_set_fd == fd)
    {
        /* Neither makes a system call unless there is a change. */
        ModifyWaitEvent(wait_set, SOCKET_POSITION, readiness, NULL);
        ModifyWaitEvent(wait_set, LATCH_POSITION, WL_LATCH_SET, MyLatch);
        return;
    }
    free_wait_set();
#if PG_VERSION_NUM >= 170000
    wait_set = CreateWaitEventSet(NULL, NUM_WAIT_EVENTS);
#else
    wait_set = CreateWaitEventSet(TopMemoryContext, NUM_WAIT_EVENTS);
#endif
    AddWaitEventToSet(wait_set, readiness, fd, NULL, NULL);
    AddWaitEventToSet(wait_set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
    if (IsUnderPostmaster)
        AddWaitEventToSet(wait_set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
    wait_set_fd = fd;
}

static TimestampTz
deadline_after(int timeout_ms)
{
    return timeout_ms > 0 ? TimestampTzPlusMilliseconds(GetCurrentTimestamp(), (int64) timeout_ms) : 0;
}

void
socket_set_timeout(Socket *sock, int timeout_ms)
{
    sock->deadline = deadline_after(timeout_ms);
}

static uint32
wait_event_of(const Socket *sock, int readiness)
{
#if PG_VERSION_NUM >= 170000
    static const char *const names[] = {"ChcFdwConnect", "ChcFdwReceive", "ChcFdwSend"};
    static uint32 events[lengthof(names)];
    int which = sock->is_connecting ? 0 : readiness == WL_SOCKET_READABLE ? 1 : 2;

    if (events[which] == 0)
        events[which] = WaitEventExtensionNew(names[which]);
    return events[which];
#else
    return PG_WAIT_EXTENSION;
#endif
}

static int
time_out(Socket *sock, chc_error *err)
{
    sock->has_timed_out = true;
    return chc_fail(err, CHC_ERR_IO, "timed out");
}

/* Returns false if the time is up. */
static bool
wait_until(const Socket *sock, int readiness, TimestampTz deadline)
{
    WaitEvent event = {};

    while (!(event.events & readiness))
    {
        long timeout_ms = deadline != 0 ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline) : -1;

        if (timeout_ms == 0)
            return false;
        prepare_wait_set(sock->fd, readiness);
        if (WaitEventSetWait(wait_set, timeout_ms, &event, 1, wait_event_of(sock, readiness)) > 0 &&
            (event.events & WL_LATCH_SET))
        {
            ResetLatch(MyLatch);
            CHECK_FOR_INTERRUPTS();
        }
    }
    return true;
}

static int
wait_until_ready(Socket *sock, int readiness, chc_error *err)
{
    if (sock->aborting)
        return time_out(sock, err);
    while (!wait_until(sock, readiness, sock->deadline != 0 ? sock->deadline : deadline_after(sock->patience_ms)))
    {
        if (sock->deadline != 0 || sock->is_worth_waiting == NULL)
            return time_out(sock, err);
        if (!sock->is_worth_waiting(sock)) /* which takes time */
            return wait_until(sock, readiness, deadline_after(LAST_LOOK_MS)) ? CHC_OK : time_out(sock, err);
    }
    return CHC_OK;
}

/* A backend ignores SIGPIPE. */
static int
try_transfer(const Socket *sock, Transfer *transfer, chc_error *err)
{
    if (sock->tls != NULL)
        return tls_transfer(sock->tls, transfer, err);

    bool is_write = transfer->kind == TRANSFER_WRITE;
    char *at = transfer->data + transfer->done;
    size_t len = transfer->len - transfer->done;
    ssize_t count =
        is_write ? send(sock->fd, at, len, 0) : recv(sock->fd, at, len, transfer->kind == TRANSFER_PEEK ? MSG_PEEK : 0);

    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    transfer->done += (size_t) Max(count, 0);
    transfer->awaits = count >= 0 ? 0 : is_write ? WL_SOCKET_WRITEABLE : WL_SOCKET_READABLE;
    return CHC_OK;
}

/* Until some bytes have moved, or there is nothing to wait for. */
static int
make_progress(Socket *sock, Transfer *transfer, chc_error *err)
{
    size_t before = transfer->done;

    for (;;)
    {
        CHC_TRY(try_transfer(sock, transfer, err));
        if (transfer->done > before || transfer->awaits == 0)
            return CHC_OK;
        CHC_TRY(wait_until_ready(sock, transfer->awaits, err));
    }
}

static int
socket_read(void *ud, void *into, size_t capacity, size_t *got, chc_error *err)
{
    Socket *sock = ud;
    Transfer transfer = {.kind = TRANSFER_READ, .data = into, .len = capacity};

    CHECK_FOR_INTERRUPTS(); /* a fast server never makes us wait */

    /* A read now would most likely find nothing. But what has arrived counts even after the deadline. */
    if (sock->is_drained && sock->deadline == 0 && sock->tls == NULL)
        CHC_TRY(wait_until_ready(sock, WL_SOCKET_READABLE, err));
    CHC_TRY(make_progress(sock, &transfer, err));
    if (transfer.done == 0)
        return chc_fail(err, CHC_ERR_IO, "the server closed the connection");
    *got = transfer.done;
    sock->received_bytes += *got;
    sock->is_drained = *got < capacity;
    return CHC_OK;
}

static int
socket_write(void *ud, const void *data, size_t len, chc_error *err)
{
    Socket *sock = ud;
    Transfer transfer = {.kind = TRANSFER_WRITE, .data = (char *) data, .len = len};

    sock->is_drained = true;
    while (transfer.done < len)
        CHC_TRY(make_progress(sock, &transfer, err));
    sock->sent_bytes += len;
    return CHC_OK;
}

/* This must not go through TLS, which would take the bytes that the other wait is to see. */
int
socket_time_out(Socket *sock, chc_error *err)
{
    char byte;

    return recv(sock->fd, &byte, 1, MSG_PEEK) < 0 && errno == EAGAIN ? time_out(sock, err) : CHC_OK;
}

chc_io
socket_io(Socket *sock)
{
    return (chc_io){.read = socket_read, .write = socket_write, .ud = sock};
}

bool
socket_is_quiet(const Socket *sock)
{
    char byte;
    Transfer transfer = {.kind = TRANSFER_PEEK, .data = &byte, .len = 1};
    chc_error ignored;

    return try_transfer(sock, &transfer, &ignored) == CHC_OK && transfer.awaits != 0;
}

void
socket_close(Socket *sock)
{
    if (sock->fd == PGINVALID_SOCKET)
        return;
    if (sock->tls != NULL)
        tls_free(sock->tls);
    if (wait_set_fd == sock->fd)
        free_wait_set();
    closesocket(sock->fd);
    ReleaseExternalFD();
    *sock = (Socket){.fd = PGINVALID_SOCKET};
}

/* 0 leaves it as it is. */
static bool
set_option(const Socket *sock, int level, int name, int value)
{
    return value == 0 || setsockopt(sock->fd, level, name, &value, sizeof(value)) == 0;
}

static bool
set_options(const Socket *sock, const Keepalives *keepalives)
{
    return set_option(sock, IPPROTO_TCP, TCP_NODELAY, true) &&
           set_option(sock, SOL_SOCKET, SO_KEEPALIVE, keepalives->are_on) &&
           set_option(sock, IPPROTO_TCP, TCP_KEEPIDLE, (keepalives->idle_ms + 999) / 1000) &&
           set_option(sock, IPPROTO_TCP, TCP_KEEPINTVL, (keepalives->interval_ms + 999) / 1000) &&
           set_option(sock, IPPROTO_TCP, TCP_KEEPCNT, keepalives->count);
}

int
socket_connect(Socket *sock, const SockAddr *address, const Keepalives *keepalives, chc_error *err)
{
    int failure = 0;
    socklen_t size = sizeof(failure);

    if (!AcquireExternalFD())
        return chc_fail(err, CHC_ERR_IO, "too many open files; max_files_per_process sets the limit");
    sock->fd = socket(address->addr.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sock->fd == PGINVALID_SOCKET)
    {
        ReleaseExternalFD();
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    }
    if (!set_options(sock, keepalives) ||
        (connect(sock->fd, (const struct sockaddr *) &address->addr, address->salen) < 0 && errno != EINPROGRESS &&
         errno != EINTR))
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    CHC_TRY(wait_until_ready(sock, WL_SOCKET_CONNECTED, err));
    if (getsockopt(sock->fd, SOL_SOCKET, SO_ERROR, &failure, &size) < 0)
        failure = errno;
    return failure != 0 ? chc_fail(err, CHC_ERR_IO, "%s", strerror(failure)) : CHC_OK;
}

int
socket_start_tls(Socket *sock, const char *host, const TlsOptions *options, chc_error *err)
{
    sock->tls = tls_new(sock->fd, host, options);
    return make_progress(sock, &(Transfer){.kind = TRANSFER_HANDSHAKE}, err);
}
