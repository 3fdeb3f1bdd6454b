/*
 * scan.h: the state of a foreign scan.
 */
#ifndef CHC_EXEC_SCAN_H
#define CHC_EXEC_SCAN_H

#include "executor/execdesc.h"
#include "utils/tuplestore.h"

#include "exec/row_index.h"
#include "exec/rows.h"
#include "plan/scan_plan.h"

/* See exec/lookups.h. */
typedef struct Lookups
{
    Bitmapset *varying;         /* the parameters that have changed so far */
    MemoryContext context;      /* of the rest, and NULL until a plan has been tried */
    PlannedStmt *plan;          /* NULL if there can be none */
    Cost fetch_cost, pass_cost; /* once, and for each set of values */
    ParamListInfo values;       /* that the plan reads */
    QueryDesc *run;             /* NULL until it takes over */
} Lookups;

typedef struct RemoteScan
{
    ScanPlan plan;
    Account account;
    Oid viewer;           /* see rows_open */
    List *parameters;     /* of ExprState */
    TupleTableSlot *slot; /* virtual, unlike the executor's own, so that nodes above copy a row only once */

    /* The current pass over the rows */
    bool is_started;
    bool is_flowing; /* its first row has been asked for */
    bool is_rewound; /* the run goes on in the next one if the parameters are the same */
    bool is_replay;  /* it has done so in this one */

    /* The current run. It has neither `rows` nor `replanned` once it has ended. */
    bool is_settled;
    MemoryContext context;
    ParamListInfo values;
    ScanRequest *request;
    Rows *rows;
    QueryDesc *replanned;
    Lookups lookups;

    /*
     * ClickHouse has no snapshots. So a scan that may be rescanned keeps its rows, and all passes see the same ones.
     * The spool is read before the query, which a pass may have left unfinished.
     */
    Tuplestorestate *spool;
    TupleTableSlot *spool_slot;
    RowIndex *index; /* NULL, or it takes the spool's place from the second pass on */
    bool has_index;

    /* For EXPLAIN */
    const char *sql;     /* of its first query */
    const char *refusal; /* why it was first planned again */
    QueryStats stats;    /* of all that have ended, with the id of the last */
    int64 nqueries;
    int keys_sent;           /* or negative */
    const char *why_no_keys; /* if the plan has some, and they were not sent */
} RemoteScan;

/* Starts a new run, unless the last can be replayed. */
void start_pass(ForeignScanState *node);

/* The values of ExprStates, in CurrentMemoryContext. */
ParamListInfo parameter_values(List *parameters, ExprContext *context);

/* With the figures of the query that is running. */
QueryStats scan_stats(const RemoteScan *scan);

#endif
