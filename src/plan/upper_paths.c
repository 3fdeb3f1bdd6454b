/*
 * upper_paths.c: send grouping, DISTINCT, ORDER BY and LIMIT, each on top of what came before it. Grouping
 * may be that of a partition.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"

#include "plan/callbacks.h"
#include "plan/remote_rel.h"
#include "plan/states.h"
#include "plan/targets.h"
#include "rewrite/tree.h"

static List *
with_keys(List *targets, Query *query, List *clause)
{
    ListCell *cell;

    foreach(cell, clause)
    {
        TargetEntry *key = flatCopyTargetEntry(get_sortgroupclause_tle(lfirst(cell), targets));

        key->resjunk = true;
        query->targetList = list_append_unique(query->targetList, key);
    }
    return clause;
}

/* Returns what the step is called, or NULL if the statement has no such step. */
static const char *
add_step(PlannerInfo *root, UpperRelationKind stage, RemoteRel *remote, void *extra)
{
    const Query *parse = root->parse;
    Query *query = remote->query;

    switch (stage)
    {
        case UPPERREL_PARTIAL_GROUP_AGG:
        case UPPERREL_GROUP_AGG:
            query->hasAggs = parse->hasAggs;
            query->groupClause = with_keys(((GroupPathExtraData *) extra)->targetList, query, parse->groupClause);
            query->groupingSets = parse->groupingSets;
            if (!parse->hasAggs && parse->groupClause == NIL) /* HAVING alone makes one group */
                query->havingQual = makeBoolConst(true, false);
            remote->table = NULL;
            return "Grouping";
        case UPPERREL_WINDOW:
            query->hasWindowFuncs = true;
            return "Window";
        case UPPERREL_DISTINCT:
            query->distinctClause = with_keys(root->processed_tlist, query, parse->distinctClause);
            query->hasDistinctOn = parse->hasDistinctOn;
            remote->table = NULL;
            return "DISTINCT";
        case UPPERREL_ORDERED:
            query->sortClause = with_keys(root->processed_tlist, query, parse->sortClause);
            return "ORDER BY";
        case UPPERREL_FINAL:
            query->limitCount = parse->limitCount;
            query->limitOffset = parse->limitOffset;
            query->limitOption = parse->limitOption;
            return ((FinalPathExtraData *) extra)->limit_needed ? "LIMIT" : NULL;
        default:
            return NULL;
    }
}

static bool
is_grouping(UpperRelationKind stage)
{
    return stage == UPPERREL_GROUP_AGG || stage == UPPERREL_PARTIAL_GROUP_AGG;
}

static bool
is_zero(const Node *count)
{
    return count != NULL && IsA(count, Const) && !((Const *) count)->constisnull &&
           DatumGetInt64(((Const *) count)->constvalue) == 0;
}

static const char *
obstacle(const PlannerInfo *root, UpperRelationKind stage, const RemoteRel *remote, const PathTarget *target)
{
    if (may_recheck(root))
        return "the statement locks or changes rows";
    if (remote->query->groupingSets != NIL || remote->query->hasWindowFuncs || remote->query->hasDistinctOn ||
        (remote->query->distinctClause != NIL && is_grouped(remote->query)))
        return "it is sent only as a part of a whole statement";
    if (remote->local != NIL && stage != UPPERREL_ORDERED)
        return "a local condition comes first";
    if (root->parse->hasTargetSRFs && !is_grouping(stage))
        return "a set-returning function comes first";
    if (is_zero(remote->query->limitCount))
        return "no rows are needed";
    if (remote->query->limitOffset != NULL && contain_volatile_functions((Node *) target->exprs))
        return "a volatile function has to run for the rows that are skipped";
    return NULL;
}

static const char *
try_partial_grouping(PlannerInfo *root, const RemoteRel *remote, const PathTarget *target)
{
    List *targets = needed_targets(remote, target->exprs), *states = NIL;

    if (stateless_aggregate(targets) != NULL)
        return psprintf("%s cannot be computed for one partition at a time", stateless_aggregate(targets));
    (void) lay_out_states(&targets, &states);
    return rehearse(root, remote, targets).refusal;
}

static const char *
try_step(PlannerInfo *root, UpperRelationKind stage, RemoteRel *remote, const PathTarget *target, void *extra)
{
    if (stage == UPPERREL_PARTIAL_GROUP_AGG)
        return try_partial_grouping(root, remote, target);
    if (stage == UPPERREL_GROUP_AGG)
        return send_conditions(root, remote, &remote->query->havingQual,
                               (List *) ((GroupPathExtraData *) extra)->havingQual, target->exprs);

    /* A table's own columns can always be fetched. */
    List *expressions = remote->table != NULL ? NIL : list_concat_copy(target->exprs, remote->local);
    Rehearsal outcome = rehearse(root, remote, needed_targets(remote, expressions));

    if (outcome.refusal == NULL && remote->local != NIL && outcome.can_fail)
        return "it could raise an error for a row that a local condition rejects";
    return outcome.refusal;
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output, void *extra)
{
    RemoteRel *before = input->fdw_private;

    if (before == NULL || output->pathlist == NIL || IS_DUMMY_REL(input) ||
        (stage == UPPERREL_PARTIAL_GROUP_AGG && !IS_OTHER_REL(input)))
        return;

    RemoteRel *remote = remote_rel_after(before);
    const char *step = add_step(root, stage, remote, extra);
    const Path *local = linitial(output->pathlist);
    PathTarget *target = is_grouping(stage) ? output->reltarget : local->pathtarget;

    if (step == NULL)
        return;

    const char *refusal = obstacle(root, stage, remote, target);

    if (refusal == NULL)
        refusal = try_step(root, stage, remote, target, extra);
    if (refusal != NULL)
    {
        add_note(before, step, refusal);
        return;
    }
    output->fdw_private = remote;
    add_path(output, remote_path(root, output, target, local->rows,
                                 remote->query->sortClause != NIL ? root->sort_pathkeys : NIL));
}

void
add_upper_callbacks(FdwRoutine *routine)
{
    routine->GetForeignUpperPaths = add_upper_paths;
}
