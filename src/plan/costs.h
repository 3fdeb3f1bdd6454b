/*
 * costs.h: what remote work costs. A unit is about 4 microseconds, as in a sequential scan of a cached local table.
 * docs/performance.md has the measurements.
 */
#ifndef CHC_PLAN_COSTS_H
#define CHC_PLAN_COSTS_H

#define ROUND_TRIP_COST 500
#define LOOKUP_COST 10 /* for each of many outer rows, of which only the first take a round trip */
#define FETCHED_ROW_COST 0.01
#define SENT_KEY_COST 0.04

/* On the server */
#define JOINED_ROW_COST 0.001
#define READ_ROW_COST 0.0005

#endif
