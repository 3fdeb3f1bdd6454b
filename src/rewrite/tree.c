/*
 * tree.c: look into Query trees.
 */
#include "postgres.h"

#include "rewrite/rewriteManip.h"

#include "deparse/walkers.h"
#include "rewrite/tree.h"

typedef struct Walk
{
    Finder *find;
    Replacer *replace;
    void *context;
    int depth;
} Walk;

static bool
walk_finding(Node *node, Walk *walk)
{
    if (node == NULL)
        return false;
    if (!IsA(node, Query))
        return walk->find(node, walk->depth, walk->context) ||
               (!IsA(node, RangeTblEntry) && expression_tree_walker(node, walk_finding, walk));

    Walk inside = {walk->find, NULL, walk->context, walk->depth + 1};

    return walk->find(node, inside.depth, walk->context) ||
           query_tree_walker((Query *) node, walk_finding, &inside, QTW_EXAMINE_RTES_BEFORE);
}

bool
find_node(Node *node, Finder *find, void *context)
{
    return walk_finding(node, &(Walk){find, NULL, context, node != NULL && IsA(node, Query) ? -1 : 0});
}

bool
is_json_clause(const Node *node)
{
    switch (nodeTag(node))
    {
#if PG_VERSION_NUM >= 170000
        case T_JsonBehavior:
#endif
#if PG_VERSION_NUM >= 160000
        case T_JsonFormat:
        case T_JsonReturning:
        case T_JsonValueExpr:
            return true;
#endif
        default:
            return false;
    }
}

static Node *
walk_replacing(Node *node, Walk *walk)
{
    if (node == NULL)
        return NULL;
    if (IsA(node, Query))
        return (Node *) query_tree_mutator((Query *) node, walk_replacing,
                                           (&(Walk){NULL, walk->replace, walk->context, walk->depth + 1}), 0);

    Node *replacement = is_json_clause(node) ? NULL : walk->replace(node, walk->depth, walk->context);

    return replacement != NULL ? replacement : expression_tree_mutator(node, walk_replacing, walk);
}

Node *
replace_nodes(Node *node, Replacer *replace, void *context)
{
    Walk walk = {NULL, replace, context, 0};

    if (node != NULL && IsA(node, Query))
        return (Node *) query_tree_mutator((Query *) node, walk_replacing, &walk, QTW_DONT_COPY_QUERY);
    return walk_replacing(node, &walk);
}

Node *
moved_down(Node *expression, int depth)
{
    Node *copy = copyObject(expression);

    if (depth != 0)
        IncrementVarSublevelsUp(copy, depth, 0);
    return copy;
}

typedef struct Outputs
{
    int index;
    const Query *subquery;
} Outputs;

static Node *
put_output(Node *node, int depth, void *context)
{
    const Outputs *outputs = context;
    const Var *var = (Var *) node;

    if (!IsA(node, Var) || (int) var->varlevelsup != depth || var->varno != outputs->index)
        return NULL;
    return moved_down(output_at(outputs->subquery, var->varattno), depth);
}

Node *
with_outputs(Node *node, int index, const Query *subquery)
{
    return replace_nodes(node, put_output, &(Outputs){index, subquery});
}

static bool
is_outer_reference(Node *node, int depth, void *context)
{
    switch (nodeTag(node))
    {
        case T_Var:
            return (int) ((Var *) node)->varlevelsup > depth;
        case T_Aggref:
            return (int) ((Aggref *) node)->agglevelsup > depth;
        case T_GroupingFunc:
            return (int) ((GroupingFunc *) node)->agglevelsup > depth;
        case T_RangeTblEntry:
            return ((RangeTblEntry *) node)->rtekind == RTE_CTE && (int) ((RangeTblEntry *) node)->ctelevelsup > depth;
#if PG_VERSION_NUM >= 170000
        case T_MergeSupportFunc: /* MERGE itself is never asked */
            return true;
#endif
#if PG_VERSION_NUM >= 180000
        case T_ReturningExpr:
            return ((ReturningExpr *) node)->retlevelsup > depth;
#endif
        default:
            return false;
    }
}

