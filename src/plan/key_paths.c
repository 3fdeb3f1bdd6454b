/*
 * key_paths.c: PostgreSQL is asked for the paths of the join once more, with a twin for each side that has one path.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/selfuncs.h"

#include "deparse/compare.h"
#include "deparse/members.h"
#include "plan/costs.h"
#include "plan/key_paths.h"
#include "plan/remote_rel.h"
#include "rewrite/tree.h"

/*
 * The share of remote rows that keys are taken to match at most. Keys that match all rows cost little, and keys that
 * were wrongly thought to do so would have saved much.
 */
#define MOST_MATCHED 0.9
#define MOST_MATCHED_WITHOUT_STATISTICS 0.5

static set_join_pathlist_hook_type next_join_hook;

typedef struct Shipment
{
    PlannerInfo *root;
    RelOptInfo *source, *receiver;
    Integer *parameter; /* negative until there is a plan */

    /* One for each column */
    List *conditions; /* RestrictInfos */
    List *keys;       /* expressions of the source */
    List *tests;      /* of the receiver */

    double nkeys;
    Selectivity matched;
} Shipment;

static int
parameter_number(PlannerInfo *root, Integer *parameter)
{
    if (parameter->ival < 0)
        parameter->ival = assign_special_exec_param(root);
    return parameter->ival;
}

List *
key_tests_of(const ForeignPath *path)
{
    return path->fdw_private != NIL ? lsecond(path->fdw_private) : NIL;
}

int
key_source_of(PlannerInfo *root, const ForeignPath *path)
{
    return parameter_number(root, linitial(path->fdw_private));
}

static Plan *
plan_source(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses, List *plans)
{
    CustomScan *plan = makeNode(CustomScan);

    plan->methods = GetCustomScanMethods(KEY_SOURCE_NAME, false);
    plan->scan.plan.targetlist = tlist;
    outerPlan(plan) = linitial(plans);
    plan->custom_scan_tlist = copyObject(tlist);
    plan->custom_private = list_make1_int(parameter_number(root, linitial(path->custom_private)));
    plan->custom_exprs = lsecond(path->custom_private);
    return (Plan *) plan;
}

static const CustomPathMethods source_methods = {.CustomName = KEY_SOURCE_NAME, .PlanCustomPath = plan_source};

static Path *
source_path(const Shipment *shipment)
{
    Path *rows = shipment->source->cheapest_total_path;
    CustomPath *path = makeNode(CustomPath);

    path->path = (Path){.type = T_CustomPath, .pathtype = T_CustomScan, .pathtarget = rows->pathtarget};
    path->path.rows = rows->rows;
    path->path.startup_cost = rows->total_cost + rows->rows * cpu_operator_cost * (1 + list_length(shipment->keys));
    path->path.total_cost = path->path.startup_cost + rows->rows * cpu_operator_cost;
    path->custom_paths = list_make1(rows);
    path->custom_private = list_make2(shipment->parameter, shipment->keys);
    path->methods = &source_methods;
    return (Path *) path;
}

/* The foreign scans that give a path's rows as they are: its own, a part's, or those of partitions. */
static List *
scans_under(Path *path)
{
    List *scans = NIL;
    ListCell *cell;

    if (IsA(path, ProjectionPath))
        return scans_under(((ProjectionPath *) path)->subpath);
    foreach(cell, IsA(path, AppendPath) ? ((AppendPath *) path)->subpaths : NIL)
        scans = list_concat(scans, scans_under(lfirst(cell)));
    return IsA(path, ForeignPath) && remote_rel_of(path->parent) != NULL ? list_make1(path) : scans;
}

static Node *
test_for_scan(const Shipment *shipment, RelOptInfo *rel, Node *test)
{
    if (bms_equal(rel->relids, shipment->receiver->relids))
        return test;
    if (IS_SIMPLE_REL(rel))
        rel = find_base_rel(shipment->root, bms_singleton_member(rel->relids));
#if PG_VERSION_NUM >= 160000
    return adjust_appendrel_attrs_multilevel(shipment->root, test, rel, shipment->receiver);
#else
    return adjust_appendrel_attrs_multilevel(shipment->root, test, rel->relids, shipment->receiver->relids);
#endif
}

