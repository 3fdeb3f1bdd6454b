/*
 * decode_float.c: numbers as real and double precision.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type_d.h"

#include "convert/decoder.h"
#include "convert/number.h"

#define MAX_EXACT_POWER 18 /* of those that power_of_ten gives, all are exact as a double */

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

/* The double nearest to digits × 10^-scale, for digits that a double holds exactly. */
static double
nearest_double(uint64 digits, int scale)
{
    char text[64];

    if (scale >= 0 && scale <= MAX_EXACT_POWER)
        return (double) digits / (double) power_of_ten(scale);
    snprintf(text, sizeof(text), UINT64_FORMAT "e%d", digits, -scale);
    return strtod(text, NULL);
}

/*
 * A number fits if the float is exactly that whole number, or if it has so few significant digits that the nearest
 * float is sure to print as it.
 */
static RowState
to_float(Exact number, bool is_real, double *result)
{
    uint64 digits_limit = power_of_ten(is_real ? FLT_DIG : DBL_DIG);

    if (!exact_is_one_limb(&number) || number.limbs[0] >= digits_limit)
    {
        exact_trim(&number, 0);
        *result = is_real ? (float) number.limbs[0] : (double) number.limbs[0];
        if (number.scale == 0 && exact_is_one_limb(&number) && *result < 0x1p64 && (uint64) *result == number.limbs[0])
            return ROW_VALUE;
        exact_trim(&number, PG_INT16_MIN);
        if (!exact_is_one_limb(&number) || number.limbs[0] >= digits_limit)
            return MISFIT_PRECISION;
    }
    *result = nearest_double(number.limbs[0], number.scale);
    return is_real && *result != 0 && !isnormal((float) *result) ? MISFIT_RANGE : ROW_VALUE;
}

static void
decode_exact(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    bool is_real = self->type == FLOAT4OID;

    for (size_t i = 0; i < batch->count; i++)
    {
        Exact number = exact_at(column, first + i);
        double value = 0;
        RowState state = to_float(number, is_real, &value);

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
