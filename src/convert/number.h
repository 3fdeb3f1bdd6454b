/*
 * number.h: read one value of any of ClickHouse's number types, for the decoders that accept them all.
 */
#ifndef CHC_CONVERT_NUMBER_H
#define CHC_CONVERT_NUMBER_H

#include "native/column.h"

#define EXACT_LIMBS 4

/* The number ±limbs × 10^-scale, least significant limb first. */
typedef struct Exact
{
    uint64 limbs[EXACT_LIMBS];
    int scale;
    bool negative;
} Exact;

static inline bool
is_float_type(const chc_type *type)
{
    return type->kind == CHC_BFLOAT16 || type->kind == CHC_FLOAT32 || type->kind == CHC_FLOAT64;
}

/* For 0 to 18. */
int64 power_of_ten(int exponent);

double float_at(const chc_column *column, size_t row);

/* A value of an integer or Decimal column. */
Exact exact_at(const chc_column *column, size_t row);

/* The shortest decimal that reads back as a finite float. */
Exact shortest_from_float(const chc_type *type, double value);

/* The same, except that a whole number below 2^64 is itself. */
Exact exact_from_float(const chc_type *type, double value);

static inline bool
exact_is_one_limb(const Exact *number)
{
    return (number->limbs[1] | number->limbs[2] | number->limbs[3]) == 0;
}

/* Divides the limbs, leaving the scale alone, and returns the remainder. */
uint64 exact_divide(Exact *number, uint64 divisor);

/* Drops trailing zeros, but does not lower the scale below min_scale. */
void exact_trim(Exact *number, int min_scale);

#endif
