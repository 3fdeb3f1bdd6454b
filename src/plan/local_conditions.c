/*
 * local_conditions.c: row security goes first, then what is cheap, then what was written first. PostgreSQL sorts them
 * so for the scan of a table, but not for a scan that does more.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"

#include "plan/local_conditions.h"

typedef struct Ranked
{
    Node *condition;
    Index security_level;
    Cost cost;
    int position;
} Ranked;

static int
compare_ranks(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;

    if (a->security_level != b->security_level)
        return a->security_level < b->security_level ? -1 : 1;
    return a->cost != b->cost ? (a->cost < b->cost ? -1 : 1) : a->position - b->position;
}

static Index
security_level_of(const RemoteRel *remote, const Node *condition)
{
    ListCell *cell;

    foreach(cell, remote->table != NULL ? remote->table->baserestrictinfo : NIL)
        if ((Node *) lfirst_node(RestrictInfo, cell)->clause == condition)
            return lfirst_node(RestrictInfo, cell)->security_level;
    return 0;
}

static List *
sorted_conditions(PlannerInfo *root, const RemoteRel *remote)
{
    int count = list_length(remote->local);
    Ranked *ranks = palloc(count * sizeof(Ranked));
    List *sorted = NIL;

    for (int i = 0; i < count; i++)
    {
        Node *condition = list_nth(remote->local, i);
        QualCost cost;

        cost_qual_eval_node(&cost, condition, root);
        ranks[i] = (Ranked){condition, security_level_of(remote, condition), cost.per_tuple, i};
    }
    qsort(ranks, count, sizeof(Ranked), compare_ranks);
    for (int i = 0; i < count; i++)
        sorted = lappend(sorted, ranks[i].condition);
    return sorted;
}

/* PostgreSQL checks a pseudoconstant restriction itself, above the scan. */
List *
local_conditions(PlannerInfo *root, const RemoteRel *remote, const RelOptInfo *rel, List *restrictions)
{
    List *sent = make_ands_implicit((Expr *) remote->query->jointree->quals);
    List *local = NIL;
    ListCell *cell;

    if (!IS_SIMPLE_REL(rel))
        return sorted_conditions(root, remote);
    foreach(cell, restrictions)
    {
        const RestrictInfo *restriction = lfirst(cell);

        if (!restriction->pseudoconstant && !list_member_ptr(sent, restriction->clause))
            local = lappend(local, restriction->clause);
    }
    return local;
}
