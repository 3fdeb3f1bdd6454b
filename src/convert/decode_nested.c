/*
 * decode_nested.c: Array, Map and Tuple. Each leaf is shredded to levels and decoded as a flat column would be. Then
 * the records are assembled.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "convert/allocator.h"
#include "convert/assemble.h"

typedef struct NestedDecoder
{
    Decoder base;
    Binding *binding;
    Assembly *assembly;
    bool *selected; /* these three have an item for each leaf */
    chc_levels *levels;
    LeafValues *leaves;
} NestedDecoder;

static void
decode_leaf(const Binding *binding, const chc_node *leaf, const chc_levels *levels, LeafValues *values)
{
    chc_slots *source = &values->source;

    if (source->column->type->kind == CHC_NULLABLE) /* the levels have taken over from its null map */
        source->column = source->column->children;
    values->bytes = NULL;
    if (levels->nslots > 0 && can_stay_bytes(binding, leaf))
    {
        values->bytes = source->column->data + source->first * source->column->width;
        return;
    }
    values->batch = batch_new(levels->nslots);
    if (leaf->definition > leaf->repetition)
        chc_mark_slots(levels, leaf, ROW_UNREACHED, values->batch.states);
    if (levels->nslots > 0)
        decoder_run(binding->shapes[leaf->index].decoder, source->column, source->first, &values->batch);
}

static void
decode_nested(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    NestedDecoder *decoder = (NestedDecoder *) self;
    const chc_schema *schema = &decoder->binding->schema;
    chc_arena *arena = context_arena();
    chc_error err;

    for (size_t i = 0; i < schema->nleaves; i++)
    {
        if (!decoder->selected[i])
            continue;
        CHECK_FOR_INTERRUPTS();
        must_fit(chc_shred(schema->leaves[i], column, first, batch->count, arena, &decoder->levels[i],
                           &decoder->leaves[i].source, &err),
                 &err);
        decode_leaf(decoder->binding, schema->leaves[i], &decoder->levels[i], &decoder->leaves[i]);
    }
    assemble_batch(decoder->assembly, decoder->levels, decoder->leaves, batch);
}

Decoder *
nested_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    Binding *binding = bind_shapes(remote, type, typmod);
    size_t nleaves = binding->schema.nleaves;

    if (binding->mismatch != NULL)
        return NULL;

    NestedDecoder *decoder = decoder_new(sizeof(*decoder), decode_nested, type, typmod);

    decoder->binding = binding;
    decoder->selected = palloc(nleaves * sizeof(bool));
    decoder->levels = palloc(nleaves * sizeof(chc_levels));
    decoder->leaves = palloc0(nleaves * sizeof(LeafValues));
    for (size_t i = 0; i < nleaves; i++)
        decoder->selected[i] = binding->shapes[binding->schema.leaves[i]->index].kind != SHAPE_UNUSED;
    decoder->assembly = assembly_new(binding, decoder->selected);
    return &decoder->base;
}
