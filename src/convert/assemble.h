/*
 * assemble.h: from levels and the values of leaves to arrays, composites and jsonb.
 */
#ifndef CHC_CONVERT_ASSEMBLE_H
#define CHC_CONVERT_ASSEMBLE_H

#include "convert/shape.h"
#include "levels/assembler.h"
#include "levels/shred.h"

/* The slots of one leaf. */
typedef struct LeafValues
{
    Batch batch;
    const uint8 *bytes; /* instead of the batch, if can_stay_bytes */
    chc_slots source;   /* only needed if the batch has misfits */
} LeafValues;

typedef struct Assembly Assembly;

/* selected has a flag for each leaf. Fields without a selected leaf come out NULL. */
Assembly *assembly_new(const Binding *binding, const bool *selected);

chc_assembler *assembly_machine(const Assembly *assembly);

/* Whether a leaf's values need no decoding, since they lie in the block just as they will in their arrays. */
bool can_stay_bytes(const Binding *binding, const chc_node *leaf);

/* Makes a value for each row of the batch, as a decoder does. levels and leaves have an item for each leaf. */
void assemble_batch(Assembly *assembly, const chc_levels *levels, const LeafValues *leaves, Batch *batch);

#endif
