/*
 * run.c: send a scan's query, and go on in another way if that is withdrawn.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "exec/key_set.h"
#include "exec/key_source.h"
#include "exec/lookups.h"
#include "exec/replan.h"
#include "exec/run.h"
#include "exec/secrets.h"
#include "rewrite/rewrite.h"

TupleTableSlot *
make_slot(ForeignScanState *node, const TupleTableSlotOps *kind)
{
    TupleTableSlot *slot =
        ExecInitExtraTupleSlot(node->ss.ps.state, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor, kind);

    if (node->ss.ss_currentRelation != NULL)
        slot->tts_tableOid = RelationGetRelid(node->ss.ss_currentRelation);
    return slot;
}

void
start_spool(ForeignScanState *node, RemoteScan *scan)
{
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

    scan->spool = tuplestore_begin_heap(false, false, work_mem);
    scan->spool_slot = make_slot(node, &TTSOpsMinimalTuple);
    MemoryContextSwitchTo(caller);
}

ParamListInfo
parameter_values(List *parameters, ExprContext *context)
{
    ParamListInfo values = makeParamList(list_length(parameters));
    ListCell *cell;

    foreach(cell, parameters)
    {
        ExprState *state = lfirst(cell);
        ParamExternData *value = &values->params[foreach_current_index(cell)];

        value->value = ExecEvalExpr(state, context, &value->isnull);
        value->ptype = exprType((Node *) state->expr);
        value->pflags = PARAM_FLAG_CONST;
    }
    return values;
}

QueryStats
scan_stats(const RemoteScan *scan)
{
    if (scan->rows == NULL)
        return scan->stats;

    QueryStats stats = query_stats(scan->rows->query);

    stats.read_rows += scan->stats.read_rows;
    stats.read_bytes += scan->stats.read_bytes;
    stats.received_rows += scan->stats.received_rows;
    stats.received_bytes += scan->stats.received_bytes;
    return stats;
}

void
stop_run(RemoteScan *scan)
{
    Rows *rows = scan->rows;
    QueryDesc *replanned = scan->replanned;

    ExecClearTuple(scan->slot);
    scan->stats = scan_stats(scan);
    scan->rows = NULL;
    scan->replanned = NULL;
    if (rows != NULL)
        rows_close(rows);
    if (replanned != NULL && replanned != scan->lookups.run)
        replan_end(replanned);
}

/* Whether the scan's filter can do without these columns, and gives a row the same answer on every pass. */
static bool
filter_can_judge(const ForeignScan *plan, const RemoteScan *scan, const Bitmapset *misfits)
{
    Bitmapset *columns = NULL;

    pull_varattnos((Node *) plan->scan.plan.qual, plan->fdw_scan_tlist != NIL ? INDEX_VAR : (int) plan->scan.scanrelid,
                   &columns);
    return !bms_overlap(columns, misfits) && !bms_is_member(WHOLE_ROW_BIT, columns) &&
           (scan->spool == NULL || bms_is_empty(plan->scan.plan.extParam)) &&
           !contain_volatile_functions((Node *) plan->scan.plan.qual);
}

/*
 * A value that does not fit is an error only if its row is wanted, so that WHERE can get around it whether that runs
 * here or on the server. Returns true to skip the row.
 */
bool
skip_or_raise_misfit(ForeignScanState *node, const RemoteScan *scan)
{
    ExprContext *context = node->ss.ps.ps_ExprContext;
    Bitmapset *misfits = rows_misfits(scan->rows);

    if (misfits == NULL)
        return false;
    context->ecxt_scantuple = scan->slot;
    if (!filter_can_judge((ForeignScan *) node->ss.ps.plan, scan, misfits) || ExecQual(node->ss.ps.qual, context))
        rows_raise_misfit(scan->rows);
    InstrCountFiltered1(node, 1);
    ResetExprContext(context);
    return true;
}

bool
fetch_replanned(RemoteScan *scan)
{
    TupleTableSlot *row = scan->replanned != NULL ? replan_next(scan->replanned) : NULL;
    ListCell *cell;

    if (row == NULL)
    {
        stop_run(scan);
        return false;
    }
    ExecClearTuple(scan->slot);
    foreach(cell, scan->plan.positions)
        scan->slot->tts_values[lfirst_int(cell)] =
            slot_getattr(row, foreach_current_index(cell) + 1, &scan->slot->tts_isnull[lfirst_int(cell)]);
    ExecStoreVirtualTuple(scan->slot);
    return true;
}

static void
put_constants(RemoteScan *scan)
{
    ListCell *cell;

    foreach(cell, scan->request->statement.constant_targets)
    {
        const TargetEntry *entry = lfirst(cell);
        int position = list_nth_int(scan->plan.positions, entry->resno - 1);

        scan->slot->tts_values[position] = castNode(Const, entry->expr)->constvalue;
        scan->slot->tts_isnull[position] = false;
    }
}

