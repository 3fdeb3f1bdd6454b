/*
 * progress.c: a table in dynamic shared memory, so that the library need not be preloaded. Only its handle is in the
 * main segment, which has room to spare for that.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "remote/progress.h"

#define QUERIES_PER_BACKEND 16

/* A backend of another version may be running too. So change the name if the layout changes. */
#define SEGMENT_NAME "chc_fdw progress 1"

/* Only its own backend writes to it. */
typedef struct Board
{
    slock_t lock;
    Progress queries[QUERIES_PER_BACKEND];
} Board;

struct ProgressEntry
{
    Progress *shown; /* or NULL */
    MemoryContextCallback cleanup;
};

static Board *boards, *own_board;

/* At exit, memory contexts need not be deleted. */
static void
clear_board(dsm_segment *segment, Datum arg)
{
    if (own_board != NULL)
    {
        SpinLockAcquire(&own_board->lock);
        memset(own_board->queries, 0, sizeof(own_board->queries));
        SpinLockRelease(&own_board->lock);
    }
    boards = own_board = NULL;
}

static dsm_segment *
create_boards(void)
{
    dsm_segment *segment = dsm_create(MaxBackends * sizeof(Board), 0);
    Board *fresh = memset(dsm_segment_address(segment), 0, MaxBackends * sizeof(Board));

    for (int i = 0; i < MaxBackends; i++)
        SpinLockInit(&fresh[i].lock);
    dsm_pin_segment(segment);
    return segment;
}

static void
attach_boards(void)
{
    ptrdiff_t number = MyProc - ProcGlobal->allProcs;
    bool is_found;

    if (boards != NULL)
        return;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);

    dsm_handle *handle = ShmemInitStruct(SEGMENT_NAME, sizeof(*handle), &is_found);

    if (!is_found)
        *handle = DSM_HANDLE_INVALID;

    dsm_segment *segment = *handle == DSM_HANDLE_INVALID ? create_boards() : dsm_attach(*handle);

    if (segment == NULL)
        elog(ERROR, "could not attach to \"%s\"", SEGMENT_NAME);
    *handle = dsm_segment_handle(segment);
    LWLockRelease(AddinShmemInitLock);
    on_dsm_detach(segment, clear_board, 0);
    dsm_pin_mapping(segment);
    boards = dsm_segment_address(segment);
    own_board = number < MaxBackends ? &boards[number] : NULL;
}

static void
show(const ProgressEntry *entry, const Progress *progress)
{
    SpinLockAcquire(&own_board->lock);
    *entry->shown = *progress;
    SpinLockRelease(&own_board->lock);
}

void
progress_end(ProgressEntry *entry)
{
    if (own_board != NULL && entry->shown != NULL)
        show(entry, &(Progress){});
    entry->shown = NULL;
}

static void
end_with_context(void *entry)
{
    progress_end(entry);
}

ProgressEntry *
progress_start(const char *server_name, const char *query_id)
{
    ProgressEntry *entry = palloc0(sizeof(*entry));
    Progress progress = {.pid = MyProcPid, .userid = GetSessionUserId(), .started_at = GetCurrentTimestamp()};

    attach_boards();
    if (own_board == NULL)
        return entry;
    for (int i = 0; entry->shown == NULL && i < QUERIES_PER_BACKEND; i++)
        if (own_board->queries[i].pid == 0)
            entry->shown = &own_board->queries[i];
    if (entry->shown == NULL)
        return entry;
    strlcpy(NameStr(progress.server_name), server_name, NAMEDATALEN);
    strlcpy(progress.query_id, query_id, QUERY_ID_SIZE);
    show(entry, &progress);
    entry->cleanup = (MemoryContextCallback){.func = end_with_context, .arg = entry};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &entry->cleanup);
    return entry;
}

void
progress_report(ProgressEntry *entry, const Connection *conn)
{
    if (entry->shown == NULL)
        return;

    Progress progress = *entry->shown;

    progress.read_rows = conn->client.progress.read_rows;
    progress.total_rows = conn->client.progress.total_rows;
    progress.read_bytes = conn->client.progress.read_bytes;
    progress.received_rows = conn->client.rows_received;
    progress.received_bytes = conn->socket.received_bytes;
    progress.sent_bytes = conn->socket.sent_bytes;
    show(entry, &progress);
}

List *
progress_of_all(void)
{
    List *all = NIL;

    attach_boards();
    for (Board *board = boards; board < boards + MaxBackends; board++)
    {
        Progress queries[QUERIES_PER_BACKEND];

        SpinLockAcquire(&board->lock);
        memcpy(queries, board->queries, sizeof(queries));
        SpinLockRelease(&board->lock);
        for (int i = 0; i < QUERIES_PER_BACKEND; i++)
            if (queries[i].pid != 0)
                all = lappend(all, memcpy(palloc(sizeof(Progress)), &queries[i], sizeof(Progress)));
    }
    return all;
}
