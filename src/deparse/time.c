/*
 * time.c: time zones, casts and arithmetic. All of it is done on integers, since ClickHouse's own functions use the
 * column's zone, wrap outside 1970 to 2105, and resolve a repeated hour the other way.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "utils/date.h"
#include "utils/datetime.h"

#include "convert/number.h"
#include "deparse/call.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/time.h"
#include "remote/zone.h"

#define MAX_OFFSET (SECS_PER_DAY + 2 * SECS_PER_HOUR)
#define MAX_SHIFT_YEARS 1000
#define EARLIEST_DAY (-(int64) UNIX_EPOCH_JDATE)

Value
anchored(Value result, Value from, int64 min_lead, int64 max_lead)
{
    result.anchor = from.anchor;
    result.anchor.min_lead += min_lead;
    result.anchor.max_lead += max_lead;
    return result;
}

bool
anchor_range(Value value, Value constant, int64 *earliest, int64 *latest)
{
    long double from = exact_approximation(constant), until = from;
    long double unit = value.anchor.column->family == FAMILY_DATE ? SECS_PER_DAY : 1;

    if (value.anchor.is_year ? from < 1 || from > 9999 : fabsl(from) > 1e12L)
        return false;
    if (value.anchor.is_year)
    {
        until = date2j((int) from + 1, 1, 1) - UNIX_EPOCH_JDATE;
        from = date2j((int) from, 1, 1) - UNIX_EPOCH_JDATE;
    }
    if (value.anchor.is_year || value.family == FAMILY_DATE)
    {
        from *= SECS_PER_DAY;
        until *= SECS_PER_DAY;
    }
    *earliest = (int64) floorl((from - value.anchor.max_lead) / unit);
    *latest = (int64) ceill((until - value.anchor.min_lead) / unit);
    return true;
}

static Value
whole_seconds(Scope *scope, Value time)
{
    return exact_round(scope, time, 0, ROUND_DOWN);
}

static Value
offset_at(Scope *scope, Value instant, pg_tz *zone)
{
    long fixed;

    if (pg_get_timezone_offset(zone, &fixed))
        return exact_integer(fixed);

    const char *name = pg_get_timezone_name(zone);
    ZoneTrust trust = zone_trust(scope->statement->account, zone, !scope->statement->is_rehearsal);
    Value seconds = whole_seconds(scope, instant);

    if (trust.from > trust.until)
        return refuse(scope, "ClickHouse lacks time zone \"%s\", or has other rules for it", name);
    if (trust.from > PG_INT64_MIN)
        doubt_if(scope, exact_outside(seconds, exact_integer(trust.from), exact_integer(PG_INT64_MAX)));
    if (trust.until < PG_INT64_MAX)
        doubt_if(scope, exact_outside(seconds, exact_integer(PG_INT64_MIN), exact_integer(trust.until)));
    return exact_value(spell("timeZoneOffset(reinterpret($1, $2))", exact_in_bits(seconds, 64),
                             text_literal(spell("DateTime64(0, $1)", text_literal(name)))),
                       -MAX_OFFSET, MAX_OFFSET, instant.nullable);
}

static Value
shifted(Scope *scope, Value time, Value seconds, Oid type)
{
    Value sum = seconds.low == 0 && seconds.high == 0 ? time : exact_add(scope, time, seconds);
    long double unit = power_of_ten(seconds.scale);

    return anchored(exact_retyped(sum, type, sum.scale), time, (int64) floorl(seconds.low / unit),
                    (int64) ceill(seconds.high / unit));
}

static Value
opposite(Scope *scope, Value seconds)
{
    return seconds.digits != NULL ? exact_integer((int64) -seconds.low)
                                  : exact_multiply(scope, seconds, exact_integer(-1));
}

Value
local_time(Scope *scope, Value instant, pg_tz *zone)
{
    return shifted(scope, instant, offset_at(scope, instant, zone), TIMESTAMPOID);
}

/* PostgreSQL takes the offset that holds a day later, unless that gives an instant from before it held. */
Value
instant_of(Scope *scope, Value local, pg_tz *zone)
{
    Value seconds = whole_seconds(scope, local);
    Value later = offset_at(scope, exact_add(scope, seconds, exact_integer(SECS_PER_DAY)), zone);
    Value offset = offset_at(scope, exact_subtract(scope, seconds, later), zone);

    return shifted(scope, local, opposite(scope, offset), TIMESTAMPTZOID);
}

