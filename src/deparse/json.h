/*
 * json.h: what other files need of jsonb values.
 */
#ifndef CHC_DEPARSE_JSON_H
#define CHC_DEPARSE_JSON_H

#include "deparse/scope.h"

/* A condition that is never NULL. */
const char *json_is_null(Scope *scope, Value place);

/* A number or boolean in a jsonb value, as a cast of its text gives it. */
Value cast_json_scalar(Scope *scope, Value scalar, Oid type);

#endif
