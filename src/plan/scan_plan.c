/*
 * scan_plan.c: the size, path and plan of a scan of one foreign table. Planning never contacts the server.
 */
#include "postgres.h"

#include "access/table.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "deparse/subcolumns.h"
#include "plan/scan_plan.h"
#include "plan/used_fields.h"

/* ClickHouse tables are seldom small, and a plan made for too few rows fails far worse than one made for too many. */
#define ASSUMED_ROWS 100000
#define ROUND_TRIP_COST 100

static List *
pack_scan_plan(ScanPlan plan)
{
    return list_make3(plan.attnums, plan.uses, makeBoolean(plan.may_rescan));
}

ScanPlan
scan_plan_of(const ForeignScan *plan)
{
    return (ScanPlan){
        .attnums = linitial(plan->fdw_private),
        .uses = lsecond(plan->fdw_private),
        .may_rescan = boolVal(lthird(plan->fdw_private)),
    };
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    if (rel->tuples < 0)
        rel->tuples = ASSUMED_ROWS;
    set_baserel_size_estimates(root, rel);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    Cost startup = ROUND_TRIP_COST + rel->baserestrictcost.startup + rel->reltarget->cost.startup;
    Cost total = startup + rel->tuples * (cpu_tuple_cost + rel->baserestrictcost.per_tuple) +
                 rel->rows * rel->reltarget->cost.per_tuple;

    add_path(rel, (Path *) create_foreignscan_path(root, rel, NULL, rel->rows,
#if PG_VERSION_NUM >= 180000
                                                   0,
#endif
                                                   startup, total, NIL, rel->lateral_relids, NULL,
#if PG_VERSION_NUM >= 170000
                                                   NIL,
#endif
                                                   NIL));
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

/* The plan's own target list may name every column just to save a projection, so this asks the relation's. */
static void
choose_columns(ScanPlan *plan, PlannerInfo *root, const RelOptInfo *rel, Oid relid, List *conditions)
{
    Relation table = table_open(relid, NoLock);
    TupleDesc desc = RelationGetDescr(table);
    Bitmapset *used = NULL;
    bool has_fields = false;

    pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
    pull_varattnos((Node *) conditions, rel->relid, &used);

    bool whole_row = bms_is_member(WHOLE_ROW_BIT, used) && !whole_row_is_only_carried(root, rel);

    for (int attnum = 1; attnum <= desc->natts; attnum++)
    {
        Form_pg_attribute attribute = TupleDescAttr(desc, attnum - 1);

        if (attribute->attisdropped || !(whole_row || bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, used)))
            continue;
        plan->attnums = lappend_int(plan->attnums, attnum);
        has_fields |= type_has_fields(attribute->atttypid);
    }
    table_close(table, NoLock);
    if (has_fields && !whole_row)
        plan->uses = used_fields(root, rel, plan->attnums);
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

static ForeignScan *
make_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *tlist, List *clauses, Plan *outer)
{
    List *conditions = extract_actual_clauses(clauses, false);
    ScanPlan plan = {.may_rescan = is_inside_loop(root)};

    choose_columns(&plan, root, rel, relid, conditions);
    return make_foreignscan(tlist, conditions, rel->relid, NIL, pack_scan_plan(plan), NIL, NIL, outer);
}

void
add_planner_callbacks(FdwRoutine *routine)
{
    routine->GetForeignRelSize = estimate_size;
    routine->GetForeignPaths = add_paths;
    routine->GetForeignPlan = make_plan;
}
