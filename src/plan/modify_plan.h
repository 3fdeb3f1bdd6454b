/*
 * modify_plan.h: what the executor needs of an UPDATE or DELETE, kept in its scan's fdw_private. That of an INSERT
 * lists the attribute numbers for which the statement has more than DEFAULT.
 */
#ifndef CHC_PLAN_MODIFY_PLAN_H
#define CHC_PLAN_MODIFY_PLAN_H

#include "nodes/plannodes.h"
#include "utils/relcache.h"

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
