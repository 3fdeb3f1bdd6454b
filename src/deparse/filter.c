/*
 * filter.c: connectives and clauses, with the hints that let ClickHouse prune by a condition that it cannot see
 * through.
 */
#include "postgres.h"

#include "deparse/compare.h"
#include "deparse/expression.h"
#include "deparse/filter.h"
#include "deparse/logic.h"
#include "deparse/members.h"

/* A condition that cannot fail is its own hint, so that an OR of some that can still has one. */
static Value
deparse_condition(Scope *scope, Node *node)
{
    int first = list_length(scope->faults);
    Value condition = deparse_expression(scope, node);
    bool has_faults = list_length(scope->faults) > first;

    if (has_faults && condition.hint_suffices)
        condition.hint = NULL;
    else if (!has_faults && !condition.hint_suffices)
        condition.hint = both(condition.hint, condition.sql);
    condition.hint_suffices = !has_faults;
    return condition;
}

Value
deparse_connective(Scope *scope, const BoolExpr *node)
{
    List *conditions = NIL, *gates = NIL;
    ListCell *cell;

    if (node->boolop == NOT_EXPR)
        return negation(deparse_expression(scope, linitial(node->args)));
    foreach(cell, node->args)
    {
        Value condition = deparse_condition(scope, lfirst(cell));

        conditions = add_term(scope, conditions, condition);
        gates = add_gate(scope, gates,
                         spell(node->boolop == AND_EXPR ? "ifNull($1, 1)" : "NOT ifNull($1, 0)", condition.sql));
    }
    close_gates(scope, gates);
    return connect_conditions(conditions, node->boolop);
}

/*
 * ClickHouse evaluates conditions in any order, so each fault is made to depend on the other conditions. A row that
 * fails one of those raises no error, even if PostgreSQL might have come to the error first.
 */
List *
deparse_filter(Scope *scope, List *clauses, bool may_move)
{
    List *safe = NIL, *risky = NIL, *gates = NIL;
    ListCell *cell;

    foreach(cell, gather_key_tests(clauses))
    {
        Value condition = deparse_condition(scope, lfirst(cell));

        if (condition.hint != NULL)
            safe = lappend(safe, (char *) condition.hint);
        if (condition.hint_suffices)
            continue;
        risky = lappend(risky, (char *) condition.sql);
        gates = add_gate(scope, gates, condition.sql);
    }
    if (risky == NIL)
        return safe;
    close_gates(scope, gates);
    guard_faults(scope, 0, safe != NIL ? join_strings(safe, " AND ") : NULL);

    const char *checks = may_move ? take_as_doubts(scope) : take_checks(scope, &scope->faults);

    /* ClickHouse would fold an OR with what is always true. */
    return lappend(safe, spell("if($1, 0, $2)", checks, join_strings(risky, " AND ")));
}
