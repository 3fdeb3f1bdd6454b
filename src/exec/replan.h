/*
 * replan.h: run a scan's Query in PostgreSQL after all, as a statement of its own.
 *
 * Planning cannot know the values of parameters, the time zone at execution, how a remote table will have changed, or
 * what its rows hold. With the values bound, a new plan sends what it still can.
 */
#ifndef CHC_EXEC_REPLAN_H
#define CHC_EXEC_REPLAN_H

#include "executor/execdesc.h"

#include "remote/pool.h"

/* How many times the statement that this executor runs has been planned again. At 2, nothing is pushed down. */
int replan_depth(const EState *estate);

/*
 * The parameters with the numbers in `varying` are not bound. The plan reads them when it is started or rewound, and
 * queries the server only the first time.
 */
PlannedStmt *replan(const EState *outer, Query *sealed, ParamListInfo values, const Bitmapset *varying,
                    Account account);

QueryDesc *replan_start(const EState *outer, PlannedStmt *plan, ParamListInfo values);

/* NULL after the last row. */
TupleTableSlot *replan_next(QueryDesc *run);

void replan_end(QueryDesc *run);

#endif
