/*
 * query.c: the life of a remote query.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "convert/printable.h"
#include "convert/varlena.h"
#include "remote/exception.h"
#include "remote/pool.h"
#include "remote/query_state.h"
#include "remote/quote.h"
#include "remote/user_settings.h"

#define MAX_LOG_LINE 4096
#define END_GRACE_MS 5

static bool
withdraw(RemoteQuery *query, const chc_error *err)
{
    Request *request = query->request;

    if (request != NULL && err->code == CHC_ERR_SERVER)
        query->is_withdrawn = request->is_withdrawn = request->withdraws(request, &query->conn->client.exception);
    return query->is_withdrawn;
}

static int
receive_one(RemoteQuery *query, chc_error *err)
{
    chc_packet *packet = &query->packet;

    CHC_TRY(chc_client_receive(&query->conn->client, packet, err));
    query->heard_at = GetCurrentTimestamp();
    progress_report(query->progress, query->conn);
    if (packet->kind == CHC_PACKET_WANTS_ROWS && query->purpose != PURPOSE_INSERT)
        return chc_fail(err, CHC_ERR_UNSUPPORTED, "the statement is an INSERT without its data");
    for (size_t row = 0; packet->kind == CHC_PACKET_LOG && row < packet->block.nrows; row++)
        ereport(DEBUG1,
                errmsg_internal("ClickHouse log: %s", printable(chc_log_line(&packet->block, row), MAX_LOG_LINE)));
    if (packet->kind == CHC_PACKET_END)
        query->conn->busy = false;
    return CHC_OK;
}

static bool
has_input(const Connection *conn)
{
    return chc_client_has_input(&conn->client) || !socket_is_quiet(&conn->socket);
}

static bool
has_block(const RemoteQuery *query)
{
    return query->packet.kind == CHC_PACKET_HEADER || query->packet.kind == CHC_PACKET_ROWS;
}

/* Receives up to the next header, rows or end. */
static int
receive(RemoteQuery *query, chc_error *err)
{
    do
        CHC_TRY(receive_one(query, err));
    while (query->conn->busy && !has_block(query));
    return CHC_OK;
}

/* A server that hangs up has often said why. */
static int
explain_failed_send(RemoteQuery *query, int status, chc_error *err)
{
    chc_error cause;

    if (status != CHC_ERR_IO)
        return status;

    bool has_timed_out = query->conn->socket.has_timed_out;

    socket_set_timeout(&query->conn->socket, END_GRACE_MS);
    if (receive(query, &cause) == CHC_ERR_SERVER)
        *err = cause;
    query->conn->socket.has_timed_out = has_timed_out;
    query->conn->busy = true;
    return err->code;
}

/* What the server sends meanwhile is read, or both sides could wait to write. */
static int
send_block(RemoteQuery *query, const char *table, chc_bytes frames, chc_error *err)
{
    Connection *conn = query->conn;

    while (conn->busy && has_input(conn))
        CHC_TRY(receive_one(query, err));
    if (!conn->busy)
        return chc_fail(err, CHC_ERR_PROTOCOL, "the query ended before it had all its data");
    progress_report(query->progress, conn);
    return explain_failed_send(query, chc_client_send_block(&conn->client, table, frames, err), err);
}

static int
send_external(RemoteQuery *query, const External *table, chc_error *err)
{
    BlockReader *reader = table->unframed == NIL ? blocks_open(table->blocks) : NULL;
    chc_output out = {.allocator = &query->conn->allocator};
    ListCell *cell;

    for (chc_bytes frames; reader != NULL && (frames = blocks_next(reader)).data != NULL;)
        CHC_TRY(send_block(query, table->name, frames, err));
    foreach(cell, table->unframed)
    {
        chc_bytes block = {VARDATA(lfirst(cell)), VARSIZE(lfirst(cell)) - VARHDRSZ};
        int status = send_block(query, table->name, frame_block(&out, block, query->conn->client.compression), err);

        chc_output_free(&out);
        CHC_TRY(status);
    }
    return CHC_OK;
}

static int
send_externals(RemoteQuery *query, List *externals, chc_error *err)
{
    ListCell *cell;

    foreach(cell, externals)
        CHC_TRY(send_external(query, lfirst(cell), err));
    return externals != NIL ? chc_client_end_data(&query->conn->client, err) : CHC_OK;
}

/* Whether it has no effect up to its header. An INSERT has sent no rows by then. */
static bool
is_repeatable(const RemoteQuery *query)
{
    return !query->is_statement && query->purpose != PURPOSE_CHANGE;
}

