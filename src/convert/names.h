/*
 * names.h: the PostgreSQL names of remote tables, columns and fields.
 */
#ifndef CHC_CONVERT_NAMES_H
#define CHC_CONVERT_NAMES_H

#include "nodes/pg_list.h"

#include "native/type.h"

#define NAME_NOT_FOUND (-1)
#define NAME_AMBIGUOUS (-2)

/* UTF-8 from the server, in the database's encoding. NULL if it is not valid or cannot be written so. */
char *local_spelling(chc_bytes name);

/* The name cut so that it fits in 63 bytes with the suffix. */
char *name_with_suffix(const char *name, const char *suffix);

/*
 * A local name for each of the distinct C strings in remote_names. A name that can stay as it is does. Others are cut
 * to fit, and numbered if need be. `reserved` may be NULL.
 */
List *choose_local_names(List *remote_names, bool (*reserved)(const char *name));

/* The names of a composite type's fields for a Tuple's elements. That of an element which cannot be spelled is empty.
 */
List *local_field_names(const chc_type *tuple);

/*
 * PostgreSQL folds unquoted names to lower case and ClickHouse does not. So a name that matches none exactly stands for
 * the one that differs only in letter case. Returns its index.
 */
int find_name(const char *typed, List *names);

#endif
