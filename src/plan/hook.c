/*
 * hook.c: one hook replaces the remote parts of a statement, and the other gives each the path of a foreign scan. From
 * there on it is a remote relation like a table, to which the callbacks can add conditions, joins and clauses.
 */
#include "postgres.h"

#include "catalog/pg_proc_d.h"
#include "foreign/fdwapi.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "plan/access.h"
#include "plan/census.h"
#include "plan/hook.h"
#include "plan/key_paths.h"
#include "plan/parts.h"
#include "plan/sizes.h"

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_pathlist_hook;
static bool sends_whole_statements = true;
static bool is_preloaded;
static int nplanners; /* that are running under the hook */

/* A foreign partition turns enable_partitionwise_aggregate on for its statement. */
static PlannedStmt *
plan_statement(Query *statement, const char *text, volatile int options, ParamListInfo parameters)
{
    bool was_partitionwise = enable_partitionwise_aggregate;
    PlannedStmt *volatile result = NULL;

    if (sends_whole_statements && may_have_parts(statement))
    {
        if (max_parallel_hazard(statement) == PROPARALLEL_UNSAFE) /* the planner will not see into the parts */
            options &= ~CURSOR_OPT_PARALLEL_OK;
        take_remote_parts(statement);
    }
    nplanners++;
    PG_TRY();
    {
        result = (next_planner != NULL ? next_planner : standard_planner)(statement, text, options, parameters);
    }
    PG_FINALLY();
    {
        nplanners--;
        enable_partitionwise_aggregate = was_partitionwise;
    }
    PG_END_TRY();
    return result;
}

/* Its rows have been guessed from the sizes of its tables, which is enough if it is all that the statement reads. */
static void
refine_size(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry)
{
    RemoteRel *remote = rel->fdw_private;

    remote->has_statistics = (root->parent_root != NULL || bms_membership(root->all_baserels) == BMS_MULTIPLE) &&
                             has_statistics(entry->subquery);
    if (remote->has_statistics)
        rel->tuples = planned_rows(entry->subquery);
}

/*
 * A foreign scan of a base relation has to be of a table. So the scan is of a twin without a range table index, as a
 * join is, under a projection that leaves no node in the plan.
 */
static void
make_remote(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry)
{
    Census census = take_census(entry->subquery);

    rel->serverid = census.account.serverid;
    rel->userid = census.by_view_owner ? census.account.userid : InvalidOid;
    rel->useridiscurrent = census.by_view_owner && census.by_current_user;
    rel->fdwroutine = GetFdwRoutineByServerId(rel->serverid);
    root->glob->dependsOnRole |= rel->useridiscurrent;
    new_remote_rel(root, rel)->has_subquery = true;
    refine_size(root, rel, entry);
    send_restrictions(root, rel);

    Path *scan = remote_path(root, rel, NULL, rel->rows, NIL);

    scan->parent = memcpy(palloc(sizeof(*rel)), rel, sizeof(*rel));
    scan->parent->relid = 0;

    Path *path = (Path *) create_projection_path(root, rel, scan, rel->reltarget);

    path->param_info = scan->param_info;
    rel->pathlist = list_make1(path);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
    if (is_remote_part(entry) && !IS_DUMMY_REL(rel))
        make_remote(root, rel, entry);
    if (nplanners > 0 && sends_whole_statements && remote_rel_of(rel) != NULL && is_partition(root, rel))
        enable_partitionwise_aggregate = true;
    if (next_pathlist_hook != NULL)
        next_pathlist_hook(root, rel, index, entry);
}

void
install_planner_hooks(void)
{
    DefineCustomBoolVariable("chc_fdw.whole_statements",
                             "Whether to send subqueries, CTEs, windows and set operations to ClickHouse.", NULL,
                             &sends_whole_statements, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    is_preloaded = debug_query_string == NULL;
    next_planner = planner_hook;
    planner_hook = plan_statement;
    next_pathlist_hook = set_rel_pathlist_hook;
    set_rel_pathlist_hook = add_paths;
    install_join_hook();
    install_statistics_hook();
}

bool
misses_preloading(const PlannerInfo *root, bool has_subquery)
{
    return sends_whole_statements && !is_preloaded &&
           (has_subquery || root->parent_root != NULL || has_clause_for_hook(root->parse));
}
