/*
 * seal.h: make a Query that stands on its own, to be kept in a plan.
 */
#ifndef CHC_PLAN_SEAL_H
#define CHC_PLAN_SEAL_H

#include "plan/remote_rel.h"

/*
 * It has its own range table, and the targets come first in its target list. The Params whose values are known when a
 * scan starts become external ones, numbered by their place in *parameters. skips_tables leaves out each table's own
 * conditions, which a rehearsal of a later step need not try again.
 */
Query *seal_query(PlannerInfo *root, const RemoteRel *remote, List *targets, List **parameters, bool skips_tables);

bool depends_on_outer_row(PlannerInfo *root, Node *node);

#endif
