/*
 * shred.h: from ClickHouse's offsets and null maps to levels.
 */
#ifndef CHC_LEVELS_SHRED_H
#define CHC_LEVELS_SHRED_H

#include "levels/runs.h"
#include "native/column.h"

/* Where a leaf's slots are: slot 0 is row `first` of the column, which has the leaf's type. */
typedef struct chc_slots
{
    const chc_column *column;
    size_t first;
} chc_slots;

/* The levels of one leaf in count rows of a column of the schema's type, from row `first` on. */
int chc_shred(const chc_node *leaf, const chc_column *column, size_t first, size_t count, chc_arena *arena,
              chc_levels *levels, chc_slots *slots, chc_error *err);

#endif
