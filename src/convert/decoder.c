/*
 * decoder.c: what all decoders share.
 */
#include "postgres.h"

#include "convert/decoder.h"

void *
decoder_new(size_t size, DecodeFn decode, Oid type, int32 typmod)
{
    Decoder *decoder = palloc0(size);

    *decoder = (Decoder){.decode = decode, .type = type, .typmod = typmod};
    return decoder;
}

void *
decoder_around(size_t size, DecodeFn decode, Decoder *inner)
{
    Decoder *decoder = decoder_new(size, decode, inner->type, inner->typmod);

    decoder->inner = inner;
    return decoder;
}

Batch
batch_new(size_t count)
{
    return (Batch){
        .count = count,
        .values = palloc_extended(count * sizeof(Datum), MCXT_ALLOC_HUGE),
        .states = palloc_extended(count, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO),
    };
}

#define WIDEN(wire_type)                                                                                               \
    for (size_t i = 0; i < count; i++)                                                                                 \
    {                                                                                                                  \
        wire_type value;                                                                                               \
                                                                                                                       \
        memcpy(&value, from + i * sizeof(value), sizeof(value));                                                       \
        into[i] = (Datum) (int64) value;                                                                               \
    }

static void
widen_signed(Datum *restrict into, const uint8 *restrict from, size_t count, size_t width)
{
    if (width == 1)
        WIDEN(int8)
    else if (width == 2)
        WIDEN(int16)
    else
        WIDEN(int32)
}

static void
widen_unsigned(Datum *restrict into, const uint8 *restrict from, size_t count, size_t width)
{
    if (width == 1)
        WIDEN(uint8)
    else if (width == 2)
        WIDEN(uint16)
    else
        WIDEN(uint32)
}

/*
 * Widens values of up to 8 bytes to 64 bits. For most integers and floats that is already the Datum. Other decoders
 * start here and go on in place, so that each has one loop and not one per width.
 */
void
batch_load_integers(Batch *batch, const chc_column *column, size_t first)
{
    const uint8 *from = column->data + first * column->width;

    if (column->width == sizeof(Datum))
        memcpy(batch->values, from, batch->count * sizeof(Datum));
    else if (column->type->is_signed)
        widen_signed(batch->values, from, batch->count, column->width);
    else
        widen_unsigned(batch->values, from, batch->count, column->width);
}
