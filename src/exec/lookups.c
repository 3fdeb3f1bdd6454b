/*
 * lookups.c: the scan is planned again with the values that vary left open, and that plan's cost is the budget.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "deparse/source.h"
#include "exec/lookups.h"
#include "exec/replan.h"
#include "plan/costs.h"
#include "rewrite/estimates.h"
#include "rewrite/tree.h"

/* The rows are also stored and indexed. */
#define KEEPING_FACTOR 4

void
end_lookups(Lookups *lookups)
{
    if (lookups->run != NULL)
        replan_end(lookups->run);
    if (lookups->context != NULL)
        MemoryContextDelete(lookups->context);
    *lookups = (Lookups){.varying = lookups->varying};
}

void
note_new_values(RemoteScan *scan, ParamListInfo values)
{
    Bitmapset *changed = changed_values(scan->values, values);
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(scan));

    if (!bms_is_subset(changed, scan->lookups.varying))
        end_lookups(&scan->lookups);
    scan->lookups.varying = bms_add_members(scan->lookups.varying, changed);
    MemoryContextSwitchTo(caller);
}

static bool
has_arguments(Node *node, int depth, void *context)
{
    return is_foreign_table(node) && parameter_columns(((RangeTblEntry *) node)->relid) != NIL;
}

static Cost
cost_of_scans(const Plan *plan)
{
    if (plan == NULL)
        return 0;
    if (IsA(plan, ForeignScan))
        return plan->startup_cost + (plan->total_cost - plan->startup_cost) * KEEPING_FACTOR;
    if (IsA(plan, SubqueryScan))
        return cost_of_scans(((SubqueryScan *) plan)->subplan);
    return cost_of_scans(outerPlan(plan)) + cost_of_scans(innerPlan(plan));
}

static void
make_plan(EState *estate, RemoteScan *scan)
{
    Lookups *lookups = &scan->lookups;
    Query *query = query_to_replan(scan);

    lookups->context = AllocSetContextCreate(estate->es_query_cxt, "chc_fdw lookups", ALLOCSET_DEFAULT_SIZES);

    MemoryContext caller = MemoryContextSwitchTo(lookups->context);

    if (!find_node((Node *) query, has_arguments, NULL)) /* a parameterized view has no rows but for a value */
    {
        lookups->plan = replan(estate, query, scan->values, lookups->varying, scan->account);
        lookups->budget =
            cost_of_scans(lookups->plan->planTree) + largest_table_rows(scan->account, query) * READ_ROW_COST;
        lookups->values = copyParamList(scan->values);
    }
    MemoryContextSwitchTo(caller);
}

/* With the one that is to come. A run that had to be planned again may have read all there is. */
static bool
has_spent(const RemoteScan *scan, Cost budget)
{
    const QueryStats *stats = &scan->stats;

    return scan->refusal != NULL || (double) (scan->nqueries + 1) * ROUND_TRIP_COST +
                                            (double) stats->read_rows * READ_ROW_COST +
                                            (double) stats->received_rows * FETCHED_ROW_COST >
                                        budget;
}

QueryDesc *
local_lookup(EState *estate, RemoteScan *scan)
{
    Lookups *lookups = &scan->lookups;

    if (lookups->varying != NULL && lookups->context == NULL)
        make_plan(estate, scan);
    if (lookups->plan == NULL || !has_spent(scan, lookups->budget))
        return NULL;

    MemoryContext caller = MemoryContextSwitchTo(lookups->context);

    memcpy(lookups->values->params, scan->values->params, scan->values->numParams * sizeof(ParamExternData));
    if (lookups->run == NULL)
        lookups->run = replan_start(estate, lookups->plan, lookups->values);
    else
        ExecutorRewind(lookups->run);
    MemoryContextSwitchTo(caller);
    return lookups->run;
}
