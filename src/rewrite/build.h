/*
 * build.h: build parts of Query trees.
 */
#ifndef CHC_REWRITE_BUILD_H
#define CHC_REWRITE_BUILD_H

#include "catalog/pg_attribute.h"

#include "rewrite/tree.h"

void add_conditions(Node **quals, List *conditions);

Query *new_select(void);
Node *reference_to(int index);

/* The Var for a column of the table that is that entry. */
Node *column_of(int index, const FormData_pg_attribute *column);

/* Whether ClickHouse has values for it, as it has not for a dropped column or a virtual generated one. */
static inline bool
is_remote_column(const FormData_pg_attribute *column)
{
    return !column->attisdropped && (!column->attgenerated || column->attgenerated == ATTRIBUTE_GENERATED_STORED);
}

/* Holds the place of one that is not used. */
RangeTblEntry *unused_entry(void);

/* A copy of the range table in which all others are unused. */
List *copy_entries(List *rtable, const Bitmapset *kept);

/* Returns its index. It is not put in the join tree. */
int add_subquery(Query *query, Query *subquery);

JoinExpr *make_join(JoinType type, Node *left, Node *right, List *conditions);

/* Joins that entry to all that is in FROM. */
void attach(Query *query, JoinType type, int index, List *conditions);

/* SELECT * FROM (query), with the same numbers for its targets. */
Query *select_from(Query *query);

TargetEntry *add_output(Query *query, Node *expression);

/* These TargetEntries become its only outputs. Its keys stay, as junk. */
void put_first(Query *query, List *entries);

/* Makes the expression an output if it is none yet. Returns its Var, as the entry with that index. */
Var *export_as(Query *query, int index, Node *expression);

/* To group, partition or sort by. */
SortGroupClause *add_key(Query *query, Node *expression);

/* For a subquery, whose order matters only to LIMIT and DISTINCT ON. */
void drop_idle_order(Query *query);

/* Gives the query the ORDER BY of that subquery in its FROM. */
void inherit_order(Query *query, int index, Query *subquery);

/* OVER (), with the winref 1. It must have no other. */
WindowClause *add_window(Query *query);

/* Adds the output row_number() OVER (PARTITION BY keys ORDER BY its own order). Returns its number. */
AttrNumber add_row_number(Query *query, List *keys);

/* A NULL argument is *. The function counts only by its name. */
Node *make_aggregate(Oid function, Oid type, Node *argument);

/* What stands for that output of a subquery in the test of ANY or ALL. */
Node *output_parameter(int number, Node *output);

Node *make_bigint(int64 value);
Node *compare_bigints(Node *a, const char *name, Node *b);
Node *make_case(Node *condition, Node *result, Node *otherwise);
Node *make_coalesce(Node *value, Node *otherwise);
Node *null_like(Node *expression);

#endif
