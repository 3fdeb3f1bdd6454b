/*
 * query_state.h: what query.c and query_failure.c share.
 */
#ifndef CHC_REMOTE_QUERY_STATE_H
#define CHC_REMOTE_QUERY_STATE_H

#include "remote/progress.h"
#include "remote/query.h"

struct RemoteQuery
{
    MemoryContext context; /* the parent of the connection's */
    Connection *conn;      /* NULL after an error */
    Request *request;      /* NULL unless it may be withdrawn, as others need not outlive the start */
    QueryStats stats;      /* the counts are the connection's for as long as there is one */
    ProgressEntry *progress;
    const char *sql; /* NULL if errors may not quote it */
    Purpose purpose;
    const List *settings; /* the user's, at the start */
    bool is_statement;    /* run for its effect, whatever that is */
    chc_packet packet;    /* the last one received */
    size_t ncolumns;      /* of the header */
    bool is_ahead;        /* query_next has yet to look at the packet */
    bool is_withdrawn;
    bool is_secret;
    bool has_own_patience; /* and not that of receive_timeout */
    TimestampTz heard_at;  /* when the last packet was taken */
    long longest_pause_ms; /* in which the caller took none */
};

void raise_query_failure(RemoteQuery *query, const chc_error *err);

#endif
