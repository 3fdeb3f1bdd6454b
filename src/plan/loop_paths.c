/*
 * loop_paths.c: the outer row's columns become parameters, as those of an outer query are.
 */
#include "postgres.h"

#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"

#include "plan/loop_paths.h"
#include "plan/remote_rel.h"
#include "rewrite/tree.h"

typedef struct Loop
{
    PlannerInfo *root;
    const RelOptInfo *table;
    bool is_final; /* the plan is being made */
} Loop;

static Node *
as_parameter(Node *node, int depth, void *context)
{
    const Loop *loop = context;
    Var *var = (Var *) node;

    if (IsA(node, PlaceHolderVar))
        return node;
    if (!IsA(node, Var) || (Index) var->varno == loop->table->relid)
        return NULL;
    if (loop->is_final)
        return (Node *) replace_nestloop_param_var(loop->root, var);

    Param *stand_in = makeNode(Param);

    *stand_in = (Param){{T_Param}, PARAM_EXEC, -1, var->vartype, var->vartypmod, var->varcollid, -1};
    return (Node *) stand_in;
}

/* One that could raise an error stays, since a local condition may come before it. */
static bool
can_send(PlannerInfo *root, const RelOptInfo *table, const RestrictInfo *restriction)
{
    Node *condition = replace_nodes((Node *) restriction->clause, as_parameter, &(Loop){root, table, false});
    Rehearsal outcome = rehearse(root, remote_rel_where(table->fdw_private, list_make1(condition)), NIL);

    return outcome.refusal == NULL && !outcome.can_fail;
}

static bool
has_equality(List *restrictions)
{
    ListCell *cell;

    foreach(cell, restrictions)
        if (lfirst_node(RestrictInfo, cell)->mergeopfamilies != NIL)
            return true;
    return false;
}

/* A join with an equality is better served by sending its keys, which is quick even if they are far more than planned.
 */
void
add_loop_paths(PlannerInfo *root, RelOptInfo *table)
{
    List *tried = NIL;
    ListCell *cell;

    foreach(cell, table->joininfo)
    {
        RestrictInfo *restriction = lfirst(cell);
        Relids outer = bms_del_member(bms_union(restriction->clause_relids, table->lateral_relids), (int) table->relid);

        if (bms_is_empty(outer) || !join_clause_is_movable_to(restriction, table))
            continue;

        ParamPathInfo *info = get_baserel_parampathinfo(root, table, outer);

        if (list_member_ptr(tried, info) || has_equality(info->ppi_clauses) || !can_send(root, table, restriction))
            continue;

        Path *path = remote_path(root, table, NULL, info->ppi_rows, NIL);

        path->param_info = info;
        add_path(table, path);
        tried = lappend(tried, info);
    }
}

List *
loop_conditions(PlannerInfo *root, const RelOptInfo *rel, const Path *path)
{
    List *conditions = NIL;
    ListCell *cell;

    foreach(cell, path->param_info != NULL ? path->param_info->ppi_clauses : NIL)
        if (can_send(root, rel, lfirst(cell)))
            conditions = lappend(conditions, replace_nodes((Node *) lfirst_node(RestrictInfo, cell)->clause,
                                                           as_parameter, &(Loop){root, rel, true}));
    return conditions;
}
