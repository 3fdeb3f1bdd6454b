/*
 * change.h: the state of an UPDATE or DELETE.
 */
#ifndef CHC_EXEC_CHANGE_H
#define CHC_EXEC_CHANGE_H

#include "nodes/execnodes.h"
#include "utils/tuplestore.h"

#include "plan/modify_plan.h"

typedef struct RemoteChange
{
    ChangePlan plan;
    Oid userid;
    List *parameters; /* of ExprState */

    /* Once it has run */
    const char *sql;
    Tuplestorestate *returned; /* or NULL */
    TupleTableSlot *slot;
} RemoteChange;

/* The SQL that it would send for that Query, without the constants that it assigns. */
const char *rehearse_change(ForeignScanState *node, Query *bound);

#endif
