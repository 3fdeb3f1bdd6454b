/*
 * shape.c: pair a schema with a declared type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/names.h"
#include "convert/printable.h"
#include "convert/shape.h"

#define MAX_NAME_SHOWN 1000

static bool bind_node(Binding *binding, const chc_node *node, Oid type, int32 typmod);

static void
append_path(StringInfo path, const chc_node *node)
{
    if (node->parent == NULL)
        return;
    append_path(path, node->parent);
    if (node->parent->kind != CHC_NODE_GROUP)
        return;

    const char *name = chc_type_has_names(node->parent->type) ? printable(node->type->field, MAX_NAME_SHOWN)
                                                              : psprintf("%zu", chc_node_position(node) + 1);
    const char *quote = strchr(name, '.') != NULL ? "`" : "";

    appendStringInfo(path, "%s%s%s%s", path->len > 0 ? "." : "", quote, name, quote);
}

char *
node_path(const chc_node *node)
{
    StringInfoData path;

    initStringInfo(&path);
    append_path(&path, node);
    return path.data;
}

/* Returns false, for the callers to pass on. */
static bool
fail(Binding *binding, const chc_node *node, const char *sentence)
{
    const char *path = node_path(node);

    binding->mismatch = *path != '\0' ? psprintf("In field \"%s\": %s", path, sentence) : pstrdup(sentence);
    return false;
}

static bool
fail_for_type(Binding *binding, const chc_node *node)
{
    const Shape *shape = &binding->shapes[node->index];

    return fail(binding, node,
                psprintf("The remote type %s cannot be read as %s.", printable_type(node->type),
                         format_type_with_typemod(shape->type, shape->typmod)));
}

int *
match_fields(const chc_type *tuple, TupleDesc desc, char **mismatch)
{
    int *attributes = palloc(tuple->nchildren * sizeof(int));
    List *names = local_field_names(tuple);
    size_t count = 0;

    memset(attributes, -1, tuple->nchildren * sizeof(int));
    for (int i = 0; i < desc->natts; i++)
    {
        const char *name = NameStr(TupleDescAttr(desc, i)->attname);

        if (TupleDescAttr(desc, i)->attisdropped)
            continue;

        int element = chc_type_has_names(tuple) ? find_name(name, names) : (int) Min(count, tuple->nchildren - 1);

        if (element < 0 || (chc_type_has_names(tuple) && attributes[element] >= 0))
        {
            *mismatch = psprintf(element == NAME_AMBIGUOUS
                                     ? "Field \"%s\" of type %s differs only in letter case from several in %s."
                                     : "Field \"%s\" of type %s is missing from the remote type %s.",
                                 name, format_type_be(desc->tdtypeid), printable_type(tuple));
            return NULL;
        }
        attributes[element] = i;
        count++;
    }
    if (count > 0 && (chc_type_has_names(tuple) || count == tuple->nchildren))
        return attributes;
    *mismatch = psprintf("Type %s has %zu fields, but the remote type %s has %zu.", format_type_be(desc->tdtypeid),
                         count, printable_type(tuple), tuple->nchildren);
    return NULL;
}

Oid
array_element_type(Oid type)
{
    Oid base = getBaseType(type);
    Oid element = get_element_type(base);

    /* This leaves out int2vector, oidvector, cstring[] and record[]. */
    return get_array_type(element) == base && get_typtype(element) != TYPTYPE_PSEUDO ? element : InvalidOid;
}

static bool
bind_leaf(Binding *binding, const chc_node *node, Shape *shape)
{
    const chc_type *remote = node->type->kind == CHC_NULLABLE ? node->type->children : node->type;

    shape->kind = SHAPE_LEAF;
    shape->decoder = shape->is_json ? make_json_decoder(remote) : make_decoder(remote, shape->type, shape->typmod);
    return shape->decoder != NULL || fail_for_type(binding, node);
}

static ShapeKind
json_kind(const Binding *binding, const chc_node *node)
{
    if (node->kind == CHC_NODE_LIST)
        return node->type->kind == CHC_MAP ? SHAPE_JSON_MAP : SHAPE_JSON_ARRAY;
    if (node->parent != NULL && binding->shapes[node->parent->index].kind == SHAPE_JSON_MAP)
        return SHAPE_JSON_PAIR;
    return chc_type_has_names(node->type) ? SHAPE_JSON_OBJECT : SHAPE_JSON_TUPLE;
}

static bool
bind_json(Binding *binding, const chc_node *node, Shape *shape)
{
    shape->kind = json_kind(binding, node);
    for (const chc_node *child = node->children; child < node->children + node->nchildren; child++)
    {
        Shape *inner = &binding->shapes[child->index];

        inner->is_json = true;
        if (shape->kind == SHAPE_JSON_OBJECT)
        {
            inner->key.data = local_spelling(child->type->field);
            if (inner->key.data == NULL)
                return fail(binding, child, "The name cannot be written in this database's encoding.");
            inner->key.len = strlen(inner->key.data);
        }
        if (!bind_node(binding, child, JSONBOID, -1))
            return false;
    }
    return true;
}

