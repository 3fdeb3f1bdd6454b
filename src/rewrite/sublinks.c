/*
 * sublinks.c: a subquery that is a condition of WHERE may be a semi or anti join. Any other, but for IN, is first made
 * an aggregate with one row, which is then a constant or the right side of a left join.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "deparse/aggregates.h"
#include "deparse/compare.h"
#include "rewrite/build.h"
#include "rewrite/calls.h"
#include "rewrite/correlation.h"
#include "rewrite/ctes.h"
#include "rewrite/sharing.h"
#include "rewrite/sublinks.h"

typedef struct Lowering
{
    Parent parent;
    List *links, *results; /* a key and a target that are equal must stay so */
} Lowering;

static Comparison
comparison_in(const Node *test)
{
    return is_opclause(test) && list_length(((OpExpr *) test)->args) == 2 ? comparison_of(((OpExpr *) test)->opno)
                                                                          : NO_COMPARISON;
}

static bool
is_output(Node *node, int depth, void *context)
{
    return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK && depth == 0;
}

/* IN, or <> ALL of one column, that is not correlated. */
static bool
is_membership(const SubLink *link)
{
    bool is_all = link->subLinkType == ALL_SUBLINK;
    List *tests = conditions_in(link->testexpr);
    ListCell *cell;

    if ((link->subLinkType != ANY_SUBLINK && !is_all) || has_outer_references(link->subselect) || tests == NIL)
        return false;
    foreach(cell, tests)
        if (comparison_in(lfirst(cell)) != (is_all ? IS_UNEQUAL : IS_EQUAL) ||
            !find_node(get_rightop(lfirst(cell)), is_output, NULL))
            return false;
    return true;
}

static bool
needs_join(const SubLink *link)
{
    return has_outer_references(link->subselect) || (link->testexpr != NULL && !is_membership(link));
}

static bool
has_joining_sublink(Node *node)
{
    ListCell *cell;

    foreach(cell, sublinks_of(node))
        if (needs_join(lfirst(cell)))
            return true;
    return false;
}

static Node *
hide_ungrouped(Node *node, int depth, void *keys)
{
    return depth == 0 && (IsA(node, Aggref) || list_member(keys, node)) ? null_like(node) : NULL;
}

bool
joins_after_grouping(const Query *query)
{
    Node *above = (Node *) list_make2(query->targetList, query->havingQual);

    return has_joining_sublink(above) &&
           has_joining_sublink(
               replace_nodes(above, hide_ungrouped, get_sortgrouplist_exprs(query->groupClause, query->targetList)));
}

/* A subquery in the left operand has parameters of its own. */
static Node *
put_output(Node *node, int depth, void *subquery)
{
    if (IsA(node, SubLink))
        return node;
    return is_output(node, depth, NULL) ? copyObject(output_at(subquery, ((Param *) node)->paramid)) : NULL;
}

/* What the SubLink asks of each row, as an expression of the subquery. */
static Node *
row_test(const SubLink *link, Query *subquery)
{
    if (link->testexpr != NULL)
        return replace_nodes(moved_down(link->testexpr, 1), put_output, subquery);
    return link->subLinkType == EXISTS_SUBLINK ? makeBoolConst(true, false) : output_at(subquery, 1);
}

static Node *
test_of_extreme(const OpExpr *test, Oid function)
{
    OpExpr *copy = copyObject((OpExpr *) test);
    Aggref *extreme = (Aggref *) make_aggregate(function, exprType(lsecond(test->args)), lsecond(test->args));

    extreme->inputcollid = test->inputcollid;
    lsecond(copy->args) = extreme;
    return (Node *) copy;
}

/* Where the least and the greatest value decide, the other operand need not be paired with every row. */
static Node *
quantified(Node *test, bool is_all)
{
    Comparison comparison = comparison_in(test);
    bool by_extremes = comparison != NO_COMPARISON && comparison != (is_all ? IS_UNEQUAL : IS_EQUAL) &&
                       entries_in(get_leftop(test)) == NULL && !has_outer_references(get_rightop(test)) &&
                       !(family_of(exprType(get_rightop(test))) & (FAMILY_BOOLEAN | FAMILY_UUID | FAMILY_ENUM));
    List *terms = by_extremes ? list_make2(test_of_extreme((OpExpr *) test, F_MIN_INT4),
                                           test_of_extreme((OpExpr *) test, F_MAX_INT4))
                              : list_make1(make_aggregate(is_all ? F_BOOL_AND : F_BOOL_OR, BOOLOID, test));
    Node *has_null = compare_bigints((Node *) make_count(by_extremes ? get_rightop(test) : test, NULL), "<",
                                     (Node *) make_count(NULL, NULL));

    terms = lappend(terms, make_case(has_null, makeBoolConst(false, true), makeBoolConst(is_all, false)));
    return make_case(compare_bigints((Node *) make_count(NULL, NULL), ">", make_bigint(0)),
                     (Node *) makeBoolExpr(is_all ? AND_EXPR : OR_EXPR, terms, -1), makeBoolConst(is_all, false));
}

