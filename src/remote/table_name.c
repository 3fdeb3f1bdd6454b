/*
 * table_name.c: write, compare and copy the names of tables.
 */
#include "postgres.h"

#include "remote/quote.h"
#include "remote/table_name.h"

char *
table_name_sql(TableName name)
{
    return name.database != NULL ? psprintf("%s.%s", quoted_name(name.database), quoted_name(name.table))
                                 : quoted_name(name.table);
}

static bool
same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

bool
same_table_name(TableName a, TableName b)
{
    return same_text(a.database, b.database) && same_text(a.table, b.table);
}

TableName
copy_table_name(MemoryContext context, TableName name)
{
    return (TableName){name.database != NULL ? MemoryContextStrdup(context, name.database) : NULL,
                       MemoryContextStrdup(context, name.table)};
}
