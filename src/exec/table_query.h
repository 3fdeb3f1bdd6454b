/*
 * table_query.h: the remote query that scans a foreign table.
 */
#ifndef CHC_EXEC_TABLE_QUERY_H
#define CHC_EXEC_TABLE_QUERY_H

#include "deparse/select.h"
#include "remote/definition.h"

typedef struct TableQuery
{
    Request request; /* first, for the callback */
    TableSelect select;
    bool is_final;      /* rows are to be read as they will be once merged */
    bool needs_columns; /* to write the SQL. Flat columns are asked for as declared, until the server refuses one */
    Definition *definition;
} TableQuery;

/*
 * Writes the SQL, for which it may ask the server about the table. attnums and uses are as in a TableSelect. If the
 * request is to be started, that must come next, and may change the select.
 */
TableQuery *table_query_new(Account account, Relation table, List *attnums, List *uses);

#endif
