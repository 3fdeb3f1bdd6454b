/*
 * scan_plan.c: turn a path into a plan. The SQL is written only when the scan starts, once all values are known.
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "deparse/subcolumns.h"
#include "plan/callbacks.h"
#include "plan/hook.h"
#include "plan/key_paths.h"
#include "plan/local_conditions.h"
#include "plan/loop_paths.h"
#include "plan/scan_plan.h"
#include "plan/seal.h"
#include "plan/states.h"
#include "plan/targets.h"
#include "plan/used_fields.h"
#include "rewrite/build.h"

static List *
pack_scan_plan(ScanPlan plan)
{
    return list_concat(list_make5(plan.query, plan.positions, plan.uses, plan.notes, list_make1_oid(plan.view_owner)),
                       list_make5(makeBoolean(plan.may_rescan), makeBoolean(plan.misses_preloading), plan.guarded,
                                  list_make2(plan.keyed, makeInteger(plan.key_source)), plan.states));
}

ScanPlan
scan_plan_of(const ForeignScan *plan)
{
    return (ScanPlan){
        .query = list_nth(plan->fdw_private, 0),
        .positions = list_nth(plan->fdw_private, 1),
        .uses = list_nth(plan->fdw_private, 2),
        .notes = list_nth(plan->fdw_private, 3),
        .view_owner = linitial_oid(list_nth(plan->fdw_private, 4)),
        .may_rescan = boolVal(list_nth(plan->fdw_private, 5)),
        .misses_preloading = boolVal(list_nth(plan->fdw_private, 6)),
        .guarded = list_nth(plan->fdw_private, 7),
        .keyed = linitial(list_nth(plan->fdw_private, 8)),
        .key_source = intVal(lsecond(list_nth(plan->fdw_private, 8))),
        .states = list_nth(plan->fdw_private, 9),
    };
}

/*
 * A statement that locks or changes other tables' rows carries this table's whole row, to check its conditions again
 * after a concurrent update. That reads only columns that are used anyway. Privileges record what the user named.
 */
static bool
whole_row_is_only_carried(const PlannerInfo *root, const RelOptInfo *rel)
{
    const PlanRowMark *mark = get_plan_rowmark(root->rowMarks, rel->relid);
    RangeTblEntry *named = mark != NULL ? planner_rt_fetch(mark->prti, root) : NULL;

    if (named == NULL || named->rtekind != RTE_RELATION || named->securityQuals != NIL)
        return false;
#if PG_VERSION_NUM >= 160000
    return named->perminfoindex != 0 &&
           !bms_is_member(WHOLE_ROW_BIT, getRTEPermissionInfo(root->parse->rteperminfos, named)->selectedCols);
#else
    return !bms_is_member(WHOLE_ROW_BIT, named->selectedCols);
#endif
}

/* The Vars of the table's columns that the expressions use. *whole_row says whether all are used, and used whole. */
static List *
table_columns(PlannerInfo *root, const RelOptInfo *rel, List *expressions, bool *whole_row)
{
    Relation table = table_open(planner_rt_fetch(rel->relid, root)->relid, NoLock);
    Bitmapset *used = NULL;
    List *vars = NIL;

    pull_varattnos((Node *) expressions, rel->relid, &used);
    *whole_row = bms_is_member(WHOLE_ROW_BIT, used) && !whole_row_is_only_carried(root, rel);
    for (AttrNumber attnum = 1; attnum <= RelationGetNumberOfAttributes(table); attnum++)
    {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), attnum - 1);

        if (is_remote_column(column) &&
            (*whole_row || bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, used)))
            vars = lappend(vars, column_of((int) rel->relid, column));
    }
    table_close(table, NoLock);
    return vars;
}

/* Whether a query level gets values from those above that can change while it runs, as an InitPlan's cannot. */
static bool
is_correlated(const PlannerInfo *level)
{
    Bitmapset *params = bms_copy(level->outer_params);
    ListCell *plan, *param;

    for (const PlannerInfo *above = level->parent_root; above != NULL; above = above->parent_root)
        foreach(plan, above->init_plans)
            foreach(param, lfirst_node(SubPlan, plan)->setParam)
                params = bms_del_member(params, lfirst_int(param));
    return !bms_is_empty(params);
}

