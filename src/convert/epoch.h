/*
 * epoch.h: ClickHouse counts from 1970, and PostgreSQL in microseconds from 2000.
 */
#ifndef CHC_CONVERT_EPOCH_H
#define CHC_CONVERT_EPOCH_H

#include "datatype/timestamp.h"

#include "native/type.h"

#define EPOCH_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)
#define EPOCH_MICROS (EPOCH_DAYS * USECS_PER_DAY)
#define MICRO_DIGITS 6

static inline bool
counts_seconds(const chc_type *remote)
{
    return remote->kind != CHC_INTERVAL_DAYS && remote->kind != CHC_INTERVAL_MONTHS;
}

#endif
