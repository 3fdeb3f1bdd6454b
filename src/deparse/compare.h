/*
 * compare.h: equality and order as PostgreSQL has them.
 */
#ifndef CHC_DEPARSE_COMPARE_H
#define CHC_DEPARSE_COMPARE_H

#include "deparse/scope.h"

/* The outcomes for which a comparison is true, as bits. */
typedef enum Comparison
{
    NO_COMPARISON = 0,
    IS_LESS = 1,
    IS_EQUAL = 2,
    IS_GREATER = 4,
    IS_AT_MOST = IS_LESS | IS_EQUAL,
    IS_AT_LEAST = IS_GREATER | IS_EQUAL,
    IS_UNEQUAL = IS_LESS | IS_GREATER,
} Comparison;

Comparison comparison_named(const char *operator_name);
Comparison comparison_of(Oid opno);

/* Whether both have stored forms, which compare as they do. */
bool stored_alike(Value a, Value b);

/* With its operands exchanged. */
Comparison mirrored(Comparison comparison);

/* An equality of two columns is written so that ClickHouse can join by it. */
Value compare(Scope *scope, Value a, Comparison comparison, Value b, Oid collation);

/* Whether the value equals one of the Consts, as `= ANY` has it. */
Value is_among(Scope *scope, Value value, List *constants, Oid collation);

/* The same from an IN without NULL in its set. has_null says whether the array has one. */
Value with_nulls_of_any(Value found, Value value, bool has_null);

Value negation(Value condition);

/* SQL that is equal for equal values, and SQL that sorts as they do. */
const char *equality_key(Scope *scope, Value value, Oid collation);
const char *order_key(Scope *scope, Value value, Oid collation);

/* Refuses any order but that of the key's type or its reverse. */
bool sorts_descending(Scope *scope, const SortGroupClause *key, Oid type);

#endif