/* Whether the plan being made is inside a nested loop's inner side, a correlated subquery or a recursive query. */
static bool
is_inside_loop(const PlannerInfo *root)
{
    for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
        if (!bms_is_empty(level->curOuterRels) || is_correlated(level))
            return true;
    return false;
}

/* NIL unless some are members of jsonb columns. A target list that has more than is needed is of the table's layout. */
static List *
targets_with_members(PlannerInfo *root, const RemoteRel *remote, List *needed, List *tlist)
{
    if (may_recheck(root) || root->parse->hasTargetSRFs)
        return NIL;

    List *targets = narrowest_targets(root, remote, needed);
    bool has_members = false;
    ListCell *cell;

    foreach(cell, targets)
    {
        const Var *var = lfirst(cell);

        if (remote->table != NULL &&
            (IsA(var, PlaceHolderVar) ||
             (IsA(var, Var) && (var->varattno <= 0 || (Index) var->varno != remote->table->relid))))
            return NIL;
        has_members |= !IsA(var, Var);
    }
    return has_members && list_difference(narrowest_targets(root, remote, tlist), targets) == NIL ? targets : NIL;
}

/* With the local conditions that PostgreSQL might have put inside the part. NULL if there are none. */
static Query *
guarded_query(PlannerInfo *root, const RelOptInfo *rel, List *local, List *targets, List **parameters)
{
    List *guards = NIL;
    ListCell *cell;

    foreach(cell, local)
        if (!needs_its_plan(lfirst(cell)) && !contain_volatile_functions(lfirst(cell)) &&
            bms_is_subset(entries_in(lfirst(cell)), rel->relids))
            guards = lappend(guards, lfirst(cell));
    return guards != NIL ? seal_query(root, remote_rel_where(rel->fdw_private, guards), targets, parameters, false)
                         : NULL;
}

/*
 * The scan of a table fills a tuple of the table's own layout. Its target list may then name every column just to
 * save a projection, so the relation's says what is needed. Any other scan's tuple is its list of targets.
 */
static ForeignScan *
make_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *tlist, List *clauses, Plan *outer)
{
    if (IS_SIMPLE_REL(rel)) /* not the twin that plan/hook.c makes */
        rel = find_base_rel(root, bms_singleton_member(rel->relids));

    const RemoteRel *remote = rel->fdw_private;
    List *local = local_conditions(root, remote, rel, clauses);
    List *recheck =
        may_recheck(root) && remote->table != NULL ? make_ands_implicit((Expr *) remote->query->jointree->quals) : NIL;
    List *needed = list_concat_copy(IS_UPPER_REL(rel) ? path->path.pathtarget->exprs : rel->reltarget->exprs, local);
    List *targets = targets_with_members(root, remote, needed, tlist);
    bool is_table_layout = remote->table != NULL && targets == NIL;
    ScanPlan plan = {.notes = remote->notes,
                     .view_owner = remote->view_owner,
                     .may_rescan = is_inside_loop(root),
                     .misses_preloading = misses_preloading(root, remote->has_subquery)};
    List *parameters = NIL;
    bool whole_row = false;
    ListCell *cell;

    if (is_table_layout)
        targets = table_columns(root, remote->table, list_concat(needed, recheck), &whole_row);
    else if (targets == NIL)
        targets = needed_targets(remote, list_concat_copy(needed, tlist));

    List *layout = is_table_layout ? NIL : lay_out_states(&targets, &plan.states);

    foreach(cell, targets)
        plan.positions = lappend_int(plan.positions, is_table_layout ? lfirst_node(Var, cell)->varattno - 1
                                                                     : foreach_current_index(cell));
    plan.uses = whole_row ? NIL : used_fields(root, targets);
    plan.query = seal_query(root, remote_rel_where(remote, loop_conditions(root, rel, &path->path)), targets,
                            &parameters, false);
    if (remote->has_subquery && IS_SIMPLE_REL(rel))
        plan.guarded = guarded_query(root, rel, local, targets, &parameters);
    if (key_tests_of(path) != NIL)
    {
        plan.keyed = seal_query(root, remote_rel_where(remote, key_tests_of(path)), targets, &parameters, false);
        plan.key_source = key_source_of(root, path);
    }
    return make_foreignscan(tlist, local, remote->table != NULL ? remote->table->relid : 0, parameters,
                            pack_scan_plan(plan), layout, recheck, outer);
}

void
add_plan_callbacks(FdwRoutine *routine)
{
    routine->GetForeignPlan = make_plan;
}
