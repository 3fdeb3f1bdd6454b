/*
 * query_failure.c: the error for a query that has failed, with as much as its user may see.
 */
#include "postgres.h"

#include "remote/exception.h"
#include "remote/query_state.h"
#include "remote/user_settings.h"

#define NOTABLE_PAUSE_MS 1000

static void
show_remote_sql(void *arg)
{
    const RemoteQuery *query = arg;

    if (query->sql != NULL)
        errcontext("remote SQL: %s", query->sql);
}

static const char *
hint_for(const RemoteQuery *query, const chc_error *err)
{
    if (query->conn->socket.has_timed_out)
        return query->has_own_patience ? NULL : "The option \"receive_timeout\" sets how long a server may be silent.";
    if (query->purpose != PURPOSE_READ || query->longest_pause_ms < NOTABLE_PAUSE_MS ||
        (err->code != CHC_ERR_IO && err->code != CHC_ERR_PROTOCOL))
        return NULL;
    return psprintf("The result was not read for %ld s. ClickHouse drops one after its setting send_timeout.",
                    query->longest_pause_ms / 1000);
}

void
raise_query_failure(RemoteQuery *query, const chc_error *err)
{
    const Connection *conn = query->conn;
    ErrorContextCallback context = {.previous = error_context_stack, .callback = show_remote_sql, .arg = query};

    error_context_stack = &context;
    if (err->code == CHC_ERR_SERVER)
    {
        explain_refused_setting(&conn->client.exception, conn->server_name);
        explain_refused_user_setting(&conn->client.exception, query->settings, conn->server_name);
        if (query->is_secret)
            raise_exception_secretly(&conn->client.exception, conn->server_name);
    }
    if (err->code == CHC_ERR_IO)
        pool_note_loss(conn);
    if (query->is_statement && (err->code == CHC_ERR_IO || err->code == CHC_ERR_PROTOCOL))
        ereport(ERROR, errcode(ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN),
                errmsg("lost the connection to server \"%s\": %s", conn->server_name, describe_error(err)),
                errdetail("ClickHouse may have run some or all of the statement, or yet do so."));
    connection_raise(conn, err, hint_for(query, err));
    error_context_stack = context.previous;
}
