/*
 * endpoint.h: the hosts of a server, and their addresses.
 */
#ifndef CHC_REMOTE_ENDPOINT_H
#define CHC_REMOTE_ENDPOINT_H

#include "libpq/pqcomm.h"
#include "nodes/pg_list.h"

#include "native/error.h"

#define PLAIN_PORT 9000
#define SECURE_PORT 9440

typedef struct Endpoint
{
    const char *host;
    int port; /* 0 while it is not known */
} Endpoint;

/* Each takes one item of its option's list, without spaces around it. NULL or 0 if that is not valid. */
Endpoint *parse_endpoint(const char *text);
int parse_port(const char *text);

bool is_in_cloud(const Endpoint *endpoint);

bool are_same_endpoints(List *a, List *b);
bool have_common_endpoint(List *a, List *b);

/* Its SockAddrs, or NIL and an error. */
List *resolve_endpoint(const Endpoint *endpoint, chc_error *err);

bool is_same_address(const SockAddr *a, const SockAddr *b);
bool is_loopback(const SockAddr *address);

#endif
