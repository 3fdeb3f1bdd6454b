/*
 * shred.c: take PostgreSQL values apart. In each function, `repetition` is the level of the first entry that the value
 * adds to each leaf under the node.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/geo_decls.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/shred.h"

#define FEW_FIELDS 16

static Unfit *shred_node(Shredder *shredder, const chc_node *node, Datum value, bool isnull, unsigned repetition);

static inline const Shape *
shape_of(const Shredder *shredder, const chc_node *node)
{
    return &shredder->binding->shapes[node->index];
}

static Unfit *
located(const chc_node *node, Unfit *unfit)
{
    return unfit != NULL ? unfit_under(unfit, node_path(node)) : NULL;
}

static Unfit *
refuse(const chc_node *node, UnfitKind kind, const char *what)
{
    return located(node, unfit_thing(node->type, kind, what));
}

static pg_attribute_always_inline void
add_entries(Shredder *shredder, const chc_node *leaf, unsigned repetition, unsigned definition, size_t count)
{
    chc_error err;

    must_fit(chc_levels_append(&shredder->levels[leaf->first_leaf], leaf, repetition, definition, count,
                               shredder->arena, &err),
             &err);
}

/* For a node that is NULL or empty. */
static inline Unfit *
add_absence(Shredder *shredder, const chc_node *node, unsigned repetition)
{
    for (size_t i = node->first_leaf; i < node->end_leaf; i++)
    {
        const chc_node *leaf = shredder->binding->schema.leaves[i];

        add_entries(shredder, leaf, repetition, node->reached, 1);
        if (node->reached >= leaf->stored)
            shredder->leaves[i]->add_default(shredder->leaves[i]);
    }
    return NULL;
}

static inline Unfit *
shred_leaf(Shredder *shredder, const chc_node *leaf, Datum value, unsigned repetition)
{
    Unfit *unfit = encoder_add(shredder->leaves[leaf->first_leaf], value);

    add_entries(shredder, leaf, repetition, leaf->definition, 1);
    return unlikely(unfit != NULL) ? located(leaf, unfit) : NULL;
}

/* ARR_DATA_PTR mixes signs. */
static inline const char *
elements_of(const ArrayType *array)
{
    return (const char *) array + (ARR_HASNULL(array) ? (size_t) array->dataoffset : ARR_OVERHEAD_NONULLS(array->ndim));
}

/* The elements of an array, in order. */
typedef struct Elements
{
    const ElementType *type;
    const char *next;
    const bits8 *present; /* or NULL if all are */
    size_t index;
} Elements;

static pg_attribute_always_inline Datum
next_element(Elements *elements)
{
    const ElementType *type = elements->type;
    const char *at = elements->next;

    elements->next += TYPEALIGN(type->alignment, type->len > 0 ? (size_t) type->len : VARSIZE_ANY(at));
    return fetch_att(at, type->is_by_value, type->len);
}

/* A list of leaves without NULLs is two runs. */
static Unfit *
shred_flat_list(Shredder *shredder, const chc_node *list, size_t count, Elements *elements, unsigned repetition)
{
    const chc_node *leaf = list->children;
    Encoder *encoder = shredder->leaves[leaf->first_leaf];
    Unfit *unfit = NULL;

    add_entries(shredder, leaf, repetition, leaf->definition, 1);
    if (count > 1)
        add_entries(shredder, leaf, list->repetition, leaf->definition, count - 1);
    if (encoder->is_verbatim)
    {
        chc_put(&encoder->data, elements->next, count * elements->type->len);
        elements->next += count * elements->type->len;
        return NULL;
    }
    for (; count > 0 && unfit == NULL; count--)
        unfit = encoder_add(encoder, next_element(elements));
    return located(leaf, unfit);
}

static Unfit *
shred_dimension(Shredder *shredder, const chc_node *list, const int *dims, Elements *elements, unsigned repetition)
{
    bool is_last = shape_of(shredder, list)->ndims == 1;
    Unfit *unfit = NULL;

    if (is_last && list->children->kind == CHC_NODE_LEAF && elements->present == NULL)
        return shred_flat_list(shredder, list, *dims, elements, repetition);
    for (int i = 0; i < *dims && unfit == NULL; i++, repetition = list->repetition)
    {
        if (!is_last)
        {
            unfit = shred_dimension(shredder, list->children, dims + 1, elements, repetition);
            continue;
        }

        bool isnull = elements->present != NULL && att_isnull(elements->index, elements->present);

        elements->index++;
        unfit = shred_node(shredder, list->children, isnull ? 0 : next_element(elements), isnull, repetition);
    }
    return unfit;
}

