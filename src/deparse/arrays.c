/*
 * arrays.c: the rules for arrays. Elements are compared one by one as scalars are, since ClickHouse's own array
 * functions take NULL to equal NULL and NaN to differ from NaN.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "deparse/arrays.h"
#include "deparse/call.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/logic.h"
#include "deparse/members.h"
#include "deparse/stored.h"

#define MAX_PROBES 10

/* Declared with several dimensions, an array of arrays has other elements than it is stored with. */
bool
check_stored_array(Scope *scope, Value array)
{
    if (array.remote == NULL)
        (void) refuse(scope, "the array is not a stored one");
    else if (chc_type_is_list(array.remote->children) && family_of(get_element_type(array.type)) < FAMILY_ARRAY)
        (void) refuse(scope, "the array has several dimensions");
    return !is_refused(scope);
}

static Value
element_named(Scope *scope, Value array, const char *sql, const char *absent)
{
    return part_value(scope, sql, array.remote->children, absent, get_element_type(array.type), array.typmod);
}

static Value
unless_absent(Value array, Value value)
{
    if (array.absent != NULL)
        value.sql = spell("if($1, NULL, $2)", array.absent, value.sql);
    value.nullable |= array.absent != NULL;
    return value;
}

/* Whether the condition, of the element that `name` stands for, holds for any or for all. */
static Value
quantified(const char *function, const char *name, const char *condition, Value array)
{
    return new_value(spell("$1($2 -> $3, $4)", function, name, condition, array.sql), BOOLOID, false);
}

/* In ClickHouse, an index out of range gives a default value, and a negative one counts from the end. */
Value
array_element(Scope *scope, Value array, Value index)
{
    if (!check_stored_array(scope, array))
        return index;
    if (is_null_constant(index) || index.high < 1)
        return null_value(get_element_type(array.type));

    const char *position = spell(index.nullable ? "ifNull($1, 0)" : "$1", exact_in_bits(index, 64));
    const char *absent = spell("($1 < 1 OR $1 > length($2))", position, array.sql);

    return element_named(
        scope, array,
        spell("$1[$2]", array.sql, index.low < 1 || index.nullable ? spell("greatest($1, 1)", position) : position),
        either(array.absent, absent));
}

static Value
compare_with_constants(Scope *scope, Value value, Comparison comparison, const Const *array, bool is_any, Oid collation)
{
    List *terms = NIL;
    ListCell *cell;

    if (comparison == (is_any ? IS_EQUAL : IS_UNEQUAL) && !is_null_constant(value))
    {
        Value is_member = is_long_array(scope, value, array)
                              ? is_in_long_array(scope, value, array, collation)
                              : is_among(scope, value, constant_elements(array), collation);

        return is_any ? is_member : negation(is_member);
    }
    foreach(cell, constant_elements(array))
        terms =
            add_term(scope, terms, compare(scope, value, comparison, constant_value(scope, lfirst(cell)), collation));
    return connect_conditions(terms, is_any ? OR_EXPR : AND_EXPR);
}

Value
compare_with_array(Scope *scope, Value value, Comparison comparison, Value array, bool is_any, Oid collation)
{
    if (is_null_constant(array))
        return null_value(BOOLOID);
    if (array.constant != NULL)
        return compare_with_constants(scope, value, comparison, array.constant, is_any, collation);
    if (!check_stored_array(scope, array))
        return value;

    int nfaults = list_length(scope->faults);
    const char *name = fresh_name(scope);
    Value test = compare(scope, element_named(scope, array, name, NULL), mirrored(comparison), value, collation);
    const char *decides = is_true(is_any ? test : negation(test));

    /* ClickHouse turns a plain equality into has(), which may miss the default value in a LowCardinality. */
    if (array.remote->children->kind == CHC_LOW_CARDINALITY &&
        (value.constant == NULL || value.family != FAMILY_TEXT || strcmp(value.sql, "''") == 0))
        decides = spell("identity($1)", decides);

    Value found = quantified("arrayExists", name, decides, array);

    if (list_length(scope->faults) > nfaults)
        return refuse(scope, "the elements would have to be converted");
    if (test.nullable)
        found = new_value(
            spell("multiIf($1, 1, $2, NULL, 0)", found.sql, quantified("arrayExists", name, is_null(test), array).sql),
            BOOLOID, true);
    return unless_absent(array, is_any ? found : negation(found));
}

