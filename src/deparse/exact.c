/*
 * exact.c: arithmetic on scaled integers. ClickHouse's own Decimal operators throw or wrap, depending on their width.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type_d.h"

#include "deparse/exact.h"

/* Ranges are rounded beyond 64 bits, so the wider types are not filled to the brim. */
#define BRIM 0.999L

Value
exact_value(const char *sql, long double low, long double high, bool nullable)
{
    Value value = new_value(sql, INT8OID, nullable);

    value.low = low;
    value.high = high;
    return value;
}

static int64
largest(Oid type)
{
    return type == INT2OID ? PG_INT16_MAX : type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
}

Value
exact_of_type(const char *sql, Oid type, bool nullable)
{
    return exact_value(sql, -largest(type) - 1, largest(type), nullable);
}

Value
exact_digits(const char *digits, int scale)
{
    long double number = strtold(digits, NULL);
    Value value = exact_value(digits, number, number, false);

    value.digits = digits;
    value.scale = scale;
    if (number <= -0x1p63L || number >= 0x1p64L) /* a longer literal is a float */
    {
        value.bits = fabsl(number) < 0x1p127L * BRIM ? 128 : 256;
        value.sql = psprintf("toInt%d('%s')", value.bits, digits);
    }
    return value;
}

Value
exact_integer(int64 integer)
{
    return exact_digits(psprintf(INT64_FORMAT, integer), 0);
}

static char *
repeated(const char *prefix, char digit, int count)
{
    size_t length = strlen(prefix);
    char *digits = palloc0(length + count + 1);

    memset(stpcpy(digits, prefix), digit, count);
    return digits;
}

Value
exact_nines(int exponent, bool negative)
{
    return exponent > 0 ? exact_digits(repeated(negative ? "-" : "", '9', exponent), 0) : exact_integer(0);
}

Value
exact_retyped(Value value, Oid type, int scale)
{
    Value result = exact_value(value.sql, value.low, value.high, value.nullable);

    result.type = type;
    result.family = family_of(type);
    result.scale = scale;
    result.bits = value.bits;
    result.digits = value.digits;
    return result;
}

int
exact_bits(Scope *scope, long double low, long double high)
{
    long double size = Max(-low, high);

    if (low >= -0x1p63L && high < 0x1p63L)
        return 64;
    if (size >= 0x1p255L * BRIM || isnan(size))
        (void) refuse(scope, "a number may need more than 76 digits, or is not finite");
    return size < 0x1p127L * BRIM ? 128 : 256;
}

const char *
exact_in_bits(Value value, int bits)
{
    return value.bits == bits ? value.sql : psprintf("toInt%d(%s)", bits, value.sql);
}

/* The type must hold the operands too. A small literal takes on the type of the other. */
static Value
operate(Scope *scope, const char *pattern, Value a, Value b, long double low, long double high)
{
    int bits = exact_bits(scope, Min(low, Min(a.low, b.low)), Max(high, Max(a.high, b.high)));
    bool is_small = b.digits != NULL && fabsl(b.low) < 0x1p31L;
    Value result = exact_retyped(a, a.type, a.scale);

    result.sql = spell(pattern, exact_in_bits(a, bits), is_small ? b.sql : exact_in_bits(b, bits));
    result.nullable |= b.nullable;
    result.low = low;
    result.high = high;
    result.bits = bits;
    result.digits = NULL;
    return result;
}

static Value
product(Scope *scope, Value a, Value b)
{
    long double corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};

    return operate(scope, "($1 * $2)", a, b, fminl(fminl(corners[0], corners[1]), fminl(corners[2], corners[3])),
                   fmaxl(fmaxl(corners[0], corners[1]), fmaxl(corners[2], corners[3])));
}

const char *
exact_shown_scale(Value value)
{
    return value.shown_scale != NULL ? value.shown_scale : psprintf("%d", value.scale);
}

Value
exact_rescale(Scope *scope, Value value, int scale)
{
    if (scale == value.scale)
        return value;
    if (scale > CHC_MAX_DECIMAL_DIGITS)
        return refuse(scope, "a number has more than %d decimals", CHC_MAX_DECIMAL_DIGITS);

    int zeros = value.digits != NULL && value.low == 0 ? 0 : scale - value.scale;
    Value scaled = exact_digits(repeated(value.digits != NULL ? value.digits : "1", '0', zeros), 0);
    Value result = exact_retyped(value.digits != NULL ? scaled : product(scope, value, scaled), value.type, scale);

    result.shown_scale = value.family == FAMILY_NUMERIC ? exact_shown_scale(value) : NULL;
    result.anchor = value.anchor;
    return result;
}

/* The result shows as many decimals as the operand with more. */
static Value
with_larger_scale(Value result, Value a, Value b)
{
    if ((a.shown_scale != NULL || a.scale < result.scale) && (b.shown_scale != NULL || b.scale < result.scale))
        result.shown_scale = spell("greatest($1, $2)", exact_shown_scale(a), exact_shown_scale(b));
    return result;
}

Value
exact_add(Scope *scope, Value a, Value b)
{
    Value x = exact_rescale(scope, a, Max(a.scale, b.scale));
    Value y = exact_rescale(scope, b, Max(a.scale, b.scale));

    return with_larger_scale(operate(scope, "($1 + $2)", x, y, x.low + y.low, x.high + y.high), a, b);
}

Value
exact_subtract(Scope *scope, Value a, Value b)
{
    Value x = exact_rescale(scope, a, Max(a.scale, b.scale));
    Value y = exact_rescale(scope, b, Max(a.scale, b.scale));

    return with_larger_scale(operate(scope, "($1 - $2)", x, y, x.low - y.high, x.high - y.low), a, b);
}