/* A running SELECT reports its progress ten times a second. Other statements may work for hours without a word. */
static Connection *
take_connection(RemoteQuery *query, const Request *request)
{
    Login login =
        request->login != NULL ? impatient_login(request->login, request->patience_ms) : pool_peek(request->account);
    Connection *conn = pool_take(&login, !is_repeatable(query));

    if (query->has_own_patience)
        connection_set_patience(conn, request->patience_ms, false);
    else
        connection_set_patience(conn, login.options.receive_timeout_ms,
                                query->is_statement || query->purpose != PURPOSE_READ);
    conn->socket.received_bytes = conn->socket.sent_bytes = 0;
    return conn;
}

static int
send_and_receive(RemoteQuery *query, const Request *request, chc_error *err)
{
    Connection *conn = query->conn = take_connection(query, request);
    chc_query message = {.id = query->stats.id,
                         .sql = to_remote_encoding(request->sql),
                         .drops_rows = query->is_statement || request->purpose != PURPOSE_READ,
                         .has_tables = request->externals != NIL};
    SettingNeeds needs = {
        .purpose = request->purpose,
        .compression = conn->client.compression,
        .final = request->final,
        .aggregates = request->aggregates,
        .keeps_join_order = request->keeps_join_order,
        .reads_tables = request->has_user_settings,
        .of_user = request->login != NULL       ? request->login->options.settings
                   : request->has_user_settings ? user_settings(conn->options.settings)
                                                : NIL,
    };

    query->sql = request->is_verbatim || request->is_secret ? NULL : pstrdup(request->sql);
    query->settings = needs.of_user;
    next_query_id(query->stats.id);
    choose_settings(&message, &needs, conn->pool->refused_settings);
    query->progress = progress_start(conn->server_name, query->stats.id);
    conn->busy = true;
    CHC_TRY(chc_client_send_query(&conn->client, &message, err));
    CHC_TRY(send_externals(query, request->externals, err));
    CHC_TRY(receive(query, err));
    query->ncolumns = query->packet.kind == CHC_PACKET_HEADER ? query->packet.block.ncolumns : 0;
    query->is_ahead = request->is_refused_late && conn->busy;
    return query->is_ahead ? receive(query, err) : CHC_OK;
}

/* A read-only user does without the optional settings. Asking first would cost everyone a trip. */
static bool
can_retry(const Connection *conn, Request *request)
{
    unsigned refused = refused_optional_setting(&conn->client.exception) & ~conn->pool->refused_settings;

    conn->pool->refused_settings |= refused;
    return (request->amend != NULL && request->amend(request, &conn->client.exception)) ||
           (refused & ~OPTIONAL_AGGREGATES) != 0;
}

/* A server that has gone silent would be so again, but another host may not. */
static bool
can_reconnect(const RemoteQuery *query, const chc_error *err)
{
    const Connection *conn = query->conn;

    if (err->code == CHC_ERR_SERVER) /* these end a session that is too old, before its query starts */
        return is_repeatable(query) && (conn->client.exception.code == TCP_CONNECTION_LIMIT_REACHED ||
                                        conn->client.exception.code == USER_EXPIRED);
    return err->code == CHC_ERR_IO && is_repeatable(query) &&
           (!conn->socket.has_timed_out || list_length(conn->options.endpoints) > 1);
}

/* Closes the connection before the query's memory goes. */
static void
hang_up(RemoteQuery *query)
{
    progress_end(query->progress);
    connection_close(query->conn);
    query->conn = NULL;
}

/* Returns NULL if the request is withdrawn. It reconnects only once, since the query may be what kills the server. */
static RemoteQuery *
begin(Request *request, bool is_statement)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw query", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    RemoteQuery *query = palloc0(sizeof(*query));
    bool has_reconnected = false;
    chc_error err;

    query->context = context;
    query->has_own_patience = request->patience_ms > 0;
    query->request = request->withdraws != NULL ? request : NULL;
    query->purpose = request->purpose;
    query->is_statement = is_statement;
    query->is_secret = request->is_secret;
    request->is_withdrawn = false;
    while (send_and_receive(query, request, &err) != CHC_OK)
    {
        MemoryContextSwitchTo(caller);

        bool reconnects = !has_reconnected && can_reconnect(query, &err);
        bool retries = reconnects || (err.code == CHC_ERR_SERVER && can_retry(query->conn, request));

        has_reconnected |= reconnects;
        if (reconnects)
            pool_note_loss(query->conn);
        if (request->is_withdrawn || (!retries && withdraw(query, &err)))
        {
            MemoryContextDelete(context);
            return NULL;
        }
        if (!retries)
            raise_query_failure(query, &err);
        hang_up(query);
        MemoryContextSwitchTo(context);
    }
    query->settings = NIL; /* they may not last */
    MemoryContextSwitchTo(caller);
    return query;
}

