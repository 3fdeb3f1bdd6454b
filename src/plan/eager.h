/*
 * eager.h: aggregate remote rows before they are joined to others.
 *
 * The remote tables of a grouped SELECT, its facts, become a subquery that is grouped by all that the rest needs of
 * them. The SELECT then combines that subquery's aggregates.
 */
#ifndef CHC_PLAN_EAGER_H
#define CHC_PLAN_EAGER_H

#include "nodes/parsenodes.h"

/*
 * Changes the query if that is right and worth it. With by_outer_row, the query is correlated, and the others are the
 * rows of the outer query.
 */
void aggregate_early(Query *original, bool by_outer_row);

#endif
