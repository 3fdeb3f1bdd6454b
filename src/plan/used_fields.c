/*
 * used_fields.c: walk a query level, carrying down to each Var the path that is wanted of it. Any expression that is
 * not known to look at only a part of its argument wants all of it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "convert/shape.h"
#include "deparse/subcolumns.h"
#include "deparse/walkers.h"
#include "plan/used_fields.h"

typedef struct Search
{
    PlannerInfo *root;
    Index relid;
    Index depth;  /* of subqueries */
    List **paths; /* for each attribute number; a NIL among them means the whole */
} Search;

static void visit(Node *node, List *wanted, Search *search);

static List *
inside(int field, List *wanted)
{
    return lcons_int(field, list_copy(wanted));
}

static bool
visit_whole(Node *node, Search *search)
{
    visit(node, NIL, search);
    return false;
}

/* The array, if the entry is unnest() of one whose elements have fields. Those are then its first columns. */
static Node *
unnested_array(const RangeTblEntry *entry)
{
    if (entry->rtekind != RTE_FUNCTION || list_length(entry->functions) != 1)
        return NULL;

    FuncExpr *call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;

    if (!IsA(call, FuncExpr) || call->funcid != F_UNNEST_ANYARRAY || !type_has_fields(call->funcresulttype))
        return NULL;
    return linitial(call->args);
}

/* A column of a partitioned table or a UNION ALL stands for an expression of each member. Only ours matters. */
static void
visit_member(const Var *var, List *wanted, Search *search)
{
    AppendRelInfo **members = search->root->append_rel_array;
    const AppendRelInfo *member = members != NULL ? members[search->relid] : NULL;

    while (member != NULL && member->parent_relid != (Index) var->varno)
        member = members[member->parent_relid];
    if (member != NULL && var->varattno == InvalidAttrNumber)
        visit((Node *) member->translated_vars, NIL, search);
    else if (member != NULL && var->varattno > 0)
        visit(list_nth(member->translated_vars, var->varattno - 1), wanted, search);
}

static void
visit_var(const Var *var, List *wanted, Search *search)
{
    const RangeTblEntry *entry = planner_rt_fetch(var->varno, search->root);
    Node *array = unnested_array(entry);
    Search top = {search->root, search->relid, 0, search->paths};

    if ((Index) var->varno == search->relid)
    {
        if (var->varattno > 0)
            search->paths[var->varattno] = lappend(search->paths[var->varattno], wanted);
    }
    else if (array == NULL)
        visit_member(var, wanted, &top);
    else if (var->varattno == InvalidAttrNumber)
        visit(array, NIL, &top);
    else if (var->varattno <= linitial_node(RangeTblFunction, entry->functions)->funccolcount)
        visit(array,
              type_is_rowtype(exprType(linitial_node(RangeTblFunction, entry->functions)->funcexpr))
                  ? inside(var->varattno, wanted)
                  : wanted,
              &top);
}

static bool
measures_array(const FuncExpr *call)
{
    return call->funcid == F_CARDINALITY || call->funcid == F_ARRAY_LENGTH || call->funcid == F_ARRAY_UPPER ||
           call->funcid == F_ARRAY_LOWER || call->funcid == F_ARRAY_NDIMS || call->funcid == F_ARRAY_DIMS ||
           call->funcid == F_GENERATE_SUBSCRIPTS_ANYARRAY_INT4;
}

/* Returns false unless the node hands on a part of its first argument. */
static bool
visit_selection(Node *node, List *wanted, Search *search)
{
    if (IsA(node, FieldSelect))
        visit((Node *) ((FieldSelect *) node)->arg, inside(((FieldSelect *) node)->fieldnum, wanted), search);
    else if (IsA(node, RelabelType))
        visit((Node *) ((RelabelType *) node)->arg, wanted, search);
    else if (IsA(node, SubscriptingRef) && ((SubscriptingRef *) node)->refassgnexpr == NULL &&
             OidIsValid(array_element_type(((SubscriptingRef *) node)->refcontainertype)))
    {
        visit((Node *) ((SubscriptingRef *) node)->refexpr, wanted, search);
        visit((Node *) ((SubscriptingRef *) node)->refupperindexpr, NIL, search);
        visit((Node *) ((SubscriptingRef *) node)->reflowerindexpr, NIL, search);
    }
    else if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == F_UNNEST_ANYARRAY)
        visit(linitial(((FuncExpr *) node)->args), wanted, search);
    else if (IsA(node, FuncExpr) && measures_array((FuncExpr *) node))
    {
        visit(linitial(((FuncExpr *) node)->args), list_make1_int(USES_SHAPE), search);
        visit((Node *) list_copy_tail(((FuncExpr *) node)->args, 1), NIL, search);
    }
    else
        return false;
    return true;
}

static void
visit(Node *node, List *wanted, Search *search)
{
    if (node == NULL)
        return;
    check_stack_depth();
    if (IsA(node, Var))
    {
        if (((Var *) node)->varlevelsup == search->depth && ((Var *) node)->varno > 0)
            visit_var((Var *) node, wanted, search);
    }
    else if (IsA(node, Query))
    {
        search->depth++;
        (void) query_tree_walker((Query *) node, visit_whole, search, QTW_IGNORE_JOINALIASES);
        search->depth--;
    }
    else if (!visit_selection(node, wanted, search))
        (void) expression_tree_walker(node, visit_whole, search);
}

/* For each attribute number of the table. */
static List **
wanted_paths(PlannerInfo *root, int varno)
{
    Search search = {
        .root = root, .relid = varno, .paths = palloc0((root->simple_rel_array[varno]->max_attr + 1) * sizeof(List *))};
    ListCell *cell;

    (void) query_tree_walker(root->parse, visit_whole, &search, QTW_IGNORE_RANGE_TABLE);
    foreach(cell, root->parse->rtable)
    {
        Node *array = unnested_array(lfirst(cell));

        if (array != NULL)
            visit(array, list_make1_int(USES_SHAPE), &search);
        else
            (void) range_table_entry_walker(lfirst(cell), visit_whole, &search, QTW_IGNORE_JOINALIASES);
    }
    return search.paths;
}

List *
used_fields(PlannerInfo *root, List *targets)
{
    List **paths = NULL;
    List *uses = NIL;
    int varno = 0;
    ListCell *cell;

    foreach(cell, targets)
    {
        const Var *var = lfirst(cell);
        bool has_fields = IsA(var, Var) && type_has_fields(var->vartype);

        if (has_fields && (paths == NULL || var->varno != varno))
            paths = wanted_paths(root, varno = var->varno);
        uses = lappend(uses, has_fields && !list_member_ptr(paths[var->varattno], NIL) ? paths[var->varattno] : NIL);
    }
    return uses;
}
