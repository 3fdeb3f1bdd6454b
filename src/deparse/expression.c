/*
 * expression.c: walk an expression. SQL's own constructs are here; operators and functions go to the table of rules.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/shape.h"
#include "deparse/arrays.h"
#include "deparse/constant.h"
#include "deparse/expression.h"
#include "deparse/json.h"
#include "deparse/logic.h"
#include "deparse/rules.h"
#include "deparse/source.h"

/* ClickHouse's default max_query_size is 256 KiB, and its max_parser_depth 1,000. */
#define MAX_EXPRESSION_BYTES ((size_t) 250 * 1024)
#define MAX_DEPTH 100

/* PostgreSQL evaluates it only where the condition, which may be NULL for none, holds. */
static Value
deparse_guarded(Scope *scope, void *node, const char *condition)
{
    int first = list_length(scope->faults);
    Value value = deparse_expression(scope, node);

    guard_faults(scope, first, condition);
    return value;
}

/* A condition that cannot fail is its own hint, so that an OR of some that can still has one. */
static Value
with_hint(Value condition, bool has_faults)
{
    if (has_faults && condition.hint_suffices)
        condition.hint = NULL;
    else if (!has_faults && !condition.hint_suffices)
        condition.hint = both(condition.hint, condition.sql);
    condition.hint_suffices = !has_faults;
    return condition;
}

static Value
deparse_connective(Scope *scope, const BoolExpr *node)
{
    List *conditions = NIL, *reached = NIL;
    ListCell *cell;

    if (node->boolop == NOT_EXPR)
        return negation(deparse_expression(scope, linitial(node->args)));
    foreach(cell, node->args)
    {
        int first = list_length(scope->faults);
        Value condition = deparse_expression(scope, lfirst(cell));

        if (list_length(scope->faults) > first && reached != NIL)
            guard_faults(scope, first, spell("($1)", join_strings(reached, " AND ")));
        conditions = lappend(conditions, copy_value(with_hint(condition, list_length(scope->faults) > first)));
        reached =
            lappend(reached, spell(node->boolop == AND_EXPR ? "ifNull($1, 1)" : "NOT ifNull($1, 0)", condition.sql));
    }
    return connect_conditions(conditions, node->boolop);
}

static Value
deparse_case(Scope *scope, const CaseExpr *node)
{
    const Value *outer_operand = scope->case_operand;
    const Value *operand =
        node->arg != NULL ? copy_value(deparse_expression(scope, (Node *) node->arg)) : outer_operand;
    List *conditions = NIL, *values = NIL;
    const char *reached = NULL;
    ListCell *cell;

    foreach(cell, node->args)
    {
        const CaseWhen *branch = lfirst_node(CaseWhen, cell);

        scope->case_operand = operand;

        const char *condition = is_true(deparse_guarded(scope, branch->expr, reached));

        scope->case_operand = outer_operand;
        conditions = lappend(conditions, (char *) condition);
        values = lappend(values, copy_value(deparse_guarded(scope, branch->result, both(reached, condition))));
        reached = both(reached, spell("NOT $1", condition));
        if (strlen(reached) > MAX_EXPRESSION_BYTES)
            return refuse(scope, "the expression is too long");
    }
    values = lappend(values, copy_value(deparse_guarded(scope, node->defresult, reached)));
    return choose(scope, conditions, values, getBaseType(node->casetype));
}

static Value
deparse_coalesce(Scope *scope, const CoalesceExpr *node)
{
    List *conditions = NIL, *values = NIL;
    const char *reached = NULL;
    ListCell *cell;

    foreach(cell, node->args)
    {
        Value value = deparse_guarded(scope, lfirst(cell), reached);

        values = lappend(values, copy_value(value));
        if (!value.nullable && !(value.family & FAMILIES_CONTAINER))
            break;
        conditions = lappend(conditions, spell("NOT $1", is_null(value)));
        reached = both(reached, is_null(value));
    }
    return choose(scope, list_truncate(conditions, list_length(values) - 1), values, getBaseType(node->coalescetype));
}

