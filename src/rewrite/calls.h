/*
 * calls.h: build calls of sum and count, and casts, that are complete enough for the planner.
 */
#ifndef CHC_REWRITE_CALLS_H
#define CHC_REWRITE_CALLS_H

#include "nodes/primnodes.h"

/* NULL for count(*). */
static inline Node *
argument_of(const Aggref *call)
{
    return call->args != NIL ? (Node *) linitial_node(TargetEntry, call->args)->expr : NULL;
}

/* The filter may be NULL. The argument is an integer, a numeric or a float. */
Aggref *make_sum(Node *argument, Expr *filter);

/* A NULL argument is *. */
Aggref *make_count(Node *argument, Expr *filter);

Node *make_cast(Node *value, Oid type);

/* In the type that avg adds up. */
Node *as_averaged(Node *argument);

#endif
