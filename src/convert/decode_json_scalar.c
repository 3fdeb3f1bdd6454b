/*
 * decode_json_scalar.c: scalars as JSON values. None depends on a setting of either server.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/numeric.h"

#include "convert/build.h"
#include "convert/mapping.h"
#include "convert/number.h"

#define MAX_YEAR 9999
#define MAX_TIME_TEXT 48

static inline void
store(Space *space, JsonItem item, Batch *batch, size_t i)
{
    batch->values[i] = build_jsonb(space, JB_FARRAY | JB_FSCALAR, &item, 1);
    if (unlikely(batch->values[i] == TOO_LARGE))
        batch_reject(batch, i, MISFIT_LENGTH);
}

static inline JsonItem
string_item(const char *data, size_t len)
{
    return (JsonItem){.kind = JENTRY_ISSTRING, .data = data, .len = len};
}

/* JSON has no NaN or infinity. Like to_jsonb, this makes them strings. */
static inline JsonItem
item_of(Oid type, Datum value)
{
    char *pointer = DatumGetPointer(value);

    if (type == BOOLOID)
        return (JsonItem){.kind = DatumGetBool(value) ? JENTRY_ISBOOL_TRUE : JENTRY_ISBOOL_FALSE};
    if (type == TEXTOID)
        return string_item(VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer));
    if (likely(!numeric_is_nan((Numeric) pointer) && !numeric_is_inf((Numeric) pointer)))
        return (JsonItem){.kind = JENTRY_ISNUMERIC, .data = pointer, .len = VARSIZE(pointer)};
    pointer = DatumGetCString(DirectFunctionCall1(numeric_out, value));
    return string_item(pointer, strlen(pointer));
}

Datum
json_scalar(Oid type, Datum value)
{
    JsonItem item = item_of(type, value);
    Datum jsonb = build_jsonb(&(Space){}, JB_FARRAY | JB_FSCALAR, &item, 1);

    if (jsonb == TOO_LARGE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("string is too long for jsonb"));
    return jsonb;
}

static void
decode_wrapped(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    Space space = {};

    decoder_run(self->inner, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->states[i] == ROW_VALUE)
            store(&space, item_of(self->inner->type, batch->values[i]), batch, i);
}

static char *
put_field(char *at, char separator, uint64 value, int digits)
{
    if (separator != '\0')
        *at++ = separator;
    return pg_ultostr_zeropad(at, (uint32) value, digits);
}

/* Returns NULL if the year does not have four digits. */
static char *
put_date(char *at, int64 days)
{
    int year, month, day;

    if (days < date2j(0, 1, 1) - UNIX_EPOCH_JDATE || days > date2j(MAX_YEAR, 12, 31) - UNIX_EPOCH_JDATE)
        return NULL;
    j2date((int) days + UNIX_EPOCH_JDATE, &year, &month, &day);
    return put_field(put_field(put_field(at, '\0', year, 4), '-', month, 2), '-', day, 2);
}

static char *
put_clock(char *at, char separator, uint64 ticks, uint64 per_second, int scale)
{
    uint64 seconds = ticks / per_second;

    if (seconds / SECS_PER_HOUR > PG_UINT32_MAX)
        return NULL;
    at = put_field(at, separator, seconds / SECS_PER_HOUR, 2);
    at = put_field(at, ':', seconds / SECS_PER_MINUTE % MINS_PER_HOUR, 2);
    at = put_field(at, ':', seconds % SECS_PER_MINUTE, 2);
    return scale > 0 ? put_field(at, '.', ticks % per_second, scale) : at;
}

/* ISO 8601, in UTC and with every digit of a second. */
static char *
put_time(char *at, const chc_type *type, int64 ticks)
{
    int64 per_second = power_of_ten(type->scale);
    int64 per_day = per_second * SECS_PER_DAY;
    bool borrows = ticks % per_day < 0;

    if (type->kind == CHC_DATE || type->kind == CHC_DATE32)
        return put_date(at, ticks);
    if (type->kind == CHC_TIME)
        return put_clock(at, ticks < 0 ? '-' : '\0', ticks < 0 ? -(uint64) ticks : (uint64) ticks, per_second,
                         type->scale);
    at = put_date(at, ticks / per_day - borrows);
    if (at != NULL)
        at = put_clock(at, 'T', ticks % per_day + (borrows ? per_day : 0), per_second, type->scale);
    if (at != NULL)
        *at++ = 'Z';
    return at;
}

static void
decode_time(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    Space space = {};

    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++)
    {
        char text[MAX_TIME_TEXT];
        const char *end = put_time(text, column->type, DatumGetInt64(batch->values[i]));

        if (end != NULL)
            store(&space, string_item(text, end - text), batch, i);
        else
            batch_reject(batch, i, MISFIT_RANGE);
    }
}

static void
decode_empty_tuple(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    Datum empty = build_jsonb(&(Space){}, JB_FARRAY, &(JsonItem){}, 0);

    for (size_t i = 0; i < batch->count; i++)
        batch->values[i] = empty;
}

static Decoder *
wrapped(Decoder *inner)
{
    return decoder_after(sizeof(Decoder), decode_wrapped, inner, JSONBOID, -1);
}

Decoder *
json_scalar_decoder(const chc_type *remote)
{
    switch (remote->kind)
    {
        case CHC_NOTHING:
            return nothing_decoder(JSONBOID, -1);
        case CHC_TUPLE:
            return decoder_new(sizeof(Decoder), decode_empty_tuple, JSONBOID, -1);
        case CHC_DATE:
        case CHC_DATE32:
        case CHC_DATETIME:
        case CHC_DATETIME64:
        case CHC_TIME:
            return decoder_new(sizeof(Decoder), decode_time, JSONBOID, -1);
        default:
            break;
    }
    if (json_scalar_type(remote) != NUMERICOID)
        return wrapped(make_decoder(remote, json_scalar_type(remote), -1));
    return wrapped(is_float_type(remote) ? shortest_numeric_decoder() : numeric_decoder(remote, NUMERICOID, -1));
}
