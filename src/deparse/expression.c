/*
 * expression.c: walk an expression. SQL's own constructs are here; operators and functions go to the table of rules.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deparse/aggregates.h"
#include "deparse/arrays.h"
#include "deparse/choices.h"
#include "deparse/constant.h"
#include "deparse/expression.h"
#include "deparse/filter.h"
#include "deparse/json.h"
#include "deparse/keys.h"
#include "deparse/logic.h"
#include "deparse/members.h"
#include "deparse/rules.h"
#include "deparse/source.h"
#include "deparse/sublink.h"
#include "deparse/window.h"

/* ClickHouse's default max_parser_depth is 1,000. */
#define MAX_DEPTH 100

/* IS DISTINCT FROM and NULLIF. */
static Value
deparse_equality(Scope *scope, const OpExpr *node)
{
    Value a = deparse_expression(scope, linitial(node->args));
    Value b = deparse_expression(scope, lsecond(node->args));

    if (comparison_of(node->opno) != IS_EQUAL || is_refused(scope))
        return refuse(scope, "no rule has this type's equality");
    if (IsA(node, DistinctExpr))
        return is_distinct(scope, a, b, node->inputcollid);
    return choose(scope, list_make1((char *) is_true(compare(scope, a, IS_EQUAL, b, node->inputcollid))),
                  list_make2(copy_value(null_value(a.type)), &a), a.type);
}

/* ANY and ALL. An operator that is no comparison, such as LIKE, is applied to each constant. */
static Value
deparse_quantified(Scope *scope, const ScalarArrayOpExpr *node)
{
    Value value = deparse_expression(scope, linitial(node->args));
    Value array = deparse_expression(scope, lsecond(node->args));
    List *terms = NIL;
    ListCell *cell;

    if (!is_refused(scope) && comparison_of(node->opno) != NO_COMPARISON)
        return compare_with_array(scope, value, comparison_of(node->opno), array, node->useOr, node->inputcollid);
    if (!is_built_in(node->opno) || array.constant == NULL || is_null_constant(array))
        return refuse(scope, "no rule has operator %s with such an array", get_opname(node->opno));
    foreach(cell, constant_elements(array.constant))
        terms = add_term(scope, terms,
                         deparse_call(scope, get_opname(node->opno), list_make2(linitial(node->args), lfirst(cell)),
                                      BOOLOID, node->inputcollid));
    return connect_conditions(terms, node->useOr ? OR_EXPR : AND_EXPR);
}

/* From that column on. The first pair that is not equal decides. */
static Value
deparse_row_comparison(Scope *scope, const RowCompareExpr *node, int column)
{
    int nfaults = list_length(scope->faults);
    Value a = deparse_expression(scope, list_nth(node->largs, column));
    Value b = deparse_expression(scope, list_nth(node->rargs, column));
    Comparison comparison = comparison_of(list_nth_oid(node->opnos, column));
    Oid collation = list_nth_oid(node->inputcollids, column);

    if (comparison == NO_COMPARISON || is_refused(scope) || list_length(scope->faults) > nfaults)
        return refuse(scope, "no rule compares these rows");
    if (column == list_length(node->largs) - 1)
        return compare(scope, a, comparison, b, collation);

    Value rest = deparse_row_comparison(scope, node, column + 1);

    return new_value(spell("multiIf($1, $2, $3, $4, NULL)", is_true(compare(scope, a, IS_EQUAL, b, collation)),
                           rest.sql, is_true(compare(scope, a, IS_UNEQUAL, b, collation)),
                           compare(scope, a, comparison, b, collation).sql),
                     BOOLOID, true);
}

/* Its first column is often a key, as when paging through a table. */
static Value
deparse_rows(Scope *scope, const RowCompareExpr *node)
{
    Value result = deparse_row_comparison(scope, node, 0);

    if (!is_refused(scope))
        result.hint = compare(scope, deparse_expression(scope, linitial(node->largs)),
                              comparison_of(linitial_oid(node->opnos)) | IS_EQUAL,
                              deparse_expression(scope, linitial(node->rargs)), linitial_oid(node->inputcollids))
                          .sql;
    return result;
}

static Value
deparse_null_test(Scope *scope, const NullTest *node)
{
    Value value = deparse_expression(scope, (Node *) node->arg);
    Value test = new_value(value.family == FAMILY_JSONB ? json_is_null(scope, value) : is_null(value), BOOLOID, false);

    if (node->argisrow)
        return refuse(scope, "no rule tests a whole row for NULL");
    return node->nulltesttype == IS_NULL ? test : negation(test);
}

static Value
deparse_boolean_test(Scope *scope, const BooleanTest *node)
{
    Value value = deparse_expression(scope, (Node *) node->arg);
    BoolTestType kind = node->booltesttype;
    const char *sql = kind == IS_TRUE || kind == IS_NOT_TRUE     ? is_true(value)
                      : kind == IS_FALSE || kind == IS_NOT_FALSE ? is_true(negation(value))
                                                                 : is_null(value);
    Value test = new_value(sql, BOOLOID, false);

    return kind == IS_TRUE || kind == IS_FALSE || kind == IS_UNKNOWN ? test : negation(test);
}

