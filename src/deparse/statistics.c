/*
 * statistics.c: variances and percentiles, to PostgreSQL's last digit.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "deparse/aggregates.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"

/* The root is rounded once, from more digits than could ever change that rounding. */
static Datum
square_root(Datum variance)
{
    int32 scale = DatumGetInt32(DirectFunctionCall1(numeric_scale, variance));
    Datum padded = DirectFunctionCall2(numeric_round, variance, Int32GetDatum(2 * scale + 100));

    return DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, padded), Int32GetDatum(scale));
}

/* The parts are the count, the sum, the sum of squares, whether it is of a sample, and whether to take the root. */
static Datum
finish_variance(const Datum *parts, bool *isnull)
{
    int64 count = DatumGetInt64(parts[0]), freedom = count - DatumGetBool(parts[3]);
    Datum n = NumericGetDatum(int64_to_numeric(count));
    Datum zero = NumericGetDatum(int64_to_numeric(0));
    Datum spread = DirectFunctionCall2(numeric_sub, DirectFunctionCall2(numeric_mul, n, parts[2]),
                                       DirectFunctionCall2(numeric_mul, parts[1], parts[1]));

    *isnull = freedom <= 0;
    if (*isnull || DatumGetBool(DirectFunctionCall2(numeric_le, spread, zero)))
        return zero;

    Datum variance = DirectFunctionCall2(
        numeric_div, spread, DirectFunctionCall2(numeric_mul, n, NumericGetDatum(int64_to_numeric(freedom))));

    return DatumGetBool(parts[4]) ? square_root(variance) : variance;
}

static Value *
flag(bool is_set)
{
    return copy_value(new_value(is_set ? "1" : "0", BOOLOID, false));
}

Value
write_variance(const Call *call)
{
    Value value = exact_retyped(call->args[0], NUMERICOID, call->args[0].scale);

    check_plain(call);
    if (call->args[0].shown_scale != NULL)
        return refuse(call->scope, "the numerics show different numbers of decimals");
    return finished(finish_variance, list_make5(copy_value(count_of(call, value)), copy_value(total_of(call, value)),
                                                copy_value(total_of(call, exact_multiply(call->scope, value, value))),
                                                flag(strstr(call->name, "_pop") == NULL), flag(*call->name == 's')));
}

/* ClickHouse's exact quantiles choose other rows, so the values are sorted and picked by PostgreSQL's formulas. */
Value
write_percentile(const Call *call)
{
    Scope *scope = call->scope;
    Value value = call->args[1];
    const Const *given = call->args[0].constant;
    double fraction = given != NULL && !given->constisnull ? constant_float(given) : -1;

    if (!(fraction >= 0 && fraction <= 1))
        return refuse(scope, "the fraction is not a constant from 0 to 1");
    (void) order_key(scope, value, call->collation);

    Call present = without_nulls(call, value);
    const char *sorted =
        spell("arraySort($1)", aggregate_of(&present, "groupArray", spell("assumeNotNull($1)", value.sql)));
    const char *count = aggregate_of(&present, "count", "");
    const char *pick = sorts_descending(scope, linitial(call->aggregate->aggorder), value.type)
                           ? "arrayElementOrNull($1, -toInt64($2))"
                           : "arrayElementOrNull($1, toInt64($2))";

    if (strcmp(call->name, "percentile_disc") == 0)
        return one_of(scope, value,
                      spell(pick, sorted, spell("greatest(ceil($1 * $2), 1)", float_literal(fraction), count)));

    const char *place = spell("($1 * (greatest($2, 1) - 1))", float_literal(fraction), count);

    return new_value(spell("if($3 = floor($3), $1, $1 + ($3 - floor($3)) * ($2 - $1))",
                           spell(pick, sorted, spell("floor($1) + 1", place)),
                           spell(pick, sorted, spell("ceil($1) + 1", place)), place),
                     FLOAT8OID, true);
}
