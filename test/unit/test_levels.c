/*
 * test_levels.c: levels/ against the naive oracle, on random types and records.
 */
#include "check.h"
#include "dremel.h"
#include "levels/layout.h"
#include "levels/shred.h"
#include "model.h"
#include "support.h"

#define ROUNDS 400

static chc_arena arena = {.allocator = &allocator};
static Sample sample;
static Pipe source;
static size_t nrecords;
static chc_column column;
static chc_schema schema;
static chc_assembler *assembler;
static chc_levels levels[MAX_LEAVES];
static chc_slots slots[MAX_LEAVES];
static uint8_t *marks[MAX_LEAVES];

static void
start(bool with_junk)
{
    nrecords = 1 + random_below(20);
    make_sample(&sample, nrecords, with_junk, &arena);
    pipe_open(&source, sample.wire.chunk->data, sample.wire.len, 4096);
    CHECK(chc_read_column(&source.wire, &sample.type, nrecords, &arena, &column, &err) == CHC_OK);
    CHECK(chc_make_schema(&sample.type, &arena, &schema, &err) == CHC_OK && schema.nleaves == sample.nleaves);
    CHECK(chc_make_assembler(&schema, sample.selected, &arena, &assembler, &err) == CHC_OK);
}

static void
finish(void)
{
    pipe_close(&source);
    free_sample(&sample);
    chc_arena_free(&arena);
}

static void
shred(size_t first, size_t count)
{
    for (size_t i = 0; i < schema.nleaves; i++)
    {
        CHECK(chc_shred(schema.leaves[i], &column, first, count, &arena, &levels[i], &slots[i], &err) == CHC_OK);
        marks[i] = chc_arena_alloc(&arena, levels[i].nslots, 1, &err);
        chc_mark_slots(&levels[i], schema.leaves[i], 2, marks[i]);
    }
}

static uint8_t
value_in(size_t leaf, size_t slot)
{
    const chc_column *values = slots[leaf].column;

    return (values->type->kind == CHC_NULLABLE ? values->children : values)->data[slots[leaf].first + slot];
}

static const Entry *
entries_of(size_t leaf, const Entry **end)
{
    *end = (const Entry *) (sample.entries[leaf].chunk->data + sample.entries[leaf].len);
    return (const Entry *) sample.entries[leaf].chunk->data;
}

static void
check_runs(size_t leaf, size_t first, size_t count)
{
    const Entry *end, *entry = entries_of(leaf, &end);

    while (entry < end && entry->record < first)
        entry++;
    for (const chc_run *run = levels[leaf].runs; run < levels[leaf].runs + levels[leaf].nruns; run++)
    {
        CHECK(run == levels[leaf].runs || run[-1].repetition != run->repetition ||
              run[-1].definition != run->definition);
        for (size_t i = 0; i < run->count; i++, entry++)
        {
            CHECK(entry < end && entry->record < first + count);
            CHECK(entry->repetition == run->repetition && entry->definition == run->definition);
            CHECK(entry->value ==
                  (run->definition == schema.leaves[leaf]->definition ? value_in(leaf, run->slot + i) : 0));
        }
    }
    CHECK(entry == end || entry->record == first + count);
}

TEST(runs_are_the_oracles_levels_for_any_range_of_rows)
{
    for (int round = 0; round < ROUNDS; round++)
    {
        start(true);

        size_t first = random_below(nrecords);
        size_t count = random_below(nrecords - first + 1);

        shred(first, count);
        for (size_t i = 0; i < schema.nleaves; i++)
            check_runs(i, first, count);
        finish();
    }
}

static void
on_value(void *text, const chc_node *leaf, size_t slot)
{
    size_t i = leaf->first_leaf;

    CHECK(slot < levels[i].nslots && marks[i][slot] < 2);
    put_token(text, marks[i][slot] ? 'N' : 'V', marks[i][slot] ? 0 : value_in(i, slot));
}

static void
on_list(void *text, const chc_node *list, size_t count)
{
    put_token(text, 'L', count);
}

static void
on_values(void *text, const chc_node *list, size_t first_slot, size_t count)
{
    const chc_node *element = list->children;

    for (size_t slot = first_slot; slot < first_slot + count; slot++)
    {
        for (size_t i = element->first_leaf; i < element->end_leaf; i++)
            if (sample.selected[i])
                on_value(text, schema.leaves[i], slot);
        if (element->kind == CHC_NODE_GROUP)
            put_token(text, 'G', 0);
    }
    on_list(text, list, count);
}

