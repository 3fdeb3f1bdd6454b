/*
 * fields.h: the select list, and how its columns become the values of the target list.
 */
#ifndef CHC_DEPARSE_FIELDS_H
#define CHC_DEPARSE_FIELDS_H

#include "deparse/scope.h"

/* Fills in the statement's fields. Returns the select list. */
const char *deparse_fields(Scope *scope);

/* SQL that convert/ reads as the value's type. Refuses a value that takes more than that. */
const char *fetchable_sql(Scope *scope, Value value);

#endif
