/*
 * catalog.h: what a ClickHouse server says that it holds.
 */
#ifndef CHC_REMOTE_CATALOG_H
#define CHC_REMOTE_CATALOG_H

#include "lib/stringinfo.h"

#include "remote/columns.h"
#include "remote/query.h"

typedef struct RemoteTable
{
    RemoteName name;
    char *comment;
    List *columns; /* of RemoteColumn: those that can be selected, in order */
} RemoteTable;

typedef struct TableName
{
    const char *database; /* NULL for the user's default */
    const char *table;
} TableName;

/* The names of the databases that have this name but for letter case, as C strings. */
List *fetch_databases_like(Account account, const char *name);

/*
 * A database's tables, views and dictionaries, as RemoteTables in order of name. If `wanted` is not NIL, it lists
 * names; then tables that match none of them, even ignoring letter case, may be left out.
 */
List *fetch_tables(Account account, const char *database, List *wanted);

/* One table's RemoteColumns, without comments. NIL if it does not exist. */
List *fetch_columns(Account account, TableName name);

/* The engine, with its arguments if it is Distributed. NULL if the table does not exist. */
char *fetch_engine(Account account, TableName name);

/*
 * The statement that made the table, or an empty string. This takes a tenth of the time of the others. *is_denied
 * remembers for the next call that the user may not ask the quick way.
 */
char *fetch_create_statement(Account account, TableName name, bool *is_denied);

void append_table_name(StringInfo sql, TableName name);

#endif
