/*
 * catalog.c: read system.databases, system.tables and system.columns.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"

#include "convert/printable.h"
#include "remote/allocator.h"
#include "remote/catalog.h"
#include "remote/query.h"
#include "remote/quote.h"

#define MAX_NAMES_IN_FILTER 1000 /* keeps the SQL within the server's max_query_size */
#define MAX_NAME_SHOWN 200

static chc_bytes
string_at(const chc_block *block, size_t column, size_t row)
{
    if (block->columns[column].type->kind != CHC_STRING)
        ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
                errmsg("ClickHouse's system tables have type %s where String was expected",
                       printable_type(block->columns[column].type)));
    return chc_column_string(&block->columns[column], row);
}

/* One name that the database cannot spell must not stop an import, so this does not raise. */
static RemoteName
name_at(const chc_block *block, size_t column, size_t row)
{
    chc_bytes name = string_at(block, column, row);
    int encoding = GetDatabaseEncoding();
    int len = (int) Min(name.len, PG_INT32_MAX / MAX_CONVERSION_GROWTH - 1);

    if (pg_encoding_verifymbstr(PG_UTF8, name.data, len) == (ssize_t) name.len)
    {
        if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
            return (RemoteName){pnstrdup(name.data, len), true};

        int size = len * MAX_CONVERSION_GROWTH + 1;
        char *converted = palloc(size);

        if (pg_do_encoding_conversion_buf(FindDefaultConversionProc(PG_UTF8, encoding), PG_UTF8, encoding,
                                          (unsigned char *) name.data, len, (unsigned char *) converted, size,
                                          true) == len)
            return (RemoteName){converted, true};
    }
    return (RemoteName){printable(name, MAX_NAME_SHOWN), false};
}

/* ClickHouse's lower() folds only ASCII, as PostgreSQL does with unquoted names. */
static void
append_name_filter(StringInfo sql, const char *column, List *names)
{
    ListCell *cell;

    appendStringInfo(sql, "lower(%s) IN (", column);
    foreach(cell, names)
    {
        appendStringInfoString(sql, foreach_current_index(cell) > 0 ? ", lower(" : "lower(");
        append_literal(sql, lfirst(cell));
        appendStringInfoChar(sql, ')');
    }
    appendStringInfoChar(sql, ')');
}

List *
fetch_databases_like(Oid serverid, Oid userid, const char *name)
{
    StringInfoData sql;
    const chc_block *block;
    List *names = NIL;

    initStringInfo(&sql);
    appendStringInfoString(&sql, "SELECT name FROM system.databases WHERE ");
    append_name_filter(&sql, "name", list_make1((char *) name));

    RemoteQuery *query = query_start(serverid, userid, sql.data, 1);

    while ((block = query_next(query)) != NULL)
        for (size_t row = 0; row < block->nrows; row++)
            names = lappend(names, name_at(block, 0, row).text);
    query_end(query);
    return names;
}

/* Tables named .inner* hold the rows of materialized views, which are imported under their own names. */
static void
append_table_filter(StringInfo sql, const char *column, const char *database, List *wanted)
{
    appendStringInfo(sql, " WHERE NOT startsWith(%s, '.inner') AND database = ", column);
    append_literal(sql, database);
    if (wanted != NIL && list_length(wanted) <= MAX_NAMES_IN_FILTER)
    {
        appendStringInfoString(sql, " AND ");
        append_name_filter(sql, column, wanted);
    }
}

/* A row for each table, with no type, and after it a row for each of its columns. */
static char *
tables_sql(const char *database, List *wanted)
{
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfoString(&sql, "SELECT t, c, y FROM (SELECT name AS t, '' AS c, '' AS y, 0 AS p FROM system.tables");
    append_table_filter(&sql, "name", database, wanted);
    appendStringInfoString(&sql, " UNION ALL SELECT table, name, type, position FROM system.columns");
    append_table_filter(&sql, "table", database, wanted);
    appendStringInfoString(&sql, " AND default_kind != 'EPHEMERAL') ORDER BY t, p");
    return sql.data;
}

static RemoteColumn *
new_column(RemoteName name, chc_bytes type_name, chc_arena *arena)
{
    RemoteColumn *column = palloc(sizeof(*column));
    chc_error err;

    if (chc_parse_type(type_name, arena, &column->type, &err) != CHC_OK)
    {
        char *shown = printable(type_name, MAX_NAME_SHOWN);

        column->type = (chc_type){.kind = CHC_UNKNOWN, .name = {shown, strlen(shown)}};
    }
    column->name = name;
    return column;
}

List *
fetch_tables(Oid serverid, Oid userid, const char *database, List *wanted)
{
    RemoteQuery *query = query_start(serverid, userid, tables_sql(database, wanted), 3);
    chc_allocator allocator = context_allocator(CurrentMemoryContext);
    chc_arena types = {.allocator = &allocator}; /* left to the context */
    const chc_block *block;
    RemoteTable *table = NULL;
    List *tables = NIL;

    while ((block = query_next(query)) != NULL)
    {
        for (size_t row = 0; row < block->nrows; row++)
        {
            RemoteName table_name = name_at(block, 0, row);
            chc_bytes type_name = string_at(block, 2, row);

            if (table == NULL || strcmp(table->name.text, table_name.text) != 0)
            {
                table = palloc(sizeof(*table));
                *table = (RemoteTable){.name = table_name};
                tables = lappend(tables, table);
            }
            if (type_name.len > 0)
                table->columns = lappend(table->columns, new_column(name_at(block, 1, row), type_name, &types));
        }
    }
    query_end(query);
    return tables;
}