/* An inner list is another dimension, unless an element can hold it. The typmod of an array is that of its elements. */
static bool
bind_array(Binding *binding, const chc_node *node, Shape *shape, Oid element, int32 typmod)
{
    bool holds_lists = OidIsValid(array_element_type(element)) || getBaseType(element) == JSONBOID;
    const chc_node *last = node;
    int ndims = 1;

    for (; !holds_lists && last->children->kind == CHC_NODE_LIST; last = last->children)
        ndims++;
    if (ndims > MAXDIM)
        return fail(binding, node, psprintf("A PostgreSQL array has at most %d dimensions.", MAXDIM));
    shape->element = element_type(element);
    for (const chc_node *list = node; ndims > 0; list = list->children)
    {
        binding->shapes[list->index].kind = list == node ? SHAPE_ARRAY : SHAPE_DIMENSION;
        binding->shapes[list->index].ndims = ndims--;
    }
    return bind_node(binding, last->children, element, typmod);
}

static bool
bind_composite(Binding *binding, const chc_node *node, Shape *shape, Oid type)
{
    char *mismatch;
    bool is_used = false;

    shape->kind = SHAPE_COMPOSITE;
    shape->desc = lookup_rowtype_tupdesc_copy(type, -1);

    int *attributes = match_fields(node->type, shape->desc, &mismatch);

    if (attributes == NULL)
        return fail(binding, node, mismatch);
    for (size_t i = 0; i < node->nchildren; i++)
    {
        const chc_node *child = &node->children[i];

        if (attributes[i] < 0 || child->type->fetch == CHC_FETCH_NOTHING)
            continue;

        Form_pg_attribute attribute = TupleDescAttr(shape->desc, attributes[i]);

        is_used = true;
        binding->shapes[child->index].attribute = attributes[i];
        if (!bind_node(binding, child, attribute->atttypid, attribute->atttypmod))
            return false;
    }
    return is_used || fail_for_type(binding, node);
}

static bool
bind_point(Binding *binding, const chc_node *node, Shape *shape)
{
    shape->kind = SHAPE_POINT;
    if (node->nchildren != 2)
        return fail_for_type(binding, node);
    for (const chc_node *child = node->children; child < node->children + 2; child++)
        if (chc_type_is_nullable(child->type) || child->type->kind == CHC_NOTHING ||
            !bind_node(binding, child, FLOAT8OID, -1))
            return fail_for_type(binding, node);
    return true;
}

static bool
bind_node(Binding *binding, const chc_node *node, Oid type, int32 typmod)
{
    Shape *shape = &binding->shapes[node->index];

    shape->type = type;
    shape->typmod = typmod;

    Oid base = getBaseTypeAndTypmod(type, &typmod);

    shape->has_constraints = base != type && DomainHasConstraints(type);
    shape->starts_json = base == JSONBOID && !shape->is_json && !chc_type_is_scalar(node->type);
    if (node->kind == CHC_NODE_LEAF)
        return bind_leaf(binding, node, shape);
    if (node->kind == CHC_NODE_OPTIONAL)
    {
        shape->kind = SHAPE_OPTIONAL;
        binding->shapes[node->children->index].is_json = shape->is_json;
        return bind_node(binding, node->children, shape->type, shape->typmod);
    }
    if (base == JSONBOID)
        return bind_json(binding, node, shape);
    if (node->kind == CHC_NODE_LIST && OidIsValid(array_element_type(base)))
        return bind_array(binding, node, shape, array_element_type(base), typmod);
    if (node->kind == CHC_NODE_GROUP && get_typtype(base) == TYPTYPE_COMPOSITE)
        return bind_composite(binding, node, shape, base);
    if (node->kind == CHC_NODE_GROUP && base == POINTOID)
        return bind_point(binding, node, shape);
    return fail_for_type(binding, node);
}

static Binding *
bind_root(const chc_type *remote, Oid type, int32 typmod, bool is_json)
{
    Binding *binding = palloc0(sizeof(*binding));
    chc_error err;

    must_fit(chc_make_schema(remote, context_arena(), &binding->schema, &err), &err);
    binding->shapes = palloc_extended(binding->schema.nnodes * sizeof(Shape), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    binding->shapes->is_json = is_json;
    (void) bind_node(binding, binding->schema.root, type, typmod);
    return binding;
}

Binding *
bind_shapes(const chc_type *remote, Oid type, int32 typmod)
{
    return bind_root(remote, type, typmod, false);
}

Binding *
bind_json_shapes(const chc_type *remote)
{
    return bind_root(remote, JSONBOID, -1, true);
}
