/*
 * assemble.c: a sink of the assembler that makes Datums. Finished values wait on a stack until the list or group that
 * they belong to is finished too.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/geo_decls.h"

#include "convert/allocator.h"
#include "convert/assemble.h"
#include "convert/printable.h"

#define UNSEEN (-1)

/* The rest is copied from the node and its Shape, to be at hand. */
typedef struct Field
{
    const chc_node *node;
    size_t leaf;
    int attribute;
    chc_bytes key;
} Field;

typedef struct Progress
{
    /* Groups */
    size_t nfields;
    Field *fields; /* the children that are read */

    /* COMPOSITE */
    CompositeType *type;
    Datum *values;
    bool *isnull;

    /* DIMENSION: of the lists since its array began */
    int64 length; /* that of the first, or UNSEEN */
    size_t total;
    bool is_ragged;

    void *domain_cache;
} Progress;

struct Assembly
{
    const Shape *shapes;
    size_t nleaves;
    chc_assembler *machine;
    Progress *progress; /* for each node */
    MemoryContext context;

    /* The stack */
    Datum *values;
    uint8 *states;
    JsonItem *items; /* room to turn its top into JSON */
    size_t height, capacity, item_capacity;

    /* The batch in hand */
    const LeafValues *leaves;
    bool has_misfits; /* in any of them */
    Space space;
    Batch *batch;
    size_t row;
    Misfit *misfit; /* the first in this row */
};

static void
grow_stack(Assembly *assembly)
{
    assembly->capacity *= 2;
    assembly->values = repalloc_huge(assembly->values, assembly->capacity * sizeof(Datum));
    assembly->states = repalloc_huge(assembly->states, assembly->capacity);
}

static inline void
push(Assembly *assembly, Datum value, RowState state)
{
    if (unlikely(assembly->height == assembly->capacity))
        grow_stack(assembly);

    size_t top = assembly->height++;

    assembly->values[top] = value;
    assembly->states[top] = state;
}

static void
blame_node(Assembly *assembly, const chc_node *node, RowState state)
{
    const Shape *shape = &assembly->shapes[node->index];

    if (assembly->misfit != NULL)
        return;
    assembly->misfit = palloc(sizeof(Misfit));
    *assembly->misfit = (Misfit){
        .state = state, .remote = node->type, .type = shape->type, .typmod = shape->typmod, .path = node_path(node)};
}

static void
blame_slots(Assembly *assembly, const chc_node *leaf, size_t first, size_t count)
{
    const LeafValues *values = &assembly->leaves[leaf->first_leaf];
    const Shape *shape = &assembly->shapes[leaf->index];

    for (size_t slot = first; slot < first + count && assembly->misfit == NULL; slot++)
    {
        if (!is_misfit(values->batch.states[slot]))
            continue;
        assembly->misfit =
            batch_misfit(&values->batch, slot, values->source.column, values->source.first, shape->type, shape->typmod);
        (void) misfit_under(assembly->misfit, node_path(leaf));
    }
}

/* The decoders of leaves see to their own domains. */
static inline void
check_domain(Assembly *assembly, const chc_node *node, Datum value, bool isnull)
{
    const Shape *shape = &assembly->shapes[node->index];

    if (unlikely(shape->has_constraints) && assembly->misfit == NULL)
        domain_check(value, isnull, shape->type, &assembly->progress[node->index].domain_cache, assembly->context);
}

static inline void
push_built(Assembly *assembly, const chc_node *node, Datum value)
{
    if (unlikely(value == TOO_LARGE))
        blame_node(assembly, node, MISFIT_LENGTH);
    check_domain(assembly, node, value, false);
    push(assembly, value, value == TOO_LARGE ? ROW_NULL : ROW_VALUE);
}

/* Takes count values off the stack. They are valid until the next push. */
static inline Batch
pop(Assembly *assembly, size_t count)
{
    assembly->height -= count;
    return (Batch){
        .count = count, .values = assembly->values + assembly->height, .states = assembly->states + assembly->height};
}

