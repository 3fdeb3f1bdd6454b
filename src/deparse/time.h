/*
 * time.h: what the files that deal with dates and times share.
 */
#ifndef CHC_DEPARSE_TIME_H
#define CHC_DEPARSE_TIME_H

#include "datatype/timestamp.h"
#include "pgtime.h"

#include "convert/epoch.h"
#include "deparse/scope.h"

/* Days since 1970 */
#define YEAR_0 (-719528)
#define YEAR_1 (-719162)
#define YEAR_10000 2932897

/* The calendar repeats every 400 years, and ClickHouse's Date32 is for 1900 to 2299. */
#define CYCLE_START (-25567)
#define CYCLE_DAYS 146097

/* Between date, timestamp and timestamptz, in the session's time zone. */
Value cast_time(Scope *scope, Value value, Oid type);
Value midnight_of(Scope *scope, Value date);
Value date_of(Scope *scope, Value timestamp);

Value local_time(Scope *scope, Value instant, pg_tz *zone);
Value instant_of(Scope *scope, Value local, pg_tz *zone);
pg_tz *zone_named(Scope *scope, Value name);

/* The result, which is that many seconds ahead of `from`, gets its anchor. */
Value anchored(Value result, Value from, int64 min_lead, int64 max_lead);

/* If the value equals the constant, its anchor is in this range of days or seconds. False if none is known. */
bool anchor_range(Value value, Value constant, int64 *earliest, int64 *latest);

/* calendar.c */
Value add_months(Scope *scope, Value timestamp, int32 months);

/* The whole number of a DTK_ unit of the calendar or the clock. */
Value field_of(Scope *scope, Value timestamp, int unit);

#endif
