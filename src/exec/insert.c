/*
 * insert.c: the executor's side of INSERT and COPY FROM, also of rows that are routed to a partition.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "exec/callbacks.h"
#include "exec/constraints.h"
#include "exec/left_out.h"
#include "exec/sink.h"
#include "plan/modify_plan.h"

typedef struct Insert
{
    List *listed; /* attribute numbers */
    ValuesDefaults in_values;
    ExecProcNodeMtd run_as_usual;
    Oid userid;
    bool is_routed;
    const ModifyTableState *router; /* NULL for an INSERT into the table itself */
    bool is_started; /* the rest is set at the first row, since a statement without rows needs no server */

    Sink sink;
    LeftOut left_out;
    Constraints constraints;
    TupleTableSlot *filled; /* for a row with the defaults of left_out */

    /* Of the rows so far */
    Bitmapset *unknown; /* the columns that are left to the server */
    List *not_null;     /* those that are written, and declared so */
} Insert;

Oid
writing_user(ResultRelInfo *table, EState *estate)
{
#if PG_VERSION_NUM >= 160000
    return ExecGetResultRelCheckAsUser(table, estate);
#else
    const ResultRelInfo *named = table->ri_RangeTableIndex != 0 ? table : table->ri_RootResultRelInfo;
    Oid view_owner = exec_rt_fetch(named->ri_RangeTableIndex, estate)->checkAsUser;

    return OidIsValid(view_owner) ? view_owner : GetUserId();
#endif
}

/*
 * For COPY and routed rows, privileges record which columns were named. A row that an UPDATE moves has them all, and so
 * has one that a subscription copies, for which there is no such record.
 */
static void
begin_insert(ModifyTableState *node, ResultRelInfo *table)
{
    const TriggerDesc *triggers = table->ri_TrigDesc;
    const Bitmapset *named = ExecGetInsertedCols(table, node->ps.state);
    bool has_all = !bms_is_empty(ExecGetUpdatedCols(table, node->ps.state)) || (node->ps.plan == NULL && named == NULL);
    Insert *insert = table->ri_FdwState = palloc0(sizeof(*insert));

    if (table->ri_usesFdwDirectModify)
        refuse_change(CMD_UPDATE, RelationGetRelid(table->ri_RelationDesc), "it also moves rows into that partition");
    for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(table->ri_RelationDesc); attnum++)
        if (has_all || bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, named))
            insert->listed = lappend_int(insert->listed, attnum);
    insert->userid = writing_user(table, node->ps.state);
    insert->router = node;
    insert->is_routed = table->ri_RootResultRelInfo != NULL && (triggers == NULL || !triggers->trig_insert_before_row);
}

static void
start(Insert *insert, ResultRelInfo *table, EState *estate)
{
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

    sink_open(&insert->sink, table->ri_RelationDesc, insert->userid,
              Max(list_length(estate->es_tuple_routing_result_relations), 1));
    insert->constraints = table_constraints(table, estate, insert->is_routed);
    insert->left_out = find_left_out(&insert->sink.target, table, insert->listed,
                                     constrained_columns(&insert->constraints), insert->in_values);
    if (insert->left_out.filled != NIL)
        insert->filled =
            MakeTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(table->ri_RelationDesc)), &TTSOpsVirtual);
    insert->is_started = true;
    MemoryContextSwitchTo(caller);
}

static TupleTableSlot *
fill_in(const Insert *insert, const TupleTableSlot *given)
{
    TupleTableSlot *row = ExecClearTuple(insert->filled);
    ListCell *attnum, *value;

    memcpy(row->tts_values, given->tts_values, given->tts_nvalid * sizeof(Datum));
    memcpy(row->tts_isnull, given->tts_isnull, given->tts_nvalid * sizeof(bool));
    forboth(attnum, insert->left_out.filled, value, insert->left_out.defaults)
    {
        if (!is_unset(&insert->left_out, lfirst_int(attnum), row->tts_isnull))
            continue;
        row->tts_values[lfirst_int(attnum) - 1] = lfirst_node(Const, value)->constvalue;
        row->tts_isnull[lfirst_int(attnum) - 1] = lfirst_node(Const, value)->constisnull;
    }
    return ExecStoreVirtualTuple(row);
}

static inline bool
has_same_columns(const Insert *insert, const bool *isnull)
{
    ListCell *cell;

    foreach(cell, insert->left_out.optional)
        if (is_unset(&insert->left_out, lfirst_int(cell), isnull) != bms_is_member(lfirst_int(cell), insert->unknown))
            return false;
    return insert->sink.writer != NULL;
}

static void
choose_columns(Insert *insert, const bool *isnull)
{
    TupleDesc desc = RelationGetDescr(insert->sink.target.table);
    Bitmapset *unknown;
    List *attnums = columns_to_write(&insert->left_out, &insert->sink.target, isnull, &unknown);
    ListCell *cell;

    sink_set_columns(&insert->sink, attnums);

    MemoryContext caller = MemoryContextSwitchTo(insert->sink.columns_context);

    insert->unknown = bms_copy(unknown);
    insert->not_null = NIL;
    foreach(cell, attnums)
        if (TupleDescAttr(desc, lfirst_int(cell) - 1)->attnotnull)
            insert->not_null = lappend_int(insert->not_null, lfirst_int(cell));
    MemoryContextSwitchTo(caller);
}

