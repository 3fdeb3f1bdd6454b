/*
 * shred.c: take PostgreSQL values apart. In each function, `repetition` is the level of the first entry that the value
 * adds to each leaf under the node.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/geo_decls.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/number.h"
#include "convert/printable.h"
#include "convert/shred.h"

static void shred_node(Shredder *shredder, const chc_node *node, Datum value, bool isnull, unsigned repetition);

static const Shape *
shape_of(const Shredder *shredder, const chc_node *node)
{
    return &shredder->binding->shapes[node->index];
}

static void
refuse(const chc_node *node, int sqlstate, const char *what)
{
    const char *path = node_path(node);

    ereport(ERROR, errcode(sqlstate), errmsg("%s does not fit in ClickHouse type %s", what, printable_type(node->type)),
            *path != '\0' ? errdetail("It is in field \"%s\".", path) : 0);
}

static int
add_slot(Batch *slots, Datum value, RowState state, chc_arena *arena, chc_error *err)
{
    CHC_EXTEND(slots->values, slots->count, 1, arena, err);
    CHC_EXTEND(slots->states, slots->count, 1, arena, err);
    slots->values[slots->count] = value;
    slots->states[slots->count++] = state;
    return CHC_OK;
}

void
shredder_add(Shredder *shredder, const chc_node *node, unsigned repetition, unsigned definition, Datum value)
{
    chc_error err;

    for (size_t i = node->first_leaf; i < node->end_leaf; i++)
    {
        const chc_node *leaf = shredder->binding->schema.leaves[i];
        RowState state = definition == leaf->definition ? ROW_VALUE : ROW_NULL;

        must_fit(chc_levels_append(&shredder->levels[i], leaf, repetition, definition, 1, shredder->arena, &err), &err);
        if (definition >= leaf->stored)
            must_fit(add_slot(&shredder->slots[i], value, state, shredder->arena, &err), &err);
    }
}

static void
shred_dimension(Shredder *shredder, const chc_node *list, const int *dims, ArrayIterator elements, unsigned repetition)
{
    for (int i = 0; i < *dims; i++, repetition = list->repetition)
    {
        Datum value;
        bool isnull;

        if (shape_of(shredder, list)->ndims > 1)
            shred_dimension(shredder, list->children, dims + 1, elements, repetition);
        else if (array_iterate(elements, &value, &isnull))
            shred_node(shredder, list->children, value, isnull, repetition);
    }
}

static void
shred_array(Shredder *shredder, const chc_node *list, ArrayType *array, unsigned repetition)
{
    const Shape *shape = shape_of(shredder, list);

    if (ARR_NDIM(array) == 0)
    {
        shredder_add(shredder, list, repetition, list->reached, 0);
        return;
    }
    if (ARR_NDIM(array) != shape->ndims)
        refuse(list, ERRCODE_ARRAY_SUBSCRIPT_ERROR, psprintf("%d-dimensional array", ARR_NDIM(array)));
    for (int i = 0; i < shape->ndims; i++)
        if (ARR_LBOUND(array)[i] != 1)
            refuse(list, ERRCODE_ARRAY_SUBSCRIPT_ERROR, "array whose subscripts do not start at 1");
    shred_dimension(shredder, list, ARR_DIMS(array), array_create_iterator(array, 0, NULL), repetition);
}

static void
shred_composite(Shredder *shredder, const chc_node *group, HeapTupleHeader header, unsigned repetition)
{
    TupleDesc desc = shape_of(shredder, group)->desc;
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

    for (const chc_node *child = group->children; child < group->children + group->nchildren; child++)
    {
        bool isnull;
        Datum value = heap_getattr(&tuple, shape_of(shredder, child)->attribute + 1, desc, &isnull);

        shred_node(shredder, child, value, isnull, repetition);
    }
}

static void
shred_json_value(Shredder *shredder, const chc_node *node, JsonbValue *value, unsigned repetition)
{
    bool isnull = value->type == jbvNull;

    shred_node(shredder, node, isnull ? 0 : JsonbPGetDatum(JsonbValueToJsonb(value)), isnull, repetition);
}

static bool
is_string_key(const chc_type *type, const JsonbValue *key)
{
    const char *text = key->val.string.val;
    int len = key->val.string.len;

    if (!chc_type_is_scalar(type))
        return false;
    return json_scalar_type(type) == TEXTOID ||
           (json_scalar_type(type) == NUMERICOID && len > 0 && !isdigit((unsigned char) text[len - 1]));
}

/* A key that JSON does not have as a string is written as JSON text. */
static void
shred_json_map(Shredder *shredder, const chc_node *map, JsonbContainer *object, unsigned repetition)
{
    const chc_node *key = &map->children->children[0];
    JsonbIterator *iterator = JsonbIteratorInit(object);
    JsonbIteratorToken token;
    JsonbValue item;

    while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
    {
        if (token == WJB_KEY && is_string_key(key->type, &item))
            shred_json_value(shredder, key, &item, repetition);
        else if (token == WJB_KEY)
        {
            char *text = pnstrdup(item.val.string.val, item.val.string.len);

            shred_node(shredder, key, DirectFunctionCall1(jsonb_in, CStringGetDatum(text)), false, repetition);
        }
        else if (token == WJB_VALUE)
        {
            shred_json_value(shredder, key + 1, &item, repetition);
            repetition = map->repetition;
        }
    }
}

