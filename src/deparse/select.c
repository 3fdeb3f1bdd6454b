/*
 * select.c: write the ClickHouse SQL for a scan.
 */
#include "postgres.h"

#include "deparse/select.h"
#include "remote/options.h"
#include "remote/quote.h"

static void
append_table(StringInfo sql, Oid relid)
{
    Options options = table_options(relid);

    if (options.dbname != NULL)
    {
        append_identifier(sql, options.dbname);
        appendStringInfoChar(sql, '.');
    }
    append_identifier(sql, options.table_name);
}

char *
deparse_table_scan(Oid relid, List *attnums)
{
    StringInfoData sql;
    ListCell *cell;

    initStringInfo(&sql);
    appendStringInfoString(&sql, attnums != NIL ? "SELECT " : "SELECT 1");
    foreach(cell, attnums)
    {
        if (foreach_current_index(cell) > 0)
            appendStringInfoString(&sql, ", ");
        append_identifier(&sql, column_options(relid, (AttrNumber) lfirst_int(cell)).column_name);
    }
    appendStringInfoString(&sql, " FROM ");
    append_table(&sql, relid);
    return sql.data;
}
