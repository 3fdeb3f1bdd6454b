/*
 * compare.c: comparisons, lists and keys. A column is compared in its stored form wherever that is exact, since
 * ClickHouse prunes by nothing else.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type_d.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "deparse/call.h"
#include "deparse/collation.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/logic.h"
#include "deparse/rules.h"
#include "deparse/stored.h"
#include "deparse/time.h"
#include "remote/quote.h"

static const char *const operators[] = {
    [IS_LESS] = "<",     [IS_EQUAL] = "=",     [IS_GREATER] = ">",
    [IS_AT_MOST] = "<=", [IS_AT_LEAST] = ">=", [IS_UNEQUAL] = "<>",
};

Comparison
comparison_named(const char *operator_name)
{
    for (size_t i = IS_LESS; i < lengthof(operators); i++)
        if (strcmp(operator_name, operators[i]) == 0)
            return (Comparison) i;
    return NO_COMPARISON;
}

Comparison
comparison_of(Oid opno)
{
    return is_built_in(opno) ? comparison_named(get_opname(opno)) : NO_COMPARISON;
}

Comparison
mirrored(Comparison comparison)
{
    return (comparison & IS_EQUAL) | (comparison & IS_LESS ? IS_GREATER : 0) | (comparison & IS_GREATER ? IS_LESS : 0);
}

static bool
needs_order(Comparison comparison)
{
    return comparison != IS_EQUAL && comparison != IS_UNEQUAL;
}

static Value
written(const char *a, Comparison comparison, const char *b, bool nullable)
{
    Value result = new_value(spell("($1 $2 $3)", a, operators[comparison], b), BOOLOID, nullable);

    result.operands[0] = a;
    result.operands[1] = b;
    return result;
}

Value
negation(Value condition)
{
    return new_value(spell("(NOT $1)", condition.sql), BOOLOID, condition.nullable);
}

/* A constant at a value's scale. If it has more decimals, it lies between `integer` and the next one from zero. */
typedef struct Bound
{
    Value integer;
    bool is_inexact;
    bool is_beyond; /* any value of the type */
    bool is_negative;
} Bound;

static Bound
bound_for(Scope *scope, Value value, Value constant)
{
    Bound bound = {.is_negative = constant.low < 0, .is_beyond = constant.digits == NULL};

    if (bound.is_beyond)
        return bound;

    int kept = (int) strlen(constant.digits) - (constant.scale - value.scale);

    if (constant.scale <= value.scale)
        bound.integer = exact_rescale(scope, constant, value.scale);
    else
    {
        const char *dropped = constant.digits + Max(kept, bound.is_negative);

        bound.integer = exact_digits(kept > bound.is_negative ? pnstrdup(constant.digits, kept) : "0", value.scale);
        bound.is_inexact = dropped[strspn(dropped, "0")] != '\0';
    }

    long double size = fabsl(bound.integer.low);

    if (fabsl(size / 0x1p127L - 1) < 1e-9L || fabsl(size / 0x1p128L - 1) < 1e-9L || size > 0x1p254L)
        (void) refuse(scope, "a constant is at the limits of ClickHouse's widest integers");
    bound.is_beyond = value.stored != NULL && !stored_type_holds(value.remote, bound.integer.low);
    return bound;
}

static Value
compare_with_exact(Scope *scope, Value value, Comparison comparison, Value constant)
{
    Bound bound = bound_for(scope, value, constant);
    Comparison nearer_zero = bound.is_negative ? IS_GREATER : IS_LESS;

    if (bound.is_beyond || (bound.is_inexact && !needs_order(comparison)))
        return known_answer(comparison & nearer_zero, value);
    if (bound.is_inexact)
        comparison = comparison & nearer_zero ? comparison | IS_EQUAL : comparison & ~IS_EQUAL;

    const char *literal = value.stored != NULL ? stored_literal(value.remote, bound.integer, false) : NULL;

    return literal != NULL ? written(value.stored, comparison, literal, value.nullable)
                           : written(value.sql, comparison, bound.integer.sql, value.nullable);
}

