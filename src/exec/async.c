/*
 * async.c: let an Append start the queries of several partitions, and take rows from whichever has some.
 */
#include "postgres.h"

#include "executor/execAsync.h"
#include "executor/executor.h"
#include "storage/latch.h"
#if PG_VERSION_NUM >= 180000
#include "storage/waiteventset.h"
#endif

#include "exec/callbacks.h"
#include "exec/scan.h"

/* Once the server has sent something, the scan may wait for more. The other queries are running by then. */
static void
produce_row(AsyncRequest *request)
{
    ForeignScanState *node = (ForeignScanState *) request->requestee;
    RemoteScan *scan = node->fdw_state;

    if (!scan->is_started)
    {
        MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

        start_pass(node);
        MemoryContextSwitchTo(caller);
    }
    if (scan->rows == NULL || scan->is_replay || rows_are_ready(scan->rows))
        ExecAsyncRequestDone(request, request->requestee->ExecProcNodeReal(request->requestee));
    else
        ExecAsyncRequestPending(request);
}

static void
wait_for_socket(AsyncRequest *request)
{
    const RemoteScan *scan = ((ForeignScanState *) request->requestee)->fdw_state;

    (void) AddWaitEventToSet(((AppendState *) request->requestor)->as_eventset, WL_SOCKET_READABLE,
                             query_socket(scan->rows->query), NULL, request);
}

void
add_async_callbacks(FdwRoutine *routine)
{
    routine->ForeignAsyncRequest = produce_row;
    routine->ForeignAsyncConfigureWait = wait_for_socket;
    routine->ForeignAsyncNotify = produce_row;
}
