/*
 * key_source.c: read the rows of a plan ahead for their keys, and hand them on. Reading ahead stops if the keys are too
 * many, and the other rows then pass straight through.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "utils/tuplestore.h"

#include "deparse/members.h"
#include "exec/key_set.h"
#include "exec/key_source.h"
#include "plan/key_paths.h"
#include "rewrite/tree.h"

typedef struct KeySource
{
    CustomScanState base;
    List *columns; /* of ExprState */
    bool has_read_ahead;
    Keys keys;
    Tuplestorestate *spool;
    TupleTableSlot *slot;
} KeySource;

static void
begin_source(CustomScanState *node, EState *estate, int eflags)
{
    KeySource *source = (KeySource *) node;
    PlanState *state = &node->ss.ps;
    const CustomScan *plan = (CustomScan *) state->plan;

    outerPlanState(state) = ExecInitNode(outerPlan(plan), estate, eflags & ~(EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK));
    state->scanopsfixed = state->resultopsfixed = false; /* the slot is the spool's or the plan's */
    source->columns = ExecInitExprList(plan->custom_exprs, state);
    source->spool = tuplestore_begin_heap(false, false, work_mem);
    source->slot = ExecInitExtraTupleSlot(estate, ExecGetResultType(state), &TTSOpsMinimalTuple);
    estate->es_param_exec_vals[linitial_int(plan->custom_private)].value = PointerGetDatum(source);
}

static void
read_ahead(KeySource *source)
{
    PlanState *state = &source->base.ss.ps;
    MemoryContext caller = MemoryContextSwitchTo(state->state->es_query_cxt);
    ExprContext *context = state->ps_ExprContext;
    KeySet *set = key_set_new(source->columns);
    bool fits = true;

    while (fits)
    {
        ResetExprContext(context);
        context->ecxt_scantuple = ExecProcNode(outerPlanState(state));
        if (TupIsNull(context->ecxt_scantuple))
            break;
        fits = key_set_add(set, context);
        tuplestore_puttupleslot(source->spool, context->ecxt_scantuple);
    }
    source->keys = fits ? (Keys){key_set_count(set), key_set_arrays(set)} : (Keys){.count = -1};
    source->has_read_ahead = true;
    key_set_free(set);
    MemoryContextSwitchTo(caller);
}

Keys
keys_from(EState *estate, int parameter)
{
    KeySource *source = (KeySource *) DatumGetPointer(estate->es_param_exec_vals[parameter].value);

    if (!source->has_read_ahead)
        read_ahead(source);
    return source->keys;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
    KeySource *source = (KeySource *) node;

    if (!source->has_read_ahead)
        read_ahead(source);
    if (!tuplestore_ateof(source->spool) && tuplestore_gettupleslot(source->spool, true, false, source->slot))
        return source->slot;
    return source->keys.count < 0 ? ExecProcNode(outerPlanState(node)) : NULL;
}

/* The plan's parameters change only where a row is checked again after a concurrent update. No foreign scan runs there.
 */
static void
rescan_source(CustomScanState *node)
{
    KeySource *source = (KeySource *) node;
    PlanState *rows = outerPlanState(node);

    ExecClearTuple(source->slot);
    if (source->keys.count >= 0 && rows->chgParam == NULL)
    {
        tuplestore_rescan(source->spool);
        return;
    }
    tuplestore_clear(source->spool);
    source->has_read_ahead = source->keys.count < 0;
    ExecReScan(rows);
}

static void
end_source(CustomScanState *node)
{
    tuplestore_end(((KeySource *) node)->spool);
    ExecEndNode(outerPlanState(node));
}

static Node *
create_source(CustomScan *plan)
{
    static const CustomExecMethods methods = {.CustomName = KEY_SOURCE_NAME,
                                              .BeginCustomScan = begin_source,
                                              .ExecCustomScan = next_row,
                                              .EndCustomScan = end_source,
                                              .ReScanCustomScan = rescan_source};
    KeySource *source = palloc0(sizeof(*source));

    NodeSetTag(source, T_CustomScanState);
    source->base.methods = &methods;
    return (Node *) source;
}

void
register_key_source(void)
{
    static const CustomScanMethods methods = {KEY_SOURCE_NAME, create_source};

    RegisterCustomScanMethods(&methods);
    define_max_keys_setting();
}

static Node *
put_keys(Node *node, int depth, void *arrays)
{
    if (key_test_column(node) < 0)
        return NULL;

    ScalarArrayOpExpr *test = copyObject((ScalarArrayOpExpr *) node);

    lsecond_node(Const, test->args)->constvalue = PointerGetDatum(list_nth(arrays, key_test_column(node)));
    return (Node *) test;
}

Query *
with_keys(Query *query, Keys keys)
{
    Query *copy = memcpy(palloc(sizeof(*query)), query, sizeof(*query));

    copy->jointree = (FromExpr *) replace_nodes((Node *) query->jointree, put_keys, keys.arrays);
    return copy;
}
