/*
 * endpoint.c: parse, compare and look up hosts.
 */
#include "postgres.h"

#include <netdb.h>
#include <netinet/in.h>

#include "remote/endpoint.h"

#define CLOUD_DOMAIN ".clickhouse.cloud"

int
parse_port(const char *text)
{
    char *end;
    long port = strtol(text, &end, 10);

    return *end == '\0' && port >= 1 && port <= PG_UINT16_MAX ? (int) port : 0;
}

/* An IPv6 address has several colons, so a port follows it only after brackets. */
Endpoint *
parse_endpoint(const char *text)
{
    Endpoint *endpoint = palloc0(sizeof(*endpoint));
    char *host = pstrdup(text);
    char *colon = strrchr(host, ':');

    if (colon != NULL && (colon == strchr(host, ':') || colon[-1] == ']'))
    {
        *colon = '\0';
        endpoint->port = parse_port(colon + 1);
        if (endpoint->port == 0)
            return NULL;
    }

    size_t len = strlen(host);

    endpoint->host = len > 2 && host[0] == '[' && host[len - 1] == ']' ? pnstrdup(host + 1, len - 2) : host;
    return len > 0 && strpbrk(endpoint->host, "/@[] \t\r\n") == NULL ? endpoint : NULL;
}

bool
is_in_cloud(const Endpoint *endpoint)
{
    const char *domain = strcasestr(endpoint->host, CLOUD_DOMAIN);
    const char *rest = domain != NULL ? domain + strlen(CLOUD_DOMAIN) : NULL;

    return rest != NULL && (*rest == '\0' || strcmp(rest, ".") == 0);
}

static bool
is_same_endpoint(const Endpoint *a, const Endpoint *b)
{
    return a->port == b->port && pg_strcasecmp(a->host, b->host) == 0;
}

bool
are_same_endpoints(List *a, List *b)
{
    ListCell *left, *right;

    forboth(left, a, right, b)
        if (!is_same_endpoint(lfirst(left), lfirst(right)))
            return false;
    return list_length(a) == list_length(b);
}

bool
have_common_endpoint(List *a, List *b)
{
    ListCell *left, *right;

    foreach(left, a)
        foreach(right, b)
            if (is_same_endpoint(lfirst(left), lfirst(right)))
                return true;
    return false;
}

List *
resolve_endpoint(const Endpoint *endpoint, chc_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int failure = getaddrinfo(endpoint->host, psprintf("%d", endpoint->port), &hints, &found);
    List *addresses = NIL;

    if (failure != 0)
    {
        chc_set_error(err, CHC_ERR_IO, "could not look up the host name: %s", gai_strerror(failure));
        return NIL;
    }
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next)
    {
        SockAddr *address = palloc0(sizeof(*address));

        memcpy(&address->addr, each->ai_addr, each->ai_addrlen);
        address->salen = each->ai_addrlen;
        addresses = lappend(addresses, address);
    }
    freeaddrinfo(found);
    return addresses;
}

bool
is_same_address(const SockAddr *a, const SockAddr *b)
{
    return a->salen == b->salen && memcmp(&a->addr, &b->addr, a->salen) == 0;
}

bool
is_loopback(const SockAddr *address)
{
    if (address->addr.ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *) &address->addr)->sin6_addr);
    return ntohl(((const struct sockaddr_in *) &address->addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}
