/*
 * scan_plan.h: plan the scan of one foreign table.
 */
#ifndef CHC_PLAN_SCAN_PLAN_H
#define CHC_PLAN_SCAN_PLAN_H

#include "access/sysattr.h"
#include "foreign/fdwapi.h"

/* Stands for the whole row in a set of columns, such as pull_varattnos makes. */
#define WHOLE_ROW_BIT (InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber)

/* What the executor needs, kept in a ForeignScan's fdw_private. */
typedef struct ScanPlan
{
    List *attnums;   /* the columns to fetch */
    List *uses;      /* as in a TableSelect */
    bool may_rescan; /* in ways that the executor's EXEC_FLAG_REWIND does not announce */
} ScanPlan;

ScanPlan scan_plan_of(const ForeignScan *plan);

void add_planner_callbacks(FdwRoutine *routine);

#endif
