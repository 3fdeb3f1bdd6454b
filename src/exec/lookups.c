/*
 * lookups.c: the scan is planned again with the values that vary left open, and that plan takes over once it would
 * have cost less than the round trips so far.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "deparse/aggregates.h"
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
note_changes(RemoteScan *scan, const Bitmapset *changed)
{
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(scan));

    if (!bms_is_subset(changed, scan->lookups.varying))
        end_lookups(&scan->lookups);
    scan->lookups.varying = bms_add_members(scan->lookups.varying, changed);
    MemoryContextSwitchTo(caller);
}

/* A parameterized view has no rows but for a value, and PostgreSQL cannot compute ClickHouse's own aggregates. */
static bool
needs_server(Node *node, int depth, void *context)
{
    return (is_foreign_table(node) && parameter_columns(((RangeTblEntry *) node)->relid) != NIL) ||
           (IsA(node, Aggref) && is_native_aggregate(((Aggref *) node)->aggfnoid));
}

static void
add_costs(Lookups *lookups, const Plan *plan)
{
    if (plan == NULL)
        return;
    if (IsA(plan, ForeignScan))
    {
        Cost of_rows = plan->total_cost - plan->startup_cost;

        lookups->fetch_cost += plan->startup_cost + of_rows * KEEPING_FACTOR;
        lookups->pass_cost += can_index_rows(plan) ? 0 : of_rows;
    }
    add_costs(lookups, IsA(plan, SubqueryScan) ? ((SubqueryScan *) plan)->subplan : outerPlan(plan));
    add_costs(lookups, innerPlan(plan));
}

static void
make_plan(EState *estate, RemoteScan *scan)
{
    Lookups *lookups = &scan->lookups;
    Query *query = query_to_replan(scan);

    lookups->context = AllocSetContextCreate(estate->es_query_cxt, "chc_fdw lookups", ALLOCSET_DEFAULT_SIZES);

    MemoryContext caller = MemoryContextSwitchTo(lookups->context);

    if (!find_node((Node *) query, needs_server, NULL))
    {
        lookups->plan = replan(estate, query, scan->values, lookups->varying, scan->account);
        lookups->fetch_cost = largest_table_rows(scan->account, query) * READ_ROW_COST;
        add_costs(lookups, lookups->plan->planTree);
        lookups->values = copyParamList(scan->values);
    }
    MemoryContextSwitchTo(caller);
}

/* Counting the run that is to come. One that had to be planned again may have read all there is. */
static bool
would_have_paid(const RemoteScan *scan)
{
    double nruns = (double) scan->nqueries + 1;
    Cost spent = nruns * ROUND_TRIP_COST + (double) scan->stats.read_rows * READ_ROW_COST +
                 (double) scan->stats.received_rows * FETCHED_ROW_COST;

    return scan->refusal != NULL || spent > scan->lookups.fetch_cost + nruns * scan->lookups.pass_cost;
}

QueryDesc *
local_lookup(EState *estate, RemoteScan *scan)
{
    Lookups *lookups = &scan->lookups;

    if (lookups->varying != NULL && lookups->context == NULL)
        make_plan(estate, scan);
    if (lookups->plan == NULL || !would_have_paid(scan))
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