bool
has_outer_references(Node *node)
{
    return find_node(node, is_outer_reference, NULL);
}

static bool
is_whole_row(Node *node, int depth, void *context)
{
    return IsA(node, Var) && ((Var *) node)->varattno <= 0;
}

bool
has_whole_row(Query *query)
{
    return find_node((Node *) query, is_whole_row, NULL);
}

static bool
is_of_plan(Node *node, int depth, void *context)
{
    return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
           (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC);
}

bool
needs_its_plan(Node *node)
{
    return find_node(node, is_of_plan, NULL);
}

static bool
note_entry(Node *node, int depth, void *context)
{
    Bitmapset **entries = context;

    if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == depth)
        *entries = bms_add_member(*entries, ((Var *) node)->varno);
    return false;
}

Bitmapset *
entries_in(Node *expression)
{
    Bitmapset *entries = NULL;

    (void) find_node(expression, note_entry, &entries);
    return entries;
}

Bitmapset *
entries_under(Node *node)
{
    Bitmapset *entries = NULL;
    ListCell *cell;

    if (IsA(node, RangeTblRef))
        return bms_make_singleton(((RangeTblRef *) node)->rtindex);
    if (IsA(node, JoinExpr))
        return bms_join(entries_under(((JoinExpr *) node)->larg), entries_under(((JoinExpr *) node)->rarg));
    foreach(cell, castNode(FromExpr, node)->fromlist)
        entries = bms_join(entries, entries_under(lfirst(cell)));
    return entries;
}

static bool
collect_sublinks(Node *node, List **links)
{
    if (node != NULL && IsA(node, SubLink))
        *links = lappend(*links, node);
    return expression_tree_walker(node, collect_sublinks, links);
}

List *
sublinks_of(void *node)
{
    List *links = NIL;

    if (node != NULL && IsA(node, Query))
        (void) query_tree_walker((Query *) node, collect_sublinks, &links, 0);
    else
        (void) collect_sublinks(node, &links);
    return links;
}

List *
conditions_in(Node *quals)
{
    List *conditions = NIL;
    ListCell *cell;

    if (!is_andclause(quals))
        return make_ands_implicit((Expr *) quals);
    foreach(cell, ((BoolExpr *) quals)->args)
        conditions = list_concat(conditions, conditions_in(lfirst(cell)));
    return conditions;
}

Bitmapset *
outputs_of(const Query *query)
{
    Bitmapset *outputs = NULL;
    ListCell *cell;

    foreach(cell, query->targetList)
        if (!lfirst_node(TargetEntry, cell)->resjunk)
            outputs = bms_add_member(outputs, lfirst_node(TargetEntry, cell)->resno);
    return outputs;
}

bool
keeps_first_row(const Query *query)
{
    const Const *limit = (Const *) query->limitCount;

    return query->limitOffset == NULL &&
           (limit == NULL || (IsA(limit, Const) && (limit->constisnull || DatumGetInt64(limit->constvalue) > 0)));
}

bool
has_one_row_at_most(const Query *query)
{
    return is_one_group(query) && !query->hasWindowFuncs && !query->hasTargetSRFs && keeps_first_row(query);
}

RangeTblEntry *
only_subquery(const Query *query, int *index)
{
    Node *node = (Node *) query->jointree;

    while (IsA(node, FromExpr) && list_length(((FromExpr *) node)->fromlist) == 1)
        node = linitial(((FromExpr *) node)->fromlist);
    if (!IsA(node, RangeTblRef))
        return NULL;
    *index = ((RangeTblRef *) node)->rtindex;

    RangeTblEntry *entry = list_nth(query->rtable, *index - 1);

    return entry->rtekind == RTE_SUBQUERY ? entry : NULL;
}
