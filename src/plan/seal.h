/*
 * seal.h: make a Query that stands on its own, to be kept in a plan.
 */
#ifndef CHC_PLAN_SEAL_H
#define CHC_PLAN_SEAL_H

#include "plan/remote_rel.h"

/*
 * It has its own range table, and the targets come first in its target list. The Params whose values are known when a
 * scan starts become external ones, numbered by their place in *parameters.
 */
Query *seal_query(PlannerInfo *root, const RemoteRel *remote, List *targets, List **parameters);

#endif
