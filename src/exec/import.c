/*
 * import.c: IMPORT FOREIGN SCHEMA. What cannot be imported is left out with a notice, and stops nothing else.
 *
 * PostgreSQL folds unquoted names to lower case and ClickHouse does not. So a name in the statement that matches
 * nothing exactly stands for the one database or table that differs from it only in letter case.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/heap.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "convert/mapping.h"
#include "convert/printable.h"
#include "exec/callbacks.h"
#include "exec/local_names.h"
#include "remote/catalog.h"

static const char unspellable[] = "Its name cannot be written in this database's encoding.";

/* The index of the name that was meant, or -1. */
static int
resolve_name(const char *typed, List *names, const char *what)
{
    int similar = -1;
    int also_similar = -1;
    ListCell *cell;

    foreach(cell, names)
    {
        if (strcmp(typed, lfirst(cell)) == 0)
            return foreach_current_index(cell);
        if (pg_strcasecmp(typed, lfirst(cell)) == 0)
        {
            also_similar = similar;
            similar = foreach_current_index(cell);
        }
    }
    if (also_similar >= 0)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS), errmsg("ClickHouse %s name \"%s\" is ambiguous", what, typed),
                errdetail("It could mean \"%s\" or \"%s\".", (char *) list_nth(names, also_similar),
                          (char *) list_nth(names, similar)),
                errhint("Write the name in double quotes, with its exact letter case."));
    return similar;
}

static char *
resolve_database(const ImportForeignSchemaStmt *stmt, Oid serverid)
{
    List *names = fetch_databases_like(serverid, GetUserId(), stmt->remote_schema);
    int index = resolve_name(stmt->remote_schema, names, "database");

    if (index < 0)
        ereport(ERROR, errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
                errmsg("ClickHouse database \"%s\" does not exist on server \"%s\"", stmt->remote_schema,
                       stmt->server_name));
    return list_nth(names, index);
}

static bool
is_system_column(const char *name)
{
    return SystemAttributeByName(name) != NULL;
}

/* Why the column cannot be imported as the next after `count` others, or NULL if it can. */
static const char *
column_obstacle(const RemoteColumn *column, int count)
{
    Oid type;
    int32 typmod;

    if (!column->name.is_exact)
        return unspellable;
    if (!imported_type(&column->type, &type, &typmod))
        return psprintf("Its type %s is not supported.", printable_type(&column->type));
    if (count == MaxHeapAttributeNumber)
        return psprintf("A PostgreSQL table has at most %d columns.", MaxHeapAttributeNumber);
    return NULL;
}

static void
append_column(StringInfo sql, const RemoteColumn *column, const char *local_name)
{
    Oid type;
    int32 typmod;

    (void) imported_type(&column->type, &type, &typmod);
    appendStringInfo(sql, "%s %s", quote_identifier(local_name), format_type_with_typemod(type, typmod));
    if (strcmp(local_name, column->name.text) != 0)
        appendStringInfo(sql, " OPTIONS (column_name %s)", quote_literal_cstr(column->name.text));
    if (!chc_type_is_nullable(&column->type))
        appendStringInfoString(sql, " NOT NULL");
}

static void
append_columns(StringInfo sql, const RemoteTable *table)
{
    List *columns = NIL;
    List *names = NIL;
    ListCell *cell;

    foreach(cell, table->columns)
    {
        RemoteColumn *column = lfirst(cell);
        const char *obstacle = column_obstacle(column, list_length(columns));

        if (obstacle != NULL)
        {
            ereport(NOTICE, errmsg("skipping column \"%s\" of table \"%s\"", column->name.text, table->name.text),
                    errdetail("%s", obstacle));
            continue;
        }
        columns = lappend(columns, column);
        names = lappend(names, column->name.text);
    }
    names = choose_local_names(names, is_system_column);
    foreach(cell, columns)
    {
        const RemoteColumn *column = lfirst(cell);
        const char *local_name = list_nth(names, foreach_current_index(cell));

        if (strcmp(local_name, column->name.text) != 0)
            ereport(NOTICE, errmsg("column \"%s\" of table \"%s\" is imported as \"%s\"", column->name.text,
                                   table->name.text, local_name));
        if (foreach_current_index(cell) > 0)
            appendStringInfoString(sql, ", ");
        append_column(sql, column, local_name);
    }
}

