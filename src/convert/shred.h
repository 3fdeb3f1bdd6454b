/*
 * shred.h: from arrays, composites and jsonb to levels, with the values of each leaf going to an encoder.
 */
#ifndef CHC_CONVERT_SHRED_H
#define CHC_CONVERT_SHRED_H

#include "convert/encoder.h"
#include "convert/shape.h"
#include "levels/runs.h"

typedef struct Shredder
{
    const Binding *binding;
    chc_arena *arena;
    chc_levels *levels; /* these two have an item for each leaf */
    Encoder **leaves;   /* for what is under any Nullable. It has a value for each slot */
} Shredder;

/* Raises an error unless the declared type has something for every leaf. */
Shredder *shredder_new(Workspace *workspace, const Binding *binding);

/* Each adds a record. After one that is unfit, the levels are void. */
Unfit *shred_value(Shredder *shredder, Datum value, bool isnull);
void shred_default(Shredder *shredder);

#endif
