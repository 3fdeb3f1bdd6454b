/*
 * aliases.h: Vars that stand for expressions, of a join or of GROUP BY.
 */
#ifndef CHC_REWRITE_ALIASES_H
#define CHC_REWRITE_ALIASES_H

#include "nodes/parsenodes.h"

/* Puts the expressions in their places, so that what is the same is equal. It must have no Var of a whole row. */
void flatten_aliases(Query *query);

/* Undoes that for the keys of grouping sets, also in subqueries, since the planner needs to know which can be NULL. */
void restore_group_keys(Query *query);

#endif
