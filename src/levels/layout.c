/*
 * layout.c: a sink of the assembler that writes offsets and null maps.
 */
#include "levels/layout.h"

#include "levels/shred.h"

typedef struct layout
{
    const chc_assembler *assembler;
    chc_column **columns; /* for each node */
    chc_arena *arena;
    chc_error *err;
    int status;
} layout;

static int
add_columns(layout *out, const chc_node *node, chc_column *column)
{
    static const chc_type null_map = {.kind = CHC_NULLABLE, .name = CHC_BYTES("Nullable")};
    bool is_nullable_leaf = node->kind == CHC_NODE_LEAF && node->definition > node->reached;

    out->columns[node->index] = column;
    *column = (chc_column){.type = is_nullable_leaf ? &null_map : node->type, .nchildren = node->nchildren};
    CHC_NEW(column->children, out->arena, node->nchildren, out->err);
    for (size_t i = 0; i < node->nchildren; i++)
        CHC_TRY(add_columns(out, &node->children[i], &column->children[i]));
    return CHC_OK;
}

static inline int
add_bytes(layout *out, chc_column *column, const void *bytes, size_t width)
{
    CHC_EXTEND(column->data, column->nrows * width, width, out->arena, out->err);
    memcpy(column->data + column->nrows * width, bytes, width);
    return CHC_OK;
}

/* Adds a row to the node's column, once its children have theirs. */
static inline void
end_row(layout *out, const chc_node *node, bool is_null)
{
    chc_column *column = out->columns[node->index];

    if (out->status == CHC_OK && node->kind == CHC_NODE_LIST)
        out->status = add_bytes(out, column, &(uint64_t){column->children->nrows}, sizeof(uint64_t));
    if (out->status == CHC_OK && node->kind == CHC_NODE_OPTIONAL)
        out->status = add_bytes(out, column, &is_null, 1);
    column->nrows++;
}

/* The assembler does not mention an optional that is there. */
static inline void
end_value(layout *out, const chc_node *node)
{
    end_row(out, node, false);
    if (node->parent != NULL && node->parent->kind == CHC_NODE_OPTIONAL)
        end_row(out, node->parent, false);
}

static void
add_placeholder(layout *out, const chc_node *node)
{
    for (size_t i = 0; node->kind != CHC_NODE_LIST && i < node->nchildren; i++)
        if (chc_assembler_reads(out->assembler, &node->children[i]))
            add_placeholder(out, &node->children[i]);
    end_row(out, node, true);
}

static void
on_value(void *ud, const chc_node *leaf, size_t slot)
{
    end_row(ud, leaf, false);
}

static void
on_values(void *ud, const chc_node *list, size_t first_slot, size_t count)
{
    const layout *out = ud;
    chc_column *element = out->columns[list->children->index];

    element->nrows += count;
    for (size_t i = 0; i < element->nchildren; i++)
        if (chc_assembler_reads(out->assembler, &list->children->children[i]))
            element->children[i].nrows += count;
    end_value(ud, list);
}

static void
on_list(void *ud, const chc_node *list, size_t count)
{
    end_value(ud, list);
}

static void
on_group(void *ud, const chc_node *group)
{
    end_value(ud, group);
}

static void
on_null(void *ud, const chc_node *optional)
{
    add_placeholder(ud, optional);
}

static void
on_record(void *ud)
{
}

static int
add_null_map(layout *out, const chc_node *leaf, const chc_levels *levels)
{
    chc_column *column = out->columns[leaf->index];
    size_t size = column->nrows > levels->nslots ? column->nrows : levels->nslots; /* equal, for good levels */

    CHC_NEW(column->data, out->arena, size, out->err);
    memset(column->data, true, size);
    chc_mark_slots(levels, leaf, true, column->data);
    return CHC_OK;
}

int
chc_lay_out(const chc_schema *schema, chc_assembler *assembler, const chc_levels *levels, size_t nrecords,
            chc_arena *arena, chc_column *column, chc_error *err)
{
    static const chc_sink sink = {on_value, on_values, on_list, on_group, on_null, on_record};
    layout out = {.assembler = assembler, .arena = arena, .err = err};

    CHC_NEW(out.columns, arena, schema->nnodes, err);
    CHC_TRY(add_columns(&out, schema->root, column));
    chc_assemble(assembler, levels, nrecords, &sink, &out);
    CHC_TRY(out.status);
    for (size_t i = 0; i < schema->nleaves; i++)
        if (chc_assembler_reads(assembler, schema->leaves[i]) &&
            schema->leaves[i]->definition > schema->leaves[i]->reached)
            CHC_TRY(add_null_map(&out, schema->leaves[i], &levels[i]));
    return CHC_OK;
}

/* Whatever the levels, the layout is that of some records. Good levels are the ones that those shred to. */
int
chc_check_levels(const chc_schema *schema, chc_assembler *assembler, const chc_levels *levels, size_t nrecords,
                 chc_arena *arena, const chc_node **misfit, chc_error *err)
{
    chc_column column;

    *misfit = NULL;
    CHC_TRY(chc_lay_out(schema, assembler, levels, nrecords, arena, &column, err));
    for (size_t i = 0; i < schema->nleaves && *misfit == NULL; i++)
    {
        chc_levels again;
        chc_slots slots;

        if (!chc_assembler_reads(assembler, schema->leaves[i]))
            continue;
        CHC_TRY(chc_shred(schema->leaves[i], &column, 0, nrecords, arena, &again, &slots, err));
        if (!chc_levels_equal(&again, &levels[i]))
            *misfit = schema->leaves[i];
    }
    return CHC_OK;
}
