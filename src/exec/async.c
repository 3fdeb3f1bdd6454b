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
#include "utils/timeout.h"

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
do_nothing(void)
{
}

/* The Append's wait has no limit. But any timer sets the latch, upon which it asks each scan again what to wait for. */
static void
wake_at(TimestampTz time)
{
    static TimeoutId timer = MAX_TIMEOUTS;

    if (timer == MAX_TIMEOUTS)
        timer = RegisterTimeout(USER_TIMEOUT, do_nothing);
    if (!get_timeout_active(timer) || time < get_timeout_finish_time(timer))
        enable_timeout_at(timer, time);
}

static void
wait_for_socket(AsyncRequest *request)
{
    const RemoteScan *scan = ((ForeignScanState *) request->requestee)->fdw_state;
    TimestampTz deadline = query_deadline(scan->rows->query);

    if (deadline != 0)
        wake_at(deadline);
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
