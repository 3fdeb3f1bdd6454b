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
}

void
connection_close(Connection *conn)
{
    MemoryContextDelete(conn->context);
}

static Connection *
connection_new(const char *server_name)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw connection", ALLOCSET_SMALL_SIZES);
    Connection *conn = MemoryContextAllocZero(context, sizeof(*conn));
    MemoryContextCallback *cleanup = MemoryContextAlloc(context, sizeof(*cleanup));

    conn->context = context;
    conn->server_name = MemoryContextStrdup(context, server_name);
    conn->socket.fd = PGINVALID_SOCKET;
    conn->allocator = context_allocator(context);
    *cleanup = (MemoryContextCallback){.func = hang_up, .arg = conn};
    MemoryContextRegisterResetCallback(context, cleanup);
    return conn;
}

/* Within one machine, compressing takes longer than sending. */
static chc_compression
choose_compression(const Options *options, const Socket *sock)
{
    if (options->compression != COMPRESSION_AUTO)
        return options->compression;
    return sock->is_loopback ? CHC_COMP_NONE : NETWORK_COMPRESSION;
}

static char *
describe(const chc_error *err)
{
    return printable(chc_bytes_of(err->message), sizeof(err->message));
}

/* Returns false if the server sent an exception, and raises an error for any other failure. */
static bool
log_in(Connection *conn, const Options *options, const char *password)
{
    chc_login login = {
        .database = options->dbname != NULL ? to_remote_encoding(options->dbname) : "",
        .user = to_remote_encoding(options->user),
        .password = to_remote_encoding(password),
    };
    chc_error err;
    int status = socket_connect(&conn->socket, options->host, options->port, options->connect_timeout_ms, &err);

    if (status == CHC_OK)
    {
        chc_client_init(&conn->client, &conn->allocator, socket_io(&conn->socket), standard_codec(),
                        choose_compression(options, &conn->socket));
        status = chc_client_login(&conn->client, &login, &err);
    }
    if (status != CHC_OK && status != CHC_ERR_SERVER)
        ereport(ERROR, errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
                errmsg("could not connect to server \"%s\": %s", conn->server_name, describe(&err)),
                errdetail("Its address is host \"%s\", port %d.", options->host, options->port),
                status == CHC_ERR_PROTOCOL ? errhint("Set the option \"port\" to the native port, usually 9000.") : 0);
    socket_set_timeout(&conn->socket, 0);
    return status == CHC_OK;
}

Connection *
connection_open(const char *server_name, const Options *options)
{
    Connection *conn = connection_new(server_name);

    if (!log_in(conn, options, options->password))
        raise_exception(&conn->client.exception, server_name);
    return conn;
}

bool
connection_needs_password(const char *server_name, const Options *options)
{
    Connection *conn = connection_new(server_name);
    bool refused = !log_in(conn, options, "");

    if (refused && exception_sqlstate(&conn->client.exception) != ERRCODE_INVALID_PASSWORD)
        raise_exception(&conn->client.exception, server_name);
    connection_close(conn);
    return refused;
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
connection_raise(const Connection *conn, const chc_error *err)
{
    if (err->code == CHC_ERR_SERVER)
        raise_exception(&conn->client.exception, conn->server_name);
    ereport(ERROR, errcode(sqlstate_of(err)),
            errmsg("could not %s server \"%s\": %s", err->code == CHC_ERR_IO ? "communicate with" : "read the reply of",
                   conn->server_name, describe(err)));
}