static void
shred_json_group(Shredder *shredder, const chc_node *group, JsonbContainer *container, unsigned repetition)
{
    for (size_t i = 0; i < group->nchildren; i++)
    {
        chc_bytes key = shape_of(shredder, &group->children[i])->key;
        JsonbValue *value = JsonContainerIsObject(container)
                                ? getKeyJsonValueFromContainer(container, key.data, (int) key.len, NULL)
                                : getIthJsonbValueFromContainer(container, i);

        if (value == NULL)
            refuse(group, ERRCODE_INVALID_PARAMETER_VALUE,
                   psprintf("JSON value without field \"%s\"", node_path(&group->children[i])));
        shred_json_value(shredder, &group->children[i], value, repetition);
    }
    if (JsonContainerSize(container) > group->nchildren)
        refuse(group, ERRCODE_INVALID_PARAMETER_VALUE,
               psprintf("JSON value with %u fields", JsonContainerSize(container)));
}

static void
shred_json(Shredder *shredder, const chc_node *node, JsonbContainer *container, unsigned repetition)
{
    ShapeKind kind = shape_of(shredder, node)->kind;
    bool is_object = JsonContainerIsObject(container);

    if (JsonContainerIsScalar(container))
        refuse(node, ERRCODE_DATATYPE_MISMATCH, "JSON scalar");
    if (is_object != (kind == SHAPE_JSON_MAP || kind == SHAPE_JSON_OBJECT))
        refuse(node, ERRCODE_DATATYPE_MISMATCH, is_object ? "JSON object" : "JSON array");
    if (node->kind == CHC_NODE_GROUP)
        shred_json_group(shredder, node, container, repetition);
    else if (JsonContainerSize(container) == 0)
        shredder_add(shredder, node, repetition, node->reached, 0);
    else if (is_object)
        shred_json_map(shredder, node, container, repetition);
    else
        for (uint32 i = 0; i < JsonContainerSize(container); i++, repetition = node->repetition)
            shred_json_value(shredder, node->children, getIthJsonbValueFromContainer(container, i), repetition);
}

/* NaN and the infinities are strings. */
static void
check_json_scalar(const chc_node *leaf, Jsonb *jsonb)
{
    JsonItem item = json_item(JsonbPGetDatum(jsonb), ROW_VALUE);
    Oid type = json_scalar_type(leaf->type);
    bool fits = type == BOOLOID ? item.kind == JENTRY_ISBOOL_TRUE || item.kind == JENTRY_ISBOOL_FALSE
                                : item.kind == (type == TEXTOID ? JENTRY_ISSTRING : JENTRY_ISNUMERIC);

    if (!fits && item.kind == JENTRY_ISSTRING && is_float_type(chc_type_unwrap(leaf->type)))
    {
        const char *text = pnstrdup(item.data, item.len);

        fits = strcmp(text, "NaN") == 0 || strcmp(text + (*text == '-'), "Infinity") == 0;
    }
    if (!fits)
        refuse(leaf, ERRCODE_DATATYPE_MISMATCH,
               psprintf("JSON %s", JsonbTypeName(&(JsonbValue){.type = jbvBinary, .val.binary.data = &jsonb->root})));
}

static void
shred_node(Shredder *shredder, const chc_node *node, Datum value, bool isnull, unsigned repetition)
{
    const Shape *shape = shape_of(shredder, node);

    CHECK_FOR_INTERRUPTS();
    if (isnull && !chc_type_is_nullable(node->type))
        refuse(node, ERRCODE_NULL_VALUE_NOT_ALLOWED, "null value");
    if (isnull)
        shredder_add(shredder, node, repetition, node->reached, 0);
    else if (shape->kind == SHAPE_LEAF)
    {
        if (shape->is_json && chc_type_is_scalar(node->type))
            check_json_scalar(node, DatumGetJsonbP(value));
        shredder_add(shredder, node, repetition, node->definition, value);
    }
    else if (shape->kind == SHAPE_OPTIONAL)
        shred_node(shredder, node->children, value, false, repetition);
    else if (shape->kind == SHAPE_ARRAY)
        shred_array(shredder, node, DatumGetArrayTypeP(value), repetition);
    else if (shape->kind == SHAPE_COMPOSITE)
        shred_composite(shredder, node, DatumGetHeapTupleHeader(value), repetition);
    else if (shape->kind == SHAPE_POINT)
    {
        shred_node(shredder, &node->children[0], Float8GetDatum(DatumGetPointP(value)->x), false, repetition);
        shred_node(shredder, &node->children[1], Float8GetDatum(DatumGetPointP(value)->y), false, repetition);
    }
    else
        shred_json(shredder, node, &DatumGetJsonbP(value)->root, repetition);
}

void
shred_value(Shredder *shredder, Datum value, bool isnull)
{
    shred_node(shredder, shredder->binding->schema.root, value, isnull, 0);
}

Shredder *
shredder_new(const Binding *binding)
{
    Shredder *shredder = palloc(sizeof(*shredder));
    const chc_schema *schema = &binding->schema;

    *shredder = (Shredder){.binding = binding,
                           .arena = context_arena(),
                           .levels = palloc0(schema->nleaves * sizeof(chc_levels)),
                           .slots = palloc0(schema->nleaves * sizeof(Batch))};
    for (size_t i = 0; i < schema->nleaves; i++)
        if (shape_of(shredder, schema->leaves[i])->kind == SHAPE_UNUSED)
            refuse(schema->root, ERRCODE_DATATYPE_MISMATCH,
                   psprintf("value without field \"%s\"", node_path(schema->leaves[i])));
    return shredder;
}