static JsonItem *
to_items(Assembly *assembly, Batch top)
{
    if (top.count > assembly->item_capacity)
    {
        assembly->item_capacity = 2 * top.count;
        assembly->items = repalloc_huge(assembly->items, assembly->item_capacity * sizeof(JsonItem));
    }
    for (size_t i = 0; i < top.count; i++)
        assembly->items[i] = json_item(top.values[i], top.states[i]);
    return assembly->items;
}

/* Keys and values alternate. A key that is not a string becomes its own JSON text. */
static Datum
build_map(Assembly *assembly, Batch top)
{
    JsonItem *items = to_items(assembly, top);

    for (size_t i = 0; i < top.count; i += 2)
    {
        chc_bytes key = {items[i].data, items[i].len};

        if (items[i].kind != JENTRY_ISSTRING)
        {
            key.data = top.states[i] == ROW_VALUE ? json_text(top.values[i]) : "null";
            key.len = strlen(key.data);
        }
        items[i / 2] = items[i + 1];
        items[i / 2].key = key;
    }
    return build_jsonb(&assembly->space, JB_FOBJECT, items, json_sort_members(items, top.count / 2));
}

/* The elements of all its dimensions are still on the stack. */
static Datum
build_rectangle(Assembly *assembly, const chc_node *list, size_t count)
{
    const Shape *shape = &assembly->shapes[list->index];
    const chc_node *dimension = list;
    int dims[MAXDIM] = {(int) count};
    size_t total = 0;
    bool is_ragged = false;

    for (int i = 1; i < shape->ndims; i++)
    {
        dimension = dimension->children;

        Progress *seen = &assembly->progress[dimension->index];

        dims[i] = (int) seen->length;
        total = seen->total;
        is_ragged |= seen->is_ragged;
        *seen = (Progress){.length = UNSEEN};
    }
    if (is_ragged)
        blame_node(assembly, list, MISFIT_RAGGED);

    Batch top = pop(assembly, total);

    return build_array(&assembly->space, &shape->element, top.values, top.states, is_ragged ? 0 : total, shape->ndims,
                       dims);
}

/* PostgreSQL has only one empty array, so it cannot tell [[], []] from []. */
static void
note_dimension(Progress *seen, size_t count)
{
    if (seen->length == UNSEEN)
        seen->length = (int64) count;
    seen->is_ragged |= seen->length != (int64) count || count == 0;
    seen->total += count;
}

static inline Datum
build_list(Assembly *assembly, const Shape *shape, Batch elements)
{
    if (shape->kind == SHAPE_JSON_ARRAY)
        return build_jsonb(&assembly->space, JB_FARRAY, to_items(assembly, elements), elements.count);
    return build_array(&assembly->space, &shape->element, elements.values, elements.states, elements.count, 1, NULL);
}

static void
on_list(void *ud, const chc_node *list, size_t count)
{
    Assembly *assembly = ud;
    const Shape *shape = &assembly->shapes[list->index];

    if (shape->kind == SHAPE_DIMENSION)
        note_dimension(&assembly->progress[list->index], count);
    else if (shape->kind == SHAPE_JSON_MAP)
        push_built(assembly, list, build_map(assembly, pop(assembly, 2 * count)));
    else if (shape->ndims > 1)
        push_built(assembly, list, build_rectangle(assembly, list, count));
    else
        push_built(assembly, list, build_list(assembly, shape, pop(assembly, count)));
}

static void
on_value(void *ud, const chc_node *leaf, size_t slot)
{
    Assembly *assembly = ud;
    const Batch *batch = &assembly->leaves[leaf->first_leaf].batch;

    if (unlikely(batch->has_misfits))
        blame_slots(assembly, leaf, slot, 1);
    push(assembly, batch->values[slot], batch->states[slot]);
}

