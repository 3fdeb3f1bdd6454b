/*
 * number.c: single numbers of up to 256 bits.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"

#include "convert/number.h"

int64
power_of_ten(int exponent)
{
    int64 power = 1;

    while (exponent-- > 0)
        power *= 10;
    return power;
}

double
float_at(const chc_column *column, size_t row)
{
    uint64 bits = chc_load(column->data + row * column->width, column->width);

    if (column->type->kind == CHC_FLOAT64)
        return DatumGetFloat8((Datum) bits);
    return DatumGetFloat4((Datum) (column->type->kind == CHC_BFLOAT16 ? bits << 16 : bits));
}

Exact
exact_at(const chc_column *column, size_t row)
{
    const uint8 *bytes = column->data + row * column->width;
    Exact number = {.scale = column->type->scale};
    bool carry = true;

    number.negative = column->type->is_signed && (bytes[column->width - 1] & 0x80) != 0;
    memset(number.limbs, number.negative ? 0xff : 0, sizeof(number.limbs));
    memcpy(number.limbs, bytes, column->width);
    for (int i = 0; number.negative && i < EXACT_LIMBS; i++)
    {
        number.limbs[i] = ~number.limbs[i] + carry;
        carry = carry && number.limbs[i] == 0;
    }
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