/* The planner comes here for many joins with the same test. The genetic optimizer deletes the memory of each. */
static bool
can_send(PlannerInfo *root, RemoteRel *remote, Node *test)
{
    if (!list_member(remote->good_tests, test) && !list_member(remote->bad_tests, test))
    {
        const char *refusal = sends_keys(remote)
                                  ? rehearse(root, remote_rel_where(remote, list_make1(test)), NIL).refusal
                                  : "the server's option send_keys is false";
        List **verdicts = refusal == NULL ? &remote->good_tests : &remote->bad_tests;
        MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(remote));

        *verdicts = lappend(*verdicts, copyObject(test));
        MemoryContextSwitchTo(caller);
        if (refusal != NULL)
            add_note(remote, "Join keys", refusal);
    }
    return list_member(remote->good_tests, test);
}

static List *
tests_for_scan(const Shipment *shipment, const Path *scan, List *tests)
{
    List *sent = NIL;
    ListCell *cell;

    foreach(cell, tests)
    {
        Node *test = test_for_scan(shipment, scan->parent, lfirst(cell));

        if (can_send(shipment->root, remote_rel_of(scan->parent), test))
            sent = lappend(sent, test);
    }
    return sent;
}

/* An equality of the two sides becomes a column of the keys, if any scan can test it. */
static void
add_column(Shipment *shipment, RestrictInfo *condition, List *scans)
{
    const OpExpr *equality = (OpExpr *) condition->clause;
    bool is_turned = bms_is_subset(condition->left_relids, shipment->source->relids);
    ListCell *cell;

    if (!condition->can_join || comparison_of(equality->opno) != IS_EQUAL ||
        !bms_is_subset(is_turned ? condition->right_relids : condition->left_relids, shipment->receiver->relids) ||
        !bms_is_subset(is_turned ? condition->left_relids : condition->right_relids, shipment->source->relids) ||
        contain_volatile_functions((Node *) condition) || contain_subplans((Node *) equality))
        return;

    Node *key = list_nth(equality->args, !is_turned);
    Oid type = getBaseType(exprType(key));
    ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);

    if (!(family_of(type) & FAMILIES_SCALAR))
        return;
    test->opno = is_turned ? get_commutator(equality->opno) : equality->opno;
    test->useOr = true;
    test->inputcollid = equality->inputcollid;
    test->args = list_make2(list_nth(equality->args, is_turned),
                            makeConst(get_array_type(type), -1, exprCollation(key), -1,
                                      PointerGetDatum(construct_empty_array(type)), false, false));
    test->location = KEY_TEST_LOCATION(list_length(shipment->keys));
    set_sa_opfuncid(test);
    foreach(cell, scans)
    {
        if (tests_for_scan(shipment, lfirst(cell), list_make1(test)) == NIL)
            continue;
        shipment->conditions = lappend(shipment->conditions, condition);
        shipment->keys = lappend(shipment->keys, key);
        shipment->tests = lappend(shipment->tests, test);
        return;
    }
}

static Path *
keyed_scan(const Shipment *shipment, Path *scan)
{
    List *tests = tests_for_scan(shipment, scan, shipment->tests);

    if (tests == NIL)
        return scan;

    ForeignPath *keyed = memcpy(palloc(sizeof(*keyed)), scan, sizeof(*keyed));
    Selectivity matched =
        Min(shipment->matched,
            remote_rel_of(scan->parent)->has_statistics ? MOST_MATCHED : MOST_MATCHED_WITHOUT_STATISTICS);

    keyed->fdw_private = list_make2(shipment->parameter, tests);
    keyed->path.rows = clamp_row_est(scan->rows * matched);
    keyed->path.startup_cost += shipment->nkeys * SENT_KEY_COST;
    keyed->path.total_cost = keyed->path.startup_cost + (scan->total_cost - scan->startup_cost) * matched;
    return (Path *) keyed;
}

static Path *keyed_path(const Shipment *shipment, Path *path);

/* The parent's estimates change by as much as the child's. */
static Path *
keyed_child(const Shipment *shipment, Path *parent, Path *child)
{
    Path *keyed = keyed_path(shipment, child);

    parent->rows = clamp_row_est(parent->rows + keyed->rows - child->rows);
    parent->startup_cost += keyed->startup_cost - child->startup_cost;
    parent->total_cost = Max(parent->startup_cost, parent->total_cost + keyed->total_cost - child->total_cost);
    return keyed;
}

static Path *
keyed_path(const Shipment *shipment, Path *path)
{
    ListCell *cell;

    if (scans_under(path) == NIL)
        return path;
    if (IsA(path, ForeignPath))
        return keyed_scan(shipment, path);
    if (IsA(path, ProjectionPath))
    {
        ProjectionPath *projection = memcpy(palloc(sizeof(*projection)), path, sizeof(*projection));

        projection->subpath = keyed_child(shipment, &projection->path, projection->subpath);
        return (Path *) projection;
    }

    AppendPath *append = memcpy(palloc(sizeof(*append)), path, sizeof(*append));

    append->subpaths = list_copy(append->subpaths);
    foreach(cell, append->subpaths)
        lfirst(cell) = keyed_child(shipment, &append->path, lfirst(cell));
    return (Path *) append;
}

