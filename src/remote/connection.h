/*
 * connection.h: one logged-in session with a ClickHouse server.
 */
#ifndef CHC_REMOTE_CONNECTION_H
#define CHC_REMOTE_CONNECTION_H

#include "lib/ilist.h"

#include "native/client.h"
#include "remote/options.h"
#include "remote/socket.h"

typedef struct Connection
{
    MemoryContext context; /* holds the connection and its buffers */
    char *server_name;
    Socket socket;
    chc_allocator allocator;
    chc_client client;
    bool busy; /* a query has been sent and has not ended */

    /* for pool.c */
    struct Pool *pool;
    uint64 generation;
    TimestampTz idle_since;
    dlist_node node;
} Connection;

/* Appends the block to `out` in frames, and returns those. */
chc_bytes frame_block(chc_output *out, chc_bytes block, chc_compression compression);

/*
 * Raises an error if it cannot log in. The connection's context is a child of CurrentMemoryContext, and deleting it
 * closes the connection. So an error, which deletes the query's context, leaks nothing.
 */
Connection *connection_open(const char *server_name, const Options *options);

/* Tries to log in with an empty password. */
bool connection_needs_password(const char *server_name, const Options *options);

/* Cancels any query, without waiting for the server. */
void connection_close(Connection *conn);

/* Raises the error for a failed call on conn->client. */
void connection_raise(const Connection *conn, const chc_error *err);

#endif