static Datum
build_json_group(Assembly *assembly, const chc_node *group, Batch top)
{
    JsonItem *items = to_items(assembly, top);

    if (assembly->shapes[group->index].kind == SHAPE_JSON_TUPLE)
        return build_jsonb(&assembly->space, JB_FARRAY, items, top.count);
    for (size_t i = 0; i < top.count; i++)
        items[i].key = assembly->progress[group->index].fields[i].key;
    return build_jsonb(&assembly->space, JB_FOBJECT, items, json_sort_members(items, top.count));
}

static Datum
build_point(Space *space, Batch top)
{
    Point *point = space_take(space, sizeof(Point));

    *point = (Point){DatumGetFloat8(top.values[0]), DatumGetFloat8(top.values[1])};
    return PointPGetDatum(point);
}

static inline void
set_field(const Progress *progress, const Field *field, const Batch *from, size_t i)
{
    progress->values[field->attribute] = from->values[i];
    progress->isnull[field->attribute] = from->states[i] != ROW_VALUE;
}

static void
on_group(void *ud, const chc_node *group)
{
    Assembly *assembly = ud;
    const Shape *shape = &assembly->shapes[group->index];
    const Progress *progress = &assembly->progress[group->index];

    if (shape->kind == SHAPE_JSON_PAIR)
        return;

    Batch top = pop(assembly, progress->nfields);

    if (shape->kind != SHAPE_COMPOSITE)
    {
        push_built(assembly, group,
                   shape->kind == SHAPE_POINT ? build_point(&assembly->space, top)
                                              : build_json_group(assembly, group, top));
        return;
    }
    for (size_t i = 0; i < top.count; i++)
        set_field(progress, &progress->fields[i], &top, i);
    push_built(assembly, group, build_composite(&assembly->space, progress->type, progress->values, progress->isnull));
}

/* A composite takes its fields straight from their slots, unless there are misfits to look for. */
static void
push_flat_groups(Assembly *assembly, const chc_node *group, size_t first, size_t count)
{
    const Progress *progress = &assembly->progress[group->index];
    const Field *end = progress->fields + progress->nfields;
    bool is_direct = progress->type != NULL && !assembly->has_misfits;

    for (size_t slot = first; slot < first + count && !is_direct; slot++)
    {
        for (const Field *field = progress->fields; field < end; field++)
            on_value(assembly, field->node, slot);
        on_group(assembly, group);
    }
    for (size_t slot = first; slot < first + count && is_direct; slot++)
    {
        for (const Field *field = progress->fields; field < end; field++)
            set_field(progress, field, &assembly->leaves[field->leaf].batch, slot);
        push_built(assembly, group,
                   build_composite(&assembly->space, progress->type, progress->values, progress->isnull));
    }
}

static void
on_values(void *ud, const chc_node *list, size_t first_slot, size_t count)
{
    Assembly *assembly = ud;
    const Shape *shape = &assembly->shapes[list->index];
    const LeafValues *leaf = &assembly->leaves[list->first_leaf];
    size_t first = count > 0 ? first_slot : 0;

    if (list->children->kind == CHC_NODE_GROUP)
    {
        push_flat_groups(assembly, list->children, first, count);
        on_list(assembly, list, count);
    }
    else if (leaf->bytes != NULL)
    {
        const uint8 *bytes = leaf->bytes + first * shape->element.len;

        push_built(assembly, list, build_array_of_bytes(&assembly->space, &shape->element, bytes, count));
    }
    else if (shape->kind == SHAPE_DIMENSION)
    {
        for (size_t i = 0; i < count; i++)
            on_value(assembly, list->children, first + i);
        on_list(assembly, list, count);
    }
    else
    {
        Batch elements = {.count = count, .values = leaf->batch.values + first, .states = leaf->batch.states + first};

        if (unlikely(leaf->batch.has_misfits))
            blame_slots(assembly, list->children, first, count);
        push_built(assembly, list, build_list(assembly, shape, elements));
    }
}

