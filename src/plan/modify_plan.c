/*
 * modify_plan.c: ClickHouse's rows have no identity. So an UPDATE or DELETE is sent whole, or not at all.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "plan/callbacks.h"
#include "plan/modify_plan.h"
#include "plan/seal.h"
#include "remote/options.h"
#include "rewrite/build.h"

ChangePlan
change_plan_of(const ForeignScan *plan)
{
    const List *packed = plan->fdw_private;

    return (ChangePlan){list_nth(packed, 0), list_nth(packed, 1), list_nth(packed, 2), boolVal(list_nth(packed, 3)),
                        boolVal(list_nth(packed, 4))};
}

void
refuse_change(CmdType operation, Oid relid, const char *why)
{
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot %s foreign table \"%s\" with this statement",
                   operation == CMD_DELETE ? "delete from" : "update", get_rel_name(relid)),
            errdetail("ClickHouse has to run all of it, with PostgreSQL's result, but %s.", why));
}

List *
columns_read(Node *expressions, Relation table)
{
    TupleDesc desc = RelationGetDescr(table);
    Bitmapset *read = NULL;
    List *attnums = NIL;
    ListCell *cell;

    foreach(cell, pull_var_clause(expressions, PVC_RECURSE_PLACEHOLDERS))
        if (lfirst_node(Var, cell)->varattno >= 0)
            read = bms_add_member(read, lfirst_node(Var, cell)->varattno);
    for (int attnum = 1; attnum <= desc->natts; attnum++)
        if (is_remote_column(TupleDescAttr(desc, attnum - 1)) &&
            (bms_is_member(attnum, read) || bms_is_member(0, read)))
            attnums = lappend_int(attnums, attnum);
    return attnums;
}

static List *
plan_insert(const PlannerInfo *root)
{
    List *given = NIL;
    ListCell *cell;

    foreach(cell, root->parse->targetList)
        if (!lfirst_node(TargetEntry, cell)->resjunk)
            given = lappend_int(given, lfirst_node(TargetEntry, cell)->resno);
    return given;
}

/* Under it may be a one-time filter, and the scans of other partitions. */
static ForeignScan *
find_scan(Plan *plan, Index varno)
{
    ForeignScan *found = IsA(plan, ForeignScan) && ((Scan *) plan)->scanrelid == varno ? (ForeignScan *) plan : NULL;
    ListCell *cell;

    if (IsA(plan, Result) && outerPlan(plan) != NULL)
        return find_scan(outerPlan(plan), varno);
    foreach(cell, IsA(plan, Append) ? ((Append *) plan)->appendplans : NIL)
        found = found != NULL ? found : find_scan(lfirst(cell), varno);
    return found;
}

static Node *
is_oid(Expr *value, Oid oid)
{
    Const *wanted = makeConst(OIDOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(oid), false, true);

    return (Node *) makeFuncExpr(F_OIDEQ, BOOLOID, list_make2(value, wanted), InvalidOid, InvalidOid,
                                 COERCE_EXPLICIT_CALL);
}

/*
 * For each row that it returns, the scan gives one of NULLs, from which no node may compute the new values. A node that
 * also has the rows of other tables tells them by tableoid.
 */
static void
skip_new_values(Plan *plan, Index varno, Oid relid)
{
    ListCell *cell;

    if (find_scan(plan, varno) == NULL)
        return;
    if (IsA(plan, Append))
    {
        foreach(cell, ((Append *) plan)->appendplans)
            skip_new_values(lfirst(cell), varno, relid);
        return;
    }

    AttrNumber table = ExecFindJunkAttributeInTlist(plan->targetlist, "tableoid");

    foreach(cell, plan->targetlist)
    {
        TargetEntry *entry = lfirst(cell) = flatCopyTargetEntry(lfirst(cell));
        Node *value = (Node *) entry->expr;

        if (entry->resjunk || !contain_var_clause(value) || IsA(value, Var))
            continue;
        entry->expr = (Expr *) (table == InvalidAttrNumber
                                    ? null_like(value)
                                    : make_case(is_oid(get_tle_by_resno(plan->targetlist, table)->expr, relid),
                                                null_like(value), value));
    }
    if (IsA(plan, Result))
        skip_new_values(outerPlan(plan), varno, relid);
}

