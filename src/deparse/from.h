/*
 * from.h: write FROM and WHERE.
 *
 * The join tree is a FromExpr with one entry: a RangeTblRef, or a JoinExpr of two more such FromExprs.
 */
#ifndef CHC_DEPARSE_FROM_H
#define CHC_DEPARSE_FROM_H

#include "deparse/scope.h"

typedef struct Level Level;

/* Opens the tables, and sets the scope to the top level. */
Level *open_from(Scope *scope);

/* " FROM ... WHERE ...". It must come after every expression above it. */
const char *deparse_from(Scope *scope, const Level *level);

#endif