static Value
deparse_field(Scope *scope, const FieldSelect *node)
{
    Value row = deparse_expression(scope, (Node *) node->arg);

    if (is_refused(scope) || row.remote == NULL)
        return refuse(scope, "the row is not a stored one");

    int index = field_index(scope, row.remote, row.type, node->fieldnum);

    return index >= 0 ? field_value(scope, row, index, node->resulttype, node->resulttypmod) : refused_value();
}

static Value
deparse_subscript(Scope *scope, const SubscriptingRef *node)
{
    if (node->refassgnexpr != NULL || node->reflowerindexpr != NIL || list_length(node->refupperindexpr) != 1)
        return refuse(scope, "only a single subscript is sent");
    if (node->refcontainertype == JSONBOID)
        return deparse_call(scope, "->", list_make2(node->refexpr, linitial(node->refupperindexpr)), JSONBOID,
                            InvalidOid);

    Value array = deparse_expression(scope, (Node *) node->refexpr);

    return array_element(scope, array, deparse_expression(scope, linitial(node->refupperindexpr)));
}

static Value
deparse_relabel(Scope *scope, const RelabelType *node)
{
    Value value = deparse_expression(scope, (Node *) node->arg);

    if (value.family != family_of(node->resulttype) && get_typtype(node->resulttype) != TYPTYPE_PSEUDO)
        return refuse(scope, "no rule casts %s to %s", format_type_be(value.type), format_type_be(node->resulttype));
    return value;
}

static Value
deparse_node(Scope *scope, Node *node)
{
    switch (nodeTag(node))
    {
        case T_Var:
            return column_value(scope, (Var *) node);
        case T_Const:
            return constant_value(scope, (Const *) node);
        case T_FuncExpr:
        case T_OpExpr:
        case T_CoerceViaIO:
        case T_Aggref:
            return deparse_by_rule(scope, node, deparse_expression);
        case T_WindowFunc:
            return deparse_window_function(scope, (WindowFunc *) node);
        case T_GroupingFunc:
            return deparse_grouping_mask(scope, (GroupingFunc *) node);
        case T_SubLink:
            return deparse_sublink(scope, (SubLink *) node);
        case T_DistinctExpr:
        case T_NullIfExpr:
            return deparse_equality(scope, (OpExpr *) node);
        case T_ScalarArrayOpExpr:
            return deparse_quantified(scope, (ScalarArrayOpExpr *) node);
        case T_List:
            return deparse_key_tests(scope, (List *) node);
        case T_RowCompareExpr:
            return deparse_rows(scope, (RowCompareExpr *) node);
        case T_BoolExpr:
            return deparse_connective(scope, (BoolExpr *) node);
        case T_CaseExpr:
            return deparse_case(scope, (CaseExpr *) node);
        case T_CaseTestExpr:
            return scope->case_operand != NULL ? *scope->case_operand : refuse(scope, "a CASE has no operand");
        case T_CoalesceExpr:
            return deparse_coalesce(scope, (CoalesceExpr *) node);
        case T_MinMaxExpr:
            return deparse_extreme(scope, (MinMaxExpr *) node);
        case T_NullTest:
            return deparse_null_test(scope, (NullTest *) node);
        case T_BooleanTest:
            return deparse_boolean_test(scope, (BooleanTest *) node);
        case T_FieldSelect:
            return deparse_field(scope, (FieldSelect *) node);
        case T_SubscriptingRef:
            return deparse_subscript(scope, (SubscriptingRef *) node);
        case T_RelabelType:
            return deparse_relabel(scope, (RelabelType *) node);
        case T_Param:
            return refuse(scope, "it depends on the row of an outer query");
        case T_SubPlan:
        case T_AlternativeSubPlan:
            return refuse(scope, "it has a subquery");
        default:
            return refuse(scope, "no rule has this kind of expression");
    }
}

Value
deparse_result(Scope *scope, Node *node)
{
    ListCell *cell;

    CHECK_FOR_INTERRUPTS();
    if (is_refused(scope) || scope->statement->depth == MAX_DEPTH)
        return refuse(scope, "the expression is nested more than %d deep", MAX_DEPTH);
    foreach(cell, scope->is_grouped ? scope->keys : NIL)
        if (equal(node, ((Key *) lfirst(cell))->expression))
            return ((Key *) lfirst(cell))->value;
    scope->statement->depth++;

    Value value = deparse_node(scope, node);

    scope->statement->depth--;
    return check_size(scope, value.sql) ? value : refused_value();
}

Value
deparse_expression(Scope *scope, Node *node)
{
    Value value = computed_if_possible(scope, deparse_result(scope, node));

    if (value.finish != NULL)
        return refuse(scope, "it needs an aggregate that PostgreSQL finishes, such as an exact variance");
    if (value.is_only_cast)
        return refuse(scope, "ClickHouse prints fractions in another way");
    return value;
}