/* Whether the row may come from that command. Before PostgreSQL 17, a MERGE does not tell which action it is at. */
static bool
may_come_from(const ModifyTableState *router, CmdType command)
{
    if (router->operation != CMD_MERGE)
        return router->operation == command;
#if PG_VERSION_NUM >= 170000
    return router->mt_merge_action->mas_action->commandType == command;
#else
    return router->mt_merge_subcommands & (command == CMD_INSERT ? MERGE_INSERT : MERGE_UPDATE);
#endif
}

/* PostgreSQL checks row security only in local partitions. */
static void
check_policies(const ModifyTableState *router, ResultRelInfo *table, TupleTableSlot *row)
{
    if (may_come_from(router, CMD_INSERT))
        ExecWithCheckOptions(WCO_RLS_INSERT_CHECK, table, row, router->ps.state);
    if (may_come_from(router, CMD_UPDATE))
        ExecWithCheckOptions(WCO_RLS_UPDATE_CHECK, table, row, router->ps.state);
}

/* In the per-tuple memory context. */
static pg_attribute_always_inline TupleTableSlot *
add_row(Insert *insert, EState *estate, ResultRelInfo *table, TupleTableSlot *row)
{
    ListCell *cell;

    if (unlikely(!insert->is_started))
        start(insert, table, estate);
    slot_getallattrs(row);
    if (unlikely(insert->filled != NULL))
        row = fill_in(insert, row);
    if (unlikely(!has_same_columns(insert, row->tts_isnull)))
        choose_columns(insert, row->tts_isnull);
    foreach(cell, insert->not_null)
        if (unlikely(row->tts_isnull[lfirst_int(cell) - 1]))
            raise_not_null(table->ri_RelationDesc, (AttrNumber) lfirst_int(cell));
    if (insert->constraints.checks != NIL || insert->constraints.partition_key != NIL)
        check_constraints(&insert->constraints, row, insert->unknown);
    if (unlikely(table->ri_WithCheckOptions != NIL) && insert->router != NULL)
        check_policies(insert->router, table, row);
    sink_add(&insert->sink, row->tts_values, row->tts_isnull);
    return row;
}

static TupleTableSlot *
insert_row(EState *estate, ResultRelInfo *table, TupleTableSlot *row, TupleTableSlot *plan_row)
{
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));

    row = add_row(table->ri_FdwState, estate, table, row);
    MemoryContextSwitchTo(caller);
    return row;
}

/* Whether PostgreSQL has nothing to do with a row but to hand it over. */
static bool
only_passes_rows(const ModifyTableState *node)
{
    const ResultRelInfo *table = node->resultRelInfo;
    TupleDesc desc = RelationGetDescr(table->ri_RelationDesc);

    return table->ri_TrigDesc == NULL && table->ri_projectReturning == NULL && table->ri_WithCheckOptions == NIL &&
           (desc->constr == NULL || !desc->constr->has_generated_stored) &&
           ExecGetResultType(outerPlanState(node))->natts == desc->natts;
}

/* Stands in for ExecModifyTable, which would make a heap tuple of each row. That is a third of a narrow row's time. */
static TupleTableSlot *
insert_all(PlanState *plan)
{
    ModifyTableState *node = castNode(ModifyTableState, plan);
    ResultRelInfo *table = node->resultRelInfo;
    Insert *insert = table->ri_FdwState;
    EState *estate = plan->state;
    MemoryContext caller = CurrentMemoryContext, per_row = GetPerTupleMemoryContext(estate);

    if (node->mt_done || !only_passes_rows(node))
        return insert->run_as_usual(plan);
    for (TupleTableSlot *row; row = ExecProcNode(outerPlanState(node)), !TupIsNull(row);)
    {
        MemoryContextSwitchTo(per_row);
        (void) add_row(insert, estate, table, row);
        MemoryContextSwitchTo(caller);
        if (!per_row->isReset)
            MemoryContextReset(per_row);
        estate->es_processed += node->canSetTag;
    }
    node->mt_done = true;
    return NULL;
}

static void
begin_modify(ModifyTableState *node, ResultRelInfo *table, List *fdw_private, int index, int eflags)
{
    if (node->operation != CMD_INSERT)
        return;

    Insert *insert = table->ri_FdwState = palloc0(sizeof(*insert));

    insert->listed = fdw_private;
    insert->in_values = find_values_defaults(node, table->ri_RelationDesc);
    insert->userid = writing_user(table, node->ps.state);
    insert->run_as_usual = node->ps.ExecProcNode;
    node->ps.ExecProcNode = insert_all;
}

static void
end_insert(EState *estate, ResultRelInfo *table)
{
    Insert *insert = table->ri_FdwState;

    if (insert != NULL && insert->is_started)
        sink_close(&insert->sink);
}

void
add_insert_callbacks(FdwRoutine *routine)
{
    routine->BeginForeignModify = begin_modify;
    routine->BeginForeignInsert = begin_insert;
    routine->ExecForeignInsert = insert_row;
    routine->EndForeignModify = end_insert;
    routine->EndForeignInsert = end_insert;
}
