/*
 * query.h: run SQL on a foreign server, and read its result a block at a time.
 *
 * A query has a connection to itself. If the memory context that it was started in goes first, as it does after an
 * error, the query is cancelled and the connection closed.
 */
#ifndef CHC_REMOTE_QUERY_H
#define CHC_REMOTE_QUERY_H

#include "native/block.h"
#include "remote/pool.h"

typedef struct RemoteQuery RemoteQuery;

typedef struct Request
{
    Account account;
    const char *sql; /* in the database's encoding */
    size_t ncolumns;
    const char *final;    /* the value of that setting, or NULL */
    bool is_refused_late; /* a refusal may come from another server, so the start lasts until the first rows */

    /*
     * NULL, or called when the server refuses the query at its start. It may change the request, and returns whether it
     * has. If the user may not change `final`, the query is sent again without it in either case.
     */
    bool (*amend)(struct Request *request, const chc_exception *exception);
} Request;

/* Sends a SELECT and waits for its header, which must have ncolumns columns. */
RemoteQuery *query_start(Request *request);

/* The result's types. Valid until query_end. */
const chc_block *query_header(const RemoteQuery *query);

/* The next rows, valid until the next call. NULL after the last. */
const chc_block *query_next(RemoteQuery *query);

/* Frees the query, and cancels it if rows remain. */
void query_end(RemoteQuery *query);

/* Runs any statement to its end, and drops its rows. */
void query_execute(Account account, const char *sql);

#endif
