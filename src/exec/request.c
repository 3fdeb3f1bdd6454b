/*
 * request.c: write a scan's SQL from the cached definitions, and again if the server shows that we knew too little.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/timestamp.h"

#include "deparse/rules.h"
#include "exec/request.h"
#include "remote/exception.h"
#include "remote/settings.h"

#define MAX_DEFINITION_AGE_MS 1000

static bool
has_final(const TableUse *table)
{
    return table->is_final && table->engine >= ENGINE_REPLACING;
}

/*
 * A table without FINAL may just have been exchanged for one that needs it. The setting `final`, which the server
 * applies only where it can, covers that at no cost. But it would reach into a view, as the keyword does on some
 * servers, and into a table that is to be read as stored.
 */
static const char *
final_setting(List *tables)
{
    bool is_wanted = false, is_barred = false;
    ListCell *cell;

    foreach(cell, tables)
    {
        const TableUse *table = lfirst(cell);

        if (!table->is_final)
            return "0";
        is_wanted |= !has_final(table);
        is_barred |= table->engine == ENGINE_VIEW;
    }
    return is_wanted && !is_barred ? "1" : NULL;
}

/* Returns whether any has changed. */
static bool
verify_tables(ScanRequest *scan)
{
    const char *final = scan->request.final;
    bool is_covered =
        final != NULL && *final == '1' && !(pool_refused_settings(scan->request.account) & OPTIONAL_FINAL);
    bool has_changed = false;
    ListCell *cell;

    foreach(cell, scan->statement.tables)
    {
        const TableUse *table = lfirst(cell);
        bool is_exposed = table->is_fragile || (table->is_final && !has_final(table) && !is_covered);

        scan->request.is_refused_late |= has_final(table) && !definition_holds_rows(&table->relation);
        if (table->is_looked_up)
            has_changed |= definition_verify(
                &table->relation,
                TimestampTzPlusMilliseconds(scan->started_at, is_exposed ? 0 : -MAX_DEFINITION_AGE_MS));
    }
    return has_changed;
}

/* Returns whether the SQL has changed. */
static bool
write_request(ScanRequest *scan)
{
    const char *before = scan->request.sql;

    do
    {
        scan->statement = scan->given;
        (void) deparse_statement(&scan->statement);
        scan->request.final = final_setting(scan->statement.tables);
        scan->request.is_refused_late = false;
    } while (verify_tables(scan));
    scan->request.sql = scan->statement.sql;
    scan->request.ncolumns = scan->statement.ncolumns;
    scan->request.externals = scan->statement.externals;
    scan->request.aggregates = scan->statement.aggregates;
    scan->request.keeps_join_order = scan->statement.keeps_join_order;
    scan->request.is_withdrawn = scan->statement.refusal != NULL;
    return before == NULL || strcmp(before, scan->request.sql) != 0;
}

/* Of several tables, it is not known which is to blame. Each is then scanned on its own. */
static bool
drop_final(ScanRequest *scan)
{
    ListCell *cell;

    foreach(cell, scan->statement.tables)
    {
        const TableUse *table = lfirst(cell);

        if (has_final(table) && !definition_verify(&table->relation, scan->started_at) &&
            list_length(scan->statement.tables) == 1)
            definition_refuses_final(&table->relation);
    }
    return write_request(scan);
}

/* A change of a column's type can show as any error. */
static bool
refresh(ScanRequest *scan)
{
    ListCell *cell;

    if (scan->is_refreshed)
        return false;
    scan->is_refreshed = true;
    foreach(cell, scan->statement.tables)
    {
        const TableUse *table = lfirst(cell);

        if (table->is_looked_up && !definition_verify(&table->relation, scan->started_at))
            definition_forget_columns(&table->relation);
    }
    return write_request(scan);
}

