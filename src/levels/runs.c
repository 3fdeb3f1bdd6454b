/*
 * runs.c: grow, compare and read runs of levels.
 */
#include "levels/runs.h"

int
chc_levels_reserve(chc_levels *levels, size_t added, chc_arena *arena, chc_error *err)
{
    if (levels->runs != NULL && added <= levels->capacity - levels->nruns)
        return CHC_OK;

    size_t capacity = 2 * levels->nruns + added;
    chc_run *runs;

    CHC_NEW(runs, arena, capacity + 1, err);
    if (levels->runs != NULL)
        memcpy(runs, levels->runs, levels->nruns * sizeof(chc_run));
    levels->runs = runs;
    levels->capacity = capacity;
    return CHC_OK;
}

bool
chc_levels_equal(const chc_levels *a, const chc_levels *b)
{
    if (a->nruns != b->nruns)
        return false;
    for (size_t i = 0; i < a->nruns; i++)
        if (a->runs[i].repetition != b->runs[i].repetition || a->runs[i].definition != b->runs[i].definition ||
            a->runs[i].count != b->runs[i].count)
            return false;
    return true;
}

void
chc_mark_slots(const chc_levels *levels, const chc_node *leaf, uint8_t unreached, uint8_t *marks)
{
    memset(marks, unreached, levels->nslots);
    for (const chc_run *run = levels->runs; run < levels->runs + levels->nruns; run++)
    {
        uint8_t is_null = run->definition < leaf->definition;

        if (run->definition < leaf->reached)
            continue;
        marks[run->slot] = is_null;
        if (run->count > 1)
            memset(marks + run->slot, is_null, run->count);
    }
}
