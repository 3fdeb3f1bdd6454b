/*
 * fuzz_levels.c: a column shreds as it does a value at a time, and those levels are accepted. Any levels assemble to
 * calls that nest rightly, and accepted ones name each slot once.
 *
 * An input is a byte for the mode, one for the number of records, one for the first to shred, one for the leaves to
 * leave out, a type name that ends in a newline, and the rest. That is a column, or entries of three bytes each: the
 * leaf and its two levels.
 */
#include "dremel.h"
#include "harness.h"
#include "levels/layout.h"
#include "levels/shred.h"

enum
{
    COLUMN,
    ENTRIES,
    MODES,
};

typedef struct Records
{
    chc_arena scratch, arena; /* for the target, and for the code under test */
    chc_schema schema;
    chc_assembler *assembler;
    size_t count;
    chc_levels levels[MAX_LEAVES];
} Records;

/* Follows the calls of the assembler. */
typedef struct Listener
{
    const Records *records;
    const chc_levels *trusted; /* NULL if the slots need not exist */
    size_t pending;            /* parts that are not yet in a larger one */
    size_t nvalues[MAX_LEAVES], next_slot[MAX_LEAVES];
} Listener;

static void
see_slots(Listener *listener, const chc_node *node, size_t first, size_t count)
{
    for (size_t i = node->first_leaf; i < node->end_leaf && listener->trusted != NULL && count > 0; i++)
    {
        if (!chc_assembler_reads(listener->records->assembler, listener->records->schema.leaves[i]))
            continue;
        CHECK(first >= listener->next_slot[i] && first + count <= listener->trusted[i].nslots);
        listener->next_slot[i] = first + count;
        listener->nvalues[i] += count;
    }
}

static void
wrap_parts(void *ud, const chc_node *node, size_t count)
{
    Listener *listener = ud;

    CHECK(listener->pending >= count);
    listener->pending += 1 - count;
}

static void
on_values(void *ud, const chc_node *list, size_t first_slot, size_t count)
{
    see_slots(ud, list, first_slot, count);
    wrap_parts(ud, list, 0);
}

static void
on_value(void *ud, const chc_node *leaf, size_t slot)
{
    on_values(ud, leaf, slot, 1);
}

static void
on_group(void *ud, const chc_node *group)
{
    size_t nfields = 0;

    for (size_t i = 0; i < group->nchildren; i++)
        nfields += chc_assembler_reads(((Listener *) ud)->records->assembler, &group->children[i]);
    wrap_parts(ud, group, nfields);
}

static void
on_null(void *ud, const chc_node *optional)
{
    wrap_parts(ud, optional, 0);
}

static void
on_record(void *ud)
{
    CHECK(((Listener *) ud)->pending-- == 1);
}

static void
assemble(const Records *records, const chc_levels *levels, bool is_trusted)
{
    static const chc_sink sink = {on_value, on_values, wrap_parts, on_group, on_null, on_record};
    Listener listener = {.records = records, .trusted = is_trusted ? levels : NULL};

    chc_assemble(records->assembler, levels, records->count, &sink, &listener);
    for (size_t i = 0; is_trusted && i < records->schema.nleaves; i++)
    {
        const chc_node *leaf = records->schema.leaves[i];
        size_t nvalues = 0;

        for (size_t run = 0; run < levels[i].nruns; run++)
            nvalues += levels[i].runs[run].definition >= leaf->reached ? levels[i].runs[run].count : 0;
        CHECK(!chc_assembler_reads(records->assembler, leaf) || listener.nvalues[i] == nvalues);
    }
}

static bool
check_and_assemble(Records *records)
{
    const chc_node *misfit;

    CHECK(COUNTED(chc_check_levels(&records->schema, records->assembler, records->levels, records->count,
                                   &records->arena, &misfit, &err)) == CHC_OK);
    assemble(records, records->levels, misfit == NULL);
    return misfit == NULL;
}

