/*
 * number.h: one value of any of ClickHouse's number types, for the decoders and encoders that accept them all.
 */
#ifndef CHC_CONVERT_NUMBER_H
#define CHC_CONVERT_NUMBER_H

#include "convert/decoder.h"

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

/* A numeric's typmod is the precision above 16 bits whose low 11 are the scale, which may be negative. */
static inline int
declared_precision(int32 typmod)
{
    return (typmod - VARHDRSZ) >> 16;
}

static inline int
declared_scale(int32 typmod)
{
    return (((typmod - VARHDRSZ) & 0x7ff) ^ 0x400) - 0x400;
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

/* Negates the limbs in two's complement. */
void exact_complement(Exact *number);

/* Of the limbs. False if the result does not fit in them. */
static inline bool
exact_multiply_add(Exact *number, uint64 factor, uint64 addend)
{
    for (int i = 0; i < EXACT_LIMBS; i++)
    {
        unsigned __int128 part = (unsigned __int128) number->limbs[i] * factor + addend;

        number->limbs[i] = (uint64) part;
        addend = (uint64) (part >> 64);
    }
    return addend == 0;
}

/* Adds zeros up to that scale. False if the limbs cannot hold them. */
bool exact_scale_up(Exact *number, int scale);

/* The float nearest to digits × 10^-scale. */
double nearest_float(uint64 digits, int scale, bool is_real);

/*
 * Gives its magnitude. A number fits if the float is exactly that whole number, or if it has so few significant digits
 * that the nearest float is sure to print as it.
 */
RowState exact_as_float(Exact number, bool is_real, double *result);

#endif
