/*
 * query.h: run SQL on a foreign server, and read its result a block at a time.
 *
 * A query has a connection to itself. If the memory context that it was started in goes first, as it does after an
 * error, the query is cancelled and the connection closed.
 */
#ifndef CHC_REMOTE_QUERY_H
#define CHC_REMOTE_QUERY_H

#include "native/block.h"

typedef struct RemoteQuery RemoteQuery;

/* Sends a SELECT, in the database's encoding, and waits for its header, which must have ncolumns columns. */
RemoteQuery *query_start(Oid serverid, Oid userid, const char *sql, size_t ncolumns);

/* The result's types. Valid until query_end. */
const chc_block *query_header(const RemoteQuery *query);

/* The next rows, valid until the next call. NULL after the last. */
const chc_block *query_next(RemoteQuery *query);

/* Frees the query, and cancels it if rows remain. */
void query_end(RemoteQuery *query);

/* Runs any statement to its end, and drops its rows. */
void query_execute(Oid serverid, Oid userid, const char *sql);

#endif
