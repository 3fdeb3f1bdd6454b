/*
 * failover.h: log in at one of a server's addresses.
 */
#ifndef CHC_REMOTE_FAILOVER_H
#define CHC_REMOTE_FAILOVER_H

#include "remote/connection.h"

/* As connection_new. It tries `preferred` first, which may be all zeros, and raises an error if no address will do. */
Connection *connect_to_any(const char *server_name, const Options *options, const Place *preferred);

#endif
