/*
 * select.h: write the ClickHouse SQL for a scan.
 */
#ifndef CHC_DEPARSE_SELECT_H
#define CHC_DEPARSE_SELECT_H

#include "nodes/pg_list.h"

/* The result has a column for each attribute number in the list, or one dummy column if the list is empty. */
char *deparse_table_scan(Oid relid, List *attnums);

#endif
