/*
 * schema.c: build the schema tree, and work out each node's levels.
 */
#include "levels/schema.h"

chc_node_kind
chc_node_kind_of(const chc_type *type)
{
    if (type->fetch == CHC_FETCH_NOTHING)
        return CHC_NODE_LEAF;
    if (chc_type_is_list(type))
        return CHC_NODE_LIST;
    if (type->kind == CHC_TUPLE && type->nchildren > 0)
        return CHC_NODE_GROUP;
    if (type->kind == CHC_NULLABLE && chc_node_kind_of(type->children) != CHC_NODE_LEAF)
        return CHC_NODE_OPTIONAL;
    return CHC_NODE_LEAF;
}

static int
add_node(const chc_type *type, const chc_node *parent, chc_node *node, chc_arena *arena, chc_schema *schema,
         chc_error *err)
{
    *node = (chc_node){.kind = chc_node_kind_of(type),
                       .type = type,
                       .index = schema->nnodes++,
                       .first_leaf = schema->nleaves,
                       .parent = parent};
    if (parent != NULL)
    {
        node->repetition = parent->repetition;
        node->reached = parent->definition;
        node->stored = parent->kind == CHC_NODE_LIST ? parent->definition : parent->stored;
    }
    node->repetition += node->kind == CHC_NODE_LIST;
    node->definition = node->reached + (node->kind == CHC_NODE_LIST || chc_type_is_nullable(type));
    if (node->kind == CHC_NODE_LEAF)
    {
        CHC_EXTEND(schema->leaves, schema->nleaves, 1, arena, err);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room exists */
        schema->leaves[schema->nleaves++] = node;
    }
    else
    {
        node->nchildren = type->nchildren;
        CHC_NEW(node->children, arena, node->nchildren, err);
        for (size_t i = 0; i < node->nchildren; i++)
            CHC_TRY(add_node(&type->children[i], node, &node->children[i], arena, schema, err));
    }
    node->end_leaf = schema->nleaves;
    return CHC_OK;
}

int
chc_make_schema(const chc_type *type, chc_arena *arena, chc_schema *schema, chc_error *err)
{
    chc_node *root;

    CHC_NEW(root, arena, 1, err);
    *schema = (chc_schema){.root = root};
    return add_node(type, NULL, root, arena, schema, err);
}