static void
on_null(void *ud, const chc_node *optional)
{
    check_domain(ud, optional, 0, true);
    push(ud, 0, ROW_NULL);
}

static void
on_record(void *ud)
{
    Assembly *assembly = ud;
    Batch *batch = assembly->batch;
    size_t row = assembly->row++;

    assembly->height = 0;
    batch->values[row] = assembly->values[0];
    if (unlikely(assembly->misfit != NULL))
        batch_blame(batch, row, assembly->misfit);
    else if (unlikely(assembly->states[0] == ROW_NULL))
        batch_set_null(batch, row);
    assembly->misfit = NULL;
}

void
assemble_batch(Assembly *assembly, const chc_levels *levels, const LeafValues *leaves, Batch *batch)
{
    static const chc_sink sink = {on_value, on_values, on_list, on_group, on_null, on_record};

    assembly->leaves = leaves;
    assembly->has_misfits = false;
    for (size_t i = 0; i < assembly->nleaves; i++)
        assembly->has_misfits |= leaves[i].batch.has_misfits;
    assembly->space = (Space){};
    assembly->batch = batch;
    assembly->row = 0;
    chc_assemble(assembly->machine, levels, batch->count, &sink, assembly);
}

bool
can_stay_bytes(const Binding *binding, const chc_node *leaf)
{
    const Shape *list = leaf->parent != NULL ? &binding->shapes[leaf->parent->index] : NULL;

    return list != NULL && list->kind == SHAPE_ARRAY && list->element.len == (int64) leaf->type->width &&
           binding->shapes[leaf->index].decoder->decode == decode_widened;
}

static void
prepare(Assembly *assembly, const chc_node *node)
{
    const Shape *shape = &assembly->shapes[node->index];
    Progress *progress = &assembly->progress[node->index];

    progress->length = UNSEEN;
    if (node->kind == CHC_NODE_GROUP)
        progress->fields = palloc(node->nchildren * sizeof(Field));
    if (shape->kind == SHAPE_COMPOSITE)
    {
        progress->type = composite_type(shape->desc);
        progress->values = palloc0(shape->desc->natts * sizeof(Datum));
        progress->isnull = memset(palloc(shape->desc->natts), true, shape->desc->natts);
    }
    for (const chc_node *child = node->children; child < node->children + node->nchildren; child++)
    {
        if (!chc_assembler_reads(assembly->machine, child))
            continue;
        if (node->kind == CHC_NODE_GROUP)
            progress->fields[progress->nfields++] = (Field){
                child, child->first_leaf, assembly->shapes[child->index].attribute, assembly->shapes[child->index].key};
        prepare(assembly, child);
    }
    if (node->kind == CHC_NODE_GROUP && progress->nfields < node->nchildren && shape->kind != SHAPE_COMPOSITE &&
        shape->kind != SHAPE_JSON_OBJECT)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot assemble type %s from only some elements of %s", format_type_be(shape->type),
                       printable_type(node->type)));
}

Assembly *
assembly_new(const Binding *binding, const bool *selected)
{
    Assembly *assembly = palloc0(sizeof(*assembly));
    chc_error err;

    must_fit(chc_make_assembler(&binding->schema, selected, context_arena(), &assembly->machine, &err), &err);
    assembly->shapes = binding->shapes;
    assembly->nleaves = binding->schema.nleaves;
    assembly->progress = palloc_extended(binding->schema.nnodes * sizeof(Progress), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    assembly->context = CurrentMemoryContext;
    assembly->capacity = assembly->item_capacity = 1;
    assembly->values = palloc(sizeof(Datum));
    assembly->states = palloc(1);
    assembly->items = palloc(sizeof(JsonItem));
    prepare(assembly, binding->schema.root);
    return assembly;
}

chc_assembler *
assembly_machine(const Assembly *assembly)
{
    return assembly->machine;
}