static Value
count_in(Value array, const char *sql, bool nullable)
{
    return unless_absent(array, exact_value(sql, 0, MaxAllocSize, nullable));
}

Value
write_cardinality(const Call *call)
{
    (void) check_stored_array(call->scope, call->args[0]);
    return count_in(call->args[0], spell("length($1)", call->args[0].sql), false);
}

/* An empty array has no dimensions. */
Value
write_array_length(const Call *call)
{
    if (check_stored_array(call->scope, call->args[0]) &&
        constant_int(call->scope, call->args[1], "the dimension") != 1)
        return refuse(call->scope, "the dimension is not the first");
    return count_in(call->args[0], spell("nullIf(length($1), 0)", call->args[0].sql), true);
}

Value
write_array_position(const Call *call)
{
    Scope *scope = call->scope;
    const char *name = fresh_name(scope);

    if (!check_stored_array(scope, call->args[0]))
        return call->args[1];

    Value element = element_named(scope, call->args[0], name, NULL);
    Value is_same = negation(is_distinct(scope, element, call->args[1], call->collation));

    return count_in(call->args[0],
                    spell("nullIf($1, 0)", quantified("arrayFirstIndex", name, is_same.sql, call->args[0]).sql), true);
}

/* Whether all the elements of `part`, or any, are in `whole`. A NULL is in nothing. */
static Value
elements_in(Scope *scope, Value part, Value whole, bool needs_all, Oid collation)
{
    List *terms = NIL;
    ListCell *cell;

    whole.absent = NULL;
    if (part.constant == NULL && check_stored_array(scope, part))
    {
        const char *name = fresh_name(scope);
        Value found =
            compare_with_array(scope, element_named(scope, part, name, NULL), IS_EQUAL, whole, true, collation);

        return quantified(needs_all ? "arrayAll" : "arrayExists", name, is_true(found), part);
    }
    foreach(cell, part.constant != NULL ? constant_elements(part.constant) : NIL)
    {
        Value found = compare_with_array(scope, constant_value(scope, lfirst(cell)), IS_EQUAL, whole, true, collation);

        terms = add_term(scope, terms, new_value(is_true(found), BOOLOID, false));
    }
    return connect_conditions(terms, needs_all ? AND_EXPR : OR_EXPR);
}

/* Whether to look for each of its elements in the other. An index can help with a few constants, but not with many. */
static bool
is_probed(Value array, Value other)
{
    const Const *constant = array.constant != NULL ? array.constant : other.constant;

    return constant != NULL && (list_length(constant_elements(constant)) <= MAX_PROBES) == (constant == array.constant);
}

Value
write_array_containment(const Call *call)
{
    bool is_overlap = *call->name == '&';
    bool is_turned = *call->name == '@' || (is_overlap && is_probed(call->args[1], call->args[0]));
    Value result =
        elements_in(call->scope, call->args[is_turned], call->args[!is_turned], !is_overlap, call->collation);

    return unless_absent(call->args[0], unless_absent(call->args[1], result));
}

/* Unlike containment, equality takes NULL elements to be equal, and looks at the bounds. */
Value
write_array_equality(const Call *call)
{
    Scope *scope = call->scope;
    bool is_turned = call->args[0].constant != NULL;
    Value array = call->args[is_turned];
    const Const *constant = call->args[!is_turned].constant;
    ArrayType *shape = constant != NULL ? DatumGetArrayTypeP(constant->constvalue) : NULL;
    ListCell *cell;

    if (shape == NULL || ARR_NDIM(shape) > 1 || (ARR_NDIM(shape) == 1 && ARR_LBOUND(shape)[0] != 1))
        return refuse(scope, "neither array is a constant of one dimension");

    List *elements = check_stored_array(scope, array) ? constant_elements(constant) : NIL;
    Value differs = new_value(psprintf("(length(%s) != %d)", array.sql, list_length(elements)), BOOLOID, false);
    List *terms = list_make1(&differs);

    foreach(cell, elements)
    {
        Value element = element_named(scope, array, psprintf("%s[%d]", array.sql, list_length(terms)), NULL);

        terms =
            add_term(scope, terms, is_distinct(scope, element, constant_value(scope, lfirst(cell)), call->collation));
    }

    Value any_differs = connect_conditions(terms, OR_EXPR);

    return unless_absent(array, *call->name == '=' ? negation(any_differs) : any_differs);
}
