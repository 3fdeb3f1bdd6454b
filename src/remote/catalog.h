/*
 * catalog.h: what a ClickHouse server says that it holds.
 */
#ifndef CHC_REMOTE_CATALOG_H
#define CHC_REMOTE_CATALOG_H

#include "nodes/pg_list.h"

#include "native/type.h"

typedef struct RemoteName
{
    char *text;    /* in the database's encoding */
    bool is_exact; /* if false, that encoding cannot spell the name, and text is only fit for a message */
} RemoteName;

typedef struct RemoteColumn
{
    RemoteName name;
    chc_type type; /* of kind CHC_UNKNOWN if its name cannot be parsed */
} RemoteColumn;

typedef struct RemoteTable
{
    RemoteName name;
    List *columns; /* of RemoteColumn: those that can be selected, in order */
} RemoteTable;

/* The names of the databases that have this name but for letter case, as C strings. */
List *fetch_databases_like(Oid serverid, Oid userid, const char *name);

/*
 * A database's tables, views and dictionaries, as RemoteTables in order of name. If `wanted` is not NIL, it lists
 * names; then tables that match none of them, even ignoring letter case, may be left out.
 */
List *fetch_tables(Oid serverid, Oid userid, const char *database, List *wanted);

#endif
