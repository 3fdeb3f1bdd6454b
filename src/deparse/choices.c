/*
 * choices.c: CASE, COALESCE, GREATEST and LEAST. A branch that PostgreSQL would not come to cannot fail.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "deparse/choices.h"
#include "deparse/compare.h"
#include "deparse/expression.h"
#include "deparse/logic.h"

Value
deparse_case(Scope *scope, const CaseExpr *node)
{
    const Value *outer_operand = scope->case_operand;
    const Value *operand =
        node->arg != NULL ? copy_value(deparse_expression(scope, (Node *) node->arg)) : outer_operand;
    List *conditions = NIL, *values = NIL, *gates = NIL;
    ListCell *cell;

    foreach(cell, node->args)
    {
        const CaseWhen *branch = lfirst_node(CaseWhen, cell);

        scope->case_operand = operand;

        const char *condition = is_true(deparse_expression(scope, (Node *) branch->expr));
        int first = list_length(scope->faults);

        scope->case_operand = outer_operand;
        conditions = lappend(conditions, (char *) condition);
        values = add_term(scope, values, deparse_expression(scope, (Node *) branch->result));
        guard_faults(scope, first, condition);
        gates = add_gate(scope, gates, spell("NOT $1", condition));
    }
    values = add_term(scope, values, deparse_expression(scope, (Node *) node->defresult));
    close_gates(scope, gates);
    return choose(scope, conditions, values, getBaseType(node->casetype));
}

Value
deparse_coalesce(Scope *scope, const CoalesceExpr *node)
{
    List *conditions = NIL, *values = NIL, *gates = NIL;
    ListCell *cell;

    foreach(cell, node->args)
    {
        Value value = deparse_expression(scope, lfirst(cell));

        values = add_term(scope, values, value);
        if (!value.nullable && !(value.family & FAMILIES_CONTAINER))
            break;
        conditions = lappend(conditions, spell("NOT $1", is_null(value)));
        gates = add_gate(scope, gates, is_null(value));
    }
    close_gates(scope, gates);
    return choose(scope, list_truncate(conditions, list_length(values) - 1), values, getBaseType(node->coalescetype));
}

/* NULLs are passed over, and of equal values the first is kept. Each step repeats its operands, so they are halved. */
static Value
best_of(Scope *scope, const MinMaxExpr *node, int first, int count)
{
    if (count == 1)
        return deparse_expression(scope, list_nth(node->args, first));

    Value a = best_of(scope, node, first, count / 2);
    Value b = best_of(scope, node, first + count / 2, count - count / 2);

    if (!check_size(scope, a.sql) || !check_size(scope, b.sql))
        return refused_value();

    Value is_better = compare(scope, b, node->op == IS_GREATEST ? IS_GREATER : IS_LESS, a, node->inputcollid);

    return choose(scope, list_make1((char *) either(a.nullable ? is_null(a) : NULL, is_true(is_better))),
                  list_make2(&b, &a), getBaseType(node->minmaxtype));
}

Value
deparse_extreme(Scope *scope, const MinMaxExpr *node)
{
    return best_of(scope, node, 0, list_length(node->args));
}
