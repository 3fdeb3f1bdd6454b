/*
 * explain.c: what EXPLAIN shows of a foreign scan, UPDATE or DELETE.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#include "exec/callbacks.h"
#include "exec/change.h"
#include "exec/secrets.h"
#include "exec/scan.h"
#include "rewrite/rewrite.h"
#include "rewrite/tree.h"

static bool
add_table_name(Node *node, int depth, void *names)
{
    if (is_foreign_table(node))
        *(List **) names =
            lappend(*(List **) names, (char *) quote_identifier(get_rel_name(((RangeTblEntry *) node)->relid)));
    return false;
}

static void
explain_tables(const RemoteScan *scan, ExplainState *es)
{
    List *names = NIL;

    (void) find_node((Node *) scan->plan.query, add_table_name, &names);
    ExplainPropertyList("Tables", names, es);
}

static void
explain_notes(const RemoteScan *scan, ExplainState *es)
{
    List *notes = NIL;
    ListCell *cell;

    foreach(cell, scan->plan.notes)
    {
        if (es->format == EXPLAIN_FORMAT_TEXT)
            ExplainPropertyText("Not Sent", strVal(lfirst(cell)), es);
        else
            notes = lappend(notes, strVal(lfirst(cell)));
    }
    if (notes != NIL)
        ExplainPropertyList("Not Sent", notes, es);
}

/* A subquery's result is not known without running it, nor is a parameter in a generic plan that has no values. */
static bool
knows_values(const ForeignScanState *node)
{
    return ((ForeignScan *) node->ss.ps.plan)->fdw_exprs == NIL ||
           (!has_values_from_rows(node) && node->ss.ps.state->es_param_list_info != NULL);
}

static void
explain_sql(const ForeignScanState *node, const char *sql, ExplainState *es)
{
    const EState *estate = node->ss.ps.state;

    if (!es->verbose || sql == NULL)
        return;
    if (!(estate->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY) && may_send_hidden_values(node))
        ExplainPropertyText("Remote Values", "may be from hidden rows, so the SQL is not shown", es);
    else
        ExplainPropertyText("Remote SQL", sql, es);
}

static void
rehearse_with_values(ForeignScanState *node, Statement *statement, Query *query, List *parameters, ExplainState *es)
{
    Rewrite rewrite = {.statement = statement, .knows_values = knows_values(node)};

    if (rewrite.knows_values)
        rewrite.values = parameter_values(parameters, node->ss.ps.ps_ExprContext);
    rewrite_query(&rewrite, query);
    if (statement->has_stand_ins)
        ExplainPropertyText("Remote Values", "not known yet, so the SQL has stand-ins", es);
}

static void
rehearse_scan(ForeignScanState *node, RemoteScan *scan, ExplainState *es)
{
    Statement statement = {.account = scan->account, .uses = scan->plan.uses, .is_rehearsal = true};

    rehearse_with_values(node, &statement, scan->plan.keyed != NULL ? scan->plan.keyed : scan->plan.query,
                         scan->parameters, es);
    scan->sql = deparse_statement(&statement) ? statement.sql : NULL;
    scan->refusal = statement.refusal;
}

static void
explain_keys(const RemoteScan *scan, ExplainState *es)
{
    if (scan->keys_sent >= 0)
        ExplainPropertyInteger("Keys Sent", NULL, scan->keys_sent, es);
    if (scan->why_no_keys != NULL)
        ExplainPropertyText("Keys Not Sent", scan->why_no_keys, es);
    if (scan->lookups.run != NULL)
        ExplainPropertyText("Lookups Stopped", "it became cheaper to fetch the rows once", es);
}

static void
explain_stats(const RemoteScan *scan, ExplainState *es)
{
    QueryStats stats = scan_stats(scan);

    if (scan->nqueries > 1)
        ExplainPropertyInteger("Remote Queries", NULL, scan->nqueries, es);
    ExplainPropertyText("Remote Query ID", stats.id, es);
    ExplainPropertyUInteger("Remote Rows Read", NULL, stats.read_rows, es);
    ExplainPropertyUInteger("Remote Bytes Read", NULL, stats.read_bytes, es);
    ExplainPropertyUInteger("Rows Received", NULL, stats.received_rows, es);
    ExplainPropertyUInteger("Bytes Received", NULL, stats.received_bytes, es);
}

/* A scan that could have run and did not has no SQL, and auto_explain must not make it contact the server. */
static void
explain_scan(ForeignScanState *node, ExplainState *es)
{
    RemoteScan *scan = node->fdw_state;

    if (node->ss.ss_currentRelation == NULL)
        explain_tables(scan, es);
    if (es->verbose && (node->ss.ps.state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY))
        rehearse_scan(node, scan, es);
    explain_sql(node, scan->sql, es);
    if (es->verbose)
        explain_notes(scan, es);
    if (scan->plan.misses_preloading)
        ExplainPropertyText(
            "Hint", "add chc_fdw to session_preload_libraries, or a session's first statement is not sent whole", es);
    if (scan->refusal != NULL)
        ExplainPropertyText("Planned Again", scan->refusal, es);
    explain_keys(scan, es);
    if (es->analyze && scan->sql != NULL)
        explain_stats(scan, es);
}

static void
explain_change(ForeignScanState *node, ExplainState *es)
{
    const RemoteChange *change = node->fdw_state;
    const char *sql = change->sql;

    if (es->verbose && (node->ss.ps.state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY))
    {
        Statement statement = {.is_rehearsal = true};

        rehearse_with_values(node, &statement, change->plan.query, change->parameters, es);
        sql = rehearse_change(node, statement.query);
    }
    explain_sql(node, sql, es);
}

void
add_explain_callbacks(FdwRoutine *routine)
{
    routine->ExplainForeignScan = explain_scan;
    routine->ExplainDirectModify = explain_change;
}
