/*
 * shape.h: what each node of a schema is in a PostgreSQL type. Reading and shredding share this one pairing.
 */
#ifndef CHC_CONVERT_SHAPE_H
#define CHC_CONVERT_SHAPE_H

#include "convert/build.h"
#include "levels/schema.h"

typedef enum ShapeKind
{
    SHAPE_UNUSED, /* at or under an element that is not fetched, or that the composite type lacks */
    SHAPE_LEAF,
    SHAPE_OPTIONAL,

    /* Lists */
    SHAPE_ARRAY,
    SHAPE_DIMENSION, /* a further dimension of the array above */
    SHAPE_JSON_ARRAY,
    SHAPE_JSON_MAP,

    /* Groups */
    SHAPE_COMPOSITE,
    SHAPE_POINT,
    SHAPE_JSON_OBJECT,
    SHAPE_JSON_TUPLE, /* an array */
    SHAPE_JSON_PAIR,  /* a member of the object above */
} ShapeKind;

typedef struct Shape
{
    ShapeKind kind;
    Oid type; /* as declared, so perhaps a domain */
    int32 typmod;
    bool has_constraints;
    bool is_json;     /* a part of a jsonb value, where a String is a JSON string and not JSON text */
    bool starts_json; /* a whole jsonb value, which is made of such parts */

    int attribute; /* its index in the composite above */
    chc_bytes key; /* its key in the object above, in the database's encoding */

    Decoder *decoder;    /* LEAF: for what is under any Nullable */
    TupleDesc desc;      /* COMPOSITE */
    ElementType element; /* ARRAY */
    int ndims;           /* ARRAY and DIMENSION: from this one down */
} Shape;

typedef struct Binding
{
    chc_schema schema;
    Shape *shapes;  /* for each node */
    char *mismatch; /* a sentence if the types do not match; the shapes are then incomplete */
} Binding;

Binding *bind_shapes(const chc_type *remote, Oid type, int32 typmod);

/* For a part of a jsonb value. */
Binding *bind_json_shapes(const chc_type *remote);

/*
 * For each element of the Tuple, the index of its attribute in the composite type, or -1. Named elements match by name
 * and others by position. Returns NULL, and a sentence, if an attribute has no element.
 */
int *match_fields(const chc_type *tuple, TupleDesc desc, char **mismatch);

/* The element type if the type, under any domain, is an array. Otherwise InvalidOid. */
Oid array_element_type(Oid type);

/* The names of the fields from the root to the node, joined by dots. */
char *node_path(const chc_node *node);

#endif
