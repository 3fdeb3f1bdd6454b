/*
 * scan.h: the state of a foreign scan.
 */
#ifndef CHC_EXEC_SCAN_H
#define CHC_EXEC_SCAN_H

#include "executor/execdesc.h"
#include "utils/tuplestore.h"

#include "exec/rows.h"
#include "plan/scan_plan.h"

typedef struct RemoteScan
{
    ScanPlan plan;
    Account account;
    Oid viewer;           /* see rows_open */
    List *parameters;     /* of ExprState */
    TupleTableSlot *slot; /* virtual, unlike the executor's own, so that nodes above copy a row only once */

    /* The current run. Its rows come from the server, or else from a new plan, and from neither once they end. */
    bool is_started;
    bool is_rewound; /* it goes on only if the parameters are the same */
    MemoryContext context;
    ParamListInfo values;
    ScanRequest *request;
    Rows *rows;
    QueryDesc *replanned;

    /*
     * ClickHouse has no snapshots. So a scan that may be rescanned keeps its rows, and all passes see the same ones.
     * The spool is read before the query, which a pass may have left unfinished.
     */
    Tuplestorestate *spool;
    TupleTableSlot *spool_slot;

    /* For EXPLAIN */
    const char *sql;     /* of its first query */
    const char *refusal; /* why it was first planned again */
    QueryStats stats;    /* of all that have ended, with the id of the last */
} RemoteScan;

/* The values of ExprStates, in CurrentMemoryContext. */
ParamListInfo parameter_values(List *parameters, ExprContext *context);

/* With the figures of the query that is running. */
QueryStats scan_stats(const RemoteScan *scan);

#endif
