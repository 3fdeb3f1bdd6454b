/*
 * calendar.c: extract, date_trunc and adding months. ClickHouse's calendar is used only for dates from 1900 to 2299,
 * to which others are moved by whole cycles of 400 years.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "parser/scansup.h"
#include "utils/datetime.h"

#include "convert/number.h"
#include "deparse/call.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/time.h"

#define CYCLE_YEARS 400

/* toDayOfYear is one short on the last day of 2299. */
#define DAYS_INTO_YEAR "(toInt32($1) - toInt32(makeDate32(toYear($1), 1, 1)))"

/* A field that ClickHouse computes from a Date32. */
typedef struct DateField
{
    int unit;
    int max;
    const char *sql;
    const char *days_into; /* SQL for how far the date is into this unit, if it can be truncated to it */
    int max_days;
} DateField;

static const DateField date_fields[] = {
    {DTK_DAY, 31, "toDayOfMonth($1)", "0", 0},
    {DTK_WEEK, 53, "toISOWeek($1)", "(toDayOfWeek($1) - 1)", 6},
    {DTK_MONTH, 12, "toMonth($1)", "(toDayOfMonth($1) - 1)", 30},
    {DTK_QUARTER, 4, "toQuarter($1)", "(toInt32($1) - toInt32(makeDate32(toYear($1), toQuarter($1) * 3 - 2, 1)))", 91},
    {DTK_YEAR, 2300, "toYear($1)", DAYS_INTO_YEAR, 365},
    {DTK_ISOYEAR, 2300, "toISOYear($1)", NULL, 0},
    {DTK_DOY, 366, "(" DAYS_INTO_YEAR " + 1)", NULL, 0},
    {DTK_ISODOW, 7, "toDayOfWeek($1)", NULL, 0},
    {DTK_DOW, 6, "(toDayOfWeek($1) % 7)", NULL, 0},
};

typedef struct ClockField
{
    int unit;
    int decimals;  /* that extract gives, or -1 for none because it counts whole units */
    int64 micros;  /* in one of it */
    int64 modulus; /* the seconds after which it starts again */
} ClockField;

static const ClockField clock_fields[] = {
    {DTK_HOUR, -1, USECS_PER_HOUR, SECS_PER_DAY},    {DTK_MINUTE, -1, USECS_PER_MINUTE, SECS_PER_HOUR},
    {DTK_SECOND, 6, USECS_PER_SEC, SECS_PER_MINUTE}, {DTK_MILLISEC, 3, 1000, SECS_PER_MINUTE},
    {DTK_MICROSEC, 0, 1, SECS_PER_MINUTE},
};

/* Some fields of extract are not units, and those are spelled in other ways. */
static int
unit_of(const Call *call, bool is_extract)
{
    const char *text = constant_text(call->scope, call->args[0], "the unit");
    char *name = downcase_truncate_identifier(text, (int) strlen(text), false);
    int unit;
    int type = DecodeUnits(0, name, &unit);

    if (type == UNKNOWN_FIELD && is_extract)
        type = DecodeSpecial(0, name, &unit);
    return type == UNITS || (type == RESERV && unit == DTK_EPOCH) ? unit : -1;
}

static const DateField *
date_field(int unit)
{
    for (size_t i = 0; i < lengthof(date_fields); i++)
        if (date_fields[i].unit == unit)
            return &date_fields[i];
    return NULL;
}

static const ClockField *
clock_field(int unit)
{
    for (size_t i = 0; i < lengthof(clock_fields); i++)
        if (clock_fields[i].unit == unit)
            return &clock_fields[i];
    return NULL;
}

static bool
is_in_cycle(Value date)
{
    return date.low >= CYCLE_START && date.high < CYCLE_START + CYCLE_DAYS;
}

static Value
days_from_cycle_start(Scope *scope, Value date)
{
    return exact_subtract(scope, date, exact_integer(CYCLE_START));
}

/* SQL for the Date32 that has the same place in its cycle. */
static const char *
calendar_date(Scope *scope, Value date)
{
    Value days = days_from_cycle_start(scope, date);

    if (!is_in_cycle(date))
        days = exact_positive_remainder(scope, days, CYCLE_DAYS);
    else if (date.stored != NULL)
        return date.stored;
    return spell("(toDate32('1900-01-01', 'UTC') + $1)", days.sql);
}

Value
add_months(Scope *scope, Value timestamp, int32 months)
{
    Value date = date_of(scope, timestamp);
    long double mean = months * (DAYS_PER_YEAR / MONTHS_PER_YEAR), slack = 15;
    Value days = exact_value(
        spell("(toInt32(addMonths($1, $2)) - toInt32($1))", calendar_date(scope, date), exact_integer(months).sql),
        floorl(mean - slack), ceill(mean + slack), date.nullable);
    Value seconds = midnight_of(scope, days);

    return anchored(exact_add(scope, timestamp, seconds), timestamp, (int64) seconds.low, (int64) seconds.high);
}

