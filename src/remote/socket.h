/*
 * socket.h: a TCP connection whose every wait is a latch wait, so that cancel and statement_timeout end it.
 */
#ifndef CHC_REMOTE_SOCKET_H
#define CHC_REMOTE_SOCKET_H

#include "datatype/timestamp.h"

#include "native/input.h"

struct addrinfo;

/* Initialize with (Socket) {.fd = PGINVALID_SOCKET}. */
typedef struct Socket
{
    pgsocket fd;
    TimestampTz deadline;       /* 0 for none */
    int patience_ms;            /* the longest that one wait may take; 0 for no limit */
    bool aborting;              /* neither wait nor raise: what cannot be done at once fails */
    bool is_drained;            /* the last call was a write, or a read that left nothing */
    bool is_loopback;           /* the peer is on this machine */
    uint64 received_bytes;      /* since the owner last cleared it */
    struct addrinfo *addresses; /* while connecting */
} Socket;

/* Tries each address of the host in turn. The timeout is for each, and stays in force as the deadline. */
int socket_connect(Socket *sock, const char *host, int port, int timeout_ms, chc_error *err);

/* I/O fails once this much time has passed. 0 means never. */
void socket_set_timeout(Socket *sock, int timeout_ms);

/* Neither bytes nor the end of the stream are waiting to be read. */
bool socket_is_quiet(const Socket *sock);

chc_io socket_io(Socket *sock);

/* Never waits or raises, and may be called again. */
void socket_close(Socket *sock);

#endif
