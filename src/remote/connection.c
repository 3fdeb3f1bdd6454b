/*
 * connection.c: connect, log in, and report what goes wrong on a connection.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "convert/allocator.h"
#include "convert/printable.h"
#include "remote/connection.h"
#include "remote/exception.h"
#include "remote/quote.h"

#if !defined(CHC_NO_LZ4)
#define NETWORK_COMPRESSION CHC_COMP_LZ4
#elif !defined(CHC_NO_ZSTD)
#define NETWORK_COMPRESSION CHC_COMP_ZSTD
#else
#define NETWORK_COMPRESSION CHC_COMP_NONE
#endif

dlist_head all_connections = DLIST_STATIC_INIT(all_connections);

static const chc_codec *
standard_codec(void)
{
    static chc_codec codec;

#ifndef CHC_NO_LZ4
    chc_lz4_codec_init(&codec);
#endif
#ifndef CHC_NO_ZSTD
    chc_zstd_codec_init(&codec);
#endif
    return &codec;
}

chc_bytes
frame_block(chc_output *out, chc_bytes block, chc_compression compression)
{
    size_t start = out->len;
    chc_error err;

    must_fit(chc_write_frames(out, standard_codec(), compression, block.data, block.len, &err), &err);
    return (chc_bytes){(const char *) out->chunk->data + start, out->len - start};
}

/* Runs when the connection's context is deleted, perhaps during abort. So it neither waits nor raises. */
static void
hang_up(void *arg)
{
    Connection *conn = arg;
    chc_error ignored;

    conn->socket.aborting = true;
    if (conn->busy)
        (void) chc_client_send_cancel(&conn->client, &ignored);
    socket_close(&conn->socket);
    dlist_delete(&conn->link);
}

void
connection_close(Connection *conn)
{
    MemoryContextDelete(conn->context);
}

Connection *
connection_new(const char *server_name, const Options *options)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw connection", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Connection *conn = palloc0(sizeof(*conn));
    MemoryContextCallback *cleanup = palloc(sizeof(*cleanup));

    conn->context = context;
    conn->server_name = pstrdup(server_name);
    conn->options = copy_login_options(options);
    conn->socket.fd = PGINVALID_SOCKET;
    conn->allocator = context_allocator(context);
    *cleanup = (MemoryContextCallback){.func = hang_up, .arg = conn};
    MemoryContextRegisterResetCallback(context, cleanup);
    dlist_push_tail(&all_connections, &conn->link);
    MemoryContextSwitchTo(caller);
    return conn;
}

const Endpoint *
connection_endpoint(const Connection *conn)
{
    return list_nth(conn->options.endpoints, conn->place.host);
}

/* Within one machine, compressing takes longer than sending. */
static chc_compression
choose_compression(const Connection *conn)
{
    if (conn->options.compression != COMPRESSION_AUTO)
        return conn->options.compression;
    return is_loopback(&conn->place.address) ? CHC_COMP_NONE : NETWORK_COMPRESSION;
}

char *
describe_error(const chc_error *err)
{
    return printable(chc_bytes_of(err->message), sizeof(err->message));
}

static int
open_socket(Connection *conn, chc_error *err)
{
    const Options *options = &conn->options;

    socket_close(&conn->socket);
    conn->socket.is_connecting = true;
    socket_set_timeout(&conn->socket, options->connect_timeout_ms);
    CHC_TRY(socket_connect(&conn->socket, &conn->place.address, &options->keepalives, err));
    return options->secure ? socket_start_tls(&conn->socket, connection_endpoint(conn)->host, &options->tls, err)
                           : CHC_OK;
}

int
connection_log_in(Connection *conn, chc_error *err)
{
    const Options *options = &conn->options;
    chc_login login = {
        .database = options->dbname != NULL ? to_remote_encoding(options->dbname) : "",
        .user = to_remote_encoding(options->user),
        .password = to_remote_encoding(options->password),
    };

    CHC_TRY(open_socket(conn, err));
    chc_client_free(&conn->client);
    chc_client_init(&conn->client, &conn->allocator, socket_io(&conn->socket), standard_codec(),
                    choose_compression(conn));
    CHC_TRY(chc_client_login(&conn->client, &login, err));
    conn->socket.is_connecting = false;
    socket_set_timeout(&conn->socket, 0);
    return CHC_OK;
}

static Connection *
twin_of(const Connection *conn)
{
    Connection *twin = connection_new(conn->server_name, &conn->options);

    twin->place = conn->place;
    return twin;
}

bool
connection_needs_password(const Connection *conn)
{
    Connection *twin = twin_of(conn);
    chc_error err;

    twin->options.password = "";

    int status = connection_log_in(twin, &err);

    if (status != CHC_OK &&
        (status != CHC_ERR_SERVER || exception_sqlstate(&twin->client.exception) != ERRCODE_INVALID_PASSWORD))
        connection_raise(twin, &err, NULL);
    connection_close(twin);
    return status != CHC_OK;
}

bool
connection_port_speaks_tls(const Connection *conn)
{
    Connection *twin = twin_of(conn);
    chc_error ignored;

    twin->options.secure = true;
    twin->options.tls = (TlsOptions){.min_version = TLS_1_2};
    (void) open_socket(twin, &ignored);

    bool is_spoken = twin->socket.tls != NULL && tls_is_spoken(twin->socket.tls);

    connection_close(twin);
    return is_spoken;
}

/* An exception is an answer too. */
static bool
server_answers(const Socket *sock)
{
    Connection *twin = twin_of((const Connection *) ((const char *) sock - offsetof(Connection, socket)));
    chc_error ignored;

    if (twin->options.connect_timeout_ms == 0)
        twin->options.connect_timeout_ms = sock->patience_ms;

    bool answers = connection_log_in(twin, &ignored) != CHC_ERR_IO;

    connection_close(twin);
    return answers;
}

void
connection_set_patience(Connection *conn, int patience_ms, bool allows_silence)
{
    conn->socket.patience_ms = patience_ms;
    conn->socket.is_worth_waiting = allows_silence ? server_answers : NULL;
}

static int
sqlstate_of(const chc_error *err)
{
    switch (err->code)
    {
        case CHC_ERR_IO:
            return ERRCODE_CONNECTION_FAILURE;
        case CHC_ERR_OOM:
            return ERRCODE_OUT_OF_MEMORY;
        case CHC_ERR_LIMIT:
            return ERRCODE_PROGRAM_LIMIT_EXCEEDED;
        case CHC_ERR_USAGE:
        case CHC_ERR_UNSUPPORTED:
            return ERRCODE_FEATURE_NOT_SUPPORTED;
        default:
            return ERRCODE_PROTOCOL_VIOLATION;
    }
}

void
connection_raise(const Connection *conn, const chc_error *err, const char *hint)
{
    if (err->code == CHC_ERR_SERVER)
        raise_exception(&conn->client.exception, conn->server_name);
    ereport(ERROR, errcode(sqlstate_of(err)),
            errmsg("could not %s server \"%s\": %s", err->code == CHC_ERR_IO ? "communicate with" : "read the reply of",
                   conn->server_name, describe_error(err)),
            hint != NULL ? errhint("%s", hint) : 0);
}
