/*
 * socket.h: a TCP connection, with or without TLS, whose every wait is a latch wait. So cancel and statement_timeout
 * end it.
 */
#ifndef CHC_REMOTE_SOCKET_H
#define CHC_REMOTE_SOCKET_H

#include "datatype/timestamp.h"
#include "libpq/pqcomm.h"

#include "native/input.h"
#include "remote/tls.h"

typedef struct Keepalives
{
    bool are_on;
    int idle_ms, interval_ms, count; /* 0 for the system's default */
} Keepalives;

/* Initialize with (Socket) {.fd = PGINVALID_SOCKET}. */
typedef struct Socket
{
    pgsocket fd;
    Tls *tls;             /* NULL for plain text */
    TimestampTz deadline; /* 0 for none */
    int patience_ms;      /* the longest that one wait may take; 0 for no limit */

    /* NULL, or asked when patience has run out. If it says yes, the wait starts again. */
    bool (*is_worth_waiting)(const struct Socket *sock);

    bool is_connecting; /* for the name of a wait */
    bool aborting;      /* neither wait nor raise: what cannot be done at once fails */
    bool is_drained;    /* the last call was a write, or a read that left nothing */
    bool has_timed_out;
    uint64 received_bytes, sent_bytes; /* since the owner last cleared them */
} Socket;

int socket_connect(Socket *sock, const SockAddr *address, const Keepalives *keepalives, chc_error *err);
int socket_start_tls(Socket *sock, const char *host, const TlsOptions *options, chc_error *err);

/* Of two, where 0 is no limit. */
static inline int
shorter_timeout(int a_ms, int b_ms)
{
    return a_ms > 0 && (b_ms == 0 || a_ms < b_ms) ? a_ms : b_ms;
}

/* I/O fails once this much time has passed. 0 means never. */
void socket_set_timeout(Socket *sock, int timeout_ms);

/* Neither bytes nor the end of the stream are waiting to be read. When some come, the descriptor becomes readable. */
bool socket_is_quiet(const Socket *sock);

/* For a wait that is made elsewhere, and has run out of patience. It fails unless the descriptor is readable. */
int socket_time_out(Socket *sock, chc_error *err);

chc_io socket_io(Socket *sock);

/* Never waits or raises, and may be called again. */
void socket_close(Socket *sock);

#endif
