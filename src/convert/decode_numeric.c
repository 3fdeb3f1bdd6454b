/*
 * decode_numeric.c: numbers as numeric, built directly in its stored form.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type_d.h"
#include "utils/fmgrprotos.h"

#include "convert/decoder.h"
#include "convert/number.h"
#include "convert/numeric_form.h"
#include "convert/varlena.h"

/* 20 or 78 decimal digits, and up to 3 more to align the decimal point. */
#define NARROW_DIGITS 6
#define WIDE_DIGITS 21
#define MAX_BYTES(ndigits) INTALIGN(VARHDRSZ + (2 + (ndigits)) * sizeof(uint16))

/* The power of ten unit × BASE^weight, where unit is 1, 10, 100 or 1000. */
typedef struct Place
{
    int weight;
    int unit;
} Place;

typedef struct NumericDecoder
{
    Decoder base;
    Exact (*from_float)(const chc_type *type, double value);
    bool constrained; /* by numeric(p, s); the rest is set only then */
    int scale;
    Place limit; /* values are less than this */
    Place step;  /* and multiples of this */
} NumericDecoder;

/* Least significant first. */
typedef struct Digits
{
    uint16 digits[WIDE_DIGITS];
    int count;
    int weight; /* of the next to be added */
} Digits;

static pg_attribute_always_inline Place
place_of(int exponent)
{
    static const int units[BASE_DIGITS] = {1, 10, 100, 1000};

    return (Place){exponent >> 2, units[exponent & 3]};
}

static pg_attribute_always_inline void
add_digit(Digits *out, uint64 digit)
{
    out->digits[out->count] = (uint16) digit;
    out->count += out->count > 0 || digit != 0;
    out->weight++;
}

static pg_attribute_always_inline void
add_all_digits(Digits *out, uint64 magnitude)
{
    for (; magnitude != 0; magnitude /= BASE)
        add_digit(out, magnitude % BASE);
}

/* The cases give the compiler constant divisors. */
static pg_attribute_always_inline void
split_narrow(Digits *out, uint64 magnitude, Place last)
{
    out->count = 0;
    out->weight = last.weight;
    switch (last.unit)
    {
        case 10:
            add_digit(out, magnitude % 1000 * 10);
            magnitude /= 1000;
            break;
        case 100:
            add_digit(out, magnitude % 100 * 100);
            magnitude /= 100;
            break;
        case 1000:
            add_digit(out, magnitude % 10 * 1000);
            magnitude /= 10;
            break;
        default:
            break;
    }
    add_all_digits(out, magnitude);
}

static void
split_wide(Digits *out, Exact number, Place last)
{
    out->count = 0;
    out->weight = last.weight;
    add_digit(out, exact_divide(&number, BASE / last.unit) * last.unit);
    while (!exact_is_one_limb(&number))
    {
        uint64 four_digits = exact_divide(&number, (uint64) BASE * BASE * BASE * BASE);

        for (int i = 0; i < 4; i++, four_digits /= BASE)
            add_digit(out, four_digits % BASE);
    }
    add_all_digits(out, number.limbs[0]);
}

static pg_attribute_always_inline RowState
check_typmod(const NumericDecoder *decoder, const Digits *number, int scale)
{
    if (!decoder->constrained || number->count == 0)
        return ROW_VALUE;

    int high = number->weight - 1;
    int low = number->weight - number->count;

    if (high > decoder->limit.weight ||
        (high == decoder->limit.weight && number->digits[number->count - 1] >= decoder->limit.unit))
        return MISFIT_RANGE;
    if (scale > decoder->scale &&
        (low < decoder->step.weight || (low == decoder->step.weight && number->digits[0] % decoder->step.unit != 0)))
        return MISFIT_PRECISION;
    return ROW_VALUE;
}

