/*
 * import_types.h: declare imported columns, with the composite types and domains that they need.
 */
#ifndef CHC_EXEC_IMPORT_TYPES_H
#define CHC_EXEC_IMPORT_TYPES_H

#include "nodes/pg_list.h"

#include "remote/columns.h"

#define UNSPELLABLE "Its name cannot be written in this database's encoding."

typedef struct ImportTarget
{
    const char *schema;
    Oid namespace;
    List *table_names; /* C strings. Each table will have a type of its name */

    /* If set, types are not created. Their statements, as C strings, are added to the list instead. */
    bool only_plans;
    List *planned;
} ImportTarget;

/* Why no type can hold the column, as a sentence, or NULL. */
const char *type_obstacle(const chc_type *remote);

/* The same, or that it cannot be named. */
const char *column_obstacle(const RemoteColumn *column);

bool is_system_column(const char *name);

/* The type to declare, as SQL. Composite types are named after `stem`. To create them, SPI must be connected. */
char *import_type(ImportTarget *target, const chc_type *remote, const char *stem);

/* The column's definition under that local name, as in CREATE FOREIGN TABLE. */
char *import_column(ImportTarget *target, const char *table_name, const char *name, const RemoteColumn *column);

/* Runs DDL as the current user. */
void run_import_command(const char *sql);

#endif
