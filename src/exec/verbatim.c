/*
 * verbatim.c: run a user's own SELECT. It is made read-only, so that it is as safe to repeat as a scan.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"

#include "exec/rows.h"
#include "exec/verbatim.h"
#include "remote/exception.h"
#include "remote/option_values.h"
#include "remote/setting_list.h"

typedef struct VerbatimRequest
{
    Request request;
    chc_setting read_only;
    bool is_amended;
} VerbatimRequest;

/* Level 2 allows a SETTINGS clause and table functions, but is refused to a user who has level 1. */
static bool
try_stricter(Request *request, const chc_exception *exception)
{
    VerbatimRequest *sent = (VerbatimRequest *) request;
    chc_setting *setting = &sent->read_only;

    if (*setting->value == '1' || !exception_refuses_setting(exception, setting->name))
        return false;
    setting->value = "1";
    sent->is_amended = true;
    return true;
}

static bool
is_one_of(const char *word, size_t len, const char *const *words)
{
    while (*words != NULL && (strlen(*words) != len || pg_strncasecmp(word, *words, len) != 0))
        words++;
    return *words != NULL;
}

/*
 * The setting lets through some that write, such as BACKUP and INSERT INTO FUNCTION. WITH or a comment may lead up to
 * one, which parentheses make a syntax error.
 */
static const char *
reading_statement(const char *given)
{
    static const char *const reading[] = {"select", "show", "desc", "describe", "explain", "exists", NULL};
    static const char *const doubtful[] = {"with", "from", "", NULL};
    const char *sql = "";
    size_t len = 0;

    (void) parse_query(given, (void *) &sql);
    while (isalpha((unsigned char) sql[len]))
        len++;
    if (is_one_of(sql, len, reading))
        return sql;
    if (*sql == '\0' || !is_one_of(sql, len, doubtful))
        ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
                errmsg("chc_fdw_query runs only SELECT, SHOW, DESCRIBE, EXPLAIN and EXISTS"),
                errhint("Run other statements with chc_fdw_exec."));
    return psprintf("(%s\n)", sql);
}

static RemoteQuery *
start_query(Account account, const char *sql, int ncolumns)
{
    Login login = pool_login(account);
    VerbatimRequest sent = {
        {.login = &login, .sql = sql, .has_user_settings = true, .is_verbatim = true, .amend = try_stricter},
        {.name = "readonly", .value = "2"},
        false};
    const chc_setting *given = find_setting(login.options.settings, sent.read_only.name);

    if (login.pool->is_read_only || (given != NULL && strcmp(given->value, "1") == 0))
        sent.read_only.value = "1";
    login.options.settings = lappend(list_delete_ptr(login.options.settings, (void *) given), &sent.read_only);

    RemoteQuery *query = query_start(&sent.request);
    size_t found = query_header(query)->ncolumns;

    if (sent.is_amended && login.generation == login.pool->generation)
        login.pool->is_read_only = true;
    if (found != (size_t) ncolumns)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the ClickHouse query returns %zu columns, but the column list has %d", found, ncolumns));
    return query;
}

Datum
return_remote_rows(FunctionCallInfo fcinfo, Account account, const char *sql)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

    if (get_call_result_type(fcinfo, NULL, NULL) != TYPEFUNC_COMPOSITE)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("chc_fdw_query needs a column list"),
                errhint("Write SELECT * FROM chc_fdw_query(...) AS t (name type, ...)."));
    InitMaterializedSRF(fcinfo, 0);

    TupleTableSlot *slot = MakeSingleTupleTableSlot(result->setDesc, &TTSOpsVirtual);
    Rows *rows = rows_as_declared(start_query(account, reading_statement(sql), result->setDesc->natts), result->setDesc,
                                  "chc_fdw_query");

    while (rows_next(rows, ExecClearTuple(slot)))
    {
        CHECK_FOR_INTERRUPTS();
        if (rows->has_misfits)
            rows_raise_misfit(rows);
        tuplestore_puttupleslot(result->setResult, slot);
    }
    rows_close(rows);
    ExecDropSingleTupleTableSlot(slot);
    return (Datum) 0;
}
