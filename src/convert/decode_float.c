/*
 * decode_float.c: numbers as real and double precision.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type_d.h"

#include "convert/decoder.h"
#include "convert/number.h"

static void
decode_to_double(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        batch->values[i] = Float8GetDatum(float_at(column, first + i));
}

static void
decode_to_real(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
    {
        double value = float_at(column, first + i);
        float narrow = (float) value;

        if (narrow != value && !isnan(value))
            batch_reject(batch, i, isinf(narrow) ? MISFIT_RANGE : MISFIT_PRECISION);
        batch->values[i] = Float4GetDatum(narrow);
    }
}

static void
decode_exact(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    bool is_real = self->type == FLOAT4OID;

    for (size_t i = 0; i < batch->count; i++)
    {
        Exact number = exact_at(column, first + i);
        double value = 0;
        RowState state = exact_as_float(number, is_real, &value);

        if (state != ROW_VALUE)
            batch_reject(batch, i, state);
        if (number.negative)
            value = -value;
        batch->values[i] = is_real ? Float4GetDatum((float) value) : Float8GetDatum(value);
    }
}

Decoder *
float_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    DecodeFn decode = type == FLOAT4OID ? decode_to_real : decode_to_double;

    if (!is_float_type(remote))
        decode = decode_exact;
    else if (remote->kind == (type == FLOAT4OID ? CHC_FLOAT32 : CHC_FLOAT64))
        decode = decode_widened;
    return decoder_new(sizeof(Decoder), decode, type, typmod);
}
