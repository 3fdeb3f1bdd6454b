/*
 * tree.h: look into Query trees.
 */
#ifndef CHC_REWRITE_TREE_H
#define CHC_REWRITE_TREE_H

#include "catalog/pg_class_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"

/*
 * These go through an expression or a Query, and the subqueries in it. depth counts those that are around the node, so
 * that a Var is of the level where they started if that is its varlevelsup. A Finder also sees range table entries.
 */
typedef bool Finder(Node *node, int depth, void *context);
bool find_node(Node *node, Finder *find, void *context);

/* A Replacer returns NULL to keep the node and look inside it. An expression is copied, and a Query is changed. */
typedef Node *Replacer(Node *node, int depth, void *context);
Node *replace_nodes(Node *node, Replacer *replace, void *context);

/* Whether it is a clause of an SQL/JSON call. A mutator comes to those, but they are no expressions. */
bool is_json_clause(const Node *node);

/* A copy of the expression, for a place that is so many subqueries further in. */
Node *moved_down(Node *expression, int depth);

/* Puts the subquery's outputs in the place of the Vars of that entry. */
Node *with_outputs(Node *node, int index, const Query *subquery);

/* Whether it refers to a query around the one that it is, or is in. */
bool has_outer_references(Node *node);

/* Or a system column. */
bool has_whole_row(Query *query);

/* Whether it has what the planner has made, and only its plan can compute. */
bool needs_its_plan(Node *node);

/* The range table indexes of its own level's Vars. */
Bitmapset *entries_in(Node *expression);

/* Those of a part of the join tree. */
Bitmapset *entries_under(Node *node);

/* Those in the expressions of a Query's own level, or in an expression. */
List *sublinks_of(void *node);

/* Its conjuncts. */
List *conditions_in(Node *quals);

static inline bool
is_foreign_table(const Node *node)
{
    return IsA(node, RangeTblEntry) && ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
           ((RangeTblEntry *) node)->relkind == RELKIND_FOREIGN_TABLE;
}

static inline bool
is_grouped(const Query *query)
{
    return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL || query->havingQual != NULL;
}

static inline bool
is_one_group(const Query *query)
{
    return is_grouped(query) && query->groupClause == NIL && query->groupingSets == NIL;
}

static inline bool
has_limit(const Query *query)
{
    return query->limitCount != NULL || query->limitOffset != NULL;
}

/* Whether it has a row for each of FROM and WHERE, in no order. */
static inline bool
is_plain(const Query *query)
{
    return !is_grouped(query) && !has_limit(query) && !query->hasWindowFuncs && !query->hasTargetSRFs &&
           query->distinctClause == NIL && query->sortClause == NIL && query->setOperations == NULL;
}

static inline Node *
output_at(const Query *query, int number)
{
    return (Node *) list_nth_node(TargetEntry, query->targetList, number - 1)->expr;
}

/* As far as LIMIT and OFFSET go. */
bool keeps_first_row(const Query *query);

/* It is an aggregate of one group, and only HAVING could take that away. */
bool has_one_row_at_most(const Query *query);

/* The numbers of the targets that are not junk. */
Bitmapset *outputs_of(const Query *query);

/* NULL unless it is all that is in FROM. */
RangeTblEntry *only_subquery(const Query *query, int *index);

#endif