Value
exact_multiply(Scope *scope, Value a, Value b)
{
    Value result = product(scope, a, b);

    result.scale = a.scale + b.scale;
    if (result.scale > CHC_MAX_DECIMAL_DIGITS)
        return refuse(scope, "a number has more than %d decimals", CHC_MAX_DECIMAL_DIGITS);
    if (a.shown_scale != NULL || b.shown_scale != NULL)
        result.shown_scale = spell("($1 + $2)", exact_shown_scale(a), exact_shown_scale(b));
    return result;
}

/* The functions that divide choose their own result type. */
static Value
of_any_width(Value value)
{
    value.bits = 0;
    return value;
}

Value
exact_remainder(Scope *scope, Value a, Value b)
{
    Value x = exact_rescale(scope, a, Max(a.scale, b.scale));
    Value y = exact_rescale(scope, b, Max(a.scale, b.scale));
    long double size = Max(-y.low, y.high);
    Value result =
        operate(scope, "moduloOrZero($1, $2)", x, y, fmaxl(Min(x.low, 0), -size), fminl(Max(x.high, 0), size));

    return with_larger_scale(of_any_width(result), a, b);
}

static Value
truncated_quotient(Scope *scope, Value a, Value divisor)
{
    return operate(scope, "intDiv($1, $2)", a, divisor, floorl(a.low / divisor.low), ceill(a.high / divisor.low));
}

/*
 * Making the dividend positive costs an addition, where correcting the quotient would repeat it in the SQL. The margin
 * is for times that are earlier than their range assumes.
 */
static Value
floored_quotient(Scope *scope, Value a, Value divisor)
{
    long double steps = ceill(-4 * a.low / divisor.low);

    if (a.low >= 0)
        return truncated_quotient(scope, a, divisor);
    if (a.high + steps * divisor.low < 0x1p63L && steps * divisor.low < 0x1p63L)
    {
        Value raised = exact_add(scope, a, exact_integer((int64) (steps * divisor.low)));

        return exact_subtract(scope, truncated_quotient(scope, raised, divisor), exact_integer((int64) steps));
    }

    Value rest = exact_remainder(scope, a, divisor);

    return exact_subtract(scope, truncated_quotient(scope, a, divisor),
                          exact_value(spell("($1 < 0)", rest.sql), 0, 1, a.nullable));
}

static Value
negated(Scope *scope, Value value)
{
    return exact_multiply(scope, value, exact_integer(-1));
}

Value
exact_quotient(Scope *scope, Value a, Value divisor, Rounding rounding)
{
    Value integer = exact_retyped(a, a.type, 0);

    if (divisor.low == 1)
        return integer;
    if (rounding == ROUND_DOWN)
        return floored_quotient(scope, integer, divisor);
    if (rounding == ROUND_UP)
        return negated(scope, floored_quotient(scope, negated(scope, integer), divisor));
    if (rounding == ROUND_HALF_AWAY)
    {
        Value sign = exact_value(spell("sign($1)", a.sql), -1, 1, a.nullable);
        Value half = truncated_quotient(scope, divisor, exact_integer(2));

        integer = exact_add(scope, integer, exact_multiply(scope, sign, half));
    }
    return truncated_quotient(scope, integer, divisor);
}

Value
exact_positive_remainder(Scope *scope, Value a, int64 divisor)
{
    const char *pattern = a.low >= 0 ? "modulo($1, $2)" : "positiveModulo($1, $2)";

    return of_any_width(operate(scope, pattern, a, exact_integer(divisor), 0, divisor - 1));
}

Value
exact_round(Scope *scope, Value value, int digits, Rounding rounding)
{
    if (digits < -CHC_MAX_DECIMAL_DIGITS)
        return refuse(scope, "a number is rounded by more than %d digits", CHC_MAX_DECIMAL_DIGITS);
    if (digits < value.scale)
    {
        Value unit = exact_digits(repeated("1", '0', value.scale - digits), 0);

        value = exact_quotient(scope, value, unit, rounding);
        value.scale = digits;
    }
    value = exact_rescale(scope, value, Max(digits, 0));
    return exact_retyped(value, value.type, value.scale);
}

const char *
exact_outside(Value value, Value low, Value high)
{
    return either(value.low < low.low ? spell("$1 < $2", value.sql, low.sql) : NULL,
                  value.high > high.low ? spell("$1 > $2", value.sql, high.sql) : NULL);
}

/* Beyond 64 bits, a range that rounds to a bound may be just past it. */
Value
exact_within(Scope *scope, Value value, Value low, Value high, const char *error)
{
    Value rounded_out = value;

    if (value.low < -0x1p63L)
        rounded_out.low /= BRIM;
    if (value.high >= 0x1p63L)
        rounded_out.high /= BRIM;
    if (Max(-low.low, high.low) < 0x1p255L * BRIM)
        fail_if(scope, exact_outside(rounded_out, low, high), error);
    value.low = fminl(Max(value.low, low.low), high.low);
    value.high = fmaxl(Min(value.high, high.low), low.low);
    return value;
}

Value
exact_checked(Scope *scope, Value value, Oid type)
{
    int64 max = largest(type);
    const char *error = type == INT2OID   ? "22003:smallint out of range"
                        : type == INT4OID ? "22003:integer out of range"
                                          : "22003:bigint out of range";

    if (family_of(type) != FAMILY_INTEGER)
        return value;
    return exact_within(scope, exact_retyped(value, type, 0), exact_integer(-max - 1), exact_integer(max), error);
}