/* What it implies for the anchor that the value compares so with the constant. NULL if nothing. */
static const char *
anchor_hint(Scope *scope, Value value, Comparison comparison, Value constant)
{
    const Value *column = value.anchor.column;
    const char *hint = NULL;
    int64 earliest, latest;

    if (column == NULL || value.stored != NULL || comparison == IS_UNEQUAL ||
        !anchor_range(value, constant, &earliest, &latest))
        return NULL;
    if (!(comparison & IS_LESS))
        hint = compare_with_exact(scope, *column, IS_AT_LEAST, exact_integer(earliest)).sql;
    if (!(comparison & IS_GREATER))
        hint = both(hint, compare_with_exact(scope, *column, IS_AT_MOST, exact_integer(latest)).sql);
    return hint;
}

bool
stored_alike(Value a, Value b)
{
    return a.stored != NULL && b.stored != NULL && a.remote->kind == b.remote->kind && a.remote->kind != CHC_ENUM &&
           a.remote->width == b.remote->width && a.remote->scale == b.remote->scale;
}

static Value
compare_exact(Scope *scope, Value a, Comparison comparison, Value b)
{
    if (b.constant != NULL)
    {
        Value result = compare_with_exact(scope, a, comparison, b);

        result.hint = anchor_hint(scope, a, comparison, b);
        return result;
    }

    int scale = Max(a.scale, b.scale);

    a = exact_rescale(scope, a, scale);
    b = exact_rescale(scope, b, scale);

    int bits = exact_bits(scope, Min(a.low, b.low), Max(a.high, b.high));

    return written(exact_in_bits(a, bits), comparison, exact_in_bits(b, bits), a.nullable || b.nullable);
}

/* One NaN and one zero. */
static const char *
normalized_float(Value value)
{
    return spell("if(isNaN($1), nan, $1 + 0.)", value.sql);
}

/* ClickHouse turns an OR of equalities into IN, which tells 0 from -0 and may round a constant to Float32. */
static Value
compare_with_float(Value value, Comparison comparison, double constant)
{
    Value is_nan = new_value(spell("isNaN($1)", value.sql), BOOLOID, value.nullable);

    if (isnan(constant))
    {
        if (!(comparison & IS_LESS) == !(comparison & IS_EQUAL))
            return known_answer(comparison & IS_LESS, value);
        return comparison & IS_EQUAL ? is_nan : negation(is_nan);
    }
    if (!needs_order(comparison) && value.bits == 32 && (double) (float4) constant != constant)
        return known_answer(comparison == IS_UNEQUAL, value);
    if (!needs_order(comparison) && constant == 0)
        value.sql = spell("abs($1)", value.sql);

    Value result = written(value.sql, comparison, float_literal(constant + 0.0), value.nullable);

    /* The bounds of parts and granules leave NaN out, so it must be named for a negation to find it. */
    result.hint_suffices = !(comparison & IS_GREATER);
    result.hint = result.hint_suffices ? result.sql : NULL;
    result.sql = result.hint_suffices ? both(result.sql, negation(is_nan).sql) : either(result.sql, is_nan.sql);
    return result;
}

static Value
compare_floats(Value a, Comparison comparison, Value b)
{
    bool nullable = a.nullable || b.nullable;

    if (b.constant != NULL)
        return compare_with_float(a, comparison, constant_float(b.constant));
    if (!needs_order(comparison))
        return written(spell("reinterpretAsUInt64($1)", normalized_float(a)), comparison,
                       spell("reinterpretAsUInt64($1)", normalized_float(b)), nullable);

    bool is_strict = !(comparison & IS_EQUAL);
    bool is_turned = (comparison & IS_GREATER) ? is_strict : !is_strict;
    Value less = new_value(
        spell("($1 < $2 OR (isNaN($2) AND NOT isNaN($1)))", is_turned ? b.sql : a.sql, is_turned ? a.sql : b.sql),
        BOOLOID, nullable);

    return is_strict ? less : negation(less);
}

