/*
 * scan.c: the executor's side of a foreign scan: begin, iterate, rescan and end.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/callbacks.h"
#include "exec/lookups.h"
#include "exec/run.h"

/* The users are those of now, when privileges were checked: another may fetch from a cursor. */
static void
begin_scan(ForeignScanState *node, int eflags)
{
    const ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
    RemoteScan *scan = node->fdw_state = palloc0(sizeof(*scan));

    scan->plan = scan_plan_of(plan);
    scan->keys_sent = -1;
    scan->account = (Account){plan->fs_server, OidIsValid(scan->plan.view_owner) ? scan->plan.view_owner : GetUserId()};
    scan->viewer =
        scan->account.userid == GetUserId() ? GetUserId() : InvalidOid; /* another's mapping may see other rows */
    scan->parameters = ExecInitExprList(plan->fdw_exprs, &node->ss.ps);
    scan->context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw rows", ALLOCSET_DEFAULT_SIZES);
    scan->slot = make_slot(node, &TTSOpsVirtual);
    memset(scan->slot->tts_isnull, true, scan->slot->tts_tupleDescriptor->natts * sizeof(bool));
    if ((eflags & EXEC_FLAG_REWIND) || scan->plan.may_rescan)
        start_spool(node, scan);
    if (scan->plan.may_rescan && can_index_rows(node->ss.ps.plan))
        scan->index = row_index_new(&node->ss);
}

/* Their numbers. The first list may be NULL. */
static Bitmapset *
changed_values(ParamListInfo a, ParamListInfo b)
{
    Bitmapset *changed = NULL;

    for (int i = 0; a != NULL && i < a->numParams; i++)
    {
        const ParamExternData *x = &a->params[i], *y = &b->params[i];

        if (x->isnull != y->isnull ||
            (!x->isnull && !datum_image_eq(x->value, y->value, get_typbyval(x->ptype), get_typlen(x->ptype))))
            changed = bms_add_member(changed, i + 1);
    }
    return changed;
}

/* Not at begin_scan: a scan that is pruned, explained or never reached needs no server. */
void
start_pass(ForeignScanState *node)
{
    RemoteScan *scan = node->fdw_state;
    ParamListInfo values = parameter_values(scan->parameters, node->ss.ps.ps_ExprContext);
    Bitmapset *changed = changed_values(scan->values, values);

    scan->is_replay = scan->is_rewound && changed == NULL;
    if (!scan->is_replay)
    {
        if (scan->has_index)
            row_index_clear(scan->index);
        scan->has_index = false;
        start_run(node, values, changed);
    }
    scan->is_started = true;
    scan->is_rewound = scan->is_flowing = false;
}

static TupleTableSlot *
iterate_with_spool(ForeignScanState *node, RemoteScan *scan)
{
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt); /* for a tuple read from disk */
    bool replayed =
        !tuplestore_ateof(scan->spool) && tuplestore_gettupleslot(scan->spool, true, false, scan->spool_slot);

    MemoryContextSwitchTo(caller);
    if (replayed)
        return scan->spool_slot;
    if (fetch_row(node, scan))
        tuplestore_puttupleslot(scan->spool, scan->slot);
    return scan->slot;
}

static void
fill_index(ForeignScanState *node, RemoteScan *scan)
{
    for (TupleTableSlot *row; !TTS_EMPTY(row = iterate_with_spool(node, scan));)
    {
        row_index_add(scan->index, row);
        CHECK_FOR_INTERRUPTS();
    }
    ExecClearTuple(scan->spool_slot);
    tuplestore_clear(scan->spool);
    scan->has_index = true;
}

static void
prepare_first_row(ForeignScanState *node, RemoteScan *scan)
{
    if (!scan->is_started)
        start_pass(node);
    settle_run(node);
    if (scan->is_replay && scan->index != NULL && !scan->has_index)
        fill_index(node, scan);
    if (scan->has_index)
        row_index_seek(scan->index);
    scan->is_flowing = true;
}

static TupleTableSlot *
iterate_scan(ForeignScanState *node)
{
    RemoteScan *scan = node->fdw_state;

    if (unlikely(!scan->is_flowing))
        prepare_first_row(node, scan);
    if (scan->spool != NULL)
        return scan->has_index ? row_index_next(scan->index, scan->spool_slot) : iterate_with_spool(node, scan);
    (void) fetch_row(node, scan);
    return scan->slot;
}

static void
rescan(ForeignScanState *node)
{
    RemoteScan *scan = node->fdw_state;

    if (scan->spool != NULL)
        tuplestore_rescan(scan->spool);
    scan->is_rewound |= scan->is_started && scan->spool != NULL;
    scan->is_started = scan->is_flowing = false;
}

static void
end_scan(ForeignScanState *node)
{
    RemoteScan *scan = node->fdw_state;

    stop_run(scan);
    end_lookups(&scan->lookups);
    if (scan->index != NULL)
        row_index_clear(scan->index);
    if (scan->spool != NULL)
        tuplestore_end(scan->spool);
}

void
add_scan_callbacks(FdwRoutine *routine)
{
    routine->BeginForeignScan = begin_scan;
    routine->IterateForeignScan = iterate_scan;
    routine->ReScanForeignScan = rescan;
    routine->EndForeignScan = end_scan;
}
