/*
 * select.h: write the ClickHouse SQL for a scan.
 */
#ifndef CHC_DEPARSE_SELECT_H
#define CHC_DEPARSE_SELECT_H

#include "utils/relcache.h"

#include "deparse/subcolumns.h"
#include "remote/definition.h"

typedef struct TableSelect
{
    /* What to select */
    Relation table;
    TableName name;
    List *attnums;
    List *uses;      /* for each of them: see ColumnUse. If the list is NIL, all are used whole */
    bool whole_only; /* the server has refused subcolumns */
    bool has_final;  /* the keyword */

    /* The outcome */
    char *sql;
    size_t ncolumns;    /* of the result: each attribute's parts in turn, or else one dummy */
    chc_type **layouts; /* for each attribute, how its parts fit together, or NULL if it is one column */
} TableSelect;

void deparse_table_select(TableSelect *select, Definition *definition);

#endif