static void
send_request(ForeignScanState *node, RemoteScan *scan)
{
    ScanRequest *request = scan->request;

    request->may_withdraw = replan_depth(node->ss.ps.state) < 2;
    scan->rows = rows_open(request, scan->plan.positions, scan->viewer);
    if (scan->rows == NULL)
        return;
    scan->nqueries++;
    if (scan->sql == NULL)
        scan->sql = MemoryContextStrdup(node->ss.ps.state->es_query_cxt, request->statement.sql);
    put_constants(scan);
}

static void
send_query(ForeignScanState *node, RemoteScan *scan, Query *query, bool has_keys)
{
    ScanRequest *request = scan->request = palloc0(sizeof(*request));

    request->may_drop_keys = has_keys;
    request->is_secret = may_send_hidden_values(node);
    request->given = (Statement){.account = scan->account,
                                 .uses = scan->plan.uses,
                                 .command = node->ss.ps.state->es_snapshot->curcid,
                                 .doubts_errors = scan->plan.guarded != NULL};
    rewrite_query(&(Rewrite){.statement = &request->given, .knows_values = true, .values = scan->values}, query);
    send_request(node, scan);
}

static void
send_without_keys(ForeignScanState *node, RemoteScan *scan, const char *why)
{
    scan->keys_sent = -1;
    scan->why_no_keys = MemoryContextStrdup(node->ss.ps.state->es_query_cxt, why);
    scan->sql = NULL;
    send_query(node, scan, scan->plan.query, false);
}

/* No row can match where there are no keys. */
static void
send_with_keys(ForeignScanState *node, RemoteScan *scan)
{
    Keys keys = keys_from(node->ss.ps.state, scan->plan.key_source);

    scan->keys_sent = keys.count;
    if (keys.count < 0)
        send_without_keys(node, scan, "they are more than " MAX_KEYS_SETTING ", or too large");
    else if (keys.count > 0)
        send_query(node, scan, with_keys(scan->plan.keyed, keys), true);
}

void
start_run(ForeignScanState *node, ParamListInfo values, const Bitmapset *changed)
{
    RemoteScan *scan = node->fdw_state;

    stop_run(scan);
    note_changes(scan, changed);
    if (scan->spool != NULL)
        tuplestore_clear(scan->spool);
    MemoryContextReset(scan->context);

    MemoryContext caller = MemoryContextSwitchTo(scan->context);

    scan->values = copyParamList(values);
    scan->request = NULL;
    scan->replanned = local_lookup(node->ss.ps.state, scan);
    if (scan->plan.keyed != NULL)
        send_with_keys(node, scan);
    else if (scan->replanned == NULL)
        send_query(node, scan, scan->plan.query, false);
    scan->is_settled = scan->request == NULL;
    MemoryContextSwitchTo(caller);
}

/* Any row may yet show that the statement has to be run in another way, so none is given out before the last. */
static void
hold_back_rows(ForeignScanState *node, RemoteScan *scan)
{
    ExprContext *context = node->ss.ps.ps_ExprContext;

    if (scan->spool == NULL)
        start_spool(node, scan);

    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

    while (fetch_row(node, scan))
    {
        CHECK_FOR_INTERRUPTS();
        tuplestore_puttupleslot(scan->spool, scan->slot);
        ResetExprContext(context);
    }
    MemoryContextSwitchTo(caller);
    if (scan->request->request.is_withdrawn)
        tuplestore_clear(scan->spool);
}

/* Returns whether the request stands. The server builds a set of keys before it sends a row. */
static bool
await_outcome(ForeignScanState *node, RemoteScan *scan)
{
    const ScanRequest *request = scan->request;

    if (scan->rows != NULL && (request->statement.has_doubts || request->statement.may_overflow))
        hold_back_rows(node, scan);
    else if (scan->rows != NULL && request->may_drop_keys && !rows_next_batch(scan->rows))
        stop_run(scan);
    return !request->request.is_withdrawn;
}

static void
plan_again(ForeignScanState *node, RemoteScan *scan, const char *why)
{
    EState *estate = node->ss.ps.state;

    if (replan_depth(estate) == 2)
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot scan foreign table \"%s\": %s", RelationGetRelationName(node->ss.ss_currentRelation), why));
    if (scan->refusal == NULL)
        scan->refusal = MemoryContextStrdup(estate->es_query_cxt, why);
    scan->replanned =
        replan_start(estate, replan(estate, query_to_replan(scan), scan->values, NULL, scan->account), scan->values);
}

void
settle_run(ForeignScanState *node)
{
    RemoteScan *scan = node->fdw_state;
    MemoryContext caller = MemoryContextSwitchTo(scan->context);

    while (!scan->is_settled && scan->replanned == NULL && !await_outcome(node, scan))
    {
        const ScanRequest *request = scan->request;

        if (request->statement.may_overflow && request->given.needs_width)
            send_request(node, scan);
        else if (request->may_drop_keys)
            send_without_keys(node, scan, request->statement.refusal);
        else
            plan_again(node, scan, request->statement.refusal);
    }
    if (scan->request != NULL)
        scan->request->may_drop_keys = false;
    scan->is_settled = true;
    MemoryContextSwitchTo(caller);
}