/* There is no year 0. */
static Value
date_part(Scope *scope, Value date, const DateField *field)
{
    Value part = exact_value(spell(field->sql, calendar_date(scope, date)), 0, field->max, date.nullable);

    /* ClickHouse rewrites a bare comparison of toYear as a range of dates, and gets its ends wrong. */
    part.sql = exact_in_bits(part, 64);
    part.bits = 64;
    if (field->unit != DTK_YEAR && field->unit != DTK_ISOYEAR)
        return part;
    if (!is_in_cycle(date))
    {
        Value cycles = exact_quotient(scope, days_from_cycle_start(scope, date), exact_integer(CYCLE_DAYS), ROUND_DOWN);

        part = exact_add(scope, part, exact_multiply(scope, cycles, exact_integer(CYCLE_YEARS)));
    }
    if (date.low < YEAR_1)
        part = exact_subtract(scope, part, exact_value(psprintf("(%s < %d)", date.sql, YEAR_1), 0, 1, date.nullable));
    if (field->unit == DTK_YEAR)
    {
        part.anchor = date.anchor;
        part.anchor.is_year = true;
    }
    return part;
}

static Value
clock_part(Scope *scope, Value time, const ClockField *field)
{
    int64 per_second = power_of_ten(time.scale);
    Value part = exact_positive_remainder(scope, time, field->modulus * per_second);

    if (field->decimals < 0)
        return exact_quotient(scope, part, exact_integer(field->micros / USECS_PER_SEC * per_second), ROUND_DOWN);
    return exact_retyped(exact_rescale(scope, part, MICRO_DIGITS), INT8OID, field->decimals);
}

Value
field_of(Scope *scope, Value timestamp, int unit)
{
    if (date_field(unit) != NULL)
        return date_part(scope, date_of(scope, timestamp), date_field(unit));
    return exact_round(scope, clock_part(scope, timestamp, clock_field(unit)), 0, ROUND_DOWN);
}

/* date_part adds the whole seconds and the rest as floats. */
static Value
as_float(Scope *scope, Value part, const ClockField *field)
{
    if (field == NULL || field->decimals <= 0)
        return new_value(psprintf("(toFloat64(%s) / 1e%d)", part.sql, part.scale), FLOAT8OID, part.nullable);
    return new_value(psprintf("(intDiv(%s, 1000000) * 1e%d + %s %% 1000000 / 1e%d)", part.sql,
                              MICRO_DIGITS - field->decimals, part.sql, field->decimals),
                     FLOAT8OID, part.nullable);
}

Value
write_extract(const Call *call)
{
    Scope *scope = call->scope;
    Value time = call->args[1], part;
    int unit = unit_of(call, true);
    bool is_date = time.family == FAMILY_DATE;

    if (unit == DTK_EPOCH)
        part = is_date ? midnight_of(scope, time) : exact_rescale(scope, time, MICRO_DIGITS);
    else if (time.family != FAMILY_INTERVAL && date_field(unit) != NULL)
        part = date_part(scope, cast_time(scope, time, DATEOID), date_field(unit));
    else if ((time.family & FAMILIES_INSTANT) && clock_field(unit) != NULL)
        part = clock_part(scope, cast_time(scope, time, TIMESTAMPOID), clock_field(unit));
    else
        return refuse(scope, "no rule extracts that field");
    if (call->type == FLOAT8OID && time.family == FAMILY_INTERVAL) /* its days and the rest are added as floats */
        return new_value(spell("($1 % toInt64($2) / 1e6 + intDiv($1, toInt64($2)) * 86400.)", part.sql,
                               exact_integer(USECS_PER_DAY).sql),
                         FLOAT8OID, false);
    if (call->type == FLOAT8OID)
        return as_float(scope, part, clock_field(unit));

    Value result = exact_retyped(part, NUMERICOID, part.scale);

    result.anchor = part.anchor;
    return result;
}

/* Below a day, PostgreSQL keeps the instant's own offset. */
static Value
truncated_clock(Scope *scope, Value time, Value local, const ClockField *field)
{
    int64 unit = field->micros * power_of_ten(time.scale) / USECS_PER_SEC;

    if (unit <= 1)
        return time;
    return anchored(exact_subtract(scope, time, exact_positive_remainder(scope, local, unit)), time,
                    -(field->micros / USECS_PER_SEC + 1), 0);
}

Value
write_date_trunc(const Call *call)
{
    Scope *scope = call->scope;
    Value time = call->args[1];
    int unit = unit_of(call, false);
    const DateField *field = date_field(unit);
    pg_tz *zone = call->nargs > 2 ? zone_named(scope, call->args[2]) : session_timezone;
    bool has_zone = time.family == FAMILY_TIMESTAMPTZ;
    Value local = has_zone ? local_time(scope, time, zone) : time;

    if (clock_field(unit) != NULL)
        return truncated_clock(scope, time, local, clock_field(unit));
    if (field == NULL || field->days_into == NULL)
        return refuse(scope, "no rule truncates to that unit");

    Value date = date_of(scope, local);
    Value start = date;

    if (field->max_days > 0)
    {
        Value days =
            exact_value(spell(field->days_into, calendar_date(scope, date)), 0, field->max_days, date.nullable);

        start = anchored(exact_subtract(scope, date, days), date, (int64) -field->max_days * SECS_PER_DAY, 0);
    }
    return has_zone ? instant_of(scope, midnight_of(scope, start), zone) : midnight_of(scope, start);
}
