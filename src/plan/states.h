/*
 * states.h: PostgreSQL aggregates a partitioned table by combining a transition state from each partition. ClickHouse
 * computes ordinary aggregates, and the states are made from those.
 */
#ifndef CHC_PLAN_STATES_H
#define CHC_PLAN_STATES_H

#include "nodes/primnodes.h"

/* NULL, or the name of a partial aggregate among the targets whose state cannot be made. */
const char *stateless_aggregate(List *targets);

/*
 * Puts ordinary aggregates in the places of the partial ones, and adds any counts that are needed. Returns the target
 * list of the scan's tuple.
 *
 * *states gets an OidList for each sum that has yet to become a state: its position, that of its count, and the
 * aggregate's combine function.
 */
List *lay_out_states(List **targets, List **states);

#endif