/* ClickHouse may throw at a constant that is too long for a FixedString, or is not a label of an Enum. */
static bool
can_store_string(Value value, const Const *constant)
{
    chc_bytes bytes = constant_bytes(constant);

    if (value.bits > 0)
        return 8 * bytes.len == (size_t) value.bits;
    if (value.stored == NULL || value.remote->kind == CHC_STRING)
        return true;
    if (value.family != FAMILY_BYTEA)
    {
        bytes.data = to_remote_encoding(pnstrdup(bytes.data, bytes.len));
        bytes.len = strlen(bytes.data);
    }
    for (size_t i = 0; i < value.remote->nlabels; i++)
        if (chc_compare_bytes(value.remote->labels[i].text, bytes) == 0)
            return true;
    return value.remote->kind == CHC_FIXED_STRING && bytes.len <= value.remote->width;
}

static Value
compare_strings(Scope *scope, Value a, Comparison comparison, Value b)
{
    if (b.constant != NULL && !needs_order(comparison))
    {
        if (!can_store_string(a, b.constant))
            return known_answer(comparison == IS_UNEQUAL, a);

        Value result = written(a.stored != NULL ? a.stored : a.sql, comparison, b.sql, a.nullable);

        result.hint = a.placeholder != NULL ? written(a.placeholder, comparison, b.sql, false).sql : NULL;
        return result;
    }
    if (a.bits != b.bits)
        return refuse(scope, "a bytea of fixed length is compared with another");
    return written(a.sql, comparison, b.sql, a.nullable || b.nullable);
}

static void
check_comparable(Scope *scope, Value value, bool by_order, Oid collation)
{
    if (!(value.family & FAMILIES_SCALAR))
        (void) refuse(scope, "only scalars are compared");
    else if (value.family == FAMILY_ENUM && by_order)
        (void) refuse(scope, "ClickHouse does not know the order of an enum type");
    else if (value.family == FAMILY_INET && value.bits == 0)
        (void) refuse(scope, "an address is compared with a network");
    else if (value.family & (FAMILY_TEXT | FAMILY_CHAR))
        check_collation(scope, collation, by_order);
}

Value
compare(Scope *scope, Value a, Comparison comparison, Value b, Oid collation)
{
    if (is_null_constant(a) || is_null_constant(b))
        return null_value(BOOLOID);
    if (a.constant != NULL && b.constant == NULL)
        return compare(scope, b, mirrored(comparison), a, collation);
    check_comparable(scope, a, needs_order(comparison), collation);
    check_comparable(scope, b, needs_order(comparison), collation);
    if ((a.family & FAMILIES_TIME) && a.family != b.family)
    {
        Oid type = (a.family | b.family) & FAMILY_TIMESTAMPTZ ? TIMESTAMPTZOID : TIMESTAMPOID;

        a = cast_time(scope, a, type);
        b = cast_time(scope, b, type);
    }
    if (is_refused(scope))
        return a;
    if (stored_alike(a, b))
        return written(a.stored, comparison, b.stored, a.nullable || b.nullable);
    if (a.family & FAMILIES_EXACT)
        return compare_exact(scope, a, comparison, b);
    if (a.family == FAMILY_FLOAT)
        return compare_floats(a, comparison, b);
    if (a.family & FAMILIES_STRING)
        return compare_strings(scope, a, comparison, b);
    if (a.bits != b.bits)
        return refuse(scope, "an IPv4 is compared with an IPv6");
    if (needs_order(comparison))
        return written(order_key(scope, a, collation), comparison, order_key(scope, b, collation),
                       a.nullable || b.nullable);
    return written(a.sql, comparison, b.sql, a.nullable || b.nullable);
}

Value
write_comparison(const Call *call)
{
    return compare(call->scope, call->args[0], comparison_named(call->name), call->args[1], call->collation);
}

