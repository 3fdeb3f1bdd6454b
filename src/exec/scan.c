/*
 * scan.c: the executor's side of a foreign scan: begin, iterate, rescan, explain and end.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"
#include "utils/tuplestore.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#include "exec/callbacks.h"
#include "exec/rows.h"
#include "plan/scan_plan.h"

typedef struct TableScan
{
    Rows *rows; /* NULL before the query starts and after it ends */
    bool started;
    const char *sql; /* of its first query */
    RowSource source;
    TupleTableSlot *slot; /* virtual, unlike the executor's own, so that nodes above copy a row only once */

    /*
     * ClickHouse has no snapshots. So a scan that may be rescanned keeps its rows, and all passes see the same ones.
     * The spool is read before the query, which a pass may have left unfinished.
     */
    Tuplestorestate *spool;
    TupleTableSlot *spool_slot;
} TableScan;

/* The users are those of now, when privileges were checked: another may fetch from a cursor. */
static RowSource
source_of(const ForeignScanState *node)
{
    const ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
    ScanPlan details = scan_plan_of(plan);
#if PG_VERSION_NUM >= 160000
    Oid view_owner = plan->checkAsUser;
#else
    Oid view_owner = exec_rt_fetch(plan->scan.scanrelid, node->ss.ps.state)->checkAsUser;
#endif
    Oid userid = OidIsValid(view_owner) ? view_owner : GetUserId();

    return (RowSource){
        .account = {plan->fs_server, userid},
        .viewer = userid == GetUserId() ? userid : InvalidOid, /* another's mapping may see other rows */
        .table = node->ss.ss_currentRelation,
        .attnums = details.attnums,
        .uses = details.uses,
    };
}

static void
begin_scan(ForeignScanState *node, int eflags)
{
    const ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
    TupleDesc desc = node->ss.ss_ScanTupleSlot->tts_tupleDescriptor;
    TableScan *scan = palloc0(sizeof(*scan));

    node->fdw_state = scan;
    scan->source = source_of(node);
    scan->slot = ExecInitExtraTupleSlot(node->ss.ps.state, desc, &TTSOpsVirtual);
    memset(scan->slot->tts_isnull, true, desc->natts * sizeof(bool));
    if ((eflags & EXEC_FLAG_REWIND) || scan_plan_of(plan).may_rescan)
    {
        scan->spool = tuplestore_begin_heap(false, false, work_mem);
        scan->spool_slot = ExecInitExtraTupleSlot(node->ss.ps.state, desc, &TTSOpsMinimalTuple);
    }
}

/* Not at begin_scan: a scan that is pruned, explained or never reached needs no server. */
static void
start_query(ForeignScanState *node, TableScan *scan)
{
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

    scan->rows = rows_open(&scan->source);
    scan->started = true;
    if (scan->sql == NULL)
        scan->sql = pstrdup(scan->rows->sql);
    MemoryContextSwitchTo(caller);
}

static void
stop_query(TableScan *scan)
{
    Rows *rows = scan->rows;

    ExecClearTuple(scan->slot);
    scan->rows = NULL;
    if (rows != NULL)
        rows_close(rows);
}

/* Whether the scan's filter can do without these columns, and gives a row the same answer on every pass. */
static bool
filter_can_judge(const Scan *plan, const TableScan *scan, const Bitmapset *misfits)
{
    Bitmapset *columns = NULL;

    pull_varattnos((Node *) plan->plan.qual, plan->scanrelid, &columns);
    return !bms_overlap(columns, misfits) && !bms_is_member(WHOLE_ROW_BIT, columns) &&
           (scan->spool == NULL || bms_is_empty(plan->plan.extParam)) &&
           !contain_volatile_functions((Node *) plan->plan.qual);
}

/*
 * A value that does not fit is an error only if its row is wanted, so that WHERE can get around it whether that runs
 * here or on the server. Returns true to skip the row.
 */
static bool
skip_or_raise_misfit(ForeignScanState *node, const TableScan *scan)
{
    ExprContext *context = node->ss.ps.ps_ExprContext;
    Bitmapset *misfits = rows_misfits(scan->rows);

    if (misfits == NULL)
        return false;
    context->ecxt_scantuple = scan->slot;
    scan->slot->tts_tableOid = RelationGetRelid(node->ss.ss_currentRelation);
    if (!filter_can_judge((Scan *) node->ss.ps.plan, scan, misfits) || ExecQual(node->ss.ps.qual, context))
        rows_raise_misfit(scan->rows);
    InstrCountFiltered1(node, 1);
    ResetExprContext(context);
    return true;
}

static pg_attribute_always_inline bool
fetch_row(ForeignScanState *node, TableScan *scan)
{
    if (unlikely(!scan->started))
        start_query(node, scan);
    if (unlikely(scan->rows == NULL))
        return false;
    do
    {
        ExecClearTuple(scan->slot);
        if (unlikely(!rows_next(scan->rows, scan->slot)))
        {
            stop_query(scan); /* frees the connection for the scans that follow */
            return false;
        }
    } while (unlikely(scan->rows->has_misfits) && skip_or_raise_misfit(node, scan));
    return true;
}

static TupleTableSlot *
iterate_with_spool(ForeignScanState *node, TableScan *scan)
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

static TupleTableSlot *
iterate_scan(ForeignScanState *node)
{
    TableScan *scan = node->fdw_state;

    if (scan->spool != NULL)
        return iterate_with_spool(node, scan);
    (void) fetch_row(node, scan);
    return scan->slot;
}

static void
rescan(ForeignScanState *node)
{
    TableScan *scan = node->fdw_state;

    if (scan->spool != NULL)
        tuplestore_rescan(scan->spool);
    else
    {
        stop_query(scan);
        scan->started = false;
    }
}

static void
end_scan(ForeignScanState *node)
{
    TableScan *scan = node->fdw_state;

    stop_query(scan);
    if (scan->spool != NULL)
        tuplestore_end(scan->spool);
}

/* A scan that could have run and did not has no SQL, and auto_explain must not make it contact the server. */
static void
explain_scan(ForeignScanState *node, ExplainState *es)
{
    TableScan *scan = node->fdw_state;
    const RowSource *source = &scan->source;

    if (es->verbose && (node->ss.ps.state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY))
        scan->sql = table_query_new(source->account, source->table, source->attnums, source->uses)->select.sql;
    if (es->verbose && scan->sql != NULL)
        ExplainPropertyText("Remote SQL", scan->sql, es);
}

void
add_scan_callbacks(FdwRoutine *routine)
{
    routine->BeginForeignScan = begin_scan;
    routine->IterateForeignScan = iterate_scan;
    routine->ReScanForeignScan = rescan;
    routine->EndForeignScan = end_scan;
    routine->ExplainForeignScan = explain_scan;
}
