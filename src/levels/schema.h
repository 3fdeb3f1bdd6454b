/*
 * schema.h: a ClickHouse type as a Dremel schema. docs/levels.md explains levels.
 *
 * Like native/, this folder is plain C. It allocates from the caller's arena, and returns error codes.
 */
#ifndef CHC_LEVELS_SCHEMA_H
#define CHC_LEVELS_SCHEMA_H

#include "native/type.h"

typedef enum chc_node_kind
{
    CHC_NODE_LIST,     /* Array and Map: a repeated field */
    CHC_NODE_OPTIONAL, /* Nullable around a group or list */
    CHC_NODE_GROUP,    /* a Tuple that has elements */
    CHC_NODE_LEAF,     /* anything else, with its own Nullable. Variant, Dynamic and JSON have no fixed schema */
} chc_node_kind;

typedef struct chc_node
{
    chc_node_kind kind;
    const chc_type *type;
    size_t index;                /* among all nodes, parents first */
    size_t first_leaf, end_leaf; /* the leaves at and under it */

    /* The numbers of lists, and of lists and nullables, from the root to here. A leaf's levels are at most these. */
    uint16_t repetition;
    uint16_t definition;

    uint16_t reached; /* the definition level from which the node is there, though it may be NULL or empty */
    uint16_t stored;  /* and that from which ClickHouse has a row for it, be it a placeholder under a NULL */

    const struct chc_node *parent;
    size_t nchildren;
    struct chc_node *children; /* as those of its type */
} chc_node;

typedef struct chc_schema
{
    const chc_node *root;
    size_t nnodes;
    size_t nleaves;
    const chc_node **leaves;
} chc_schema;

int chc_make_schema(const chc_type *type, chc_arena *arena, chc_schema *schema, chc_error *err);

chc_node_kind chc_node_kind_of(const chc_type *type);

/* Among its siblings. */
static inline size_t
chc_node_position(const chc_node *node)
{
    return (size_t) (node - node->parent->children);
}

#endif
