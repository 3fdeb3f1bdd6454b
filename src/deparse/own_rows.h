/*
 * own_rows.h: let a scan see the rows that its transaction has inserted, which ClickHouse does not have yet.
 */
#ifndef CHC_DEPARSE_OWN_ROWS_H
#define CHC_DEPARSE_OWN_ROWS_H

#include "deparse/scope.h"

/* Sets the source's loads, and adds them to the statement's external tables. */
void find_own_rows(Statement *statement, Source *source);

/* Notes that the statement reads that column. */
void use_own_column(Source *source, AttrNumber attnum, const char *name);

/* A subquery of the table's rows and those. */
const char *with_own_rows(const Source *source);

#endif
