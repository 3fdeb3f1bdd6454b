/*
 * source.h: a foreign table in a statement: its columns, its arguments, and its place in FROM.
 */
#ifndef CHC_DEPARSE_SOURCE_H
#define CHC_DEPARSE_SOURCE_H

#include "deparse/scope.h"

/* Without the arguments of a parameterized view. */
RemoteRelation remote_relation(Account account, Oid relid);

/* The arguments of a parameterized view are among its conditions. Returns the others. */
List *open_table(Scope *scope, Source *source, List *conditions);

/* The attribute numbers of a foreign table's columns that have the option "parameter". */
List *parameter_columns(Oid relid);

/* If the condition sets that column equal to something, this is it. */
Node *argument_in(Node *condition, Index varno, AttrNumber attnum);

/* NULL unless the Var is a parameter. */
const Const *argument_for(const Source *source, AttrNumber attnum);

/* NULL if the table's definition lacks it, though the server may still have it, as it does virtual columns. */
RemoteColumn *look_up_column(Scope *scope, Source *source, AttrNumber attnum);

/* SQL in the table's terms for its value. */
const char *column_sql(const RemoteColumn *column);

/* Makes the statement fail if the column no longer has that type, and refuses it if the shards have another. */
void check_column_type(Scope *scope, Source *source, const RemoteColumn *column, const chc_type *remote);

/* Whether its subcolumns can be named, and would be right. */
bool can_split_column(const Scope *scope, const Source *source, const RemoteColumn *column);

/* What SQL in the source's own terms is called at the scope's level. */
const char *column_reference(Scope *scope, Source *source, const char *sql);
const char *export_name(const Source *source, int position);

static inline bool
exports_own_names(const Source *source)
{
    return source->derived != NULL && !source->is_nulled;
}

/* NULL unless it is a Var of this SELECT. */
Source *source_of(const Scope *scope, const Var *var);

Value column_value(Scope *scope, const Var *var);

/* Which element of a Tuple is that attribute of a composite type. Refuses, and returns -1, if none is. */
int field_index(Scope *scope, const chc_type *tuple, Oid type, AttrNumber attnum);

/* That element of a stored Tuple, as a subcolumn if it can be. */
Value field_value(Scope *scope, Value row, size_t index, Oid type, int32 typmod);

/* Its entry in FROM. Adds to `conditions` what the table needs, so it must come after every use of its columns. */
const char *table_sql(const Source *source, List **conditions);

#endif
