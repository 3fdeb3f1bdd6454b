/*
 * shred.c: walk the lists and nullables above a leaf. Neighbours that have the same levels are handled as one range, so
 * the work follows the number of runs, and not that of values.
 */
#include "levels/shred.h"

/* A node on the way to the leaf that has levels of its own, or the leaf. */
typedef struct step
{
    const chc_node *node;
    const chc_column *column;
} step;

typedef struct shredder
{
    chc_levels levels;
    size_t first, end; /* the rows of the last step's column that the records cover */
    size_t max_runs;
    size_t nsteps;
    step steps[CHC_MAX_TYPE_DEPTH + 1];
} shredder;

/* Returns the node's column. */
static const chc_column *
find_steps(shredder *out, const chc_node *node, const chc_column *root)
{
    const chc_column *column = root;

    if (node->parent != NULL)
    {
        const chc_column *outer = find_steps(out, node->parent, root);

        column = &outer->children[chc_node_position(node)];
        if (node->parent->kind == CHC_NODE_LIST)
        {
            out->first = chc_column_start(outer, out->first);
            out->end = chc_column_start(outer, out->end);
        }
    }
    if (node->kind != CHC_NODE_GROUP)
        out->steps[out->nsteps++] = (step){node, column};

    /* A list, or a stretch of rows that are all NULL or all not, adds at most two runs. */
    if (node->definition > node->reached)
        out->max_runs += 2 * (out->end - out->first);
    return column;
}

/* In these functions, the first of the rows has the repetition level `repetition`, and the others `again`. */
static inline void
put_rows(shredder *out, size_t row, size_t end, unsigned repetition, unsigned again, unsigned definition)
{
    chc_levels_put(&out->levels, repetition, definition, 1, row - out->first);
    if (end - row > 1)
        chc_levels_put(&out->levels, again, definition, end - row - 1, row + 1 - out->first);
}

static void shred_lists(shredder *out, const step *at, size_t row, size_t end, unsigned repetition, unsigned again);
static void shred_nullables(shredder *out, const step *at, size_t row, size_t end, unsigned repetition, unsigned again);

/*
 * The commonest case, lists of a leaf that is never NULL. Their lengths are too random for branches. So each list
 * writes a run for its first entry and one for the rest, and only then is it decided which of them count.
 */
static void
shred_flat_lists(shredder *out, const step *at, size_t row, size_t end, unsigned again)
{
    const chc_column list = *at->column;
    const uint16_t depth = at->node->repetition, definition = at->node->definition;
    chc_run *last = &out->levels.runs[out->levels.nruns - 1];
    uint32_t last_definition = last->repetition == again ? last->definition : UINT32_MAX;
    uint32_t last_count = last->count;
    size_t start = chc_column_start(&list, row);

    for (; row < end; row++)
    {
        uint32_t length = (uint32_t) (chc_column_start(&list, row + 1) - start);
        uint32_t slot = (uint32_t) (start - out->first);
        uint16_t first_definition = (uint16_t) (definition - (length == 0));
        uint32_t merges = first_definition == last_definition;
        uint32_t has_more = length > 1;

        last[1] = (chc_run){(uint16_t) again, first_definition, 0, slot};
        last += 1 - merges;
        last->count = last_count = (last_count & -merges) + 1;
        last[1] = (chc_run){depth, definition, length - 1, slot + 1};
        last += has_more;
        last_definition = first_definition | -has_more;
        start += length;
    }
    out->levels.nruns = (size_t) (last + 1 - out->levels.runs);
}

static inline void
shred_rows(shredder *out, const step *at, size_t row, size_t end, unsigned repetition, unsigned again)
{
    if (at->node->definition == at->node->reached)
        put_rows(out, row, end, repetition, again, at->node->definition);
    else if (at->node->kind == CHC_NODE_LIST)
        shred_lists(out, at, row, end, repetition, again);
    else
        shred_nullables(out, at, row, end, repetition, again);
}

static void
shred_lists(shredder *out, const step *at, size_t row, size_t end, unsigned repetition, unsigned again)
{
    const chc_node *node = at->node;
    const chc_column list = *at->column;
    size_t start = chc_column_start(&list, row);

    for (; row < end; row++, repetition = again)
    {
        size_t stop = chc_column_start(&list, row + 1);

        if (stop == start)
            chc_levels_put(&out->levels, repetition, node->reached, 1, 0);
        else
            shred_rows(out, at + 1, start, stop, repetition, node->repetition);
        start = stop;
        if (at[1].node->definition == at[1].node->reached)
        {
            shred_flat_lists(out, at, row + 1, end, again);
            return;
        }
    }
}

static void
shred_nullables(shredder *out, const step *at, size_t row, size_t end, unsigned repetition, unsigned again)
{
    for (size_t stop; row < end; row = stop, repetition = again)
    {
        bool is_null = chc_column_is_null(at->column, row);

        stop = row + 1;
        while (stop < end && chc_column_is_null(at->column, stop) == is_null)
            stop++;
        if (is_null || at->node->kind == CHC_NODE_LEAF)
            put_rows(out, row, stop, repetition, again, at->node->definition - is_null);
        else
            shred_rows(out, at + 1, row, stop, repetition, again);
    }
}

int
chc_shred(const chc_node *leaf, const chc_column *column, size_t first, size_t count, chc_arena *arena,
          chc_levels *levels, chc_slots *slots, chc_error *err)
{
    shredder out;

    out.first = first;
    out.end = first + count;
    out.max_runs = 1;
    out.nsteps = 0;
    slots->column = find_steps(&out, leaf, column);
    slots->first = out.first;
    out.levels = (chc_levels){.nslots = out.end - out.first};
    CHC_TRY(chc_levels_reserve(&out.levels, out.max_runs, arena, err));
    if (count > 0)
        shred_rows(&out, out.steps, first, first + count, 0, 0);
    *levels = out.levels;
    return CHC_OK;
}
