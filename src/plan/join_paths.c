/*
 * join_paths.c: send a join of two remote relations. PostgreSQL offers only those with one server and one user.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"

#include "plan/callbacks.h"
#include "plan/costs.h"
#include "plan/remote_rel.h"
#include "plan/seal.h"
#include "rewrite/build.h"

/* Conditions on the row of an outer query can follow an inner join, which is then fetched once for all such rows. */
static bool
can_test_later(PlannerInfo *root, JoinType type, List *conditions)
{
    ListCell *cell;

    foreach(cell, conditions)
        if (type != JOIN_INNER || root->qual_security_level > 0 || !depends_on_outer_row(root, lfirst(cell)) ||
            contain_volatile_functions(lfirst(cell)))
            return false;
    return true;
}

static const char *
obstacle(PlannerInfo *root, const RelOptInfo *join, JoinType type, const RemoteRel *outer, const RemoteRel *inner)
{
    ListCell *cell;

    if (may_recheck(root))
        return "the statement locks or changes rows";
    if (!can_test_later(root, type, list_concat_copy(outer->local, inner->local)))
        return "one side has a local condition";
    if (!bms_is_empty(join->lateral_relids) || join->reloptkind != RELOPT_JOINREL)
        return "it is lateral, or of partitions";
    foreach(cell, join->reltarget->exprs)
        if (!IsA(lfirst(cell), Var))
            return "an expression has to be computed before an outer join";
    return NULL;
}

static RemoteRel *
join_of(const RelOptInfo *join, const RemoteRel *outer, const RemoteRel *inner, JoinType type, List *on)
{
    RemoteRel *remote = remote_rel_after(outer);
    JoinExpr *expression = make_join(type, (Node *) outer->query->jointree, (Node *) inner->query->jointree, on);

    remote->query->jointree = makeFromExpr(list_make1(expression), NULL);
    remote->local = list_concat(remote->local, inner->local);
    remote->fetched_per_row *= inner->fetched_per_row;
    remote->notes = NIL;
    remote->table = NULL;
    remote->view_owner = join->userid;
    remote->has_arguments |= inner->has_arguments;
    remote->has_subquery |= inner->has_subquery;
    remote->is_forbidden |= inner->is_forbidden;
    remote->has_statistics &= inner->has_statistics;
    remote->steps += inner->steps;
    return remote;
}

/* An inner join's conditions may be checked after it. Those of any other are part of it. */
static const char *
try_join(PlannerInfo *root, RelOptInfo *join, const RemoteRel *outer, const RemoteRel *inner, JoinType type,
         List *conditions)
{
    List *on = NIL, *after = NIL;
    ListCell *cell;

    foreach(cell, conditions)
    {
        RestrictInfo *condition = lfirst(cell);

        if (type == JOIN_INNER || (IS_OUTER_JOIN(type) && RINFO_IS_PUSHED_DOWN(condition, join->relids)))
            after = lappend(after, condition->clause);
        else
            on = lappend(on, condition->clause);
    }

    RemoteRel *remote = join_of(join, outer, inner, type, on);
    FromExpr *from = remote->query->jointree;
    Node **quals = type == JOIN_INNER ? &linitial_node(JoinExpr, from->fromlist)->quals : &from->quals;
    const char *refusal =
        send_conditions(root, remote, quals, after, list_concat_copy(join->reltarget->exprs, remote->local));

    if (refusal != NULL)
        return refusal;
    if (type == JOIN_INNER && *quals == NULL && after != NIL)
        return psprintf("none of its conditions can be sent. %s", strVal(llast(remote->notes)));
    join->fdw_private = remote;
    return NULL;
}

/* It comes here for each way to form the join. A right join comes as a left one too. */
static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer_rel, RelOptInfo *inner_rel, JoinType type,
               JoinPathExtraData *extra)
{
    RemoteRel *outer = outer_rel->fdw_private, *inner = inner_rel->fdw_private;

    if (join->fdw_private != NULL || outer == NULL || inner == NULL ||
        (type != JOIN_INNER && type != JOIN_LEFT && type != JOIN_FULL && type != JOIN_SEMI && type != JOIN_ANTI))
        return;

    const char *refusal = obstacle(root, join, type, outer, inner);

    if (refusal == NULL)
        refusal = try_join(root, join, outer, inner, type, extra->restrictlist);
    if (refusal != NULL)
    {
        add_note(bms_next_member(outer_rel->relids, -1) < bms_next_member(inner_rel->relids, -1) ? outer : inner,
                 "Join", refusal);
        return;
    }
    remote_rel_of(join)->work = outer->work + inner->work + (outer_rel->rows + inner_rel->rows) * JOINED_ROW_COST;
    if (extra->restrictlist != NIL) /* a product is worth sending only under a later step */
        add_path(join, remote_path(root, join, NULL, join->rows, NIL));
}

void
add_join_callbacks(FdwRoutine *routine)
{
    routine->GetForeignJoinPaths = add_join_paths;
}
