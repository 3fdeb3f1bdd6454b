/*
 * facts.h: the facts of eager aggregation, and the subquery that groups them.
 */
#ifndef CHC_PLAN_FACTS_H
#define CHC_PLAN_FACTS_H

#include "nodes/parsenodes.h"

#include "remote/pool.h"

typedef struct Facts
{
    Bitmapset *entries; /* in the range tables of both the query and the subquery */
    Account account;
    Query *groups;
    int index;            /* of the entry that the subquery replaces */
    Bitmapset *nulled_by; /* the outer joins that can make it NULL */
    bool is_declined;     /* the rest is then void */
} Facts;

/* Whether it is computed from the facts alone, and has a column. */
bool is_of_facts(const Facts *facts, Node *expression);

/* Whether it has the same value for the joined rows as for the facts, and raises no error for those without a match. */
bool can_compute_early(const Facts *facts, Node *expression);

/* Makes it an output of the subquery. Returns its Var, for a place in the query that is above all joins. */
Var *export_fact(Facts *facts, Node *expression);

/* The same for a key to group by, in the place of the expression, which is that many subqueries deep. */
Var *export_key(Facts *facts, Node *expression, int depth);

#endif
