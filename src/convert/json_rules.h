/*
 * json_rules.h: the arguments of a JSON type that steer what is stored. The server applies them only to text.
 */
#ifndef CHC_CONVERT_JSON_RULES_H
#define CHC_CONVERT_JSON_RULES_H

#include "nodes/pg_list.h"

#include "native/type.h"

typedef struct JsonRules
{
    const char *object_type; /* of the objects in its arrays */
    List *skipped_paths;     /* of chc_bytes */
    List *skipped_patterns;  /* of text */
} JsonRules;

JsonRules json_rules(const chc_type *json, chc_arena *arena);

/* The path is in UTF-8. */
bool is_skipped(const JsonRules *rules, chc_bytes path);

#endif