static void
on_group(void *text, const chc_node *group)
{
    put_token(text, 'G', 0);
}

static void
on_null(void *text, const chc_node *optional)
{
    put_token(text, 'N', 0);
}

static void
on_record(void *text)
{
    put_token(text, 'R', 0);
}

TEST(any_subset_of_leaves_assembles_to_its_part_of_the_records)
{
    static const chc_sink sink = {on_value, on_values, on_list, on_group, on_null, on_record};

    for (int round = 0; round < ROUNDS; round++)
    {
        chc_output text = new_output();

        start(true);
        for (size_t first = 0, count; first < nrecords; first += count)
        {
            count = 1 + random_below(nrecords - first);
            shred(first, count);
            chc_assemble(assembler, levels, count, &sink, &text);
        }
        CHECK(same_bytes(&text, &sample.text));
        chc_output_free(&text);
        finish();
    }
}

static void
take_oracles_levels(void)
{
    for (size_t i = 0; i < schema.nleaves; i++)
    {
        const Entry *end;

        levels[i] = (chc_levels){};
        for (const Entry *entry = entries_of(i, &end); entry < end; entry++)
            CHECK(chc_levels_append(&levels[i], schema.leaves[i], entry->repetition, entry->definition, 1, &arena,
                                    &err) == CHC_OK);
    }
}

static void
check_layout(const chc_node *node, const chc_column *got, const chc_column *expected)
{
    size_t width = node->kind == CHC_NODE_LIST ? sizeof(uint64_t) : node->type->kind == CHC_NULLABLE;

    if (!chc_assembler_reads(assembler, node))
        return;
    CHECK(got->nrows == expected->nrows);
    CHECK(got->nrows * width == 0 || memcmp(got->data, expected->data, got->nrows * width) == 0);
    CHECK(node->kind != CHC_NODE_LEAF || levels[node->first_leaf].nslots == got->nrows);
    for (size_t i = 0; i < node->nchildren; i++)
        check_layout(&node->children[i], &got->children[i], &expected->children[i]);
}

TEST(levels_give_back_offsets_and_null_maps)
{
    for (int round = 0; round < ROUNDS; round++)
    {
        chc_column laid_out;

        start(false);
        take_oracles_levels();
        CHECK(chc_lay_out(&schema, assembler, levels, nrecords, &arena, &laid_out, &err) == CHC_OK);
        check_layout(schema.root, &laid_out, &column);
        finish();
    }
}

/* Some damage gives the levels of other records. */
TEST(damaged_levels_are_safe_to_check)
{
    int refused = 0;

    for (int round = 0; round < ROUNDS; round++)
    {
        const chc_node *misfit;

        start(false);
        take_oracles_levels();
        CHECK(chc_check_levels(&schema, assembler, levels, nrecords, &arena, &misfit, &err) == CHC_OK && !misfit);
        for (size_t i = 0; i < schema.nleaves; i++)
        {
            Entry *entries = (Entry *) sample.entries[i].chunk->data;
            Entry *entry = &entries[random_below(sample.entries[i].len / sizeof(Entry))];

            entry->repetition = (uint8_t) random_below(schema.leaves[i]->repetition + 1);
            entry->definition = (uint8_t) random_below(schema.leaves[i]->definition + 1);
            sample.entries[i].len -= random_below(8) == 0 ? sizeof(Entry) : 0;
        }
        take_oracles_levels();
        CHECK(chc_check_levels(&schema, assembler, levels, nrecords, &arena, &misfit, &err) == CHC_OK);
        refused += misfit != NULL;
        finish();
    }
    CHECK(refused > ROUNDS / 2);
}

TEST(a_long_array_is_two_runs)
{
    uint64_t end = 768;
    chc_type type;

    CHECK(chc_parse_type(bytes_of("Array(Float32)"), &arena, &type, &err) == CHC_OK);
    CHECK(chc_make_schema(&type, &arena, &schema, &err) == CHC_OK);
    CHECK(chc_empty_column(&type, &arena, &column, &err) == CHC_OK);
    column.data = (uint8_t *) &end;
    shred(0, 1);
    CHECK(levels[0].nruns == 2 && levels[0].runs[1].count == 767);
    chc_arena_free(&arena);
    column.data = NULL;
}