/* A query with exactly one row, whose only output is the value of the SubLink. */
static Query *
as_one_row(const Parent *parent, const SubLink *link)
{
    SubLinkType kind = link->subLinkType;
    Query *subquery = (Query *) link->subselect;
    bool is_truth = kind == EXISTS_SUBLINK || kind == ANY_SUBLINK || kind == ALL_SUBLINK;
    Query *result = new_select();
    Node *value;

    if (has_one_row_at_most(subquery))
    {
        value = row_test(link, subquery);
        if (subquery->havingQual != NULL)
            value = make_case(subquery->havingQual, value,
                              is_truth ? makeBoolConst(kind == ALL_SUBLINK, false) : null_like(value));
    }
    else
    {
        if (is_truth && !parent->rewrite->statement->is_rehearsal && is_large_product(parent, subquery))
            decline(parent->rewrite,
                    "a subquery has no equality with the outer row, and PostgreSQL can stop at a match");
        if (kind == EXISTS_SUBLINK && !has_limit(subquery) && !has_outer_references((Node *) subquery))
            subquery->limitCount = make_bigint(1);
        subquery = as_plain(parent, subquery);
        value = row_test(link, subquery);
        value = kind == EXISTS_SUBLINK ? compare_bigints((Node *) make_count(NULL, NULL), ">", make_bigint(0))
                : is_truth             ? quantified(value, kind == ALL_SUBLINK)
                                       : make_aggregate(ONLY_VALUE, exprType(value), value);
    }
    result->rtable = subquery->rtable;
    result->jointree = subquery->jointree;
    result->hasAggs = true;
    (void) add_output(result, value);
    return result;
}

static Node *
join_one_row(const Parent *parent, Query *one_row)
{
    bool has_only_key = list_length(conditions_in(one_row->jointree->quals)) == 1;
    List *conditions = NIL;
    Query *groups = group_by_correlation(parent, one_row, &conditions);
    int index = conditions != NIL && has_only_key ? share_table(parent, groups, conditions, one_row) : 0;

    if (index == 0)
    {
        index = add_subquery(parent->query, groups);
        attach(parent->query, conditions != NIL ? JOIN_LEFT : JOIN_INNER, index,
               (List *) moved_up((Node *) conditions, index));
    }
    return moved_up(output_at(one_row, 1), index);
}

/* The subquery gives the right operands, in the order of the tests. */
static Node *
as_membership(SubLink *link)
{
    Query *subquery = (Query *) link->subselect;
    List *members = NIL;
    ListCell *cell;

    foreach(cell, conditions_in(link->testexpr))
    {
        Node *member = replace_nodes(get_rightop(lfirst(cell)), put_output, subquery);

        members = lappend(members, makeTargetEntry((Expr *) member, 0, NULL, false));
        lsecond(((OpExpr *) lfirst(cell))->args) = output_parameter(list_length(members), member);
    }
    put_first(subquery, members);
    if (link->subLinkType == ANY_SUBLINK)
        return (Node *) link;
    link->subLinkType = ANY_SUBLINK;
    ((OpExpr *) link->testexpr)->opno = get_negator(((OpExpr *) link->testexpr)->opno);
    return (Node *) make_notclause((Expr *) link);
}

static Node *lower_sublink(Node *node, int depth, void *context);

static Node *
lowered(Lowering *lowering, SubLink *link)
{
    const Parent *parent = &lowering->parent;

    link->testexpr = replace_nodes(link->testexpr, lower_sublink, lowering);
    if (link->subLinkType >= MULTIEXPR_SUBLINK || (needs_join(link) && contain_windowfuncs(link->testexpr)))
    {
        decline(parent->rewrite, "a subquery makes an array, or is compared with a window function");
        return (Node *) link;
    }
    if (is_membership(link))
        return as_membership(link);

    Query *one_row = as_one_row(parent, link);

    if (has_outer_references((Node *) one_row) && !is_declined(parent->rewrite))
        return replace_nodes(join_one_row(parent, one_row), lower_sublink, lowering);
    *link = (SubLink){{T_SubLink}, EXPR_SUBLINK, 0, NULL, NIL, (Node *) one_row, -1};
    return (Node *) link;
}

