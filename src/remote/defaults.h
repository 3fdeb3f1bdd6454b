/*
 * defaults.h: the value that ClickHouse gives a column that an INSERT leaves out, where that is always the same.
 */
#ifndef CHC_REMOTE_DEFAULTS_H
#define CHC_REMOTE_DEFAULTS_H

#include "nodes/primnodes.h"

#include "remote/columns.h"
#include "remote/pool.h"

static inline bool
defaults_to_null(const RemoteColumn *column)
{
    return column->origin == ORIGIN_INSERTED && chc_type_is_nullable(column_type(column));
}

/* SQL for it, or NULL if the server computes it for each row. */
const char *default_sql(const RemoteColumn *column);

/*
 * For RemoteColumns that have such SQL: puts each value in the Const that is in the same place of `values`, and which
 * gives its type. Returns the Consts whose value could be read.
 */
List *fetch_defaults(Account account, List *columns, List *values);

#endif
