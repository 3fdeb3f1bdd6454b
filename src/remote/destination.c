/*
 * destination.c: compare and copy destinations, and start statements on them.
 */
#include "postgres.h"

#include "convert/names.h"
#include "convert/printable.h"
#include "remote/definition.h"
#include "remote/destination.h"
#include "remote/exception.h"
#include "remote/quote.h"

Destination
copy_destination(const Destination *destination)
{
    Destination copy = {.login = copy_login(&destination->login),
                        .name = copy_table_name(CurrentMemoryContext, destination->name),
                        .label = pstrdup(destination->label),
                        .keeps_order = destination->keeps_order};
    ListCell *cell;

    foreach(cell, destination->columns)
    {
        const WireColumn *column = lfirst(cell);
        WireColumn *kept = palloc(sizeof(*kept));

        *kept = (WireColumn){pstrdup(column->name), pstrdup(column->type)};
        copy.columns = lappend(copy.columns, kept);
    }
    return copy;
}

bool
is_same_table(const Destination *a, const Destination *b)
{
    return same_table_name(a->name, b->name) &&
           have_common_endpoint(a->login.options.endpoints, b->login.options.endpoints);
}

static bool
is_same_login(const Options *a, const Options *b)
{
    ListCell *left, *right;

    forboth(left, a->settings, right, b->settings)
    {
        const chc_setting *x = lfirst(left), *y = lfirst(right);

        if (strcmp(x->name, y->name) != 0 || strcmp(x->value, y->value) != 0)
            return false;
    }
    return list_length(a->settings) == list_length(b->settings) && strcmp(a->user, b->user) == 0 &&
           strcmp(a->password, b->password) == 0;
}

bool
is_same_destination(const Destination *a, const Destination *b)
{
    ListCell *left, *right;

    if (!is_same_table(a, b) || list_length(a->columns) != list_length(b->columns))
        return false;
    forboth(left, a->columns, right, b->columns)
    {
        const WireColumn *x = lfirst(left), *y = lfirst(right);

        if (strcmp(x->name, y->name) != 0 || strcmp(x->type, y->type) != 0)
            return false;
    }
    return is_same_login(&a->login.options, &b->login.options);
}

static char *
local_name(const WireColumn *column)
{
    return local_spelling(chc_bytes_of(column->name));
}

/* The server would convert the values, wrapping those that no longer fit. */
static void
check_header(const Destination *destination, const chc_block *header)
{
    ListCell *cell;

    foreach(cell, destination->columns)
    {
        const WireColumn *column = lfirst(cell);
        const chc_type *found = header->columns[foreach_current_index(cell)].type;
        chc_type expected = {.name = chc_bytes_of(column->type)};

        if (chc_compare_bytes(found->name, expected.name) == 0)
            continue;
        definition_forget_all();
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("remote column \"%s\" of foreign table \"%s\" was altered after rows were written",
                       local_name(column), destination->label),
                errdetail("Its type was %s, and is now %s.", printable_type(&expected), printable_type(found)));
    }
}

RemoteQuery *
start_insert(const Destination *destination, int patience_ms)
{
    StringInfoData sql;
    ListCell *cell;

    initStringInfo(&sql);
    appendStringInfo(&sql, "INSERT INTO %s (", table_name_sql(destination->name));
    foreach(cell, destination->columns)
    {
        appendStringInfoString(&sql, foreach_current_index(cell) > 0 ? ", " : "");
        append_identifier(&sql, local_name(lfirst(cell)));
    }
    appendStringInfoString(&sql, ") VALUES");

    RemoteQuery *query = query_start(&(Request){.login = &destination->login,
                                                .purpose = PURPOSE_INSERT,
                                                .sql = sql.data,
                                                .ncolumns = list_length(destination->columns),
                                                .patience_ms = patience_ms});

    check_header(destination, query_header(query));
    return query;
}

typedef struct ChangeRequest
{
    Request request;
    const char *other_sql;
    char mark[QUERY_ID_SIZE]; /* by which its mutation is known */
} ChangeRequest;

/* A mutation that has failed is tried for ever, and blocks all later ones. */
static void
kill_if_failed(const ChangeRequest *change)
{
    query_run(&(Request){
        .login = change->request.login,
        .sql = psprintf("KILL MUTATION WHERE position(command, '%s') > 0 AND latest_fail_reason != ''", change->mark),
        .patience_ms = change->request.login->options.commit_timeout_ms,
        .withdraws = does_without});
}

static bool
amend_change(Request *request, const chc_exception *exception)
{
    ChangeRequest *change = (ChangeRequest *) request;
    int sqlstate = exception_sqlstate(exception);

    if (exception->code == UNFINISHED)
        kill_if_failed(change);
    if (change->other_sql == NULL ||
        (sqlstate != ERRCODE_FEATURE_NOT_SUPPORTED && sqlstate != ERRCODE_INVALID_PARAMETER_VALUE))
        return false;
    request->sql = change->other_sql;
    change->other_sql = NULL;
    return true;
}

static const char *
marked(const Change *change, const char *sql, const char *mark)
{
    return sql != NULL && change->is_mutation ? psprintf("%s AND NOT ignore('%s')", sql, mark) : sql;
}

void
run_change(const Change *change, int patience_ms)
{
    ChangeRequest sent = {.request = {.login = &change->destination.login,
                                      .purpose = PURPOSE_CHANGE,
                                      .patience_ms = patience_ms,
                                      .amend = amend_change}};

    next_query_id(sent.mark);
    sent.request.sql = marked(change, change->sql, sent.mark);
    sent.other_sql = marked(change, change->other_sql, sent.mark);
    query_run(&sent.request);
}
