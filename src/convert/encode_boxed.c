/*
 * encode_boxed.c: Nullable and LowCardinality, whose own data is a null map or indexes.
 */
#include "postgres.h"

#include "convert/dictionary.h"
#include "convert/encoder.h"

static Unfit *
add_present(Encoder *self, Datum value)
{
    Unfit *unfit = encoder_add(self->inner, value);

    if (likely(unfit == NULL))
        chc_put_integer(&self->data, false, 1);
    return unfit;
}

static void
add_null(Encoder *self)
{
    chc_put_integer(&self->data, true, 1);
    self->inner->add_default(self->inner);
}

static void
put_nullable(Encoder *self, chc_output *out)
{
    chc_put_output(out, &self->data);
    self->inner->put_values(self->inner, out);
}

static void
absorb_nullable(Encoder *self, chc_input *in, size_t nrows)
{
    chc_put(&self->data, take_items(in, nrows, 1), nrows);
    self->inner->absorb_values(self->inner, in, nrows);
}

Encoder *
nullable_encoder(const chc_type *remote, Encoder *inner)
{
    Encoder *encoder = encoder_before(sizeof(*encoder), add_present, inner, inner->type);

    encoder->remote = remote;
    encoder->add_default = add_null;
    encoder->put_values = put_nullable;
    encoder->absorb_values = absorb_nullable;
    return encoder;
}

static Unfit *
refuse_any(Encoder *self, Datum value)
{
    return unfit_value(self, UNFIT_RANGE, value);
}

Encoder *
nothing_encoder(Workspace *workspace, const chc_type *remote, Oid type)
{
    return encoder_new(sizeof(Encoder), refuse_any, workspace, remote, type);
}

typedef struct DictionaryEncoder
{
    Encoder base;
    Dictionary keys; /* in the data of the innermost encoder */
    bool nullable;
} DictionaryEncoder;

static inline void
add_index(DictionaryEncoder *encoder, size_t start)
{
    chc_put_integer(&encoder->base.data, dictionary_intern(&encoder->keys, start), sizeof(uint32));
}

static Unfit *
add_key(Encoder *self, Datum value)
{
    DictionaryEncoder *encoder = (DictionaryEncoder *) self;
    size_t start = encoder->keys.keys->len;
    Unfit *unfit = encoder_add(self->inner, value);

    if (likely(unfit == NULL))
        add_index(encoder, start);
    return unfit;
}

static void
add_default_key(Encoder *self)
{
    DictionaryEncoder *encoder = (DictionaryEncoder *) self;
    size_t start = encoder->keys.keys->len;

    if (encoder->nullable)
    {
        chc_put_integer(&self->data, 0, sizeof(uint32));
        return;
    }
    self->inner->add_default(self->inner);
    add_index(encoder, start);
}

static void
put_version(Encoder *self, chc_output *out)
{
    chc_put_integer(out, CHC_DICTIONARY_VERSION, sizeof(uint64));
}

/* Under arrays that are all empty, not even the flags are sent. */
static void
put_dictionary(Encoder *self, chc_output *out)
{
    size_t nkeys = ((DictionaryEncoder *) self)->keys.count;
    size_t nrows = self->data.len / sizeof(uint32);
    int log_width = nkeys <= PG_UINT8_MAX ? 0 : nkeys <= PG_UINT16_MAX ? 1 : 2;

    if (nrows == 0)
        return;
    chc_put_integer(out, CHC_HAS_OWN_DICTIONARY | log_width, sizeof(uint64));
    chc_put_integer(out, nkeys, sizeof(uint64));
    self->inner->put_values(self->inner, out);
    chc_put_integer(out, nrows, sizeof(uint64));
    for (size_t row = 0; row < nrows; row++)
        chc_put_integer(out, chc_load32(self->data.chunk->data + row * sizeof(uint32)), (size_t) 1 << log_width);
}

static void
absorb_version(Encoder *self, chc_input *in)
{
    (void) take_items(in, 1, sizeof(uint64));
}

static void
absorb_dictionary(Encoder *self, chc_input *in, size_t nrows)
{
    DictionaryEncoder *encoder = (DictionaryEncoder *) self;

    if (nrows == 0)
        return;

    size_t width = (size_t) 1 << (chc_load64(take_items(in, 1, sizeof(uint64))) & CHC_INDEX_WIDTH_MASK);
    size_t nkeys = chc_load64(take_items(in, 1, sizeof(uint64)));
    uint32 *renumbered = palloc0(nkeys * sizeof(uint32));

    for (size_t key = 0; key < nkeys; key++)
    {
        size_t start = encoder->keys.keys->len;

        self->inner->absorb_values(self->inner, in, 1);
        if (key == 0 && encoder->nullable)
            encoder->keys.keys->len = start;
        else
            renumbered[key] = dictionary_intern(&encoder->keys, start);
    }
    (void) take_items(in, 1, sizeof(uint64));
    for (size_t row = 0; row < nrows; row++)
        chc_put_integer(&self->data, renumbered[chc_load(take_items(in, 1, width), width)], sizeof(uint32));
}

Encoder *
low_cardinality_encoder(const chc_type *remote, Encoder *inner)
{
    DictionaryEncoder *encoder = encoder_before(sizeof(*encoder), add_key, inner, inner->type);
    Encoder *innermost = inner;

    while (innermost->inner != NULL)
        innermost = innermost->inner;
    encoder->base.remote = remote;
    encoder->base.add_default = add_default_key;
    encoder->base.put_prefix = put_version;
    encoder->base.put_values = put_dictionary;
    encoder->base.absorb_prefix = absorb_version;
    encoder->base.absorb_values = absorb_dictionary;
    encoder->keys = dictionary_new(inner->workspace, &innermost->data);
    encoder->nullable = chc_type_is_nullable(remote);
    if (encoder->nullable) /* the first key stands for NULL */
    {
        inner->add_default(inner);
        encoder->keys.count++;
    }
    return &encoder->base;
}
