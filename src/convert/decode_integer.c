/*
 * decode_integer.c: numbers as smallint, integer, bigint and boolean, which is an integer from 0 to 1.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type_d.h"

#include "convert/decoder.h"
#include "convert/number.h"

typedef struct IntegerDecoder
{
    Decoder base;
    int64 min, max;
} IntegerDecoder;

static void
decode_bool(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const uint8 *restrict from = column->data + first;
    Datum *restrict into = batch->values;

    for (size_t i = 0, count = batch->count; i < count; i++)
        into[i] = BoolGetDatum(from[i] != 0);
}

static void
decode_checked(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const IntegerDecoder *decoder = (IntegerDecoder *) self;
    int64 min = column->type->is_signed ? decoder->min : 0; /* a UInt64 past bigint looks negative */
    int64 max = decoder->max;

    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++)
        if (unlikely(DatumGetInt64(batch->values[i]) < min || DatumGetInt64(batch->values[i]) > max))
            batch_reject(batch, i, MISFIT_RANGE);
}

static void
decode_exact(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const IntegerDecoder *decoder = (IntegerDecoder *) self;

    for (size_t i = 0; i < batch->count; i++)
    {
        Exact number = exact_at(column, first + i);
        uint64 limit = number.negative ? -(uint64) decoder->min : (uint64) decoder->max;

        exact_trim(&number, 0);
        if (number.scale > 0)
            batch_reject(batch, i, MISFIT_PRECISION);
        else if (!exact_is_one_limb(&number) || number.limbs[0] > limit)
            batch_reject(batch, i, MISFIT_RANGE);
        batch->values[i] = (Datum) (number.negative ? -number.limbs[0] : number.limbs[0]);
    }
}

static void
decode_float(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    double min = (double) ((IntegerDecoder *) self)->min; /* minus a power of two, so exact */

    for (size_t i = 0; i < batch->count; i++)
    {
        double value = float_at(column, first + i);
        bool in_range = value >= min && value < -min; /* false for NaN */

        if (!in_range)
            batch_reject(batch, i, MISFIT_RANGE);
        else if (value != rint(value))
            batch_reject(batch, i, MISFIT_PRECISION);
        batch->values[i] = Int64GetDatum(in_range ? (int64) value : 0);
    }
}

static DecodeFn
choose(const chc_type *remote, int64 max)
{
    if (remote->kind == CHC_BOOL)
        return decode_bool;
    if (is_float_type(remote))
        return decode_float;
    if (remote->width > sizeof(int64) || remote->scale > 0)
        return decode_exact;

    uint64 remote_max = PG_UINT64_MAX >> (64 - 8 * remote->width + remote->is_signed);

    return remote_max <= (uint64) max ? decode_widened : decode_checked;
}

Decoder *
integer_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    int64 max = type == BOOLOID ? 1 : type == INT2OID ? PG_INT16_MAX : type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
    IntegerDecoder *decoder = decoder_new(sizeof(*decoder), choose(remote, max), type, typmod);

    decoder->min = type == BOOLOID ? 0 : -max - 1;
    decoder->max = max;
    return &decoder->base;
}
