/*
 * logic.c: connectives and choices. ClickHouse's AND, OR and NOT treat NULL as PostgreSQL's do.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/builtins.h"

#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/logic.h"

Value
connect_conditions(List *conditions, BoolExprType connective)
{
    const char *separator = connective == AND_EXPR ? " AND " : " OR ";
    Value result = new_value(connective == AND_EXPR ? "1" : "0", BOOLOID, false);
    List *terms = NIL, *hints = NIL;
    bool all_suffice = true;
    ListCell *cell;

    foreach(cell, conditions)
    {
        const Value *condition = lfirst(cell);

        terms = lappend(terms, (char *) condition->sql);
        if (condition->hint != NULL)
            hints = lappend(hints, (char *) condition->hint);
        all_suffice &= condition->hint_suffices;
        result.nullable |= condition->nullable;
    }
    if (terms != NIL)
        result.sql = spell("($1)", join_strings(terms, separator));
    if (hints != NIL && (connective == AND_EXPR || list_length(hints) == list_length(terms)))
    {
        result.hint = spell("($1)", join_strings(hints, separator));
        result.hint_suffices = all_suffice;
    }
    return result;
}

Value
is_distinct(Scope *scope, Value a, Value b, Oid collation)
{
    Value differs = compare(scope, a, IS_UNEQUAL, b, collation);

    if (!differs.nullable)
        return differs;
    return new_value(spell("ifNull($1, $2 != $3)", differs.sql, is_null(a), is_null(b)), BOOLOID, false);
}

static char *
choice_of(List *conditions, List *branches)
{
    List *arguments = NIL;
    ListCell *cell;

    foreach(cell, branches)
    {
        if (foreach_current_index(cell) < list_length(conditions))
            arguments = lappend(arguments, list_nth(conditions, foreach_current_index(cell)));
        arguments = lappend(arguments, lfirst(cell));
    }
    return spell(list_length(conditions) > 1 ? "multiIf($1)" : "if($1)", join_strings(arguments, ", "));
}

/* All get one scale and one type. Each shows the decimals that it had. */
static Value
choose_exact(Scope *scope, List *conditions, List *values, Value result)
{
    List *branches = NIL, *shown_scales = NIL;
    bool scale_varies = false;
    ListCell *cell;

    result.high = 0;
    foreach(cell, values)
        result.scale = Max(result.scale, ((Value *) lfirst(cell))->scale);
    foreach(cell, values)
    {
        Value *value = lfirst(cell);

        if (is_null_constant(*value))
            value->scale = result.scale;
        lfirst(cell) = value = copy_value(exact_rescale(scope, *value, result.scale));
        result.low = Min(result.low, value->low);
        result.high = Max(result.high, value->high);
        scale_varies |= value->shown_scale != NULL;
        shown_scales = lappend(shown_scales, (char *) exact_shown_scale(*value));
    }
    result.bits = exact_bits(scope, result.low, result.high);
    foreach(cell, values)
        branches = lappend(branches, (char *) exact_in_bits(*(Value *) lfirst(cell), result.bits));
    result.sql = choice_of(conditions, branches);
    result.shown_scale = scale_varies ? choice_of(conditions, shown_scales) : NULL;
    return result;
}

Value
choose(Scope *scope, List *conditions, List *values, Oid type)
{
    Value result = new_value(NULL, type, false);
    List *branches = NIL;
    ListCell *cell;

    foreach(cell, values)
    {
        const Value *value = lfirst(cell);

        if (!(value->family & FAMILIES_SCALAR) || (value->family & (FAMILY_INET | FAMILY_BYTEA)) ||
            (value->family == FAMILY_INTERVAL && value->digits != NULL))
            return refuse(scope, "no rule chooses between values of type %s", format_type_be(type));
        result.nullable |= value->nullable;
        branches = lappend(branches, (char *) value->sql);
    }
    if (conditions == NIL)
        return *(Value *) linitial(values);
    if ((result.family & FAMILIES_EXACT) && result.family != FAMILY_BOOLEAN)
        return choose_exact(scope, conditions, list_copy(values), result);
    result.sql = choice_of(conditions, branches);
    return result;
}