static Unfit *
shred_array(Shredder *shredder, const chc_node *list, ArrayType *array, unsigned repetition)
{
    const Shape *shape = shape_of(shredder, list);

    if (ARR_NDIM(array) == 0)
        return add_absence(shredder, list, repetition);
    if (ARR_NDIM(array) != shape->ndims)
        return refuse(list, UNFIT_BOUNDS, psprintf("%d-dimensional array", ARR_NDIM(array)));
    for (int i = 0; i < shape->ndims; i++)
    {
        if (ARR_LBOUND(array)[i] != 1)
            return refuse(list, UNFIT_BOUNDS, "array whose subscripts do not start at 1");
        if (ARR_DIMS(array)[i] == 0)
            return add_absence(shredder, list, repetition);
    }
    return shred_dimension(shredder, list, ARR_DIMS(array),
                           &(Elements){&shape->element, elements_of(array), ARR_NULLBITMAP(array), 0}, repetition);
}

static Unfit *
shred_composite(Shredder *shredder, const chc_node *group, HeapTupleHeader header, unsigned repetition)
{
    TupleDesc desc = shape_of(shredder, group)->desc;
    Datum few_values[FEW_FIELDS];
    bool few_nulls[FEW_FIELDS];
    Datum *values = desc->natts <= FEW_FIELDS ? few_values : palloc(desc->natts * sizeof(Datum));
    bool *isnull = desc->natts <= FEW_FIELDS ? few_nulls : palloc(desc->natts * sizeof(bool));
    Unfit *unfit = NULL;

    heap_deform_tuple(&(HeapTupleData){.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header}, desc, values,
                      isnull);
    for (const chc_node *child = group->children; child < group->children + group->nchildren && unfit == NULL; child++)
    {
        int index = shape_of(shredder, child)->attribute;

        unfit = shred_node(shredder, child, values[index], isnull[index], repetition);
    }
    return unfit;
}

static Unfit *
shred_point(Shredder *shredder, const chc_node *group, const Point *point, unsigned repetition)
{
    Unfit *unfit = shred_leaf(shredder, &group->children[0], Float8GetDatum(point->x), repetition);

    return unfit != NULL ? unfit : shred_leaf(shredder, &group->children[1], Float8GetDatum(point->y), repetition);
}

static Unfit *
shred_part(Shredder *shredder, const chc_node *node, JsonbValue *part, unsigned repetition)
{
    return shred_node(shredder, node, PointerGetDatum(part), part->type == jbvNull, repetition);
}

/* A key that JSON does not have as a string is written as JSON text. NaN and the infinities are strings. */
static Unfit *
shred_key(Shredder *shredder, const chc_node *node, JsonbValue *key, unsigned repetition)
{
    const char *text = key->val.string.val;
    int len = key->val.string.len;
    Oid type = chc_type_is_scalar(node->type) ? json_scalar_type(node->type) : JSONBOID;
    Datum parsed;

    if (type == TEXTOID || (type == NUMERICOID && len > 0 && !isdigit((unsigned char) text[len - 1])))
        return shred_part(shredder, node, key, repetition);
    if (!try_input(jsonb_in, pnstrdup(text, len), &parsed))
        return located(node, unfit_json(node->type, key));
    return shred_part(shredder, node, json_root(parsed, &(JsonbValue){}), repetition);
}

