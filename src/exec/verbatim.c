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
#include "remote/setting_list.h"

typedef struct VerbatimRequest
{
    Request request;
    chc_setting read_only;
} VerbatimRequest;

/* Level 2 allows a SETTINGS clause and table functions, but is refused to a user who has level 1. */
static bool
try_stricter(Request *request, const chc_exception *exception)
{
    chc_setting *setting = &((VerbatimRequest *) request)->read_only;

    if (*setting->value == '1' || !exception_refuses_setting(exception, setting->name))
        return false;
    setting->value = "1";
    return true;
}

static RemoteQuery *
start_query(Account account, const char *sql, int ncolumns)
{
    Login login = pool_login(account);
    VerbatimRequest sent = {{.login = &login, .sql = sql, .is_verbatim = true, .amend = try_stricter},
                            {.name = "readonly", .value = "2"}};
    const chc_setting *given = find_setting(login.options.settings, sent.read_only.name);

    if (given != NULL && strcmp(given->value, "1") == 0)
        sent.read_only.value = "1";
    login.options.settings = lappend(list_delete_ptr(login.options.settings, (void *) given), &sent.read_only);

    RemoteQuery *query = query_start(&sent.request);
    size_t found = query_header(query)->ncolumns;

    /* The error closes the connection, whose session the statement may have changed. */
    if (found == 0)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("the ClickHouse statement returns no rows"),
                errhint("Run it with chc_fdw_exec."));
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
    Rows *rows = rows_as_declared(start_query(account, sql, result->setDesc->natts), result->setDesc, "chc_fdw_query");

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
