/*
 * hidden_rows.h: what decides which stored rows a scan does not see. An UPDATE or DELETE reaches those too.
 */
#ifndef CHC_REMOTE_HIDDEN_ROWS_H
#define CHC_REMOTE_HIDDEN_ROWS_H

#include "remote/catalog.h"

/* The columns that are themselves terms of a table's sorting key, as Strings. */
List *fetch_key_columns(Account account, TableName name);

/* The same for the arguments of its engine. */
List *fetch_engine_columns(Account account, TableName name);

/* Whether the server hides some of its rows from this user. */
bool has_row_policy(Account account, TableName name);

#endif
