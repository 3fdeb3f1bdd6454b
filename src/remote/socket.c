/*
 * socket.c: the transport under a native client.
 */
#include "postgres.h"

#include <netdb.h>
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

static int
wait_until_ready(const Socket *sock, int readiness, chc_error *err)
{
    TimestampTz deadline = sock->deadline == 0 ? deadline_after(sock->patience_ms) : sock->deadline;
    WaitEvent event = {};

    while (!(event.events & readiness))
    {
        long timeout_ms = deadline != 0 ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline) : -1;

        if (timeout_ms == 0 || sock->aborting)
            return chc_fail(err, CHC_ERR_IO, "timed out");
        prepare_wait_set(sock->fd, readiness);
        if (WaitEventSetWait(wait_set, timeout_ms, &event, 1, PG_WAIT_EXTENSION) > 0 && (event.events & WL_LATCH_SET))
        {
            ResetLatch(MyLatch);
            CHECK_FOR_INTERRUPTS();
        }
    }
    return CHC_OK;
}

/* After a failed call: CHC_OK if it is worth making again. */
static int
prepare_retry(const Socket *sock, int readiness, chc_error *err)
{
    if (errno != EAGAIN && errno != EINTR)
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    return wait_until_ready(sock, readiness, err);
}

static int
socket_read(void *ud, void *into, size_t capacity, size_t *got, chc_error *err)
{
    Socket *sock = ud;
    ssize_t received;

    CHECK_FOR_INTERRUPTS(); /* a fast server never makes us wait */

    /* A read now would most likely find nothing. But what has arrived counts even after the deadline. */
    if (sock->is_drained && sock->deadline == 0)
        CHC_TRY(wait_until_ready(sock, WL_SOCKET_READABLE, err));
    while ((received = recv(sock->fd, into, capacity, 0)) < 0)
        CHC_TRY(prepare_retry(sock, WL_SOCKET_READABLE, err));
    if (received == 0)
        return chc_fail(err, CHC_ERR_IO, "the server closed the connection");
    *got = (size_t) received;
    sock->received_bytes += *got;
    sock->is_drained = *got < capacity;
    return CHC_OK;
}

/* A backend ignores SIGPIPE. */
static int
socket_write(void *ud, const void *data, size_t len, chc_error *err)
{
    Socket *sock = ud;

    sock->is_drained = true;
    for (size_t done = 0; done < len;)
    {
        ssize_t sent = send(sock->fd, (const char *) data + done, len - done, 0);

        if (sent < 0)
            CHC_TRY(prepare_retry(sock, WL_SOCKET_WRITEABLE, err));
        else
            done += (size_t) sent;
    }
    return CHC_OK;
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

    return recv(sock->fd, &byte, 1, MSG_PEEK) < 0 && errno == EAGAIN;
}

static void
close_descriptor(Socket *sock)
{
    if (sock->fd == PGINVALID_SOCKET)
        return;
    if (wait_set_fd == sock->fd)
        free_wait_set();
    closesocket(sock->fd);
    ReleaseExternalFD();
    sock->fd = PGINVALID_SOCKET;
}

static void
forget_addresses(Socket *sock)
{
    if (sock->addresses != NULL)
        freeaddrinfo(sock->addresses);
    sock->addresses = NULL;
}

void
socket_close(Socket *sock)
{
    close_descriptor(sock);
    forget_addresses(sock);
}

static bool
is_loopback(const struct addrinfo *address)
{
    if (address->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *) address->ai_addr)->sin6_addr);
    return ntohl(((const struct sockaddr_in *) address->ai_addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static int
connect_to_address(Socket *sock, const struct addrinfo *address, chc_error *err)
{
    const int on = 1;
    int failure = 0;
    socklen_t size = sizeof(failure);

    if (!AcquireExternalFD())
        return chc_fail(err, CHC_ERR_IO, "too many open files; max_files_per_process sets the limit");
    sock->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sock->fd == PGINVALID_SOCKET)
    {
        ReleaseExternalFD();
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    }
    if (setsockopt(sock->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0 ||
        setsockopt(sock->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) < 0 ||
        (connect(sock->fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS && errno != EINTR))
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(errno));
    CHC_TRY(wait_until_ready(sock, WL_SOCKET_CONNECTED, err));
    if (getsockopt(sock->fd, SOL_SOCKET, SO_ERROR, &failure, &size) < 0)
        failure = errno;
    if (failure != 0)
        return chc_fail(err, CHC_ERR_IO, "%s", strerror(failure));
    sock->is_loopback = is_loopback(address);
    return CHC_OK;
}

int
socket_connect(Socket *sock, const char *host, int port, int timeout_ms, chc_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char service[16];
    int status = CHC_ERR_IO;

    snprintf(service, sizeof(service), "%d", port);

    int failure = getaddrinfo(host, service, &hints, &sock->addresses);

    if (failure != 0)
        return chc_fail(err, CHC_ERR_IO, "could not look up the host name: %s", gai_strerror(failure));
    for (const struct addrinfo *address = sock->addresses; address != NULL && status != CHC_OK;
         address = address->ai_next)
    {
        close_descriptor(sock);
        socket_set_timeout(sock, timeout_ms);
        status = connect_to_address(sock, address, err);
    }
    forget_addresses(sock);
    return status;
}
