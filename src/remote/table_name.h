/*
 * table_name.h: the name of a remote table, in the database's encoding.
 */
#ifndef CHC_REMOTE_TABLE_NAME_H
#define CHC_REMOTE_TABLE_NAME_H

typedef struct TableName
{
    const char *database; /* NULL for the user's default */
    const char *table;
} TableName;

char *table_name_sql(TableName name);
bool same_table_name(TableName a, TableName b);
TableName copy_table_name(MemoryContext context, TableName name);

#endif
