/*
 * sizes.h: tell the planner how many rows remote relations have.
 */
#ifndef CHC_PLAN_SIZES_H
#define CHC_PLAN_SIZES_H

#include "plan/remote_rel.h"

/* For a foreign table that has its RemoteRel, but not yet its conditions. */
void set_table_size(PlannerInfo *root, RelOptInfo *rel);

/* Whether all its foreign tables have been analyzed. */
bool has_statistics(Query *query);

/* What PostgreSQL makes of those. The query stands on its own, and is not changed. */
double planned_rows(Query *query);

/* Parts get the statistics of their tables. Without any, a column that is joined to a larger table is taken for a key.
 */
void install_statistics_hook(void);

#endif
