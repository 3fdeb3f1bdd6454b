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

/* One that makes another type from what inner makes. */
void *
decoder_after(size_t size, DecodeFn decode, Decoder *inner, Oid type, int32 typmod)
{
    Decoder *decoder = decoder_new(size, decode, type, typmod);

    decoder->inner = inner;
    return decoder;
}

void *
decoder_around(size_t size, DecodeFn decode, Decoder *inner)
{
    return decoder_after(size, decode, inner, inner->type, inner->typmod);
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

/* For a column inside another, of which there may be no rows to decode. */
Batch
batch_decode(Decoder *decoder, const chc_column *column, size_t first, size_t count)
{
    Batch batch = batch_new(count);

    if (count > 0)
        decoder_run(decoder, column, first, &batch);
    return batch;
}

/* Describes row i of a batch that was decoded from row `first` of the column on. */
Misfit *
batch_misfit(const Batch *batch, size_t i, const chc_column *column, size_t first, Oid type, int32 typmod)
{
    if (batch->states[i] == MISFIT_INSIDE)
        return (Misfit *) DatumGetPointer(batch->values[i]);

    Misfit *misfit = palloc(sizeof(*misfit));

    *misfit = (Misfit){.state = batch->states[i],
                       .remote = chc_type_unwrap(column->type),
                       .column = chc_type_is_scalar(column->type) ? column : NULL,
                       .row = first + i,
                       .type = type,
                       .typmod = typmod,
                       .path = ""};
    return misfit;
}

Misfit *
misfit_under(Misfit *misfit, const char *path)
{
    misfit->path = psprintf("%s%s%s", path, *path != '\0' && *misfit->path != '\0' ? "." : "", misfit->path);
    return misfit;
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
widen(Datum *restrict into, const uint8 *restrict from, size_t count, size_t width, bool is_signed)
{
    if (width == 1 && is_signed)
        WIDEN(int8)
    else if (width == 1)
        WIDEN(uint8)
    else if (width == 2 && is_signed)
        WIDEN(int16)
    else if (width == 2)
        WIDEN(uint16)
    else if (is_signed)
        WIDEN(int32)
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
    else
        widen(batch->values, from, batch->count, column->width, column->type->is_signed);
}

/* The whole decoder, where the widened value is the Datum and always fits. */
void
decode_widened(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    batch_load_integers(batch, column, first);
}