/* The scan that comes before the change checks each new value against its column's domain. */
static Node *
without_domain_check(Expr *value)
{
    const CoerceToDomain *cast = (CoerceToDomain *) value;

    if (!IsA(value, CoerceToDomain))
        return (Node *) value;
    return applyRelabelType((Node *) cast->arg, cast->resulttype, cast->resulttypmod, cast->resultcollid,
                            cast->coercionformat, cast->location, false);
}

static bool
plan_change(PlannerInfo *root, ModifyTable *plan, Index varno, int index)
{
    ForeignScan *scan = plan->operation != CMD_INSERT ? find_scan(outerPlan(plan), varno) : NULL;
    const RemoteRel *remote = scan != NULL ? find_base_rel(root, (int) varno)->fdw_private : NULL;
    List *entries = NIL, *assigned = NIL, *values = NIL;

    if (remote == NULL || scan->scan.plan.qual != NIL || remote->has_arguments)
        return false;
    if (plan->operation == CMD_UPDATE)
        get_translated_update_targetlist(root, varno, &entries, &assigned);
    for (int i = 0; i < list_length(assigned); i++)
        values = lappend(values, without_domain_check(list_nth_node(TargetEntry, entries, i)->expr));

    Relation table = table_open(planner_rt_fetch(varno, root)->relid, NoLock);
    List *returning = plan->returningLists != NIL ? list_nth(plan->returningLists, index) : NIL;

    skip_new_values(outerPlan(plan), varno, RelationGetRelid(table));
    scan->operation = plan->operation;
    scan->resultRelation = varno;
    scan->fdw_exprs = scan->fdw_recheck_quals = NIL;
    scan->fdw_private = list_make5(seal_query(root, remote, values, &scan->fdw_exprs, false), assigned,
                                   columns_read((Node *) returning, table), makeBoolean(returning != NIL),
                                   makeBoolean(plan->canSetTag));
    table_close(table, NoLock);
    return true;
}

static const char *
why_not_sent(PlannerInfo *root, ModifyTable *plan, Index varno)
{
    const RemoteRel *remote = find_base_rel(root, (int) varno)->fdw_private;

    if (find_scan(outerPlan(plan), varno) == NULL)
        return "it joins other rows, as IN with a subquery does and = ANY (ARRAY(SELECT ...)) does not";
    if (remote->notes != NIL)
        return psprintf("this is not sent: %s", strVal(linitial(remote->notes)));
    if (has_row_triggers(root, varno, plan->operation))
        return "the table has a row trigger for it";
#if PG_VERSION_NUM >= 180000
    if (contain_vars_returning_old_or_new((Node *) root->parse->returningList))
        return "RETURNING says OLD or NEW";
#endif
    return "PostgreSQL needs each row, as for a generated column, a view's check option or a transition table";
}

/* For an UPDATE or DELETE, this is called only if plan_change was not, or declined. */
static List *
plan_modify(PlannerInfo *root, ModifyTable *plan, Index varno, int index)
{
    Oid relid = planner_rt_fetch(varno, root)->relid;

    if (plan->operation == CMD_INSERT)
        return plan_insert(root);

    RelOptInfo *rel = find_base_rel(root, (int) varno);
    bool is_empty = IsA(outerPlan(plan), Result) && outerPlan(outerPlan(plan)) == NULL;

    if (!is_empty && !IS_DUMMY_REL(rel) && table_options(relid).updatable)
        refuse_change(plan->operation, relid, why_not_sent(root, plan, varno));
    return NIL;
}

static int
updatable_commands(Relation table)
{
    Options options = table_options(RelationGetRelid(table));

    return options.updatable && options.query == NULL ? 1 << CMD_INSERT | 1 << CMD_UPDATE | 1 << CMD_DELETE : 0;
}

void
add_modify_plan_callbacks(FdwRoutine *routine)
{
    routine->IsForeignRelUpdatable = updatable_commands;
    routine->PlanForeignModify = plan_modify;
    routine->PlanDirectModify = plan_change;
}
