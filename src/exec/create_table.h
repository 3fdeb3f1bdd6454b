/*
 * create_table.h: chc_fdw_create_remote_table.
 */
#ifndef CHC_EXEC_CREATE_TABLE_H
#define CHC_EXEC_CREATE_TABLE_H

#include "fmgr.h"
#include "utils/relcache.h"

/* The statement for a foreign table, from the function's other arguments. */
char *create_table_sql(Relation table, FunctionCallInfo fcinfo);

#endif