/* Each remedy is tried once. Not every engine and version can select subcolumns, nor can every user. */
static bool
amend(Request *request, const chc_exception *exception)
{
    ScanRequest *scan = (ScanRequest *) request;
    int sqlstate = exception_sqlstate(exception);
    bool is_about_column = sqlstate == ERRCODE_UNDEFINED_COLUMN || sqlstate == ERRCODE_INSUFFICIENT_PRIVILEGE ||
                           sqlstate == ERRCODE_DATATYPE_MISMATCH;

    if (refused_optional_setting(exception) != 0)
        return write_request(scan);
    if (exception->code == ILLEGAL_FINAL)
        return drop_final(scan);
    if (exception->code == THROW_IF)
        return false;
    if (is_about_column && scan->given.sample.of_granules > 0)
    {
        scan->given.sample.of_granules = 0;
        return write_request(scan);
    }
    scan->given.needs_columns |= is_about_column;
    if (refresh(scan))
        return true;
    scan->given.whole_only |= is_about_column;
    return is_about_column && write_request(scan);
}

/* A doubt or an overflow comes before any row is used, as the scan holds them back. The rest come before the header. */
static bool
withdraws(Request *request, const chc_exception *exception)
{
    ScanRequest *scan = (ScanRequest *) request;

    if (scan->statement.may_overflow && (exception->code == DECIMAL_OVERFLOW || exception->code == ILLEGAL_DIVISION))
    {
        scan->given.needs_width = true;
        scan->statement.refusal = "a sum needs wider numbers";
    }
    else if (scan->statement.has_doubts && exception_sqlstate(exception) == ERRCODE_DOUBT)
        scan->statement.refusal = "a row has a value for which ClickHouse cannot compute PostgreSQL's answer";
    else if (scan->may_drop_keys && exception->code == SET_SIZE_LIMIT_EXCEEDED)
        scan->statement.refusal = "they are more than ClickHouse's settings allow in a set";
    else if (scan->may_withdraw && exception_rejects_sql(exception))
        scan->statement.refusal = psprintf("ClickHouse rejected the statement with error code %d", exception->code);
    return scan->statement.refusal != NULL;
}

/* A setting may take LowCardinality off on the way. Only an Enum's name says more than the rest. */
static bool
is_as_assumed(const chc_type *found, const chc_type *assumed)
{
    const chc_type *a = chc_type_unwrap(found), *b = chc_type_unwrap(assumed);

    return chc_type_is_nullable(found) == chc_type_is_nullable(assumed) && a->kind == b->kind && a->width == b->width &&
           a->scale == b->scale && (a->kind != CHC_ENUM || chc_compare_bytes(a->name, b->name) == 0);
}

/* Whether a column has changed its type, or holds states and was asked for without knowing that. */
static bool
is_surprising(const chc_block *header, List *fields)
{
    const chc_column *column = header->columns;
    ListCell *cell;

    foreach(cell, fields)
    {
        const Field *field = lfirst(cell);

        if (column->type->kind == CHC_AGGREGATE_FUNCTION ||
            (field->assumed != NULL && !is_as_assumed(column->type, field->assumed)))
            return true;
        column += list_length(field->sql);
    }
    return false;
}

static RemoteQuery *
send_request(ScanRequest *scan)
{
    (void) write_request(scan);
    return scan->request.is_withdrawn ? NULL : query_start(&scan->request);
}

RemoteQuery *
request_start(ScanRequest *scan)
{
    Account account = scan->given.account;

    scan->request = (Request){.account = account,
                              .has_user_settings = true,
                              .is_secret = scan->is_secret || !has_privs_of_role(GetOuterUserId(), account.userid),
                              .amend = amend,
                              .withdraws = withdraws};
    scan->started_at = GetCurrentTimestamp();

    RemoteQuery *query = send_request(scan);

    if (query != NULL && is_surprising(query_header(query), scan->statement.fields))
    {
        query_end(query);
        scan->given.needs_columns = scan->given.checks_in_sql = true;
        scan->is_refreshed = false;
        (void) refresh(scan);
        query = send_request(scan);
    }
    scan->may_withdraw = false;
    if (query != NULL)
        count_rules(scan->statement.rules);
    return query;
}
