/*
 * decode_boxed.c: Nullable and LowCardinality, which box the values of another type without changing them.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "convert/decoder.h"

static void
decode_nullable(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const uint8 *restrict null_map = column->data + first;
    uint8 *restrict states = batch->states;

    for (size_t i = 0, count = batch->count; i < count; i++)
        states[i] = states[i] == ROW_VALUE ? null_map[i] != 0 : states[i];
    decoder_run(self->inner, column->children, first, batch);
}

Decoder *
nullable_decoder(Decoder *inner)
{
    return decoder_around(sizeof(Decoder), decode_nullable, inner);
}

static void
decode_nothing(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        batch_set_null(batch, i);
}

/* Nothing has no values. It is what the Nullable of a bare NULL holds. */
Decoder *
nothing_decoder(Oid type, int32 typmod)
{
    return decoder_new(sizeof(Decoder), decode_nothing, type, typmod);
}

typedef struct DictionaryDecoder
{
    Decoder base;
    bool nullable;
    MemoryContext context; /* for the dictionary */
    Batch dictionary;
} DictionaryDecoder;

static void
decode_dictionary(DictionaryDecoder *decoder, const chc_column *keys)
{
    MemoryContext caller = MemoryContextSwitchTo(decoder->context);

    MemoryContextReset(decoder->context);
    decoder->dictionary = batch_new(keys->nrows);
    if (decoder->nullable)
        decoder->dictionary.states[0] = ROW_NULL;
    decoder_run(decoder->base.inner, keys, 0, &decoder->dictionary);
    MemoryContextSwitchTo(caller);
}

static void
decode_low_cardinality(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    DictionaryDecoder *decoder = (DictionaryDecoder *) self;
    Datum *restrict values = batch->values;

    if (first == 0 || decoder->dictionary.count == 0)
        decode_dictionary(decoder, column->children);
    batch_load_integers(batch, column, first);

    if (decoder->nullable || decoder->dictionary.has_misfits)
    {
        const uint8 *restrict entry_states = decoder->dictionary.states;
        uint8 *restrict states = batch->states;

        for (size_t i = 0, count = batch->count; i < count; i++)
            states[i] = states[i] == ROW_VALUE ? entry_states[values[i]] : states[i];
        batch->has_misfits |= decoder->dictionary.has_misfits;
    }

    const Datum *restrict entries = decoder->dictionary.values;

    for (size_t i = 0, count = batch->count; i < count; i++)
        values[i] = entries[values[i]];
}

Decoder *
low_cardinality_decoder(const chc_type *remote, Decoder *inner)
{
    DictionaryDecoder *decoder = decoder_around(sizeof(*decoder), decode_low_cardinality, inner);

    decoder->nullable = chc_type_is_nullable(remote);
    decoder->context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw dictionary", ALLOCSET_DEFAULT_SIZES);
    return &decoder->base;
}
