/*
 * bind.c: bind the values of a query.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "rewrite/bind.h"
#include "deparse/value.h"
#include "deparse/walkers.h"
#include "rewrite/tree.h"

static Query *
with_clauses_changed(Query *query, Node *(*change)(void *, Node *), void *context)
{
    Query *bound = memcpy(palloc(sizeof(*query)), query, sizeof(*query));
    ListCell *cell;

    bound->jointree = (FromExpr *) change(context, (Node *) query->jointree);
    bound->targetList = (List *) change(context, (Node *) query->targetList);
    bound->havingQual = change(context, query->havingQual);
    bound->limitCount = change(context, query->limitCount);
    bound->limitOffset = change(context, query->limitOffset);
    bound->windowClause = copyObject(query->windowClause);
    foreach(cell, bound->windowClause)
    {
        WindowClause *window = lfirst(cell);

        window->startOffset = change(context, window->startOffset);
        window->endOffset = change(context, window->endOffset);
    }
    bound->rtable = list_copy(query->rtable);
    foreach(cell, bound->rtable)
    {
        RangeTblEntry *entry = lfirst(cell);

        if (entry->values_lists == NIL && entry->functions == NIL)
            continue;
        lfirst(cell) = entry = memcpy(palloc(sizeof(*entry)), entry, sizeof(*entry));
        entry->values_lists = (List *) change(context, (Node *) entry->values_lists);
        entry->functions = (List *) change(context, (Node *) entry->functions);
    }
    return bound;
}

static Node *
fold_immutable(void *context, Node *node)
{
    return eval_const_expressions(NULL, node);
}

Query *
fold_constants(Query *query)
{
    return with_clauses_changed(query, fold_immutable, NULL);
}

static bool
checks_domain(Node *node, int depth, void *context)
{
    return depth == 0 && IsA(node, CoerceToDomain) && DomainHasConstraints(((CoerceToDomain *) node)->resulttype);
}

/* An AlternativeSubPlan has the type of its first member, and folding does not look inside it. */
static Node *
cover_cast(Node *node, int depth, void *context)
{
    bool is_cast = IsA(node, ArrayCoerceExpr)
                       ? depth == 0 && find_node((Node *) ((ArrayCoerceExpr *) node)->elemexpr, checks_domain, NULL)
                       : checks_domain(node, depth, NULL) && !IsA(((CoerceToDomain *) node)->arg, CaseTestExpr);

    if (!is_cast)
        return NULL;

    AlternativeSubPlan *cover = makeNode(AlternativeSubPlan);

    cover->subplans = list_make1(node);
    return (Node *) cover;
}

static Node *fold(void *root, Node *node);

static Node *
uncover_cast(Node *node, int depth, void *root)
{
    if (!IsA(node, AlternativeSubPlan) || IsA(linitial(((AlternativeSubPlan *) node)->subplans), SubPlan))
        return NULL;

    Node *cast = copyObjectImpl(linitial(((AlternativeSubPlan *) node)->subplans));
    Expr **operand = IsA(cast, ArrayCoerceExpr) ? &((ArrayCoerceExpr *) cast)->arg : &((CoerceToDomain *) cast)->arg;

    *operand = (Expr *) fold(root, (Node *) *operand);
    if (!IsA(*operand, Const))
        return cast;
    return (Node *) evaluate_expr((Expr *) cast, exprType(cast), exprTypmod(cast), exprCollation(cast));
}

/*
 * It folds as the planner does, so that a branch of a CASE that is not taken raises no error. But an estimate takes any
 * value to fit a domain. So such casts are kept from it and computed apart, and a second pass folds what uses them.
 */
static Node *
fold(void *root, Node *node)
{
    if (!find_node(node, checks_domain, NULL))
        return estimate_expression_value(root, node);
    for (int pass = 0; pass < 2; pass++)
        node =
            replace_nodes(estimate_expression_value(root, replace_nodes(node, cover_cast, NULL)), uncover_cast, root);
    return node;
}

Query *
bind_values(Query *query, ParamListInfo parameters)
{
    PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = parameters};
    PlannerInfo root = {.type = T_PlannerInfo, .glob = &global, .parse = query};

    return with_clauses_changed(query, fold, &root);
}

/* context is not NULL inside a node that gives CaseTestExpr its value. */
static bool
depends_on_row(Node *node, void *context)
{
    if (node == NULL)
        return false;
    switch (nodeTag(node))
    {
        case T_Param:
            return ((Param *) node)->paramkind != PARAM_EXTERN;
        case T_CaseTestExpr:
            return context == NULL;
        case T_CaseExpr:
            return expression_tree_walker(node, depends_on_row, ((CaseExpr *) node)->arg != NULL ? node : context);
        case T_ArrayCoerceExpr:
            return expression_tree_walker(node, depends_on_row, node);
        case T_Var:
        case T_Aggref:
        case T_GroupingFunc:
        case T_WindowFunc:
        case T_PlaceHolderVar:
        case T_SubLink:
        case T_SubPlan:
        case T_AlternativeSubPlan:
        case T_CurrentOfExpr:
        case T_RangeTblRef:
            return true;
        default:
            return expression_tree_walker(node, depends_on_row, context);
    }
}

/* Most rules take NULL without a look, so the real value may yet be refused. */
static Const *
stand_in(Oid type, Oid collation)
{
    Oid base = getBaseType(type);
    Family family = family_of(base);
    Family element = family == FAMILY_ARRAY ? family_of(get_element_type(base)) : FAMILY_NONE;
    Const *constant = makeNullConst(base, -1, collation);
    const char *text = family & FAMILIES_TIME                                   ? "2000-01-01"
                       : family & (FAMILIES_EXACT | FAMILY_FLOAT | FAMILY_TEXT) ? "1"
                       : element & (FAMILIES_EXACT_NUMBER | FAMILY_TEXT)        ? "{1}"
                                                                                : NULL;
    Oid input, parameter;

    if (text != NULL)
    {
        getTypeInputInfo(base, &input, &parameter);
        constant->constvalue = OidInputFunctionCall(input, (char *) text, parameter, -1);
        constant->constisnull = false;
    }
    return constant;
}

static Node *
put_stand_ins(Node *node, void *has_stand_ins)
{
    if (node == NULL || IsA(node, Const))
        return node;
    if (IsA(node, List) || IsA(node, TargetEntry) || IsA(node, CaseWhen) || IsA(node, SortGroupClause) ||
        IsA(node, FromExpr) || IsA(node, RangeTblFunction) || IsA(node, Query) || is_json_clause(node) ||
        depends_on_row(node, NULL) || contain_volatile_functions(node) || expression_returns_set(node))
        return expression_tree_mutator(node, put_stand_ins, has_stand_ins);
    *(bool *) has_stand_ins = true;
    return (Node *) stand_in(exprType(node), exprCollation(node));
}

static Node *
rehearse(void *has_stand_ins, Node *node)
{
    return put_stand_ins(node, has_stand_ins);
}

Query *
bind_stand_ins(Query *query, bool *has_stand_ins)
{
    return with_clauses_changed(query, rehearse, has_stand_ins);
}