/* A name without a slash or a digit may be an abbreviation, whose meaning a setting chooses. */
pg_tz *
zone_named(Scope *scope, Value name)
{
    const char *text = constant_text(scope, name, "the time zone");
    bool is_plain =
        strpbrk(text, "/0123456789") != NULL || pg_strcasecmp(text, "UTC") == 0 || pg_strcasecmp(text, "GMT") == 0;
    pg_tz *zone = is_plain ? pg_tzset(text) : NULL;

    if (zone == NULL)
        (void) refuse(scope, "the time zone is unknown or an abbreviation");
    return zone != NULL ? zone : session_timezone;
}

Value
midnight_of(Scope *scope, Value date)
{
    Value seconds = exact_multiply(scope, date, exact_integer(SECS_PER_DAY));

    return anchored(exact_retyped(seconds, TIMESTAMPOID, 0), date, 0, 0);
}

Value
date_of(Scope *scope, Value timestamp)
{
    Value unit = exact_integer(SECS_PER_DAY * power_of_ten(timestamp.scale));
    Value days = exact_quotient(scope, timestamp, unit, ROUND_DOWN);

    return anchored(exact_retyped(days, DATEOID, 0), timestamp, -SECS_PER_DAY, 0);
}

/* Only a comparison across types leaves a constant to be cast, and it is always to the later of the three. */
static Value
cast_constant(Scope *scope, Value value, Oid type)
{
    Datum datum = value.constant->constvalue;
    int overflow = 0;

    if (value.family == FAMILY_TIMESTAMP)
        datum = TimestampTzGetDatum(timestamp2timestamptz_opt_overflow(DatumGetTimestamp(datum), &overflow));
    else if (type == TIMESTAMPOID)
        datum = TimestampGetDatum(date2timestamp_opt_overflow(DatumGetDateADT(datum), &overflow));
    else
        datum = TimestampTzGetDatum(date2timestamptz_opt_overflow(DatumGetDateADT(datum), &overflow));
    return constant_value(scope, makeConst(type, -1, InvalidOid, sizeof(Timestamp), datum, false, true));
}

Value
cast_time(Scope *scope, Value value, Oid type)
{
    if (value.type == type)
        return value;
    if (value.constant != NULL && family_of(type) > value.family)
        return cast_constant(scope, value, type);
    if (value.family == FAMILY_DATE)
        value = midnight_of(scope, value);
    else if (value.family == FAMILY_TIMESTAMPTZ)
        value = local_time(scope, value, session_timezone);
    if (type == DATEOID)
        return date_of(scope, value);
    return type == TIMESTAMPTZOID ? instant_of(scope, value, session_timezone) : value;
}

Value
write_time_cast(const Call *call)
{
    return cast_time(call->scope, call->args[0], call->type);
}

Value
write_at_time_zone(const Call *call)
{
    pg_tz *zone = zone_named(call->scope, call->args[0]);

    return (call->type == TIMESTAMPOID ? local_time : instant_of)(call->scope, call->args[1], zone);
}

/* That far out, PostgreSQL may raise an error, and an integer may overflow. */
static Value
doubt_beyond_years(Scope *scope, Value time, int64 per_day)
{
    int64 margin = (int64) 3 * MAX_SHIFT_YEARS * DAYS_PER_YEAR;

    return exact_within(scope, time, exact_integer(Max(YEAR_0 - margin, EARLIEST_DAY) * per_day),
                        exact_integer((YEAR_10000 + margin) * per_day), DOUBT);
}

