/*
 * zone.h: whether a ClickHouse server has the same rules for a time zone as this PostgreSQL. Each has its own copy of
 * the zone database, of its own age and built with its own options.
 */
#ifndef CHC_REMOTE_ZONE_H
#define CHC_REMOTE_ZONE_H

#include "pgtime.h"

#include "remote/pool.h"

/* The seconds since 1970, around now, in which the two agree. It may be empty. */
typedef struct ZoneTrust
{
    int64 from, until;
} ZoneTrust;

/* The server is asked once. Without may_ask, a zone that it has not been asked about is trusted. */
ZoneTrust zone_trust(Account account, pg_tz *zone, bool may_ask);

#endif
