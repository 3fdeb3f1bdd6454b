/*
 * choices.h: the constructs that pick one of their arguments.
 */
#ifndef CHC_DEPARSE_CHOICES_H
#define CHC_DEPARSE_CHOICES_H

#include "deparse/scope.h"

Value deparse_case(Scope *scope, const CaseExpr *node);
Value deparse_coalesce(Scope *scope, const CoalesceExpr *node);
Value deparse_extreme(Scope *scope, const MinMaxExpr *node);

#endif