/* Makes row i of the batch at `into`, from a number with `scale` digits after its point. */
static pg_attribute_always_inline void
store(const NumericDecoder *decoder, const Digits *number, bool negative, int scale, char *into, Batch *batch, size_t i)
{
    RowState state = check_typmod(decoder, number, scale);
    int shown = Max(decoder->constrained ? decoder->scale : scale, 0);
    int weight = number->count > 0 ? number->weight - 1 : 0;
    uint16 *word = (uint16 *) (into + VARHDRSZ);

    if (unlikely(state != ROW_VALUE))
        batch_reject(batch, i, state);
    if (likely(shown <= SHORT_MAX && weight <= SHORT_MAX && weight >= -SHORT_MAX - 1))
        *word++ =
            SHORT_FORM | (negative ? SHORT_NEGATIVE : 0) | shown << SHORT_SCALE_SHIFT | (weight & SHORT_WEIGHT_MASK);
    else
    {
        *word++ = (negative ? LONG_NEGATIVE : 0) | shown;
        *word++ = (uint16) weight;
    }
    for (int digit = number->count - 1; digit >= 0; digit--)
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): 256 bits have no more than WIDE_DIGITS */
        *word++ = number->digits[digit];
    SET_VARSIZE(into, (char *) word - into);
    batch->values[i] = PointerGetDatum(into);
}

static void
store_exact(const NumericDecoder *decoder, const Exact *number, char *into, Batch *batch, size_t i)
{
    Digits digits;

    if (exact_is_one_limb(number))
        split_narrow(&digits, number->limbs[0], place_of(-number->scale));
    else
        split_wide(&digits, *number, place_of(-number->scale));
    store(decoder, &digits, number->negative, number->scale, into, batch, i);
}

static void
decode_narrow(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const NumericDecoder decoder = *(NumericDecoder *) self;
    char *into = palloc_extended(batch->count * MAX_BYTES(NARROW_DIGITS), MCXT_ALLOC_HUGE);
    bool is_signed = column->type->is_signed;
    int scale = column->type->kind == CHC_DECIMAL ? column->type->scale : 0;
    Place last = place_of(-scale);

    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++, into += MAX_BYTES(NARROW_DIGITS))
    {
        uint64 bits = batch->values[i];
        bool negative = is_signed && (int64) bits < 0;
        Digits digits;

        split_narrow(&digits, negative ? -bits : bits, last);
        store(&decoder, &digits, negative, scale, into, batch, i);
    }
}

static void
decode_wide(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    char *into = palloc_extended(batch->count * MAX_BYTES(WIDE_DIGITS), MCXT_ALLOC_HUGE);

    for (size_t i = 0; i < batch->count; i++, into += MAX_BYTES(WIDE_DIGITS))
    {
        Exact number = exact_at(column, first + i);

        store_exact((NumericDecoder *) self, &number, into, batch, i);
    }
}

static void
decode_float(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const NumericDecoder *decoder = (NumericDecoder *) self;
    char *into = palloc_extended(batch->count * MAX_BYTES(NARROW_DIGITS), MCXT_ALLOC_HUGE);

    for (size_t i = 0; i < batch->count; i++, into += MAX_BYTES(NARROW_DIGITS))
    {
        double value = float_at(column, first + i);

        if (isfinite(value))
        {
            Exact number = decoder->from_float(column->type, value);

            store_exact(decoder, &number, into, batch, i);
            continue;
        }
        if (isinf(value) && decoder->constrained)
            batch_reject(batch, i, MISFIT_RANGE);
        batch->values[i] = DirectFunctionCall1(float8_numeric, Float8GetDatum(value));
    }
}

Decoder *
numeric_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    DecodeFn decode = is_float_type(remote) ? decode_float : remote->width > 8 ? decode_wide : decode_narrow;
    NumericDecoder *decoder = decoder_new(sizeof(*decoder), decode, type, typmod);

    decoder->from_float = exact_from_float;
    decoder->constrained = typmod >= VARHDRSZ;
    if (decoder->constrained)
    {
        decoder->scale = declared_scale(typmod);
        decoder->limit = place_of(declared_precision(typmod) - decoder->scale);
        decoder->step = place_of(-decoder->scale);
    }
    return &decoder->base;
}

Decoder *
shortest_numeric_decoder(void)
{
    NumericDecoder *decoder = decoder_new(sizeof(*decoder), decode_float, NUMERICOID, -1);

    decoder->from_float = shortest_from_float;
    return &decoder->base;
}
