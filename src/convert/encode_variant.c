/*
 * encode_variant.c: JSON values as a Variant. A value takes the first type that holds it.
 */
#include "postgres.h"

#include "convert/encoder.h"
#include "convert/mapping.h"

typedef struct VariantEncoder
{
    Encoder base;
    Encoder **alternatives;
    Encoder **probes; /* NULL for a scalar. Another type is tried on a second encoder, which is never sent */
} VariantEncoder;

enum
{
    TRIED_FIRST, /* a string that looks like a date is still a string, and a whole number is an integer */
    TRIED_NEXT,
    TRIED_LAST, /* JSON would drop null members */
};

static int
turn_of(const chc_type *type)
{
    chc_kind kind = chc_type_unwrap(type)->kind;

    if (kind == CHC_STRING || (kind >= CHC_INT8 && kind <= CHC_UINT256))
        return TRIED_FIRST;
    return kind == CHC_JSON ? TRIED_LAST : TRIED_NEXT;
}

static bool
try_alternative(VariantEncoder *encoder, size_t index, Datum value)
{
    Workspace *workspace = encoder->base.workspace;
    Encoder *alternative = encoder->alternatives[index];

    if (!chc_type_is_scalar(alternative->remote) && !workspace->is_probing)
    {
        if (encoder->probes[index] == NULL)
        {
            MemoryContext caller = MemoryContextSwitchTo(workspace->context);

            encoder->probes[index] = make_json_encoder(workspace, alternative->remote);
            MemoryContextSwitchTo(caller);
        }
        workspace->is_probing = true;

        bool fits = encoder_add(encoder->probes[index], value) == NULL;

        workspace->is_probing = false;
        if (!fits)
            return false;

        Unfit *unfit = encoder_add(alternative, value);

        if (unfit != NULL) /* it has reached a limit that the probe has not */
            unfit_raise(unfit, NULL, NULL);
        return true;
    }
    return encoder_add(alternative, value) == NULL;
}

static Unfit *
add_variant(Encoder *self, Datum value)
{
    const chc_type *remote = self->remote;

    for (int turn = TRIED_FIRST; turn <= TRIED_LAST; turn++)
    {
        for (size_t i = 0; i < remote->nchildren; i++)
        {
            if (turn_of(&remote->children[i]) != turn || !try_alternative((VariantEncoder *) self, i, value))
                continue;
            chc_put_integer(&self->data, i, 1);
            return NULL;
        }
    }
    return unfit_value(self, UNFIT_STRUCTURE, value);
}

static void
add_null(Encoder *self)
{
    chc_put_integer(&self->data, CHC_NULL_VARIANT, 1);
}

static void
put_prefixes(Encoder *self, chc_output *out)
{
    Encoder **alternatives = ((VariantEncoder *) self)->alternatives;

    chc_put_integer(out, CHC_VARIANT_VERSION, sizeof(uint64));
    for (size_t i = 0; i < self->remote->nchildren; i++)
        alternatives[i]->put_prefix(alternatives[i], out);
}

static void
put_variants(Encoder *self, chc_output *out)
{
    Encoder **alternatives = ((VariantEncoder *) self)->alternatives;

    chc_put_output(out, &self->data);
    for (size_t i = 0; i < self->remote->nchildren; i++)
        alternatives[i]->put_values(alternatives[i], out);
}

static void
absorb_prefixes(Encoder *self, chc_input *in)
{
    Encoder **alternatives = ((VariantEncoder *) self)->alternatives;

    (void) take_items(in, 1, sizeof(uint64));
    for (size_t i = 0; i < self->remote->nchildren; i++)
        alternatives[i]->absorb_prefix(alternatives[i], in);
}

static void
absorb_variants(Encoder *self, chc_input *in, size_t nrows)
{
    Encoder **alternatives = ((VariantEncoder *) self)->alternatives;
    const uint8 *indexes = take_items(in, nrows, 1);
    size_t counts[CHC_NULL_VARIANT + 1] = {};

    chc_put(&self->data, indexes, nrows);
    for (size_t row = 0; row < nrows; row++)
        counts[indexes[row]]++;
    for (size_t i = 0; i < self->remote->nchildren; i++)
        alternatives[i]->absorb_values(alternatives[i], in, counts[i]);
}

Encoder *
variant_encoder(Workspace *workspace, const chc_type *remote)
{
    VariantEncoder *encoder = encoder_new(sizeof(*encoder), add_variant, workspace, remote, JSON_PART);

    encoder->base.add_default = add_null;
    encoder->base.put_prefix = put_prefixes;
    encoder->base.put_values = put_variants;
    encoder->base.absorb_prefix = absorb_prefixes;
    encoder->base.absorb_values = absorb_variants;
    encoder->alternatives = palloc(remote->nchildren * sizeof(Encoder *));
    encoder->probes = palloc0(remote->nchildren * sizeof(Encoder *));
    for (size_t i = 0; i < remote->nchildren; i++)
    {
        encoder->alternatives[i] = make_json_encoder(workspace, &remote->children[i]);
        if (encoder->alternatives[i] == NULL)
            return NULL;
    }
    return &encoder->base;
}
