/*
 * exact.h: arithmetic that cannot wrap. Each result is computed in an integer type that holds its whole range.
 */
#ifndef CHC_DEPARSE_EXACT_H
#define CHC_DEPARSE_EXACT_H

#include <math.h>

#include "deparse/scope.h"

/* No table is taken to have more. */
#define MAX_ROWS 0x1p44L

typedef enum Rounding
{
    ROUND_HALF_AWAY,
    ROUND_TOWARD_ZERO,
    ROUND_DOWN,
    ROUND_UP,
} Rounding;

/* An integer of any type. */
Value exact_value(const char *sql, long double low, long double high, bool nullable);

/* One with the whole range of PostgreSQL's smallint, integer or bigint. */
Value exact_of_type(const char *sql, Oid type, bool nullable);

/* The constant digits × 10^-scale. */
Value exact_digits(const char *digits, int scale);
Value exact_integer(int64 integer);

/* Of a constant, with its point in place. */
static inline long double
exact_approximation(Value constant)
{
    return constant.scale == 0 ? constant.low : constant.low / powl(10, constant.scale);
}

/* The same integer as another type, and no longer a column's or a constant's own. */
Value exact_retyped(Value value, Oid type, int scale);

/* The bits of the narrowest type, from Int64 up, that holds the range. */
int exact_bits(Scope *scope, long double low, long double high);
const char *exact_in_bits(Value value, int bits);

/* To a scale that is no smaller. The display scale stays. */
Value exact_rescale(Scope *scope, Value value, int scale);

/* SQL for its display scale. */
const char *exact_shown_scale(Value value);

/* These have the type of a. */
Value exact_add(Scope *scope, Value a, Value b);
Value exact_subtract(Scope *scope, Value a, Value b);
Value exact_multiply(Scope *scope, Value a, Value b);
Value exact_remainder(Scope *scope, Value a, Value b);

/* Of the integers, whatever their scales. The divisor is a positive constant. */
Value exact_quotient(Scope *scope, Value a, Value divisor, Rounding rounding);
Value exact_positive_remainder(Scope *scope, Value a, int64 divisor);

/* To that many digits after the point, which may be negative. */
Value exact_round(Scope *scope, Value value, int digits, Rounding rounding);

/* A condition that the integer is outside the range, or NULL if it never is. */
const char *exact_outside(Value value, Value low, Value high);

/* Fails with the error outside the range. */
Value exact_within(Scope *scope, Value value, Value low, Value high, const char *error);

/* As that integer type, with PostgreSQL's check of its range. Other types are not checked. */
Value exact_checked(Scope *scope, Value value, Oid type);

/* 10^exponent - 1. */
Value exact_nines(int exponent, bool negative);

#endif
