/*
 * import.c: IMPORT FOREIGN SCHEMA. What cannot be imported is left out with a notice, and stops nothing else.
 *
 * PostgreSQL folds unquoted names to lower case and ClickHouse does not. So a name in the statement that matches
 * nothing exactly stands for the one database or table that differs from it only in letter case.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/comment.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "convert/names.h"
#include "exec/callbacks.h"
#include "exec/import_types.h"
#include "remote/catalog.h"

typedef struct Import
{
    ImportTarget target;
    const char *server;
    const char *database;
} Import;

/* The index of the name that was meant, or NAME_NOT_FOUND. */
static int
resolve_name(const char *typed, List *names, const char *what)
{
    int index = find_name(typed, names);
    const char *similar[2] = {"", ""};
    size_t count = 0;
    ListCell *cell;

    if (index != NAME_AMBIGUOUS)
        return index;
    foreach(cell, names)
        if (count < lengthof(similar) && pg_strcasecmp(typed, lfirst(cell)) == 0)
            similar[count++] = lfirst(cell);
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS), errmsg("ClickHouse %s name \"%s\" is ambiguous", what, typed),
            errdetail("It could mean \"%s\" or \"%s\".", similar[0], similar[1]),
            errhint("Write the name in double quotes, with its exact letter case."));
}

static char *
resolve_database(const ImportForeignSchemaStmt *stmt, Account account)
{
    List *names = fetch_databases_like(account, stmt->remote_schema);
    int index = resolve_name(stmt->remote_schema, names, "database");

    if (index < 0)
        ereport(ERROR, errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
                errmsg("ClickHouse database \"%s\" does not exist on server \"%s\"", stmt->remote_schema,
                       stmt->server_name));
    return list_nth(names, index);
}

static List *
importable_columns(const RemoteTable *table)
{
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, table->columns)
    {
        RemoteColumn *column = lfirst(cell);
        const char *obstacle = list_length(columns) == MaxHeapAttributeNumber
                                   ? psprintf("A PostgreSQL table has at most %d columns.", MaxHeapAttributeNumber)
                                   : column_obstacle(column);

        if (obstacle == NULL)
            columns = lappend(columns, column);
        else
            ereport(NOTICE, errmsg("skipping column \"%s\" of table \"%s\"", column->name.text, table->name.text),
                    errdetail("%s", obstacle));
    }
    return columns;
}

static void
append_columns(StringInfo sql, Import *import, const RemoteTable *table, const char *table_name, List *columns)
{
    List *names = choose_local_names(column_names(columns), is_system_column);
    ListCell *cell, *name;

    forboth(cell, columns, name, names)
    {
        const RemoteColumn *column = lfirst(cell);
        const char *local_name = lfirst(name);

        appendStringInfo(sql, "%s%s", cell != list_head(columns) ? ", " : "",
                         import_column(&import->target, table_name, local_name, column));
        if (strcmp(local_name, column->name.text) != 0)
            ereport(NOTICE, errmsg("column \"%s\" of table \"%s\" is imported as \"%s\"", column->name.text,
                                   table->name.text, local_name));
    }
}

static void
add_comment(Oid relid, int attnum, const char *comment)
{
    if (*comment != '\0')
        CreateComments(relid, RelationRelationId, attnum, comment);
}

/* Its remote name is always given, so that it can be renamed or moved. */
static void
import_table(Import *import, const RemoteTable *table, const char *local_name)
{
    StringInfoData sql;
    ListCell *cell;

    if (!table->name.is_exact || table->columns == NIL)
    {
        ereport(NOTICE, errmsg("skipping table \"%s\"", table->name.text),
                errdetail("%s", table->name.is_exact ? "ClickHouse lists no columns for it." : UNSPELLABLE));
        return;
    }
    if (strcmp(local_name, table->name.text) != 0)
        ereport(NOTICE, errmsg("table \"%s\" is imported as \"%s\"", table->name.text, local_name));

    List *columns = importable_columns(table);

    initStringInfo(&sql);
    appendStringInfo(&sql, "CREATE FOREIGN TABLE %s (", quote_qualified_identifier(import->target.schema, local_name));
    append_columns(&sql, import, table, local_name, columns);
    appendStringInfo(&sql, ") SERVER %s OPTIONS (dbname %s, table_name %s)", quote_identifier(import->server),
                     quote_literal_cstr(import->database), quote_literal_cstr(table->name.text));
    run_import_command(sql.data);

    Oid relid = get_relname_relid(local_name, import->target.namespace);

    add_comment(relid, 0, table->comment);
    foreach(cell, columns)
        add_comment(relid, foreach_current_index(cell) + 1, ((RemoteColumn *) lfirst(cell))->comment);
}

/* PostgreSQL would run CREATE FOREIGN TABLE for us, but neither types before it nor comments after. */
static void
import_tables(Import *import, List *tables, char **local_names)
{
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw import", ALLOCSET_DEFAULT_SIZES);

    for (int i = 0; i < list_length(tables); i++)
        if (local_names[i] != NULL)
            import->target.table_names = lappend(import->target.table_names, local_names[i]);
    SPI_connect();
    for (int i = 0; i < list_length(tables); i++)
    {
        MemoryContextSwitchTo(scratch);
        MemoryContextReset(scratch);
        if (local_names[i] != NULL)
            import_table(import, list_nth(tables, i), local_names[i]);
    }
    SPI_finish();
    MemoryContextDelete(scratch);
}

/* The name to import each table under, or NULL to leave it out. One in LIMIT TO gets the name as it was typed. */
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

    Account account = {serverid, GetUserId()};
    Import import = {.target = {.schema = stmt->local_schema, .namespace = LookupCreationNamespace(stmt->local_schema)},
                     .server = stmt->server_name,
                     .database = resolve_database(stmt, account)};
    List *tables = fetch_tables(account, import.database, can_filter ? listed : NIL);

    import_tables(&import, tables, select_tables(stmt, tables, listed));
    return NIL;
}

void
add_import_callbacks(FdwRoutine *routine)
{
    routine->ImportForeignSchema = import_schema;
}