/* The constant as a member of an IN list. Returns false if it needs a comparison of its own. */
static bool
add_member(Scope *scope, List **members, Value value, Value constant)
{
    const char *sql = constant.sql;

    if (value.family & FAMILIES_EXACT)
    {
        Bound bound = bound_for(scope, value, constant);

        if (bound.is_beyond || bound.is_inexact)
            return true;
        sql = value.stored != NULL ? stored_literal(value.remote, bound.integer, true) : bound.integer.sql;
    }
    else if ((value.family & FAMILIES_STRING) && !can_store_string(value, constant.constant))
        return true;
    else if (value.family == FAMILY_FLOAT || (value.family == FAMILY_INET && value.bits != constant.bits))
        return false;
    if (sql != NULL)
        *members = lappend(*members, (char *) sql);
    return sql != NULL;
}

/* With transform_null_in, which a profile may set, IN is false for NULL. */
Value
with_nulls_of_any(Value found, Value value, bool has_null)
{
    if (value.nullable)
        found.sql = spell("if($1, NULL, $2)", is_null(value), found.sql);
    if (has_null)
        found.sql = spell("nullIf($1, 0)", found.sql);
    found.nullable = value.nullable || has_null;
    return found;
}

Value
is_among(Scope *scope, Value value, List *constants, Oid collation)
{
    List *members = NIL, *terms = NIL;
    Value first = {.low = INFINITY}, last = {.low = -INFINITY};
    bool has_null = false;
    ListCell *cell;

    check_comparable(scope, value, false, collation);
    foreach(cell, constants)
    {
        Value constant = constant_value(scope, lfirst(cell));

        has_null |= is_null_constant(constant);
        if (is_null_constant(constant) || is_refused(scope))
            continue;
        if (((value.family & FAMILIES_TIME) && value.family != constant.family) ||
            !add_member(scope, &members, value, constant))
            terms = add_term(scope, terms, compare(scope, value, IS_EQUAL, constant, collation));
        first = exact_approximation(constant) < exact_approximation(first) ? constant : first;
        last = exact_approximation(constant) > exact_approximation(last) ? constant : last;
    }

    bool has_only_members = terms == NIL && members != NIL;
    const char *key = value.stored != NULL ? value.stored : value.sql;
    const char *list = join_strings(members, ", ");

    if (members != NIL)
        terms = lcons(copy_value(new_value(spell("$1 IN ($2)", key, list), BOOLOID, true)), terms);

    Value result = connect_conditions(terms, OR_EXPR);

    result.hint =
        value.placeholder != NULL && members != NIL ? spell("$1 IN ($2)", value.placeholder, list) : result.sql;
    result.hint_suffices = result.hint == result.sql;
    if (has_only_members && value.anchor.column != NULL && value.stored == NULL)
    {
        result.hint = both(anchor_hint(scope, value, IS_AT_LEAST, first), anchor_hint(scope, value, IS_AT_MOST, last));
        result.hint_suffices = false;
    }
    return constants != NIL ? with_nulls_of_any(result, value, has_null) : result;
}

const char *
equality_key(Scope *scope, Value value, Oid collation)
{
    check_comparable(scope, value, false, collation);
    if (value.family == FAMILY_FLOAT)
        return normalized_float(value);
    return value.stored != NULL ? value.stored : value.sql;
}

/* ClickHouse sorts an Enum by its numbers, and a UUID by its second half first. */
const char *
order_key(Scope *scope, Value value, Oid collation)
{
    check_comparable(scope, value, true, collation);
    if (value.family == FAMILY_UUID)
        return spell("toString($1)", value.sql);
    return value.stored != NULL && value.remote->kind == CHC_ENUM ? value.sql : equality_key(scope, value, collation);
}

bool
sorts_descending(Scope *scope, const SortGroupClause *key, Oid type)
{
    const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

    if (key->sortop != entry->lt_opr && key->sortop != entry->gt_opr)
        (void) refuse(scope, "the order is not the default one of its type");
    return key->sortop == entry->gt_opr;
}
