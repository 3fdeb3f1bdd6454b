/*
 * used_fields.h: which fields of a table's composite columns a query uses.
 */
#ifndef CHC_PLAN_USED_FIELDS_H
#define CHC_PLAN_USED_FIELDS_H

#include "nodes/pathnodes.h"

/* A ColumnUse for each of the targets. References to the whole row are the caller's business. */
List *used_fields(PlannerInfo *root, List *targets);

#endif