/* Adds the table's CREATE FOREIGN TABLE. Its remote name is always given, so that it can be renamed or moved. */
static List *
add_command(List *commands, const RemoteTable *table, const char *local_name, const char *server, const char *database)
{
    StringInfoData sql;

    if (!table->name.is_exact || table->columns == NIL)
    {
        ereport(NOTICE, errmsg("skipping table \"%s\"", table->name.text),
                errdetail("%s", table->name.is_exact ? "ClickHouse lists no columns for it." : unspellable));
        return commands;
    }
    if (strcmp(local_name, table->name.text) != 0)
        ereport(NOTICE, errmsg("table \"%s\" is imported as \"%s\"", table->name.text, local_name));
    initStringInfo(&sql);
    appendStringInfo(&sql, "CREATE FOREIGN TABLE %s (", quote_identifier(local_name));
    append_columns(&sql, table);
    appendStringInfo(&sql, ") SERVER %s OPTIONS (dbname %s, table_name %s)", quote_identifier(server),
                     quote_literal_cstr(database), quote_literal_cstr(table->name.text));
    return lappend(commands, sql.data);
}

/*
 * The name to import each table under, or NULL to leave it out. PostgreSQL applies LIMIT TO again to the commands, by
 * exact name, so a table that is listed there gets the name as it was typed.
 */
static char **
select_tables(const ImportForeignSchemaStmt *stmt, List *tables, List *listed)
{
    char **chosen = palloc0(list_length(tables) * sizeof(char *));
    bool only_listed = stmt->list_type == FDW_IMPORT_SCHEMA_LIMIT_TO;
    List *names = NIL;
    ListCell *cell;

    foreach(cell, tables)
        names = lappend(names, ((RemoteTable *) lfirst(cell))->name.text);
    names = choose_local_names(names, NULL);
    for (int i = 0; !only_listed && i < list_length(names); i++)
        chosen[i] = list_nth(names, i);
    foreach(cell, listed)
    {
        int index = resolve_name(lfirst(cell), names, "table");

        if (index >= 0)
            chosen[index] = only_listed ? lfirst(cell) : NULL;
        else
            ereport(
                WARNING, errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
                errmsg("ClickHouse database \"%s\" has no table \"%s\"", stmt->remote_schema, (char *) lfirst(cell)));
    }
    return chosen;
}

static List *
import_schema(ImportForeignSchemaStmt *stmt, Oid serverid)
{
    bool can_filter = stmt->list_type == FDW_IMPORT_SCHEMA_LIMIT_TO;
    List *listed = NIL;
    List *commands = NIL;
    ListCell *cell;

    if (stmt->options != NIL)
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                errmsg("invalid option \"%s\"", linitial_node(DefElem, stmt->options)->defname),
                errhint("IMPORT FOREIGN SCHEMA has no options."));
    foreach(cell, stmt->table_list)
    {
        char *name = lfirst_node(RangeVar, cell)->relname;

        listed = lappend(listed, name);
        if (strlen(name) >= NAMEDATALEN - MAX_MULTIBYTE_CHAR_LEN) /* the remote name may be longer */
            can_filter = false;
    }

    char *database = resolve_database(stmt, serverid);
    List *tables = fetch_tables(serverid, GetUserId(), database, can_filter ? listed : NIL);
    char **local_names = select_tables(stmt, tables, listed);

    for (int i = 0; i < list_length(tables); i++)
        if (local_names[i] != NULL)
            commands = add_command(commands, list_nth(tables, i), local_names[i], stmt->server_name, database);
    return commands;
}

void
add_import_callbacks(FdwRoutine *routine)
{
    routine->ImportForeignSchema = import_schema;
}
