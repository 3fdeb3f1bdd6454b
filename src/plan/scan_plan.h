/*
 * scan_plan.h: what the executor needs of a foreign scan, kept in its fdw_private.
 */
#ifndef CHC_PLAN_SCAN_PLAN_H
#define CHC_PLAN_SCAN_PLAN_H

#include "access/sysattr.h"
#include "nodes/plannodes.h"

/* Stands for the whole row in a set of columns, such as pull_varattnos makes. */
#define WHOLE_ROW_BIT (InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber)

typedef struct ScanPlan
{
    Query *query;    /* sealed. Its parameters are the plan's fdw_exprs */
    Query *guarded;  /* NULL, or the same with local conditions that may keep it from an error, to plan again with */
    Query *keyed;    /* NULL, or the same with key tests */
    int key_source;  /* see plan/key_paths.h */
    List *states;    /* see plan/states.h */
    List *positions; /* for each of its targets, the index in the scan's tuple */
    List *uses;      /* as in a Statement */
    List *notes;     /* as in a RemoteRel */
    Oid view_owner;
    bool may_rescan; /* in ways that the executor's EXEC_FLAG_REWIND does not announce */
    bool misses_preloading;
} ScanPlan;

ScanPlan scan_plan_of(const ForeignScan *plan);

#endif
