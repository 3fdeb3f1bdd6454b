/*
 * progress.h: what each backend's remote queries have done so far, for other backends to see.
 */
#ifndef CHC_REMOTE_PROGRESS_H
#define CHC_REMOTE_PROGRESS_H

#include "remote/connection.h"
#include "remote/query_id.h"

typedef struct Progress
{
    int pid;    /* 0 if the entry is free */
    Oid userid; /* of the session */
    NameData server_name;
    char query_id[QUERY_ID_SIZE];
    TimestampTz started_at;
    uint64 read_rows, total_rows, read_bytes; /* by the server */
    uint64 received_rows, received_bytes, sent_bytes;
} Progress;

typedef struct ProgressEntry ProgressEntry;

/* It is shown until its end or that of CurrentMemoryContext, or not at all if the backend has too many. */
ProgressEntry *progress_start(const char *server_name, const char *query_id);

void progress_report(ProgressEntry *entry, const Connection *conn);
void progress_end(ProgressEntry *entry);

/* A copy of each Progress. */
List *progress_of_all(void);

#endif
