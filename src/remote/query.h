/*
 * query.h: run SQL on a foreign server, and read its result a block at a time.
 *
 * A query has a connection to itself. If the memory context that it was started in goes first, as it does after an
 * error, the query is cancelled and the connection closed.
 */
#ifndef CHC_REMOTE_QUERY_H
#define CHC_REMOTE_QUERY_H

#include "native/block.h"
#include "remote/blocks.h"
#include "remote/pool.h"
#include "remote/query_id.h"
#include "remote/settings.h"

typedef struct RemoteQuery RemoteQuery;

/* A table that goes with a query. */
typedef struct External
{
    const char *name;
    Blocks blocks;  /* in the spool, or else */
    List *unframed; /* a bytea for each block */
} External;

typedef struct Request
{
    Account account;
    const Login *login; /* NULL, or what to use instead of the account, with its settings */
    Purpose purpose;
    const char *sql; /* in the database's encoding */
    size_t ncolumns; /* not checked if is_verbatim */
    List *externals;
    int patience_ms;        /* as in a Socket, or 0 for the server's receive_timeout */
    const char *final;      /* the value of that setting, or NULL */
    bool is_refused_late;   /* a refusal may come from another server, so the start lasts until the first rows */
    bool aggregates;        /* the SQL does, and so needs the settings of OPTIONAL_AGGREGATES */
    bool keeps_join_order;  /* the server is not to choose its own */
    bool has_user_settings; /* send those of the server's option and of chc_fdw.settings */
    bool is_verbatim;       /* the SQL is a user's own. It could hold a password, so errors do not quote it */
    bool is_secret;    /* it may hold or read what the user is not to see, so only the log gets ClickHouse's words */
    bool is_withdrawn; /* the caller will do without the result, so the server's exception is not raised */

    /*
     * NULL, or called when the server refuses the query at its start. It may change the request, and returns whether it
     * has. If the user may not change `final`, the query is sent again without it in either case. It may also set
     * is_withdrawn.
     */
    bool (*amend)(struct Request *request, const chc_exception *exception);

    /*
     * NULL, or called before any exception of the server is raised, at the start or later. What it returns becomes
     * is_withdrawn. A request that has it must outlive its query.
     */
    bool (*withdraws)(struct Request *request, const chc_exception *exception);
} Request;

typedef struct QueryStats
{
    char id[QUERY_ID_SIZE];               /* as in system.query_log */
    uint64 read_rows, read_bytes;         /* by the server */
    uint64 received_rows, received_bytes; /* off the socket */
} QueryStats;

/* Sends a SELECT or INSERT and waits for its header, which must have ncolumns columns. NULL if it is withdrawn. */
RemoteQuery *query_start(Request *request);

/* The result's types. Valid until query_end. */
const chc_block *query_header(const RemoteQuery *query);

/* The next rows, valid until the next call. NULL after the last, or once the request is withdrawn. */
const chc_block *query_next(RemoteQuery *query);

/* Whether query_next need not wait for the server. If it must, the socket becomes readable. It voids the last rows. */
bool query_is_ready(RemoteQuery *query);
pgsocket query_socket(const RemoteQuery *query);

/* For a caller that waits on that socket: when to give up, or 0 for never. Raises the error if that time has come. */
TimestampTz query_deadline(RemoteQuery *query);

/* For an INSERT: sends a block that is in frames. */
void query_send(RemoteQuery *query, chc_bytes frames);

/* Waits until the server has stored them all. */
void query_finish(RemoteQuery *query);

/* The figures so far. They outlast an error. */
QueryStats query_stats(const RemoteQuery *query);

/* Frees the query, and cancels it if rows remain. */
void query_end(RemoteQuery *query);

/* Runs a statement to its end, and drops its rows. */
void query_run(Request *request);

/* The same for any that a user gives. */
void query_execute(Account account, const char *sql);

#endif