/* NULLs are passed over. Of equal values, the first is kept. */
static Value
deparse_extreme(Scope *scope, const MinMaxExpr *node)
{
    Value best = deparse_expression(scope, linitial(node->args));
    ListCell *cell;

    for_each_from(cell, node->args, 1)
    {
        Value next = deparse_expression(scope, lfirst(cell));
        Value is_better = compare(scope, next, node->op == IS_GREATEST ? IS_GREATER : IS_LESS, best, node->inputcollid);

        if (is_refused(scope) || strlen(best.sql) > MAX_EXPRESSION_BYTES)
            return refuse(scope, "the expression is too long");
        best = choose(scope, list_make1((char *) either(best.nullable ? is_null(best) : NULL, is_true(is_better))),
                      list_make2(&next, copy_value(best)), getBaseType(node->minmaxtype));
    }
    return best;
}

/* For the constructs that have an operator in them. */
static Value
deparse_with_operator(Scope *scope, Node *node, Oid operator, List * arguments, Oid collation)
{
    Comparison comparison = is_built_in(operator) ? comparison_named(get_opname(operator)) : NO_COMPARISON;
    Value a = deparse_expression(scope, linitial(arguments));
    Value b = deparse_expression(scope, lsecond(arguments));

    if (comparison == NO_COMPARISON || is_refused(scope))
        return refuse(scope, "no rule has operator %s in this place", get_opname(operator));
    if (IsA(node, ScalarArrayOpExpr))
        return compare_with_array(scope, a, comparison, b, ((ScalarArrayOpExpr *) node)->useOr, collation);
    if (IsA(node, DistinctExpr))
        return is_distinct(scope, a, b, collation);
    return choose(scope, list_make1((char *) is_true(compare(scope, a, comparison, b, collation))),
                  list_make2(copy_value(null_value(a.type)), &a), a.type);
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
    char *mismatch;

    if (is_refused(scope) || row.remote == NULL)
        return refuse(scope, "the row is not a stored one");

    int *attributes = match_fields(row.remote, lookup_rowtype_tupdesc_copy(row.type, -1), &mismatch);

    for (size_t i = 0; attributes != NULL && i < row.remote->nchildren; i++)
        if (attributes[i] == node->fieldnum - 1)
            return field_value(scope, row, i, node->resulttype, node->resulttypmod);
    return refuse(scope, "the composite type does not match its Tuple");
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
            return deparse_by_rule(scope, node);
        case T_DistinctExpr:
        case T_NullIfExpr:
            return deparse_with_operator(scope, node, ((OpExpr *) node)->opno, ((OpExpr *) node)->args,
                                         ((OpExpr *) node)->inputcollid);
        case T_ScalarArrayOpExpr:
            return deparse_with_operator(scope, node, ((ScalarArrayOpExpr *) node)->opno,
                                         ((ScalarArrayOpExpr *) node)->args, ((ScalarArrayOpExpr *) node)->inputcollid);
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
    if (is_refused(scope) || strlen(value.sql) > MAX_EXPRESSION_BYTES)
        return refuse(scope, "the expression is too long");
    return value;
}

Value
deparse_expression(Scope *scope, Node *node)
{
    Value value = deparse_result(scope, node);

    if (value.finish != NULL)
        return refuse(scope, "it needs an aggregate that PostgreSQL finishes, such as an exact average");
    if (value.is_only_cast)
        return refuse(scope, "ClickHouse prints fractions in another way");
    return value;
}

/*
 * ClickHouse evaluates conditions in any order, so each fault is made to depend on the other conditions. A row that
 * fails one of those raises no error, even if PostgreSQL might have come to the error first.
 */
List *
deparse_filter(Scope *scope, List *clauses)
{
    List *safe = NIL, *risky = NIL;
    const char *reached = NULL;
    ListCell *cell;

    foreach(cell, clauses)
    {
        int first = list_length(scope->faults);
        Value condition = deparse_guarded(scope, lfirst(cell), reached);

        condition = with_hint(condition, list_length(scope->faults) > first);
        if (condition.hint != NULL)
            safe = lappend(safe, (char *) condition.hint);
        if (condition.hint_suffices)
            continue;
        risky = lappend(risky, (char *) condition.sql);
        reached = join_strings(risky, " AND ");
    }
    if (risky == NIL)
        return safe;
    guard_faults(scope, 0, safe != NIL ? join_strings(safe, " AND ") : NULL);
    return lappend(safe, spell("($1 OR ($2))", take_checks(scope, &scope->faults), reached));
}
