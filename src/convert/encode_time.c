/*
 * encode_time.c: dates, instants and durations. As in reading, a timestamp without time zone is in UTC.
 */
#include "postgres.h"

#include <stdckdint.h>

#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"

#include "convert/encoder.h"
#include "convert/epoch.h"
#include "convert/number.h"

#define NANO_DIGITS 9
#define MAX_TIME_SECONDS (1000 * SECS_PER_HOUR - 1)

typedef struct TimeEncoder
{
    Encoder base;
    int64 divisor, multiplier; /* an amount over the first, times the second, is in the remote type's unit */
    int64 min, max;
} TimeEncoder;

static inline bool
is_date(const chc_type *remote)
{
    return remote->kind == CHC_DATE || remote->kind == CHC_DATE32;
}

static Unfit *
too_precise(const Encoder *self, Datum value)
{
    const char *hint = is_date(self->remote) || self->remote->kind > CHC_TIME || self->type == TEXTOID
                           ? NULL
                           : psprintf("Declare it as %s, and PostgreSQL rounds it.",
                                      format_type_with_typemod(
                                          self->type, self->type == INTERVALOID
                                                          ? INTERVAL_TYPMOD(self->remote->scale, INTERVAL_FULL_RANGE)
                                                          : self->remote->scale));

    return unfit_hinted(unfit_value(self, UNFIT_PRECISION, value), hint);
}

static inline Unfit *
store_ticks(Encoder *self, int64 ticks, Datum value)
{
    const TimeEncoder *encoder = (TimeEncoder *) self;

    if (unlikely(ticks < encoder->min || ticks > encoder->max))
        return unfit_value(self, UNFIT_RANGE, value);
    chc_put_integer(&self->data, ticks, self->remote->width);
    return NULL;
}

/* The amount is in microseconds, days or months. A constant divisor is much quicker. */
static inline Unfit *
store_amount(Encoder *self, int64 amount, Datum value)
{
    const TimeEncoder *encoder = (TimeEncoder *) self;
    int64 units = encoder->divisor == 1               ? amount
                  : encoder->divisor == USECS_PER_SEC ? amount / USECS_PER_SEC
                                                      : amount / encoder->divisor;
    int64 ticks;

    if (unlikely(units * encoder->divisor != amount))
        return too_precise(self, value);
    if (unlikely(ckd_mul(&ticks, units, encoder->multiplier)))
        return unfit_value(self, UNFIT_RANGE, value);
    return store_ticks(self, ticks, value);
}

static Unfit *
add_date(Encoder *self, Datum value)
{
    return store_ticks(self, (int64) DatumGetDateADT(value) + EPOCH_DAYS, value);
}

static Unfit *
add_timestamp(Encoder *self, Datum value)
{
    int64 micros;

    if (unlikely(TIMESTAMP_IS_NOBEGIN(DatumGetTimestamp(value)) ||
                 ckd_add(&micros, DatumGetTimestamp(value), EPOCH_MICROS)))
        return unfit_value(self, UNFIT_RANGE, value);
    return store_amount(self, micros, value);
}

static Unfit *
add_time_of_day(Encoder *self, Datum value)
{
    return store_amount(self, DatumGetTimeADT(value), value);
}

/* A day counts as 24 hours, since the difference of two timestamps has days. A month is no number of either. */
static Unfit *
add_interval(Encoder *self, Datum value)
{
    const Interval *interval = DatumGetIntervalP(value);
    int64 micros;

    if (ckd_mul(&micros, interval->day, USECS_PER_DAY) || ckd_add(&micros, micros, interval->time))
        return self->remote->kind == CHC_INTERVAL_DAYS && interval->time == 0 && interval->month == 0
                   ? store_amount(self, interval->day, value)
                   : unfit_value(self, UNFIT_RANGE, value);
    if (self->remote->kind == CHC_INTERVAL_MONTHS)
        return micros == 0 ? store_amount(self, interval->month, value) : too_precise(self, value);
    if (interval->month != 0)
        return unfit_hinted(unfit_value(self, UNFIT_RANGE, value), "A month has no fixed length.");
    if (self->remote->kind == CHC_INTERVAL_DAYS)
        return micros % USECS_PER_DAY == 0 ? store_amount(self, micros / USECS_PER_DAY, value)
                                           : too_precise(self, value);
    return store_amount(self, micros, value);
}

static int64
days_before(int year)
{
    return date2j(year, 1, 1) - UNIX_EPOCH_JDATE;
}

/* Past these, ClickHouse stores a value but prints or computes another. */
static void
set_limits(TimeEncoder *encoder, const chc_type *remote)
{
    __int128 per_second = power_of_ten(remote->scale);
    __int128 min = PG_INT64_MIN, end = (__int128) PG_INT64_MAX + 1;

    if (remote->kind == CHC_DATE || remote->kind == CHC_DATETIME)
    {
        min = 0;
        end = (__int128) 1 << 8 * remote->width;
    }
    else if (remote->kind == CHC_DATE32)
    {
        min = days_before(1900);
        end = days_before(2300);
    }
    else if (remote->kind == CHC_DATETIME64)
    {
        min = Max(min, days_before(1) * SECS_PER_DAY * per_second);
        end = Min(end, days_before(10000) * SECS_PER_DAY * per_second);
    }
    else if (remote->kind == CHC_TIME)
    {
        end = (MAX_TIME_SECONDS + 1) * per_second;
        min = 1 - end;
    }
    encoder->min = (int64) min;
    encoder->max = (int64) (end - 1);
}

