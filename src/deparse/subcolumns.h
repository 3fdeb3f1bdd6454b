/*
 * subcolumns.h: fetch only the leaves of a nested column that a query uses.
 */
#ifndef CHC_DEPARSE_SUBCOLUMNS_H
#define CHC_DEPARSE_SUBCOLUMNS_H

#include "nodes/primnodes.h"

#include "remote/columns.h"

/*
 * A list of paths, or NIL if the column is used whole. A path is an integer list of the numbers of fields, each inside
 * the one before, and passes through arrays unsaid. What it leads to is used whole, unless it ends in USES_SHAPE.
 */
typedef List *ColumnUse;

#define USES_SHAPE 0 /* only the lengths of the arrays on the way */

/* Whether it is a composite type, under any domains and arrays. */
bool type_has_fields(Oid type);

/*
 * The column's type, marked as native/parts.h describes, or NULL to fetch it as one column. A flattened Nested always
 * has parts, and with keeps_first its first member is one. declared is NULL to leave nothing out.
 */
chc_type *choose_subcolumns(const RemoteColumn *column, const Var *declared, ColumnUse use, bool keeps_first);

/* The SQL name of an element of the Tuple that has this one. NULL if it has none that is unambiguous. */
char *field_subcolumn(const char *name, const chc_type *tuple, size_t index);

/* Their names, as SQL. */
List *subcolumn_names(const RemoteColumn *column, const chc_type *layout);

#endif
