/*
 * encode_nested.c: Array, Map and Tuple. Values are shredded to levels as they come, and the levels are laid out as
 * offsets and null maps when the block ends.
 */
#include "postgres.h"

#include "convert/allocator.h"
#include "convert/shred.h"
#include "levels/layout.h"

typedef struct NestedEncoder
{
    Encoder base;
    Shredder *shredder;
    size_t nrows;
    chc_column layout; /* once it has a type */
} NestedEncoder;

static Unfit *
add_nested(Encoder *self, Datum value)
{
    NestedEncoder *encoder = (NestedEncoder *) self;

    encoder->nrows++;
    return shred_value(encoder->shredder, value, false);
}

static void
add_default(Encoder *self)
{
    NestedEncoder *encoder = (NestedEncoder *) self;

    encoder->nrows++;
    shred_default(encoder->shredder);
}

static chc_column *
lay_out(NestedEncoder *encoder)
{
    const Shredder *shredder = encoder->shredder;
    const chc_schema *schema = &shredder->binding->schema;
    chc_assembler *assembler;
    chc_error err;

    if (encoder->layout.type != NULL)
        return &encoder->layout;

    MemoryContext caller = MemoryContextSwitchTo(encoder->base.workspace->context);
    bool *all = memset(palloc(schema->nleaves * sizeof(bool)), true, schema->nleaves * sizeof(bool));

    must_fit(chc_make_assembler(schema, all, shredder->arena, &assembler, &err), &err);
    must_fit(chc_lay_out(schema, assembler, shredder->levels, encoder->nrows, shredder->arena, &encoder->layout, &err),
             &err);
    MemoryContextSwitchTo(caller);
    return &encoder->layout;
}

static void
put_prefixes(const Shredder *shredder, const chc_node *node, chc_output *out)
{
    for (size_t i = node->first_leaf; i < node->end_leaf; i++)
        shredder->leaves[i]->put_prefix(shredder->leaves[i], out);
}

static void
put_node(const Shredder *shredder, const chc_node *node, const chc_column *column, chc_output *out)
{
    if (node->kind == CHC_NODE_LIST)
        chc_put(out, column->data, column->nrows * sizeof(uint64));
    else if (node->type->kind == CHC_NULLABLE)
        chc_put(out, column->data, column->nrows);
    if (node->kind == CHC_NODE_LEAF)
        shredder->leaves[node->first_leaf]->put_values(shredder->leaves[node->first_leaf], out);
    for (size_t i = 0; i < node->nchildren; i++)
        put_node(shredder, &node->children[i], &column->children[i], out);
}

static void
put_prefix(Encoder *self, chc_output *out)
{
    const Shredder *shredder = ((NestedEncoder *) self)->shredder;

    put_prefixes(shredder, shredder->binding->schema.root, out);
}

static void
put_values(Encoder *self, chc_output *out)
{
    const Shredder *shredder = ((NestedEncoder *) self)->shredder;

    put_node(shredder, shredder->binding->schema.root, lay_out((NestedEncoder *) self), out);
}

void
put_nested_member(Encoder *nested, size_t member, chc_output *out)
{
    const Shredder *shredder = ((NestedEncoder *) nested)->shredder;
    const chc_node *node = &shredder->binding->schema.root->children->children[member];
    const chc_column *list = lay_out((NestedEncoder *) nested);

    put_prefixes(shredder, node, out);
    chc_put(out, list->data, list->nrows * sizeof(uint64));
    put_node(shredder, node, &list->children->children[member], out);
}

static void
absorb_prefix(Encoder *self, chc_input *in)
{
    const Shredder *shredder = ((NestedEncoder *) self)->shredder;

    for (size_t i = 0; i < shredder->binding->schema.nleaves; i++)
        shredder->leaves[i]->absorb_prefix(shredder->leaves[i], in);
}

static int
absorb_node(const Shredder *shredder, const chc_node *node, chc_column *column, chc_input *in, size_t nrows,
            chc_error *err)
{
    size_t width = node->kind == CHC_NODE_LIST ? sizeof(uint64) : node->type->kind == CHC_NULLABLE;
    size_t inner_rows = nrows;

    if (nrows == 0)
        return CHC_OK;
    if (width > 0)
    {
        CHC_EXTEND(column->data, column->nrows * width, nrows * width, shredder->arena, err);
        memcpy(column->data + column->nrows * width, take_items(in, nrows, width), nrows * width);
    }
    for (size_t row = column->nrows; node->kind == CHC_NODE_LIST && row < column->nrows + nrows; row++)
    {
        inner_rows = chc_column_start(column, row + 1);
        memcpy(column->data + row * width, &(uint64){column->children->nrows + inner_rows}, width);
    }
    column->nrows += nrows;
    if (node->kind == CHC_NODE_LEAF)
        shredder->leaves[node->first_leaf]->absorb_values(shredder->leaves[node->first_leaf], in, nrows);
    for (size_t i = 0; i < node->nchildren; i++)
        CHC_TRY(absorb_node(shredder, &node->children[i], &column->children[i], in, inner_rows, err));
    return CHC_OK;
}

/* What is absorbed is laid out already, and so extends the layout of no rows. */
static void
absorb_values(Encoder *self, chc_input *in, size_t nrows)
{
    const Shredder *shredder = ((NestedEncoder *) self)->shredder;
    chc_error err;

    must_fit(absorb_node(shredder, shredder->binding->schema.root, lay_out((NestedEncoder *) self), in, nrows, &err),
             &err);
}

Encoder *
nested_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    Binding *binding = type == JSON_PART ? bind_json_shapes(remote) : bind_shapes(remote, type, typmod);

    if (binding->mismatch != NULL)
        return NULL;

    NestedEncoder *encoder = encoder_new(sizeof(*encoder), add_nested, workspace, remote, type);

    encoder->base.add_default = add_default;
    encoder->base.put_prefix = put_prefix;
    encoder->base.put_values = put_values;
    encoder->base.absorb_prefix = absorb_prefix;
    encoder->base.absorb_values = absorb_values;
    encoder->shredder = shredder_new(workspace, binding);
    return &encoder->base;
}