static Encoder *
new_time_encoder(AddFn add, Workspace *workspace, const chc_type *remote, Oid type)
{
    TimeEncoder *encoder = encoder_new(sizeof(*encoder), add, workspace, remote, type);
    int64 unit =
        is_date(remote) ? USECS_PER_DAY : Max(remote->multiple, 1) * (counts_seconds(remote) ? USECS_PER_SEC : 1);

    encoder->divisor = unit / power_of_ten(Min(remote->scale, MICRO_DIGITS));
    encoder->multiplier = power_of_ten(Max(remote->scale - MICRO_DIGITS, 0));
    set_limits(encoder, remote);
    return &encoder->base;
}

Encoder *
time_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    AddFn add = type == DATEOID       ? add_date
                : type == TIMEOID     ? add_time_of_day
                : type == INTERVALOID ? add_interval
                                      : add_timestamp;

    return new_time_encoder(add, workspace, remote, type);
}

/* ISO 8601 text. PostgreSQL's own parser would drop nanoseconds, and its answer would depend on settings. */
typedef struct Scanner
{
    const char *at;
    bool failed;
} Scanner;

static bool
accept_one_of(Scanner *scan, const char *choices)
{
    bool matches = *scan->at != '\0' && strchr(choices, *scan->at) != NULL;

    scan->at += matches;
    return matches;
}

static int64
take_number(Scanner *scan, size_t min_digits, size_t max_digits, int64 max)
{
    size_t digits = Min(strspn(scan->at, "0123456789"), max_digits);
    int64 number = 0;

    for (size_t i = 0; i < digits; i++)
        number = 10 * number + (*scan->at++ - '0');
    scan->failed |= digits < min_digits || number > max;
    return number;
}

static int64
take_days(Scanner *scan)
{
    int year = (int) take_number(scan, 4, 4, 9999);
    int month = accept_one_of(scan, "-") ? (int) take_number(scan, 1, 2, MONTHS_PER_YEAR) : 0;
    int day = accept_one_of(scan, "-") ? (int) take_number(scan, 1, 2, 31) : 0;

    scan->failed = scan->failed || month < 1 || day < 1 || day > day_tab[isleap(year)][month - 1];
    return scan->failed ? 0 : date2j(year, month, day) - UNIX_EPOCH_JDATE;
}

/* In nanoseconds. */
static __int128
take_clock(Scanner *scan, int64 max_hours)
{
    int64 seconds = take_number(scan, 1, 9, max_hours) * SECS_PER_HOUR;
    int64 nanos = 0;

    scan->failed |= !accept_one_of(scan, ":");
    seconds += take_number(scan, 2, 2, MINS_PER_HOUR - 1) * SECS_PER_MINUTE;
    if (accept_one_of(scan, ":"))
    {
        seconds += take_number(scan, 2, 2, SECS_PER_MINUTE - 1);
        if (accept_one_of(scan, "."))
        {
            const char *start = scan->at;

            nanos = take_number(scan, 1, NANO_DIGITS, PG_INT64_MAX);
            nanos *= power_of_ten(NANO_DIGITS - (int) (scan->at - start));
        }
    }
    return (__int128) seconds * power_of_ten(NANO_DIGITS) + nanos;
}

/* In seconds. */
static int64
take_offset(Scanner *scan)
{
    int64 sign = *scan->at == '-' ? -1 : 1;

    if (accept_one_of(scan, "Zz") || !accept_one_of(scan, "+-"))
        return 0;

    int64 minutes = take_number(scan, 2, 2, HOURS_PER_DAY - 1) * MINS_PER_HOUR;

    minutes += take_number(scan, accept_one_of(scan, ":") ? 2 : 0, 2, MINS_PER_HOUR - 1);
    return sign * minutes * SECS_PER_MINUTE;
}

static Unfit *
add_iso_time(Encoder *self, Datum value)
{
    const __int128 second = power_of_ten(NANO_DIGITS);
    __int128 unit = is_date(self->remote) ? SECS_PER_DAY * second : power_of_ten(NANO_DIGITS - self->remote->scale);
    Scanner scan = {TextDatumGetCString(value), false};
    __int128 nanos;

    scan.at += strspn(scan.at, " ");
    if (self->remote->kind == CHC_TIME)
        nanos = accept_one_of(&scan, "-") ? -take_clock(&scan, PG_INT32_MAX) : take_clock(&scan, PG_INT32_MAX);
    else
    {
        nanos = take_days(&scan) * SECS_PER_DAY * second;
        if (!is_date(self->remote) && accept_one_of(&scan, "Tt ") && isdigit((unsigned char) *scan.at))
        {
            nanos += take_clock(&scan, HOURS_PER_DAY - 1);
            scan.at += strspn(scan.at, " ");
            nanos -= take_offset(&scan) * second;
        }
    }
    if (scan.failed || scan.at[strspn(scan.at, " ")] != '\0')
        return unfit_hinted(unfit_value(self, UNFIT_SYNTAX, value),
                            "Write a date as \"2026-07-01\", a time as \"03:00:00.5\", and an instant as "
                            "\"2026-07-01T03:00:00.5Z\".");
    if (nanos % unit != 0)
        return too_precise(self, value);
    if (nanos / unit != (int64) (nanos / unit))
        return unfit_value(self, UNFIT_RANGE, value);
    return store_ticks(self, (int64) (nanos / unit), value);
}

Encoder *
iso_time_encoder(Workspace *workspace, const chc_type *remote)
{
    return new_time_encoder(add_iso_time, workspace, remote, TEXTOID);
}
