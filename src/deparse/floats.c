/*
 * floats.c: the rules for floats. Only what IEEE 754 defines to the last bit is sent, so no logarithms or powers.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"

#include "deparse/call.h"
#include "deparse/constant.h"
#include "deparse/exact.h"

#define OVERFLOW_ERROR "22003:value out of range (overflow)"
#define UNDERFLOW_ERROR "22003:value out of range (underflow)"
#define MAX_EXACT_POWER_OF_TEN 22

/* ClickHouse computes in Float64, which has enough bits that rounding again to Float32 changes nothing. */
static Value
in_type(const char *sql, Oid type)
{
    return new_value(type == FLOAT4OID ? spell("toFloat32($1)", sql) : sql, type, false);
}

Value
write_float_operator(const Call *call)
{
    Scope *scope = call->scope;
    const char *a = call->args[0].sql, *b = call->args[1].sql;
    Value result = in_type(spell("($1 $2 $3)", a, call->name, b), call->type);
    const char *overflows = spell("isInfinite($1) AND isFinite($2) AND isFinite($3)", result.sql, a, b);

    if (*call->name == '/')
    {
        fail_if(scope, spell("($1 = 0 AND NOT isNaN($2))", b, a), DIVISION_BY_ZERO);
        overflows = spell("$1 AND $2 != 0", overflows, b);
    }
    fail_if(scope, spell("($1)", overflows), OVERFLOW_ERROR);
    if (*call->name == '*' || *call->name == '/')
        fail_if(scope, spell("($1 = 0 AND $2 != 0 AND $3 != 0 AND isFinite($3))", result.sql, a, b), UNDERFLOW_ERROR);
    return result;
}

Value
write_square_root(const Call *call)
{
    fail_if(call->scope, spell("$1 < 0", call->args[0].sql), "2201F:cannot take square root of a negative number");
    return write_pattern(call);
}

/* A quotient of two exact floats is rounded as the decimal itself would be. */
Value
exact_to_float(Scope *scope, Value value, Oid type)
{
    bool is_one_step = value.scale == 0 && value.low >= -0x1p63L && value.high < 0x1p63L;
    Value result = new_value(NULL, type, value.nullable);

    if (value.scale > 0 && (type == FLOAT4OID || value.scale > MAX_EXACT_POWER_OF_TEN))
        return refuse(scope, "the number would be rounded twice");
    if (!is_one_step)
        value = exact_within(scope, value, exact_integer(-((int64) 1 << 53)), exact_integer((int64) 1 << 53), DOUBT);
    result.sql = psprintf("toFloat%d(%s)", result.bits, exact_in_bits(value, 64));
    if (value.scale > 0)
        result.sql = psprintf("(%s / 1e%d)", result.sql, value.scale);
    else
        result.integer = copy_value(value);
    return result;
}

Value
write_float_cast(const Call *call)
{
    const char *from = call->args[0].sql;
    Value result = in_type(from, call->type);

    if (call->args[0].family != FAMILY_FLOAT)
        return exact_to_float(call->scope, call->args[0], call->type);
    if (call->type == FLOAT8OID)
        return in_type(spell("toFloat64($1)", from), FLOAT8OID);
    fail_if(call->scope, spell("(isInfinite($1) AND isFinite($2))", result.sql, from), OVERFLOW_ERROR);
    fail_if(call->scope, spell("($1 = 0 AND $2 != 0)", result.sql, from), UNDERFLOW_ERROR);
    return result;
}

/* What is too large, or not a number, becomes one that the check of the range will catch. */
Value
write_float_to_integer(const Call *call)
{
    Value value = call->args[0];
    bool is_wide = call->type == INT8OID;
    const char *sql =
        spell("if(NOT (abs($1) < $2), $2, roundBankers(toFloat64($1)))", value.sql, is_wide ? "1e19" : "1e10");

    sql = spell(is_wide ? "toInt128($1)" : "toInt64($1)",
                value.nullable ? spell("if(isNull($1), NULL, ifNull($2, 0.))", value.sql, sql) : sql);
    return exact_checked(
        call->scope, exact_value(sql, is_wide ? -1e19L : -1e10L, is_wide ? 1e19L : 1e10L, value.nullable), call->type);
}
