/*
 * partials.h: split an aggregate into one of the facts, and one that combines those after the join.
 */
#ifndef CHC_PLAN_PARTIALS_H
#define CHC_PLAN_PARTIALS_H

#include "plan/facts.h"

/* What takes its place in the query. Declines if it cannot be split. */
Node *split_aggregate(Facts *facts, const Aggref *call);

#endif
