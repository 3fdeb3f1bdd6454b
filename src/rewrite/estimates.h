/*
 * estimates.h: how many rows things have. Only the sizes of tables are known, and the rest are guesses.
 */
#ifndef CHC_REWRITE_ESTIMATES_H
#define CHC_REWRITE_ESTIMATES_H

#include "rewrite/rewrite.h"

/* Fetches what is not cached of all its tables at once. Only a real run renews their sizes, so planning seldom asks. */
void look_up_tables(Rewrite *rewrite, Query *query);

/* The same for these RangeTblEntries, while planning. */
void count_tables(Account account, List *entries);

/* Negative if the table has never been analyzed. */
double analyzed_rows(Oid relid);

/* As the foreign table's options name it. */
bool is_remote_view(Account account, Oid relid);
double table_rows(Account account, Oid relid);
double largest_table_rows(Account account, Query *query);

/* The share of rows that pass all of them. */
double selectivity(List *conditions);

/* From the rows of its FROM and WHERE. */
double estimate_result(const Query *query, double rows);

#endif
