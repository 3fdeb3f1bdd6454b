/*
 * seal.c: renumber the tables and parameters of a Query.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "deparse/walkers.h"
#include "plan/parts.h"
#include "plan/seal.h"
#include "rewrite/tree.h"

typedef struct Seal
{
    PlannerInfo *root;
    const RemoteRel *remote;
    List *varnos; /* the planner's, in the order of the new range table */
    List **parameters;
    bool skips_tables;
    bool is_in_branch;
} Seal;

/* Counts from 1. It is 0 if the table is not there. */
static int
new_varno(const Seal *seal, int varno)
{
    ListCell *cell;

    foreach(cell, seal->varnos)
        if (lfirst_int(cell) == varno)
            return foreach_current_index(cell) + 1;
    return 0;
}

static List *
tables_in(const FromExpr *from)
{
    Node *entry = linitial(from->fromlist);

    if (IsA(entry, RangeTblRef))
        return list_make1_int(((RangeTblRef *) entry)->rtindex);
    return list_concat(tables_in((FromExpr *) ((JoinExpr *) entry)->larg),
                       tables_in((FromExpr *) ((JoinExpr *) entry)->rarg));
}

/* The query level whose subquery computes the parameter, or NULL if none does. */
static const PlannerInfo *
computing_level(const PlannerInfo *root, const Param *parameter)
{
    ListCell *cell;

    for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
        foreach(cell, level->init_plans)
            if (list_member_int(lfirst_node(SubPlan, cell)->setParam, parameter->paramid))
                return level;
    return NULL;
}

/*
 * Any other has a value from a subquery or from the row of an outer query. That is computed when the scan starts, and
 * could then raise an error that no row would have led to. A branch may well guard a subquery that is correlated.
 */
static bool
is_sent(const Seal *seal, const Param *parameter)
{
    if (parameter->paramkind == PARAM_EXTERN || seal->remote->has_arguments)
        return true;

    const PlannerInfo *level = computing_level(seal->root, parameter);

    return parameter->paramkind == PARAM_EXEC && !sends_only_certain() && sends_keys(seal->remote) &&
           !(seal->is_in_branch && level != NULL && level->parent_root != NULL);
}

static bool
is_of_outer_row(Node *node, int depth, void *root)
{
    return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
           computing_level(root, (Param *) node) == NULL;
}

bool
depends_on_outer_row(PlannerInfo *root, Node *node)
{
    return find_node(node, is_of_outer_row, root);
}

static bool
chooses_by_row(Node *node)
{
    return IsA(node, Aggref) ||
           ((IsA(node, CaseExpr) || IsA(node, CoalesceExpr) || is_orclause(node)) && contain_var_clause(node));
}

/* Like the keys of an index scan, the operands of a condition may be computed at once. Those in a branch may not. */
static bool
would_be_computed_early(Node *node, const Seal *seal)
{
    return seal->is_in_branch && !IsA(node, List) && !IsA(node, TargetEntry) && !IsA(node, CaseWhen) &&
           !is_json_clause(node) && !IsA(strip_implicit_coercions(node), Param) && !contain_var_clause(node) &&
           depends_on_outer_row(seal->root, node);
}

static Node *
renumbered_parameter(Seal *seal, Param *original)
{
    Param *copy = copyObject(original);
    int index = 0;

    *seal->parameters = list_append_unique(*seal->parameters, original);
    while (!equal(list_nth(*seal->parameters, index), original))
        index++;
    copy->paramkind = PARAM_EXTERN;
    copy->paramid = index + 1;
    return (Node *) copy;
}

static Node *
renumber_external(Node *node, int depth, void *seal)
{
    return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN ? renumbered_parameter(seal, (Param *) node)
                                                                           : NULL;
}

static Node *
renumber(Node *node, Seal *seal)
{
    if (node == NULL)
        return NULL;
    if (IsA(node, Var))
    {
        const Var *var = (Var *) node;
        int varno = new_varno(seal, var->varno);

        /* One from elsewhere becomes a whole row, which is never sent. */
        return (Node *) makeVar(Max(varno, 1), varno > 0 ? var->varattno : 0, var->vartype, var->vartypmod,
                                var->varcollid, 0);
    }
    if (IsA(node, Param) && is_sent(seal, (Param *) node))
        return renumbered_parameter(seal, (Param *) node);
    if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || would_be_computed_early(node, seal))
        return node;
    if (seal->skips_tables && IsA(node, FromExpr) && IsA(linitial(((FromExpr *) node)->fromlist), RangeTblRef))
        node = (Node *) makeFromExpr(((FromExpr *) node)->fromlist, NULL);

    Seal inside = *seal;

    inside.is_in_branch |= chooses_by_row(node);

    Node *copy = expression_tree_mutator(node, renumber, &inside);

    if (IsA(copy, RangeTblRef))
        ((RangeTblRef *) copy)->rtindex = new_varno(seal, ((RangeTblRef *) copy)->rtindex);
    return copy;
}

/* The statement that it is part of has checked the privileges. */
static RangeTblEntry *
plain_entry(const RangeTblEntry *original, Seal *seal)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);

    if (is_remote_part(original))
    {
        entry->rtekind = RTE_SUBQUERY;
        entry->subquery = (Query *) replace_nodes((Node *) copyObject(original->subquery), renumber_external, seal);
        entry->eref = copyObject(original->eref);
        return entry;
    }
    entry->rtekind = RTE_RELATION;
    entry->relid = original->relid;
    entry->relkind = original->relkind;
    entry->rellockmode = original->rellockmode;
    entry->eref = makeAlias(original->eref->aliasname, NIL);
    return entry;
}

Query *
seal_query(PlannerInfo *root, const RemoteRel *remote, List *targets, List **parameters, bool skips_tables)
{
    Seal seal = {root, remote, tables_in(remote->query->jointree), parameters, .skips_tables = skips_tables};
    Query *query = memcpy(palloc(sizeof(Query)), remote->query, sizeof(Query));
    List *entries = NIL;
    ListCell *cell;

    foreach(cell, seal.varnos)
        query->rtable = lappend(query->rtable, plain_entry(planner_rt_fetch(lfirst_int(cell), root), &seal));
    foreach(cell, targets)
        entries = lappend(entries, makeTargetEntry(lfirst(cell), 0, NULL, false));
    query->targetList = (List *) renumber((Node *) list_concat(entries, query->targetList), &seal);
    foreach(cell, query->targetList)
        lfirst_node(TargetEntry, cell)->resno = (AttrNumber) (foreach_current_index(cell) + 1);
    query->jointree = (FromExpr *) renumber((Node *) query->jointree, &seal);
    query->havingQual = renumber(query->havingQual, &seal);
    query->limitCount = renumber(query->limitCount, &seal);
    query->limitOffset = renumber(query->limitOffset, &seal);
    return query;
}
