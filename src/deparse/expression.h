/*
 * expression.h: write an expression tree.
 */
#ifndef CHC_DEPARSE_EXPRESSION_H
#define CHC_DEPARSE_EXPRESSION_H

#include "deparse/scope.h"

/* Its faults are added to the scope's. */
Value deparse_expression(Scope *scope, Node *node);

/* The same, but it may be a value that has to be finished in PostgreSQL, or that can only be cast. */
Value deparse_result(Scope *scope, Node *node);

#endif
