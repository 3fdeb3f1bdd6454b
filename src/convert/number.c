/*
 * number.c: single numbers of up to 256 bits.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "common/shortest_dec.h"

#include "convert/number.h"

#define MAX_EXACT_POWER 18 /* of those that power_of_ten gives, all are exact as a double */

int64
power_of_ten(int exponent)
{
    static const int64 powers[MAX_EXACT_POWER + 1] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    };

    return powers[exponent];
}

double
float_at(const chc_column *column, size_t row)
{
    uint64 bits = chc_load(column->data + row * column->width, column->width);

    if (column->type->kind == CHC_FLOAT64)
        return DatumGetFloat8((Datum) bits);
    return DatumGetFloat4((Datum) (column->type->kind == CHC_BFLOAT16 ? bits << 16 : bits));
}

void
exact_complement(Exact *number)
{
    bool carry = true;

    for (int i = 0; i < EXACT_LIMBS; i++)
    {
        number->limbs[i] = ~number->limbs[i] + carry;
        carry = carry && number->limbs[i] == 0;
    }
}

Exact
exact_at(const chc_column *column, size_t row)
{
    const uint8 *bytes = column->data + row * column->width;
    Exact number = {.scale = column->type->scale};

    number.negative = column->type->is_signed && (bytes[column->width - 1] & 0x80) != 0;
    memset(number.limbs, number.negative ? 0xff : 0, sizeof(number.limbs));
    memcpy(number.limbs, bytes, column->width);
    if (number.negative)
        exact_complement(&number);
    return number;
}

Exact
shortest_from_float(const chc_type *type, double value)
{
    char text[DOUBLE_SHORTEST_DECIMAL_LEN];
    Exact number = {.negative = value < 0};
    bool in_fraction = false;
    const char *at = text;

    if (type->kind == CHC_FLOAT64)
        double_to_shortest_decimal_buf(value, text);
    else
        float_to_shortest_decimal_buf((float) value, text);
    for (; *at != '\0' && *at != 'e'; at++)
    {
        if (*at == '.')
            in_fraction = true;
        else if (*at != '-')
        {
            number.limbs[0] = number.limbs[0] * 10 + (*at - '0');
            number.scale += in_fraction;
        }
    }
    if (*at == 'e')
        number.scale -= (int) strtol(at + 1, NULL, 10);
    return number;
}

Exact
exact_from_float(const chc_type *type, double value)
{
    if (value == rint(value) && fabs(value) < 0x1p64)
        return (Exact){.limbs = {(uint64) fabs(value)}, .negative = value < 0};
    return shortest_from_float(type, value);
}

uint64
exact_divide(Exact *number, uint64 divisor)
{
    uint64 remainder = 0;

    for (int i = EXACT_LIMBS - 1; i >= 0; i--)
    {
        unsigned __int128 part = (unsigned __int128) remainder << 64 | number->limbs[i];

        if (part == 0)
            continue;
        number->limbs[i] = (uint64) (part / divisor);
        remainder = (uint64) part - number->limbs[i] * divisor;
    }
    return remainder;
}

void
exact_trim(Exact *number, int min_scale)
{
    while (number->scale > min_scale)
    {
        Exact shorter = *number;

        if (exact_divide(&shorter, 10) != 0)
            return;
        shorter.scale--;
        *number = shorter;
    }
}

bool
exact_scale_up(Exact *number, int scale)
{
    for (int digits; (digits = Min(scale - number->scale, MAX_EXACT_POWER)) > 0; number->scale += digits)
        if (!exact_multiply_add(number, power_of_ten(digits), 0))
            return false;
    return true;
}

double
nearest_float(uint64 digits, int scale, bool is_real)
{
    char text[64];

    if (scale >= 0 && scale <= MAX_EXACT_POWER && digits < (uint64) 1 << DBL_MANT_DIG)
    {
        double value = (double) digits / (double) power_of_ten(scale);

        return is_real ? (float) value : value;
    }
    snprintf(text, sizeof(text), UINT64_FORMAT "e%d", digits, -scale);
    return is_real ? strtof(text, NULL) : strtod(text, NULL);
}

RowState
exact_as_float(Exact number, bool is_real, double *result)
{
    uint64 digits_limit = power_of_ten(is_real ? FLT_DIG : DBL_DIG);

    if (!exact_is_one_limb(&number) || number.limbs[0] >= digits_limit)
    {
        exact_trim(&number, 0);
        *result = is_real ? (float) number.limbs[0] : (double) number.limbs[0];
        if (number.scale == 0 && exact_is_one_limb(&number) && *result < 0x1p64 && (uint64) *result == number.limbs[0])
            return ROW_VALUE;
        exact_trim(&number, PG_INT16_MIN);
        if (!exact_is_one_limb(&number) || number.limbs[0] >= digits_limit)
            return MISFIT_PRECISION;
    }
    *result = nearest_float(number.limbs[0], number.scale, false);
    return is_real && *result != 0 && !isnormal((float) *result) ? MISFIT_RANGE : ROW_VALUE;
}