RemoteQuery *
query_start(Request *request)
{
    RemoteQuery *query = begin(request, false);
    chc_error err;

    if (query != NULL && !request->is_verbatim && query->ncolumns != request->ncolumns)
    {
        chc_set_error(&err, CHC_ERR_PROTOCOL, "the result does not have the %zu columns asked for", request->ncolumns);
        raise_query_failure(query, &err);
    }
    return query;
}

const chc_block *
query_header(const RemoteQuery *query)
{
    return &query->conn->client.header;
}

/* A cursor that fails under a savepoint keeps its memory until it is closed. The server must not wait so long. */
static void
advance(RemoteQuery *query, int (*take)(RemoteQuery *, chc_error *))
{
    long pause_ms = TimestampDifferenceMilliseconds(query->heard_at, GetCurrentTimestamp());
    chc_error err;

    query->longest_pause_ms = Max(query->longest_pause_ms, pause_ms);
    PG_TRY();
    {
        if (take(query, &err) != CHC_OK && !withdraw(query, &err))
            raise_query_failure(query, &err);
    }
    PG_CATCH();
    {
        query->stats = query_stats(query);
        hang_up(query);
        PG_RE_THROW();
    }
    PG_END_TRY();
}

static bool
is_over(const RemoteQuery *query)
{
    return !query->conn->busy || query->is_withdrawn;
}

const chc_block *
query_next(RemoteQuery *query)
{
    if (is_over(query))
        return NULL;
    if (!query->is_ahead)
        advance(query, receive);
    query->is_ahead = false;
    return query->packet.kind == CHC_PACKET_ROWS && !query->is_withdrawn ? &query->packet.block : NULL;
}

bool
query_is_ready(RemoteQuery *query)
{
    while (!is_over(query) && !query->is_ahead && has_input(query->conn))
    {
        advance(query, receive_one);
        query->is_ahead = has_block(query);
    }
    return is_over(query) || query->is_ahead;
}

pgsocket
query_socket(const RemoteQuery *query)
{
    return query->conn->socket.fd;
}

static int
time_out(RemoteQuery *query, chc_error *err)
{
    return socket_time_out(&query->conn->socket, err);
}

TimestampTz
query_deadline(RemoteQuery *query)
{
    int patience_ms = query->conn->socket.patience_ms;
    TimestampTz deadline = TimestampTzPlusMilliseconds(query->heard_at, (int64) patience_ms);

    if (patience_ms == 0)
        return 0;
    if (GetCurrentTimestamp() < deadline)
        return deadline;
    advance(query, time_out);
    return 0;
}

void
query_send(RemoteQuery *query, chc_bytes frames)
{
    chc_error err;

    if (send_block(query, "", frames, &err) != CHC_OK)
        raise_query_failure(query, &err);
}

void
query_finish(RemoteQuery *query)
{
    chc_error err;
    int status = explain_failed_send(query, chc_client_end_data(&query->conn->client, &err), &err);

    while (status == CHC_OK && query->conn->busy)
        status = receive(query, &err);
    if (status != CHC_OK)
        raise_query_failure(query, &err);
}

QueryStats
query_stats(const RemoteQuery *query)
{
    const Connection *conn = query->conn;
    QueryStats stats = query->stats;

    if (conn != NULL)
    {
        stats.read_rows = conn->client.progress.read_rows;
        stats.read_bytes = conn->client.progress.read_bytes;
        stats.received_rows = conn->client.rows_received;
        stats.received_bytes = conn->socket.received_bytes;
    }
    return stats;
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
        if (query->conn->busy && !query->is_withdrawn && query->purpose == PURPOSE_READ)
        {
            socket_set_timeout(&query->conn->socket, END_GRACE_MS);
            (void) receive(query, &ignored);
        }
        pool_give_back(query->conn);
    }
    MemoryContextDelete(query->context);
}

void
query_run(Request *request)
{
    RemoteQuery *query = begin(request, false);

    if (query == NULL)
        return;
    while (query->conn->busy && !query->is_withdrawn)
        (void) query_next(query);
    query_end(query);
}

/* The connection is not reused, since the statement may have changed its session with SET or USE. */
void
query_execute(Account account, const char *sql)
{
    RemoteQuery *query =
        begin(&(Request){.account = account, .sql = sql, .has_user_settings = true, .is_verbatim = true}, true);

    while (query->conn->busy)
        (void) query_next(query);
    MemoryContextDelete(query->context);
}
