/*
 * targets.h: what a remote query has to return, for PostgreSQL to compute some expressions from it.
 */
#ifndef CHC_PLAN_TARGETS_H
#define CHC_PLAN_TARGETS_H

#include "plan/remote_rel.h"

/* Of grouped rows, their keys and aggregates. Of others, their columns. */
List *needed_targets(const RemoteRel *remote, List *expressions);

/* The same, but a member of a jsonb column stands for the column where ClickHouse can send it alone. */
List *narrowest_targets(PlannerInfo *root, const RemoteRel *remote, List *expressions);

#endif
