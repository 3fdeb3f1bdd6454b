/*
 * survey.c: each row is put together as it will be, as far as anything reads it. Its new values go through the
 * encoders of an INSERT, whose blocks are dropped.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "exec/constraints.h"
#include "exec/rows.h"
#include "exec/secrets.h"
#include "exec/survey.h"
#include "rewrite/build.h"
#include "rewrite/calls.h"

#define BLOCK_BYTES ((size_t) 1024 * 1024)

/* An assigned column that has one. */
typedef struct Domain
{
    int position;
    Oid type;
    void *cache;
} Domain;

typedef struct Survey
{
    const WriteTarget *target;
    const ChangePlan *plan;
    Constraints constraints;
    BlockWriter *writer;
    TupleTableSlot *row;
    List *positions; /* in the row, for each target of the scan */
    List *domains;   /* of Domain */
} Survey;

static void
add_target(Survey *survey, Query *query, Expr *value, int attnum)
{
    survey->positions = lappend_int(survey->positions, attnum - 1);
    query->targetList =
        lappend(query->targetList, makeTargetEntry(value, (AttrNumber) list_length(survey->positions), NULL, false));
}

/* Constants go straight into the row. */
static Query *
scan_query(Survey *survey)
{
    const ChangePlan *plan = survey->plan;
    TupleTableSlot *row = survey->row;
    Query *query = memcpy(palloc(sizeof(Query)), plan->query, sizeof(Query));
    List *read = list_union_int(plan->returned, constrained_columns(&survey->constraints));
    ListCell *attnum, *entry;

    query->targetList = NIL;
    memset(row->tts_isnull, true, row->tts_tupleDescriptor->natts * sizeof(bool));
    forboth(attnum, plan->assigned, entry, plan->query->targetList)
    {
        Expr *value = lfirst_node(TargetEntry, entry)->expr;

        if (!IsA(value, Const))
            add_target(survey, query, value, lfirst_int(attnum));
        else
        {
            row->tts_values[lfirst_int(attnum) - 1] = ((Const *) value)->constvalue;
            row->tts_isnull[lfirst_int(attnum) - 1] = ((Const *) value)->constisnull;
        }
    }
    foreach(attnum, list_difference_int(read, plan->assigned))
    {
        Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, lfirst_int(attnum) - 1);
        const RemoteColumn *remote = find_target_column(survey->target, column->attnum);

        if (plan->assigned != NIL && remote != NULL && is_computed(remote))
            refuse_change(CMD_UPDATE, survey->target->remote.relid,
                          psprintf("RETURNING or a constraint needs the new value of column \"%s\", which it computes",
                                   NameStr(column->attname)));
        add_target(survey, query, (Expr *) column_of(1, column), column->attnum);
    }
    return query;
}

static List *
domains_of(TupleDesc desc, List *attnums)
{
    List *domains = NIL;
    ListCell *cell;

    foreach(cell, attnums)
    {
        Domain domain = {lfirst_int(cell) - 1, .type = TupleDescAttr(desc, lfirst_int(cell) - 1)->atttypid};

        if (getBaseType(domain.type) != domain.type)
            domains = lappend(domains, memcpy(palloc(sizeof(domain)), &domain, sizeof(domain)));
    }
    return domains;
}

static void
check_row(const Survey *survey)
{
    TupleTableSlot *row = survey->row;
    ListCell *cell;

    foreach(cell, survey->domains)
    {
        Domain *domain = lfirst(cell);

        domain_check(row->tts_values[domain->position], row->tts_isnull[domain->position], domain->type, &domain->cache,
                     row->tts_mcxt);
    }
    foreach(cell, survey->plan->assigned)
        if (row->tts_isnull[lfirst_int(cell) - 1] &&
            TupleDescAttr(row->tts_tupleDescriptor, lfirst_int(cell) - 1)->attnotnull)
            raise_not_null(survey->target->table, (AttrNumber) lfirst_int(cell));
    check_constraints(&survey->constraints, row, NULL);
    writer_add(survey->writer, row->tts_values, row->tts_isnull);
    if (writer_is_full(survey->writer, BLOCK_BYTES))
        writer_clear(survey->writer);
}

static uint64
read_rows(const Survey *survey, Rows *rows, Tuplestorestate *returned)
{
    EState *estate = survey->constraints.estate;
    uint64 count = 0;

    for (; rows_next(rows, ExecClearTuple(survey->row)); count++)
    {
        MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));

        if (rows->has_misfits)
            rows_raise_misfit(rows);
        check_row(survey);
        MemoryContextSwitchTo(caller);
        ResetPerTupleExprContext(estate);
        CHECK_FOR_INTERRUPTS();
        if (returned != NULL)
            tuplestore_puttupleslot(returned, survey->row);
    }
    return count;
}

/* For rows of which nothing is fetched, and which are therefore all alike. */
static void
ask_for_count(Survey *survey, Query *query)
{
    query->hasAggs = true;
    add_target(survey, query, (Expr *) make_count(NULL, NULL), 1);
}

static uint64
read_count(const Survey *survey, Rows *rows)
{
    uint64 count = rows_read_count(rows);

    ExecStoreVirtualTuple(survey->row);
    if (count > 0)
        check_row(survey);
    return count;
}

uint64
survey_rows(ForeignScanState *node, const WriteTarget *target, const ChangePlan *plan, Tuplestorestate *returned)
{
    EState *estate = node->ss.ps.state;
    Account account = target->remote.account;
    Survey survey = {.target = target,
                     .plan = plan,
                     .constraints = table_constraints(node->resultRelInfo, estate, false),
                     .writer = target_writer(target, plan->assigned),
                     .domains = domains_of(RelationGetDescr(target->table), plan->assigned),
                     .row = ExecInitExtraTupleSlot(estate, RelationGetDescr(target->table), &TTSOpsVirtual)};
    ScanRequest *request = palloc0(sizeof(*request));
    uint64 count = 0;

    narrow_constraints(&survey.constraints, plan->assigned);
    request->given = (Statement){.query = scan_query(&survey), .account = account, .checks_results = true};
    request->may_withdraw = true;
    request->is_secret = may_send_hidden_values(node);

    bool only_counts = survey.positions == NIL && returned == NULL;

    if (only_counts)
        ask_for_count(&survey, request->given.query);

    Rows *rows = rows_open(request, survey.positions, account.userid == GetUserId() ? GetUserId() : InvalidOid);

    if (rows != NULL)
    {
        count = only_counts ? read_count(&survey, rows) : read_rows(&survey, rows, returned);
        rows_close(rows);
    }
    if (request->request.is_withdrawn)
        refuse_change(((ForeignScan *) node->ss.ps.plan)->operation, target->remote.relid, request->statement.refusal);
    return count;
}
