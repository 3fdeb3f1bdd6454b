/*
 * select.h: write the ClickHouse SQL for a scan.
 */
#ifndef CHC_DEPARSE_SELECT_H
#define CHC_DEPARSE_SELECT_H

#include "utils/relcache.h"

#include "deparse/subcolumns.h"
#include "remote/engine.h"

typedef struct TableSelect
{
    /* What to select */
    Relation table;
    TableName name;
    List *attnums;
    List *uses;      /* for each of them: see ColumnUse. If the list is NIL, all are used whole */
    bool whole_only; /* the server has refused subcolumns */
    Engine engine;
    bool has_final;

    /* The outcome */
    char *sql;
    size_t ncolumns;    /* of the result: each attribute's parts in turn, or else one dummy */
    chc_type **layouts; /* for each attribute, how its parts fit together, or NULL if it is one column */
} TableSelect;

/* columns is the table's RemoteColumns, or NIL to use the declared names. Returns whether the SQL depends on them. */
bool deparse_table_select(TableSelect *select, List *columns);

/* Whether any of the attributes has fields to choose from. */
bool select_has_fields(const TableSelect *select);

#endif