static Unfit *
shred_json_list(Shredder *shredder, const chc_node *list, JsonbContainer *container, unsigned repetition)
{
    JsonbIterator *iterator = JsonbIteratorInit(container);
    Unfit *unfit = NULL;
    JsonbValue item;

    for (JsonbIteratorToken token; unfit == NULL && (token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;)
    {
        if (token == WJB_KEY)
            unfit = shred_key(shredder, &list->children->children[0], &item, repetition);
        else if (token == WJB_VALUE || token == WJB_ELEM)
        {
            unfit = shred_part(shredder, token == WJB_ELEM ? list->children : &list->children->children[1], &item,
                               repetition);
            repetition = list->repetition;
        }
    }
    return unfit;
}

static Unfit *
shred_json_group(Shredder *shredder, const chc_node *group, JsonbContainer *container, unsigned repetition)
{
    Unfit *unfit = NULL;

    if (JsonContainerSize(container) > group->nchildren)
        return refuse(group, UNFIT_FIELDS, psprintf("JSON value with %u fields", JsonContainerSize(container)));
    for (size_t i = 0; i < group->nchildren && unfit == NULL; i++)
    {
        chc_bytes key = shape_of(shredder, &group->children[i])->key;
        JsonbValue *value = JsonContainerIsObject(container)
                                ? getKeyJsonValueFromContainer(container, key.data, (int) key.len, NULL)
                                : getIthJsonbValueFromContainer(container, i);

        if (value == NULL)
            return refuse(group, UNFIT_FIELDS,
                          psprintf("JSON value without field \"%s\"", node_path(&group->children[i])));
        unfit = shred_part(shredder, &group->children[i], value, repetition);
    }
    return unfit;
}

static Unfit *
shred_json(Shredder *shredder, const chc_node *node, JsonbValue *part, unsigned repetition)
{
    ShapeKind kind = shape_of(shredder, node)->kind;

    if (part->type != jbvBinary ||
        JsonContainerIsObject(part->val.binary.data) != (kind == SHAPE_JSON_MAP || kind == SHAPE_JSON_OBJECT))
        return located(node, unfit_json(node->type, part));
    if (node->kind == CHC_NODE_GROUP)
        return shred_json_group(shredder, node, part->val.binary.data, repetition);
    if (JsonContainerSize(part->val.binary.data) == 0)
        return add_absence(shredder, node, repetition);
    return shred_json_list(shredder, node, part->val.binary.data, repetition);
}

/* One with a short header is not aligned, and is quicker to copy here than to detoast. */
static Unfit *
shred_container(Shredder *shredder, const chc_node *node, Datum value, unsigned repetition)
{
    alignas(MAXIMUM_ALIGNOF) char aligned[VARHDRSZ + VARATT_SHORT_MAX];
    void *whole = DatumGetPointer(value);

    if (VARATT_IS_SHORT(whole) && !VARATT_IS_EXTERNAL(whole))
    {
        size_t len = VARSIZE_SHORT(whole) - VARHDRSZ_SHORT;

        memcpy(aligned + VARHDRSZ, VARDATA_SHORT(whole), len);
        SET_VARSIZE(aligned, VARHDRSZ + len);
        whole = aligned;
    }
    else if (VARATT_IS_EXTENDED(whole))
        whole = PG_DETOAST_DATUM(value);

    Unfit *unfit = node->kind == CHC_NODE_LIST ? shred_array(shredder, node, whole, repetition)
                                               : shred_composite(shredder, node, whole, repetition);

    return unlikely(unfit != NULL) ? unfit_kept(unfit) : NULL;
}

/* Where ClickHouse has no String to keep it in, JSON's null is NULL. */
static Unfit *
shred_jsonb(Shredder *shredder, const chc_node *node, Datum jsonb, unsigned repetition)
{
    JsonbValue root;

    (void) json_root(jsonb, &root);
    if (root.type == jbvNull)
        return shred_node(shredder, node, 0, true, repetition);
    if (node->kind == CHC_NODE_LEAF)
        return shred_leaf(shredder, node, jsonb, repetition);
    return shred_json(shredder, node->kind == CHC_NODE_OPTIONAL ? node->children : node, &root, repetition);
}

static Unfit *
shred_node(Shredder *shredder, const chc_node *node, Datum value, bool isnull, unsigned repetition)
{
    const Shape *shape = shape_of(shredder, node);

    CHECK_FOR_INTERRUPTS();
    if (isnull)
        return chc_type_is_nullable(node->type) ? add_absence(shredder, node, repetition)
                                                : refuse(node, UNFIT_NULL, "null value");
    if (unlikely(shape->starts_json))
        return shred_jsonb(shredder, node, value, repetition);
    switch (shape->kind)
    {
        case SHAPE_LEAF:
            return shred_leaf(shredder, node, value, repetition);
        case SHAPE_OPTIONAL:
            return shred_node(shredder, node->children, value, false, repetition);
        case SHAPE_ARRAY:
        case SHAPE_COMPOSITE:
            return shred_container(shredder, node, value, repetition);
        case SHAPE_POINT:
            return shred_point(shredder, node, DatumGetPointP(value), repetition);
        default:
            return shred_json(shredder, node, (JsonbValue *) DatumGetPointer(value), repetition);
    }
}

Unfit *
shred_value(Shredder *shredder, Datum value, bool isnull)
{
    return shred_node(shredder, shredder->binding->schema.root, value, isnull, 0);
}

/* A leaf that cannot be NULL is defined wherever it is reached. */
static void
add_defaults(Shredder *shredder, const chc_node *node)
{
    if (node->kind != CHC_NODE_GROUP)
        (void) add_absence(shredder, node, 0);
    for (size_t i = 0; node->kind == CHC_NODE_GROUP && i < node->nchildren; i++)
        add_defaults(shredder, &node->children[i]);
}

void
shred_default(Shredder *shredder)
{
    add_defaults(shredder, shredder->binding->schema.root);
}

Shredder *
shredder_new(Workspace *workspace, const Binding *binding)
{
    Shredder *shredder = palloc(sizeof(*shredder));
    const chc_schema *schema = &binding->schema;

    *shredder = (Shredder){.binding = binding,
                           .arena = &workspace->arena,
                           .levels = palloc0(schema->nleaves * sizeof(chc_levels)),
                           .leaves = palloc(schema->nleaves * sizeof(Encoder *))};
    for (size_t i = 0; i < schema->nleaves; i++)
    {
        const chc_node *leaf = schema->leaves[i];
        const Shape *shape = shape_of(shredder, leaf);
        const chc_type *remote = leaf->type->kind == CHC_NULLABLE ? leaf->type->children : leaf->type;

        if (shape->kind == SHAPE_UNUSED)
            unfit_raise(refuse(schema->root, UNFIT_STRUCTURE, psprintf("value without field \"%s\"", node_path(leaf))),
                        NULL, NULL);
        shredder->leaves[i] = shape->is_json ? make_json_encoder(workspace, remote)
                                             : make_encoder(workspace, remote, shape->type, shape->typmod);
    }
    return shredder;
}
