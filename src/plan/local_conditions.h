/*
 * local_conditions.h: the conditions that a scan checks in PostgreSQL.
 */
#ifndef CHC_PLAN_LOCAL_CONDITIONS_H
#define CHC_PLAN_LOCAL_CONDITIONS_H

#include "plan/remote_rel.h"

/* In the order that a local plan would have them. restrictions is what PostgreSQL gives for the scan of a table. */
List *local_conditions(PlannerInfo *root, const RemoteRel *remote, const RelOptInfo *rel, List *restrictions);

#endif
