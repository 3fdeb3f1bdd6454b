/*
 * run.h: a run gives the rows of a scan for one set of values. They come from the server, or else from a new plan.
 */
#ifndef CHC_EXEC_RUN_H
#define CHC_EXEC_RUN_H

#include "exec/scan.h"
#include "exec/states.h"

TupleTableSlot *make_slot(ForeignScanState *node, const TupleTableSlotOps *kind);
void start_spool(ForeignScanState *node, RemoteScan *scan);

static inline Query *
query_to_replan(const RemoteScan *scan)
{
    return scan->plan.guarded != NULL ? scan->plan.guarded : scan->plan.query;
}

/* Ends the last one and sends the query, but waits for no rows. `changed` numbers the values that are new. */
void start_run(ForeignScanState *node, ParamListInfo values, const Bitmapset *changed);

/* Waits until it is certain where the rows come from. That must precede the first. */
void settle_run(ForeignScanState *node);

/* Frees the connection for the scans that follow. */
void stop_run(RemoteScan *scan);

/* For fetch_row. */
bool fetch_replanned(RemoteScan *scan);
bool skip_or_raise_misfit(ForeignScanState *node, const RemoteScan *scan);

static pg_attribute_always_inline bool
fetch_remote(ForeignScanState *node, RemoteScan *scan)
{
    do
    {
        ExecClearTuple(scan->slot);
        if (unlikely(!rows_next(scan->rows, scan->slot)))
        {
            stop_run(scan);
            return false;
        }
    } while (unlikely(scan->rows->has_misfits) && skip_or_raise_misfit(node, scan));
    return true;
}

/* Into the scan's slot. */
static pg_attribute_always_inline bool
fetch_row(ForeignScanState *node, RemoteScan *scan)
{
    bool has_row = likely(scan->rows != NULL) ? fetch_remote(node, scan) : fetch_replanned(scan);

    if (unlikely(scan->plan.states != NIL) && has_row)
        put_states(scan->plan.states, scan->slot);
    return has_row;
}

#endif