/* With NULLs, ClickHouse runs the subquery of IN more than once, unless only true matters. */
static Node *
lower_sublink(Node *node, int depth, void *context)
{
    Lowering *lowering = context;
    Rewrite *rewrite = lowering->parent.rewrite;
    ListCell *link, *result;

    if (!IsA(node, SubLink) || !count_select(rewrite))
        return IsA(node, SubLink) ? node : NULL;
    forboth(link, lowering->links, result, lowering->results)
        if (equal(lfirst(link), node))
            return copyObject(lfirst(result));
    if (is_membership((SubLink *) node) && !is_repeatable(rewrite->statement->account, ((SubLink *) node)->subselect))
        decline(rewrite, "the subquery of NOT IN could give other rows each time");

    Node *value = lowered(lowering, copyObject((SubLink *) node));

    lowering->links = lappend(lowering->links, node);
    lowering->results = lappend(lowering->results, value);
    return copyObject(value);
}

/* The rows that settle a condition: one of them makes it true for a semi join, and not true for an anti join. */
static Node *
deciding_test(Node *test, bool is_all, bool is_negated)
{
    BooleanTest *truth = makeNode(BooleanTest);

    truth->arg = (Expr *) test;
    truth->booltesttype = !is_all ? IS_NOT_FALSE : is_negated ? IS_FALSE : IS_NOT_TRUE;
    return is_all || is_negated ? (Node *) truth : test;
}

static bool
make_semi_join(const Parent *parent, Node *condition)
{
    bool is_negated = is_notclause(condition);
    SubLink *link = (SubLink *) (is_negated ? (Node *) get_notclausearg(condition) : condition);

    if (!IsA(link, SubLink) || link->subLinkType > ANY_SUBLINK || is_one_group((Query *) link->subselect) ||
        sublinks_of(link->testexpr) != NIL ||
        !(has_outer_references(link->subselect) || (is_andclause(link->testexpr) && !is_negated)))
        return false;

    bool is_all = link->subLinkType == ALL_SUBLINK;
    Query *subquery = as_plain(parent, (Query *) copyObject(link->subselect));

    if (link->testexpr != NULL)
        add_conditions(&subquery->jointree->quals,
                       conditions_in(deciding_test(row_test(link, subquery), is_all, is_negated)));
    subquery->targetList = NIL;

    List *conditions = take_join_conditions(subquery);

    if (conditions == NIL)
        return false;

    int index = add_subquery(parent->query, subquery);

    attach(parent->query, is_negated == is_all ? JOIN_SEMI : JOIN_ANTI, index,
           (List *) moved_up((Node *) conditions, index));
    return true;
}

static Node *
lower_condition(Lowering *lowering, Node *condition)
{
    if (make_semi_join(&lowering->parent, condition))
        return NULL;
    if (IsA(condition, SubLink) && ((SubLink *) condition)->subLinkType == ANY_SUBLINK)
        return lowered(lowering, copyObject((SubLink *) condition));
    return replace_nodes(condition, lower_sublink, lowering);
}

/* A subquery is joined above all of FROM, which is too late for the condition of an outer join. */
void
lower_sublinks(Rewrite *rewrite, Query *query)
{
    List *conditions = conditions_in(query->jointree->quals);
    ListCell *cell;

    if (is_declined(rewrite) || sublinks_of(query) == NIL)
        return;

    Lowering lowering = {.parent = parent_of(rewrite, query)};

    if (has_joining_sublink((Node *) query->jointree->fromlist))
        decline(rewrite, "the condition of an outer join has a correlated subquery");
    lowering.parent.fromlist = query->jointree->fromlist;
    query->jointree =
        makeFromExpr((List *) replace_nodes((Node *) query->jointree->fromlist, lower_sublink, &lowering), NULL);
    foreach(cell, conditions)
    {
        List *remaining = conditions_in(lower_condition(&lowering, lfirst(cell)));

        add_conditions(&query->jointree->quals, remaining);
    }
    query->targetList = (List *) replace_nodes((Node *) query->targetList, lower_sublink, &lowering);
    query->havingQual = replace_nodes(query->havingQual, lower_sublink, &lowering);
}