static void
append(Records *records, const chc_node *leaf, unsigned repetition, unsigned definition)
{
    chc_levels *levels = &records->levels[leaf->first_leaf];

    CHECK(chc_levels_append(levels, leaf, repetition, definition, 1, &records->scratch, &err) == CHC_OK);
}

/* Shreds one leaf a value at a time, and checks each slot that the real shredder gave. */
typedef struct Oracle
{
    Records *records;
    const chc_node *leaf;
    chc_slots slots;
    const chc_run *run, *end;
    size_t used;
} Oracle;

static void
expect_entry(Oracle *oracle, unsigned repetition, unsigned definition, size_t row)
{
    const chc_run *run = oracle->run;

    CHECK(run < oracle->end && run->repetition == repetition && run->definition == definition);
    CHECK(definition < oracle->leaf->reached || oracle->slots.first + run->slot + oracle->used == row);
    append(oracle->records, oracle->leaf, repetition, definition);
    if (++oracle->used == run->count)
    {
        oracle->run++;
        oracle->used = 0;
    }
}

static void
expect_row(Oracle *oracle, const chc_node *node, const chc_column *column, size_t row, unsigned repetition)
{
    bool is_list = node->kind == CHC_NODE_LIST;
    size_t start = is_list ? chc_column_start(column, row) : row;
    size_t end = is_list ? chc_column_start(column, row + 1) : row + 1;
    size_t child = 0;

    if (start == end || (chc_type_is_nullable(node->type) && chc_column_is_null(column, row)))
        expect_entry(oracle, repetition, node->reached, row);
    else if (node->kind == CHC_NODE_LEAF)
        expect_entry(oracle, repetition, node->definition, row);
    else
    {
        while (node->children[child].end_leaf <= oracle->leaf->first_leaf)
            child++;
        for (size_t at = start; at < end; at++, repetition = node->repetition)
            expect_row(oracle, &node->children[child], &column->children[child], at, repetition);
    }
}

static void
fuzz_column(Records *records, size_t first, chc_bytes wire)
{
    const chc_schema *schema = &records->schema;
    chc_input in = chc_input_from_bytes(wire);
    chc_levels shredded[MAX_LEAVES];
    chc_column column;

    if (chc_read_column(&in, schema->root->type, first + records->count, &records->scratch, &column, &err) != CHC_OK)
        return;
    for (size_t i = 0; i < schema->nleaves; i++)
    {
        Oracle oracle = {.records = records, .leaf = schema->leaves[i]};

        CHECK(COUNTED(chc_shred(oracle.leaf, &column, first, records->count, &records->arena, &shredded[i],
                                &oracle.slots, &err)) == CHC_OK);
        CHECK(oracle.slots.first + shredded[i].nslots <= oracle.slots.column->nrows);
        oracle.run = shredded[i].runs;
        oracle.end = oracle.run + shredded[i].nruns;
        for (size_t row = first; row < first + records->count; row++)
            expect_row(&oracle, schema->root, &column, row, 0);
        CHECK(oracle.run == oracle.end && chc_levels_equal(&shredded[i], &records->levels[i]));
    }
    assemble(records, shredded, true);
    CHECK(check_and_assemble(records));
}

/* As chc_fdw_assemble does, this keeps each level within its leaf's range. */
static void
fuzz_entries(Records *records, chc_bytes entries)
{
    while (entries.len > 0)
    {
        const chc_node *leaf = records->schema.leaves[take_option(&entries) % records->schema.nleaves];
        unsigned repetition = take_option(&entries) % (leaf->repetition + 1U);

        append(records, leaf, repetition, take_option(&entries) % (leaf->definition + 1U));
    }
    check_and_assemble(records);
}

