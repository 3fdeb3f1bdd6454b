/*
 * query.c: the life of a remote query.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "convert/printable.h"
#include "remote/exception.h"
#include "remote/pool.h"
#include "remote/query.h"
#include "remote/quote.h"
#include "remote/settings.h"

#define MAX_LOG_LINE 4096
#define END_GRACE_MS 5

struct RemoteQuery
{
    MemoryContext context; /* the parent of the connection's */
    Connection *conn;
    const char *sql;
    bool is_statement; /* run for its effect. Its text is the user's own, and could hold a password */
    chc_packet packet; /* the last one received */
};

static void
show_remote_sql(void *arg)
{
    const RemoteQuery *query = arg;

    if (!query->is_statement)
        errcontext("remote SQL: %s", query->sql);
}

static void
raise_failure(RemoteQuery *query, const chc_error *err)
{
    ErrorContextCallback context = {.previous = error_context_stack, .callback = show_remote_sql, .arg = query};

    error_context_stack = &context;
    if (err->code == CHC_ERR_SERVER)
        explain_refused_setting(&query->conn->client.exception, query->conn->server_name);
    connection_raise(query->conn, err);
    error_context_stack = context.previous;
}

/* Receives up to the next header, rows or end. */
static int
receive(RemoteQuery *query, chc_error *err)
{
    chc_packet *packet = &query->packet;

    do
    {
        CHC_TRY(chc_client_receive(&query->conn->client, packet, err));
        if (packet->kind == CHC_PACKET_WANTS_ROWS)
            return chc_fail(err, CHC_ERR_UNSUPPORTED, "the statement is an INSERT without its data");
        for (size_t row = 0; packet->kind == CHC_PACKET_LOG && row < packet->block.nrows; row++)
            ereport(DEBUG1,
                    errmsg_internal("ClickHouse log: %s", printable(chc_log_line(&packet->block, row), MAX_LOG_LINE)));
    } while (packet->kind == CHC_PACKET_LOG || packet->kind == CHC_PACKET_PROGRESS);
    if (packet->kind == CHC_PACKET_END)
        query->conn->busy = false;
    return CHC_OK;
}

static int
send_and_receive(RemoteQuery *query, chc_error *err)
{
    Connection *conn = query->conn;
    chc_query request = {.sql = to_remote_encoding(query->sql), .drops_rows = query->is_statement};

    choose_settings(&request, conn->pool->compression_is_fixed ? NULL : &conn->client.compression);
    conn->busy = true;
    CHC_TRY(chc_client_send_query(&conn->client, &request, err));
    return receive(query, err);
}

/* Leaves the first header, or the end, in query->packet. */
static RemoteQuery *
begin(Oid serverid, Oid userid, const char *sql, bool is_statement)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw query", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    RemoteQuery *query = palloc0(sizeof(*query));
    chc_error err;

    query->context = context;
    query->sql = pstrdup(sql);
    query->is_statement = is_statement;
    query->conn = pool_take(serverid, userid);
    while (send_and_receive(query, &err) != CHC_OK)
    {
        Pool *pool = query->conn->pool;

        /* A read-only user takes the compression that the server chooses. Asking first would cost everyone a trip. */
        if (err.code != CHC_ERR_SERVER || pool->compression_is_fixed ||
            !exception_refuses_setting(&query->conn->client.exception, COMPRESSION_SETTING))
            raise_failure(query, &err);
        pool->compression_is_fixed = true;
        connection_close(query->conn);
        query->conn = pool_take(serverid, userid);
    }
    MemoryContextSwitchTo(caller);
    return query;
}

RemoteQuery *
query_start(Oid serverid, Oid userid, const char *sql, size_t ncolumns)
{
    RemoteQuery *query = begin(serverid, userid, sql, false);
    chc_error err;

    if (query->packet.kind != CHC_PACKET_HEADER || query->packet.block.ncolumns != ncolumns)
    {
        chc_set_error(&err, CHC_ERR_PROTOCOL, "the result does not have the %zu columns asked for", ncolumns);
        raise_failure(query, &err);
    }
    return query;
}

const chc_block *
query_header(const RemoteQuery *query)
{
    return &query->conn->client.header;
}

const chc_block *
query_next(RemoteQuery *query)
{
    chc_error err;

    if (!query->conn->busy)
        return NULL;

    /* A cursor that fails under a savepoint keeps its memory until it is closed. The server must not wait so long. */
    PG_TRY();
    {
        if (receive(query, &err) != CHC_OK)
            raise_failure(query, &err);
    }
    PG_CATCH();
    {
        connection_close(query->conn);
        query->conn = NULL;
        PG_RE_THROW();
    }
    PG_END_TRY();
    return query->packet.kind == CHC_PACKET_ROWS ? &query->packet.block : NULL;
}

/*
 * A reader often stops with just the end of the stream unread, as under LIMIT 1 or EXISTS, and a short wait then saves
 * the connection. If more rows come, hanging up is quicker than waiting for the server to notice a cancel.
 */
void
query_end(RemoteQuery *query)
{
    chc_error ignored;

    if (query->conn != NULL)
    {
        if (query->conn->busy)
        {
            socket_set_timeout(&query->conn->socket, END_GRACE_MS);
            (void) receive(query, &ignored);
        }
        pool_give_back(query->conn);
    }
    MemoryContextDelete(query->context);
}

/* The connection is not reused, since the statement may have changed its session with SET or USE. */
void
query_execute(Oid serverid, Oid userid, const char *sql)
{
    RemoteQuery *query = begin(serverid, userid, sql, true);

    while (query->conn->busy)
        (void) query_next(query);
    MemoryContextDelete(query->context);
}
