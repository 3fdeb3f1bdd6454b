/*
 * runs.h: the repetition and definition levels of one leaf, run-length encoded.
 *
 * Values are kept elsewhere, in numbered slots, laid out as ClickHouse has them: a NULL has a slot too. So they need
 * not be moved, and the elements of a list are neighbours.
 */
#ifndef CHC_LEVELS_RUNS_H
#define CHC_LEVELS_RUNS_H

#include "levels/schema.h"

typedef struct chc_run
{
    uint16_t repetition;
    uint16_t definition;
    uint32_t count;
    uint32_t slot; /* of the first entry; the others follow it. It only counts if the leaf is reached */
} chc_run;

/* Initialize with zeros. */
typedef struct chc_levels
{
    chc_run *runs;
    size_t nruns;
    size_t capacity; /* there is room for one more, so that a reader can put a mark after the last */
    size_t nslots;
} chc_levels;

int chc_levels_reserve(chc_levels *levels, size_t added, chc_arena *arena, chc_error *err);

/* Adds entries for which room has been reserved. */
static inline void
chc_levels_put(chc_levels *levels, unsigned repetition, unsigned definition, size_t count, size_t slot)
{
    chc_run *next = levels->runs + levels->nruns;

    if (levels->nruns > 0 && next[-1].repetition == repetition && next[-1].definition == definition)
        next[-1].count += (uint32_t) count;
    else
    {
        *next = (chc_run) {(uint16_t) repetition, (uint16_t) definition, (uint32_t) count, (uint32_t) slot};
        levels->nruns++;
    }
}

/* Adds entries, and gives them the next slots if ClickHouse stores a row for each. */
static inline int
chc_levels_append(chc_levels *levels, const chc_node *leaf, unsigned repetition, unsigned definition, size_t count,
                  chc_arena *arena, chc_error *err)
{
    if (count > UINT32_MAX - levels->nslots)
        return chc_fail(err, CHC_ERR_LIMIT, "too many values for one block");
    if (levels->nruns == levels->capacity)
        CHC_TRY(chc_levels_reserve(levels, 1, arena, err));
    chc_levels_put(levels, repetition, definition, count, levels->nslots);
    if (definition >= leaf->stored)
        levels->nslots += count;
    return CHC_OK;
}

bool chc_levels_equal(const chc_levels *a, const chc_levels *b);

/* Sets a byte for each slot: 0 for a value, 1 for a NULL, and `unreached` for a placeholder under another's NULL. */
void chc_mark_slots(const chc_levels *levels, const chc_node *leaf, uint8_t unreached, uint8_t *marks);

#endif
