/*
 * source.h: a foreign table in a statement: its columns, its arguments, and its place in FROM.
 */
#ifndef CHC_DEPARSE_SOURCE_H
#define CHC_DEPARSE_SOURCE_H

#include "deparse/scope.h"

/* The arguments of a parameterized view are among its conditions. Returns the others. */
List *open_source(Scope *scope, Index index, List *conditions);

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

/* Whether its subcolumns can be named, and would be right. */
bool can_split_column(const Scope *scope, const Source *source, const RemoteColumn *column);

/* What SQL in the table's terms is called at the scope's level. */
const char *column_reference(Scope *scope, Source *source, const char *sql);
const char *export_name(const Source *source, int position);

Value column_value(Scope *scope, const Var *var);

/* That element of a stored Tuple, as a subcolumn if it can be. */
Value field_value(Scope *scope, Value row, size_t index, Oid type, int32 typmod);

/* Its entry in FROM. Adds to `conditions` what the table needs, so it must come after every use of its columns. */
const char *source_sql(const Source *source, List **conditions);

#endif
