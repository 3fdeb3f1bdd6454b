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

    if (sock->tls == NULL && sock->sent_bytes > 0 && !sock->has_timed_out && connection_port_speaks_tls(conn))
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

/*
 * A server that refuses the login is there, and the others would refuse it too. Of a name's addresses, one that takes
 * the connection says more than one that does not.
 */
static bool
try_host(Connection *conn, const Place *preferred, Failure *failure)
{
    chc_error err;
    List *addresses = resolve_endpoint(connection_endpoint(conn), &err);
    ListCell *cell;

    *failure = (Failure){connection_endpoint(conn), addresses == NIL ? describe_error(&err) : NULL, NULL};
    addresses = preferred_first(addresses, &preferred->address);
    foreach(cell, addresses)
    {
        conn->place.address = *(SockAddr *) lfirst(cell);

        int status = connection_log_in(conn, &err);

        if (status == CHC_OK)
            return true;
        if (status == CHC_ERR_SERVER)
            raise_exception(&conn->client.exception, conn->server_name);
        if (failure->cause == NULL || conn->socket.tls != NULL || conn->socket.sent_bytes > 0)
            *failure = diagnose(conn, &err);
    }
    return false;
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

Connection *
connect_to_any(const char *server_name, const Options *options, const Place *preferred)
{
    Connection *conn = connection_new(server_name, options);
    int count = list_length(options->endpoints);
    Failure *failures = palloc(count * sizeof(Failure));

    for (int i = 0; i < count; i++)
    {
        conn->place.host = (preferred->host + i) % count;
        if (try_host(conn, preferred, &failures[conn->place.host]))
            return conn;
    }
    raise_failures(server_name, failures, count);
    pg_unreachable();
}
