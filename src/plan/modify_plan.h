/*
 * modify_plan.h: what the executor needs of an INSERT, UPDATE or DELETE, kept in an fdw_private.
 */
#ifndef CHC_PLAN_MODIFY_PLAN_H
#define CHC_PLAN_MODIFY_PLAN_H

#include "nodes/plannodes.h"
#include "utils/relcache.h"

/* Lists of attribute numbers. */
typedef struct InsertPlan
{
    List *given;      /* the statement has a value for these, and not only DEFAULT */
    List *maybe_left; /* some rows of its VALUES have a NULL here that may have been DEFAULT */
} InsertPlan;

InsertPlan insert_plan_of(List *fdw_private);

/* The scan of the table becomes the whole UPDATE or DELETE. */
typedef struct ChangePlan
{
    Query *query;   /* sealed, with the new values as its targets. Its parameters are the plan's fdw_exprs */
    List *assigned; /* their attribute numbers */
    List *returned; /* those that RETURNING reads */
    bool has_returning;
    bool sets_count; /* of the statement's rows */
} ChangePlan;

ChangePlan change_plan_of(const ForeignScan *plan);

/* Raises the error for an UPDATE or DELETE that cannot be sent exactly. */
void refuse_change(CmdType operation, Oid relid, const char *why);

/* The attribute numbers of the columns in expressions over one table. A whole row stands for all. */
List *columns_read(Node *expressions, Relation table);

#endif
