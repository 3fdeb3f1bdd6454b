/*
 * shred.h: from arrays, composites and jsonb to levels and the values of leaves.
 */
#ifndef CHC_CONVERT_SHRED_H
#define CHC_CONVERT_SHRED_H

#include "convert/shape.h"
#include "levels/runs.h"

typedef struct Shredder
{
    const Binding *binding;
    chc_arena *arena;
    chc_levels *levels; /* these two have an item for each leaf */
    Batch *slots;       /* a leaf inside jsonb has a jsonb value */
} Shredder;

/* Raises an error unless the declared type has something for every leaf. */
Shredder *shredder_new(const Binding *binding);

/* Adds a record, or raises an error if it does not have the schema's structure. The slots may point into the value. */
void shred_value(Shredder *shredder, Datum value, bool isnull);

/* Adds one entry to each leaf under the node. value only counts at a leaf's highest definition level. */
void shredder_add(Shredder *shredder, const chc_node *node, unsigned repetition, unsigned definition, Datum value);

#endif