static bool
prepare(Records *records, chc_bytes name, uint8_t left_out)
{
    bool selected[MAX_LEAVES];
    chc_type *type = chc_arena_alloc(&records->scratch, 1, sizeof(*type), &err);

    if (chc_parse_type(name, &records->scratch, type, &err) != CHC_OK)
        return false;
    CHECK(chc_make_schema(type, &records->scratch, &records->schema, &err) == CHC_OK);
    if (records->schema.nleaves > MAX_LEAVES)
        return false;
    for (size_t i = 0; i < records->schema.nleaves; i++)
        selected[i] = (left_out >> i % 8 & 1) == 0;
    return chc_make_assembler(&records->schema, selected, &records->scratch, &records->assembler, &err) == CHC_OK;
}

void
run_target(chc_bytes input)
{
    Records records = {.scratch.allocator = &allocator, .arena.allocator = &metered};
    size_t mode = take_option(&input) % MODES;

    records.count = take_option(&input) % 16;

    size_t first = take_option(&input) % 4;
    uint8_t left_out = take_option(&input);
    const char *newline = memchr(input.data, '\n', input.len);

    if (newline != NULL && prepare(&records, (chc_bytes){input.data, (size_t) (newline - input.data)}, left_out))
    {
        chc_bytes rest = {newline + 1, (size_t) (input.data + input.len - newline - 1)};

        /* One NULL has an entry in each leaf under it, so the work follows the data times the schema. */
        start_meter((Budget){.memory = 256, .calls = 32}, (rest.len + records.count + 1) * records.schema.nnodes, NULL);
        if (mode == COLUMN)
            fuzz_column(&records, first, rest);
        else
            fuzz_entries(&records, rest);
        chc_arena_free(&records.arena);
        stop_meter();
    }
    chc_arena_free(&records.scratch);
}

static void
save_sample(const Sample *sample, char mode, size_t nrecords)
{
    chc_output seed = new_output();

    chc_put(&seed, sample->type.name.data, sample->type.name.len);
    chc_put(&seed, "\n", 1);
    if (mode == COLUMN)
        chc_put_output(&seed, &sample->wire);
    for (size_t leaf = 0; mode == ENTRIES && leaf < sample->nleaves; leaf++)
    {
        const Entry *entries = (const Entry *) sample->entries[leaf].chunk->data;

        for (size_t i = 0; i < sample->entries[leaf].len / sizeof(Entry); i++)
            chc_put(&seed, (uint8_t[]){(uint8_t) leaf, entries[i].repetition, entries[i].definition}, 3);
    }
    save_seed((chc_bytes){(char[]){mode, (char) nrecords, 0, 0}, 4}, contents(&seed));
    chc_output_free(&seed);
}

/* One record, with a list of one element at each level that a type may have. */
static void
save_deepest(void)
{
    chc_output seed = new_output();

    for (int i = 1; i < CHC_MAX_TYPE_DEPTH; i++)
        chc_put(&seed, "Array(", 6);
    chc_put(&seed, "Nested()", 8);
    for (int i = 1; i < CHC_MAX_TYPE_DEPTH; i++)
        chc_put(&seed, ")", 1);
    chc_put(&seed, "\n", 1);
    for (int i = 0; i <= CHC_MAX_TYPE_DEPTH; i++)
        put_u64(&seed, 1);
    save_seed((chc_bytes){(char[]){COLUMN, 1, 0, 0}, 4}, contents(&seed));
    chc_output_free(&seed);
}

void
make_seeds(void)
{
    static Sample sample;

    save_deepest();
    for (size_t i = 0; i < 40; i++)
    {
        chc_arena arena = {.allocator = &allocator};

        make_sample(&sample, 1 + i % 4, true, &arena);
        save_sample(&sample, COLUMN, 1 + i % 4);
        save_sample(&sample, ENTRIES, 1 + i % 4);
        free_sample(&sample);
        chc_arena_free(&arena);
    }
    save_seed((chc_bytes){(char[]){COLUMN, 2, 0, 0}, 4},
              (chc_bytes) CHC_BYTES("Tuple(Variant(Int8), LowCardinality(Nullable(Int8)))\n"
                                    "\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\xff\0\7"
                                    "\0\6\0\0\0\0\0\0\2\0\0\0\0\0\0\0\0\7\2\0\0\0\0\0\0\0\0\1"));
}
