/*
 * failover.c: try each address of each host, and say what was wrong with all of them.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "remote/exception.h"
#include "remote/failover.h"

/* Why a host cannot be used. */
typedef struct Failure
{
    const Endpoint *endpoint;
    const char *cause;
    const char *hint; /* or NULL */
} Failure;

/* A TLS port hangs up on plain text without a word, or with one that we cannot read. */
static Failure
diagnose(const Connection *conn, const chc_error *err)
{
    const Socket *sock = &conn->socket;
    Failure failure = {connection_endpoint(conn), describe_error(err), NULL};

    if (sock->has_timed_out)
        return failure;
    if (err->code == CHC_ERR_SERVER)
        failure.cause = exception_message(&conn->client.exception);
    else if (sock->tls == NULL && sock->sent_bytes > 0 && connection_port_speaks_tls(conn))
    {
        failure.cause = "the port expects TLS";
        failure.hint = "Set the option \"secure\" to true.";
    }
    else if (sock->tls != NULL && tls_has_refused_certificate(sock->tls))
        failure.hint = "The certificate must name the host as the option \"host\" does, and be signed by an authority "
                       "of the option \"sslrootcert\", or else of the system.";
    else if (sock->tls != NULL && !tls_is_spoken(sock->tls))
        failure.hint = "Set the option \"port\" to the native TLS port, usually 9440, or \"secure\" to false.";
    else if (err->code == CHC_ERR_PROTOCOL)
        failure.hint = psprintf("Set the option \"port\" to the native port, usually %d.",
                                sock->tls != NULL ? SECURE_PORT : PLAIN_PORT);
    return failure;
}

static List *
preferred_first(List *addresses, const SockAddr *preferred)
{
    ListCell *cell;

    foreach(cell, addresses)
        if (is_same_address(lfirst(cell), preferred))
            return lcons((SockAddr *) preferred, list_delete_cell(addresses, cell));
    return addresses;
}

/* Other hosts would refuse the user too, but may well have the database or the memory that this one lacks. */
static bool
is_final(const Connection *conn)
{
    return list_length(conn->options.endpoints) == 1 ||
           ERRCODE_TO_CATEGORY(exception_sqlstate(&conn->client.exception)) ==
               ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION;
}

/* Of a name's addresses, one that takes the connection says more than one that does not. */
static int
try_host(Connection *conn, const SockAddr *preferred, Failure *failure)
{
    chc_error err;
    List *addresses = resolve_endpoint(connection_endpoint(conn), &err);
    ListCell *cell;

    *failure = (Failure){connection_endpoint(conn), addresses == NIL ? describe_error(&err) : NULL, NULL};
    addresses = preferred_first(addresses, preferred);
    foreach(cell, addresses)
    {
        conn->place.address = *(SockAddr *) lfirst(cell);

        int status = connection_log_in(conn, &err);

        if (status == CHC_OK || (status == CHC_ERR_SERVER && is_final(conn)))
            return status;
        if (failure->cause == NULL || conn->socket.tls != NULL || conn->socket.sent_bytes > 0)
            *failure = diagnose(conn, &err);
    }
    return CHC_ERR_IO;
}

static void
raise_failures(const char *server_name, const Failure *failures, int count)
{
    const char *hint = NULL;
    StringInfoData detail;

    initStringInfo(&detail);
    for (const Failure *failure = failures; failure < failures + count; failure++)
    {
        const Endpoint *endpoint = failure->endpoint;

        if (count == 1)
            appendStringInfo(&detail, "Its address is host \"%s\", port %d.", endpoint->host, endpoint->port);
        else
            appendStringInfo(&detail, "%sHost \"%s\", port %d: %s.", detail.len > 0 ? "\n" : "", endpoint->host,
                             endpoint->port, failure->cause);
        hint = hint != NULL ? hint : failure->hint;
    }
    ereport(ERROR, errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
            errmsg("could not connect to server \"%s\": %s", server_name,
                   count == 1 ? failures->cause : "none of its hosts can be used"),
            errdetail("%s", detail.data), hint != NULL ? errhint("%s", hint) : 0);
}

Place
next_host(const Connection *conn)
{
    int next = conn->place.host + 1;

    return (Place){.host = next < list_length(conn->options.endpoints) ? next : 0};
}

Connection *
connect_to_any(const char *server_name, const Options *options, Place *place)
{
    Connection *conn = connection_new(server_name, options);
    int count = list_length(options->endpoints);
    Failure *failures = palloc(count * sizeof(Failure));
    Place start = *place;

    for (int i = 0; i < count; i++)
    {
        conn->place.host = (start.host + i) % count;
        *place = next_host(conn);

        int status = try_host(conn, &start.address, &failures[conn->place.host]);

        if (status == CHC_ERR_IO)
            continue;
        *place = conn->place;
        if (status == CHC_ERR_SERVER)
            raise_exception(&conn->client.exception, server_name);
        return conn;
    }
    raise_failures(server_name, failures, count);
    pg_unreachable();
}
