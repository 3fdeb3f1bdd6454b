/*
 * catalog.c: read system.databases, system.tables and system.columns.
 */
#include "postgres.h"

#include "convert/names.h"
#include "convert/printable.h"
#include "remote/catalog.h"
#include "remote/exception.h"
#include "remote/quote.h"
#include "remote/settings.h"

#define MAX_NAMES_IN_FILTER 1000 /* keeps the SQL within the server's max_query_size */
#define SELECTABLE "default_kind != 'EPHEMERAL'"
#define MAX_TEXT_SHOWN ((size_t) 1024 * 1024)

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
    char *text = local_spelling(name);

    return (RemoteName){text != NULL ? text : printable(name, MAX_TEXT_SHOWN), text != NULL};
}

/* Bytes that the database cannot spell are escaped. */
static char *
text_at(const chc_block *block, size_t column, size_t row)
{
    return name_at(block, column, row).text;
}

/* The first column of each row, as C strings. */
static List *
fetch_texts(Request *request)
{
    RemoteQuery *query = query_start(request);
    const chc_block *block;
    List *texts = NIL;

    while ((block = query_next(query)) != NULL)
        for (size_t row = 0; row < block->nrows; row++)
            texts = lappend(texts, text_at(block, 0, row));
    query_end(query);
    return texts;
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
fetch_databases_like(Account account, const char *name)
{
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfoString(&sql, "SELECT name FROM system.databases WHERE ");
    append_name_filter(&sql, "name", list_make1((char *) name));
    return fetch_texts(&(Request){.account = account, .sql = sql.data, .ncolumns = 1});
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
    appendStringInfoString(&sql, "SELECT c, y, m, t FROM "
                                 "(SELECT '' AS c, '' AS y, comment AS m, name AS t, 0 AS p FROM system.tables");
    append_table_filter(&sql, "name", database, wanted);
    appendStringInfoString(&sql, " UNION ALL SELECT name, type, comment, table, position FROM system.columns");
    append_table_filter(&sql, "table", database, wanted);
    appendStringInfoString(&sql, " AND " SELECTABLE ") ORDER BY t, p");
    return sql.data;
}

/* From a row that starts with its name, type and comment. */
static RemoteColumn *
column_at(const chc_block *block, size_t row)
{
    RemoteColumn *column = palloc(sizeof(*column));
    chc_bytes type = string_at(block, 1, row);

    *column = (RemoteColumn){.name = name_at(block, 0, row),
                             .type_name = {memcpy(palloc(type.len), type.data, type.len), type.len},
                             .comment = text_at(block, 2, row)};
    return column;
}

List *
fetch_tables(Account account, const char *database, List *wanted)
{
    RemoteQuery *query =
        query_start(&(Request){.account = account, .sql = tables_sql(database, wanted), .ncolumns = 4});
    const chc_block *block;
    RemoteTable *table = NULL;
    List *tables = NIL;
    ListCell *cell;

    while ((block = query_next(query)) != NULL)
    {
        for (size_t row = 0; row < block->nrows; row++)
        {
            RemoteName table_name = name_at(block, 3, row);
            RemoteColumn *column = column_at(block, row);

            if (table == NULL || strcmp(table->name.text, table_name.text) != 0)
            {
                table = palloc(sizeof(*table));
                *table = (RemoteTable){.name = table_name, .comment = ""};
                tables = lappend(tables, table);
            }
            if (column->type_name.len > 0)
                table->columns = lappend(table->columns, column);
            else
                table->comment = column->comment;
        }
    }
    query_end(query);
    foreach(cell, tables)
    {
        table = lfirst(cell);
        table->columns = group_flattened_columns(table->columns);
    }
    return tables;
}

static char *
sql_about(TableName name, const char *what, const char *system_table, const char *name_column)
{
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfo(&sql, "SELECT %s FROM system.%s WHERE database = ", what, system_table);
    if (name.database != NULL)
        append_literal(&sql, name.database);
    else
        appendStringInfoString(&sql, "currentDatabase()");
    appendStringInfo(&sql, " AND %s = ", name_column);
    append_literal(&sql, name.table);
    return sql.data;
}

List *
fetch_columns(Account account, TableName name)
{
    char *sql = psprintf("%s AND " SELECTABLE, sql_about(name, "name, type, ''", "columns", "table"));
    RemoteQuery *query = query_start(&(Request){.account = account, .sql = sql, .ncolumns = 3});
    const chc_block *block;
    List *columns = NIL;

    while ((block = query_next(query)) != NULL)
        for (size_t row = 0; row < block->nrows; row++)
            columns = lappend(columns, column_at(block, row));
    query_end(query);
    return group_flattened_columns(columns);
}

char *
fetch_engine(Account account, TableName name)
{
    char *sql = sql_about(name, "if(engine = 'Distributed', engine_full, engine)", "tables", "name");
    List *texts = fetch_texts(&(Request){.account = account, .sql = sql, .ncolumns = 1});

    return texts != NIL ? linitial(texts) : NULL;
}

void
append_table_name(StringInfo sql, TableName name)
{
    if (name.database != NULL)
    {
        append_identifier(sql, name.database);
        appendStringInfoChar(sql, '.');
    }
    append_identifier(sql, name.table);
}

typedef struct ShowRequest
{
    Request request;
    const char *slow_sql;
    bool *is_denied;
} ShowRequest;

/* SHOW CREATE needs a privilege on every column, and fails for a table that is gone. */
static bool
ask_the_slow_way(Request *request, const chc_exception *exception)
{
    ShowRequest *show = (ShowRequest *) request;

    if (request->sql == show->slow_sql || refused_optional_setting(exception) != 0)
        return false;
    *show->is_denied = exception_sqlstate(exception) == ERRCODE_INSUFFICIENT_PRIVILEGE;
    request->sql = show->slow_sql;
    return true;
}

char *
fetch_create_statement(Account account, TableName name, bool *is_denied)
{
    ShowRequest show = {.slow_sql = sql_about(name, "create_table_query", "tables", "name"), .is_denied = is_denied};
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfoString(&sql, "SHOW CREATE TABLE ");
    append_table_name(&sql, name);
    show.request = (Request){
        .account = account, .sql = *is_denied ? show.slow_sql : sql.data, .ncolumns = 1, .amend = ask_the_slow_way};

    List *texts = fetch_texts(&show.request);

    return texts != NIL ? linitial(texts) : "";
}
