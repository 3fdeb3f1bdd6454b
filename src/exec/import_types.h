/*
 * import_types.h: the composite types and domains that imported columns need.
 */
#ifndef CHC_EXEC_IMPORT_TYPES_H
#define CHC_EXEC_IMPORT_TYPES_H

#include "nodes/pg_list.h"

#include "native/type.h"

typedef struct ImportTarget
{
    const char *schema;
    Oid namespace;
    List *table_names; /* C strings. Each table will have a type of its name */
} ImportTarget;

/* Why no type can hold the column, as a sentence, or NULL. */
const char *type_obstacle(const chc_type *remote);

/* The type to declare, as SQL. Composite types are named after `stem`. SPI must be connected. */
char *import_type(const ImportTarget *target, const chc_type *remote, const char *stem);

/* Runs DDL as the current user. */
void run_import_command(const char *sql);

#endif