static RelOptInfo *
twin_with(const RelOptInfo *rel, Path *path)
{
    RelOptInfo *twin = path->parent = memcpy(palloc(sizeof(*rel)), rel, sizeof(*rel));

    twin->rows = path->rows;
    twin->pathlist = list_make1(path);
    twin->partial_pathlist = NIL;
    set_cheapest(twin);
    return twin;
}

static void
estimate_keys(Shipment *shipment)
{
    Relids source = shipment->source->relids, receiver = shipment->receiver->relids;
    SpecialJoinInfo join = {.type = T_SpecialJoinInfo, source, receiver, source, receiver, JOIN_INNER};

    shipment->nkeys = estimate_num_groups(shipment->root, shipment->keys, shipment->source->rows, NULL, NULL);
    shipment->matched =
        shipment->nkeys * clauselist_selectivity(shipment->root, shipment->conditions, 0, JOIN_INNER, &join);
}

/* The keys are read once, so nothing may make the rows others when the join is run again. */
static bool
is_constant_level(const PlannerInfo *root)
{
    for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
        if (level->hasRecursion || (level != root && level->plan_params != NIL))
            return false;
    return true;
}

static bool
can_take_part(const RelOptInfo *rel)
{
    const Path *path = rel->cheapest_total_path;

    return path->param_info == NULL && bms_is_empty(rel->lateral_relids) &&
           !(IsA(path, CustomPath) && ((CustomPath *) path)->methods == &source_methods);
}

/* A nested loop would gain next to nothing if the estimates are right, and take hours if they are too low. */
static void
add_paths_without_loops(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner, JoinType type,
                        const JoinPathExtraData *extra)
{
    bool was_enabled = enable_nestloop;

    enable_nestloop = false;
    PG_TRY();
    {
        add_paths_to_joinrel(root, join, outer, inner, type, extra->sjinfo, extra->restrictlist);
    }
    PG_FINALLY();
    {
        enable_nestloop = was_enabled;
    }
    PG_END_TRY();
}

static void
ship_keys(Shipment shipment, RelOptInfo *join, bool goes_to_outer, JoinType type, const JoinPathExtraData *extra)
{
    List *scans = scans_under(shipment.receiver->cheapest_total_path);
    ListCell *cell;

    foreach(cell, scans != NIL ? extra->restrictlist : NIL)
        if (!IS_OUTER_JOIN(type) || !RINFO_IS_PUSHED_DOWN(lfirst_node(RestrictInfo, cell), join->relids))
            add_column(&shipment, lfirst(cell), scans);
    if (shipment.keys == NIL)
        return;
    shipment.parameter = makeInteger(-1);
    estimate_keys(&shipment);

    Path *keyed = keyed_path(&shipment, shipment.receiver->cheapest_total_path);
    RelOptInfo *source = twin_with(shipment.source, source_path(&shipment));
    RelOptInfo *receiver = twin_with(shipment.receiver, keyed);

    add_paths_without_loops(shipment.root, join, goes_to_outer ? receiver : source, goes_to_outer ? source : receiver,
                            type, extra);
    keyed->parent = shipment.receiver; /* pruning knows a partitioned table by its address */
}

/* A side can do without its rows that have no match, unless the join keeps those. */
static void
add_key_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner, JoinType type,
              JoinPathExtraData *extra)
{
    bool keeps_outer = type == JOIN_LEFT || type == JOIN_ANTI || type == JOIN_FULL;
    bool keeps_inner = IS_OUTER_JOIN(type) && type != JOIN_LEFT && type != JOIN_ANTI;

    if (remote_rel_of(join) == NULL && can_take_part(outer) && can_take_part(inner) && is_constant_level(root))
    {
        if (!keeps_outer)
            ship_keys((Shipment){root, .source = inner, .receiver = outer}, join, true, type, extra);
        if (!keeps_inner)
            ship_keys((Shipment){root, .source = outer, .receiver = inner}, join, false, type, extra);
    }
    if (next_join_hook != NULL)
        next_join_hook(root, join, outer, inner, type, extra);
}

void
install_join_hook(void)
{
    next_join_hook = set_join_pathlist_hook;
    set_join_pathlist_hook = add_key_paths;
}
