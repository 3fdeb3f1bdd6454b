/*
 * loop_paths.h: scans for the inner side of a nested loop, which send the values of each outer row. They serve joins
 * by ranges and other conditions that have no keys.
 */
#ifndef CHC_PLAN_LOOP_PATHS_H
#define CHC_PLAN_LOOP_PATHS_H

#include "nodes/pathnodes.h"

void add_loop_paths(PlannerInfo *root, RelOptInfo *table);

/* For a path that is becoming a plan: what it sends of the join's conditions. PostgreSQL tests those again. */
List *loop_conditions(PlannerInfo *root, const RelOptInfo *rel, const Path *path);

#endif
