/*
 * connection.h: one logged-in session with a ClickHouse server.
 */
#ifndef CHC_REMOTE_CONNECTION_H
#define CHC_REMOTE_CONNECTION_H

#include "lib/ilist.h"

#include "native/client.h"
#include "remote/endpoint.h"
#include "remote/options.h"

/* One address of one of a server's hosts. */
typedef struct Place
{
    int host; /* its index among the endpoints */
    SockAddr address;
} Place;

typedef struct Connection
{
    MemoryContext context; /* holds the connection and its buffers */
    char *server_name;
    Options options;
    Place place;
    Socket socket;
    chc_allocator allocator;
    chc_client client;
    dlist_node link; /* in all_connections */
    bool busy;       /* a query has been sent and has not ended */

    /* for pool.c */
    struct Pool *pool;
    uint64 generation;
    TimestampTz idle_since; /* 0 while it is in use */
    dlist_node node;
} Connection;

/* Appends the block to `out` in frames, and returns those. */
chc_bytes frame_block(chc_output *out, chc_bytes block, chc_compression compression);

/* Those of this backend. */
extern dlist_head all_connections;

/*
 * Its context is a child of CurrentMemoryContext, and deleting that closes the connection. So an error, which deletes
 * the query's context, leaks nothing.
 */
Connection *connection_new(const char *server_name, const Options *options);

const Endpoint *connection_endpoint(const Connection *conn);

/* Connects to conn->place within connect_timeout. After a failure, it may be called again. */
int connection_log_in(Connection *conn, chc_error *err);

/* These try another connection to the same place. The first logs in with an empty password, and may raise an error. */
bool connection_needs_password(const Connection *conn);
bool connection_port_speaks_tls(const Connection *conn);

/* Limits each wait from now on. With allows_silence, a wait goes on for as long as the server takes new connections. */
void connection_set_patience(Connection *conn, int patience_ms, bool allows_silence);

/* Cancels any query, without waiting for the server. */
void connection_close(Connection *conn);

/* Raises the error for a failed call on conn->client. The hint, which may be NULL, is for one that is no exception. */
void connection_raise(const Connection *conn, const chc_error *err, const char *hint);

char *describe_error(const chc_error *err);

#endif
