/*
 * failover.h: log in at one of a server's addresses.
 */
#ifndef CHC_REMOTE_FAILOVER_H
#define CHC_REMOTE_FAILOVER_H

#include "remote/connection.h"

/*
 * As connection_new, and raises an error if no address will do. It starts at *place, which may be all zeros, and leaves
 * there where to start next time: also after a cancel, which may come before every timeout.
 */
Connection *connect_to_any(const char *server_name, const Options *options, Place *place);

/* The first address of the host after the connection's. */
Place next_host(const Connection *conn);

#endif
