/*
 * decode_time.c: dates, instants and durations.
 *
 * ClickHouse stores an instant as a count from 1970 in UTC; a column's time zone only changes how it prints. So no zone
 * plays a part here, and a timestamp without time zone shows UTC.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "common/int.h"
#include "utils/date.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "convert/decoder.h"
#include "convert/epoch.h"
#include "convert/number.h"

typedef struct TimeDecoder
{
    Decoder base;
    int64 multiplier; /* a remote value times this, over the divisor, is in PostgreSQL's unit */
    int64 divisor;
    int64 step; /* the declared precision allows multiples of this many microseconds */
} TimeDecoder;

static void
decode_date(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++)
    {
        int64 days = DatumGetInt64(batch->values[i]) - EPOCH_DAYS;

        if (unlikely(!IS_VALID_DATE(days)))
            batch_reject(batch, i, MISFIT_RANGE);
        batch->values[i] = Int64GetDatum(days);
    }
}

Decoder *
date_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    return decoder_new(sizeof(Decoder), decode_date, type, typmod);
}

static void
check_step(const TimeDecoder *decoder, Batch *batch)
{
    for (size_t i = 0; decoder->step > 1 && i < batch->count; i++)
        if (DatumGetInt64(batch->values[i]) % decoder->step != 0)
            batch_reject(batch, i, MISFIT_PRECISION);
}

static void
decode_timestamp(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const TimeDecoder decoder = *(TimeDecoder *) self;

    batch_load_integers(batch, column, first);

    /* Cutting digits from a time before 1970 moves it away from zero. */
    for (size_t i = 0; decoder.divisor > 1 && i < batch->count; i++)
    {
        int64 ticks = DatumGetInt64(batch->values[i]);

        batch->values[i] = Int64GetDatum(ticks / decoder.divisor - (ticks % decoder.divisor < 0));
    }
    for (size_t i = 0; i < batch->count; i++)
    {
        Timestamp micros;

        if (unlikely(pg_mul_s64_overflow(DatumGetInt64(batch->values[i]), decoder.multiplier, &micros) ||
                     pg_sub_s64_overflow(micros, EPOCH_MICROS, &micros) || !IS_VALID_TIMESTAMP(micros)))
            batch_reject(batch, i, MISFIT_RANGE);
        batch->values[i] = TimestampGetDatum(micros);
    }
    check_step(&decoder, batch);
}

/* Leaves each duration in microseconds, days or months. */
static void
load_durations(const TimeDecoder *decoder, const chc_column *column, size_t first, Batch *batch, int64 min, int64 max)
{
    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++)
    {
        int64 amount;

        if (pg_mul_s64_overflow(DatumGetInt64(batch->values[i]) / decoder->divisor, decoder->multiplier, &amount) ||
            amount < min || amount > max)
            batch_reject(batch, i, MISFIT_RANGE);
        batch->values[i] = Int64GetDatum(amount);
    }
}

static void
decode_time_of_day(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    load_durations((TimeDecoder *) self, column, first, batch, 0, USECS_PER_DAY);
    check_step((TimeDecoder *) self, batch);
}

/* An interval's typmod can drop fields as well as digits. */
static bool
survives_typmod(const Interval *interval, int32 typmod)
{
    const Interval *scaled =
        DatumGetIntervalP(DirectFunctionCall2(interval_scale, IntervalPGetDatum(interval), Int32GetDatum(typmod)));

    return scaled->time == interval->time && scaled->day == interval->day && scaled->month == interval->month;
}

static void
decode_interval(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    Interval *intervals = palloc_extended(batch->count * sizeof(Interval), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    int64 max = counts_seconds(column->type) ? PG_INT64_MAX : PG_INT32_MAX;

    load_durations((TimeDecoder *) self, column, first, batch, -max - 1, max);
    for (size_t i = 0; i < batch->count; i++)
    {
        if (counts_seconds(column->type))
            intervals[i].time = DatumGetInt64(batch->values[i]);
        else if (column->type->kind == CHC_INTERVAL_DAYS)
            intervals[i].day = DatumGetInt32(batch->values[i]);
        else
            intervals[i].month = DatumGetInt32(batch->values[i]);
        if (self->typmod >= 0 && batch->states[i] == ROW_VALUE && !survives_typmod(&intervals[i], self->typmod))
            batch_reject(batch, i, MISFIT_PRECISION);
        batch->values[i] = IntervalPGetDatum(&intervals[i]);
    }
}

/* unit is one whole remote unit, before its scale is applied, in PostgreSQL's unit. */
static Decoder *
time_decoder(DecodeFn decode, const chc_type *remote, int64 unit, Oid type, int32 typmod)
{
    TimeDecoder *decoder = decoder_new(sizeof(*decoder), decode, type, typmod);

    decoder->multiplier = unit / power_of_ten(Min(remote->scale, MICRO_DIGITS));
    decoder->divisor = power_of_ten(Max(remote->scale - MICRO_DIGITS, 0));
    decoder->step = typmod >= 0 && typmod < remote->scale ? power_of_ten(MICRO_DIGITS - typmod) : 1;
    return &decoder->base;
}

Decoder *
timestamp_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    bool is_date = remote->kind == CHC_DATE || remote->kind == CHC_DATE32;

    return time_decoder(decode_timestamp, remote, is_date ? USECS_PER_DAY : USECS_PER_SEC, type, typmod);
}

Decoder *
interval_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    int64 unit = remote->multiple * (counts_seconds(remote) ? USECS_PER_SEC : 1);

    return time_decoder(type == TIMEOID ? decode_time_of_day : decode_interval, remote, unit, type, typmod);
}