Value
write_date_shift(const Call *call)
{
    Value date = call->args[0];
    Value days = *call->name == '-' ? opposite(call->scope, call->args[1]) : call->args[1];
    Value result = doubt_beyond_years(call->scope, exact_add(call->scope, date, days), 1);

    return anchored(result, date, (int64) days.low * SECS_PER_DAY, (int64) days.high * SECS_PER_DAY);
}

/* Months, days and time are added in turn, and the first two on the clock of the session's zone. */
Value
write_interval_shift(const Call *call)
{
    Scope *scope = call->scope;
    Value time = call->args[0].family == FAMILY_DATE ? midnight_of(scope, call->args[0]) : call->args[0];
    bool has_zone = time.family == FAMILY_TIMESTAMPTZ;
    int sign = *call->name == '-' ? -1 : 1;

    if (call->args[1].constant == NULL)
        return refuse(scope, "the interval is not a constant");

    const Interval *interval = DatumGetIntervalP(call->args[1].constant->constvalue);

    if (fabs((double) interval->month) / MONTHS_PER_YEAR + fabs((double) interval->day) / DAYS_PER_YEAR +
            fabs((double) interval->time) / USECS_PER_DAY / DAYS_PER_YEAR >
        MAX_SHIFT_YEARS)
        return refuse(scope, "the interval is over %d years", MAX_SHIFT_YEARS);
    for (int step = 0; step < 2; step++)
    {
        int32 amount = sign * (step == 0 ? interval->month : interval->day);

        if (amount == 0)
            continue;
        time = has_zone ? local_time(scope, time, session_timezone) : time;
        time = step == 0 ? add_months(scope, time, amount)
                         : shifted(scope, time, exact_integer((int64) amount * SECS_PER_DAY), TIMESTAMPOID);
        time = has_zone ? instant_of(scope, time, session_timezone) : time;
    }

    bool is_whole = interval->time % USECS_PER_SEC == 0;
    Value seconds = exact_integer(sign * interval->time / (is_whole ? USECS_PER_SEC : 1));

    seconds.scale = is_whole ? 0 : MICRO_DIGITS;
    time = shifted(scope, time, seconds, call->type);
    return doubt_beyond_years(scope, time, SECS_PER_DAY * power_of_ten(time.scale));
}

Value
write_time_difference(const Call *call)
{
    Value difference = exact_subtract(call->scope, call->args[0], call->args[1]);

    if (exact_bits(call->scope, difference.low, difference.high) > 64)
        return refuse(call->scope, "the times may be too far apart");
    return exact_checked(call->scope, exact_retyped(difference, call->type, difference.scale), call->type);
}

Value
write_date_bin(const Call *call)
{
    Scope *scope = call->scope;
    Value stride = call->args[0], time = call->args[1], origin = call->args[2];

    if (stride.constant == NULL || DatumGetIntervalP(stride.constant->constvalue)->month != 0 || stride.low <= 0 ||
        exact_approximation(stride) > MAX_SHIFT_YEARS * (long double) SECS_PER_YEAR)
        return refuse(scope, "the stride is not a positive constant of days and time");

    int scale = Max(stride.scale, Max(time.scale, origin.scale));
    Value elapsed = exact_rescale(scope, exact_subtract(scope, time, origin), scale);
    Value excess = exact_positive_remainder(scope, elapsed, (int64) exact_rescale(scope, stride, scale).low);

    return anchored(exact_subtract(scope, time, excess), time, (int64) -ceill(exact_approximation(stride)), 0);
}

Value
write_to_timestamp(const Call *call)
{
    if (call->args[0].integer == NULL)
        return refuse(call->scope, "the seconds are not of an integer type");
    return doubt_beyond_years(call->scope, exact_retyped(*call->args[0].integer, call->type, 0), SECS_PER_DAY);
}
