/*
 * test_block.c: blocks and columns, whole, split, cut and damaged.
 */
#include "check.h"
#include "model.h"
#include "support.h"

static int
read_values(const chc_output *wire, size_t len, size_t max_piece, chc_output *values)
{
    chc_arena arena = {.allocator = &allocator};
    chc_block block;
    Pipe pipe;

    pipe_open(&pipe, wire->chunk->data, len, max_piece);
    chc_output_clear(values);

    int status = chc_read_block(&pipe.wire, NULL, &arena, &block, &err);

    if (status == CHC_OK)
        list_values(&block, values);
    pipe_close(&pipe);
    chc_arena_free(&arena);
    return status;
}

static chc_output wire, expected, got;

static void
start(void)
{
    wire = new_output();
    expected = new_output();
    got = new_output();
}

static void
finish(void)
{
    chc_output_free(&wire);
    chc_output_free(&expected);
    chc_output_free(&got);
}

TEST(random_blocks_read_back_however_they_are_split)
{
    for (int round = 0; round < 100; round++)
    {
        start();
        put_random_block(&wire, random_below(1000), &expected);
        CHECK(read_values(&wire, wire.len, (size_t) 1 << random_below(17), &got) == CHC_OK);
        CHECK(same_bytes(&got, &expected));
        finish();
    }
}

TEST(a_cut_block_is_never_short)
{
    start();
    put_random_block(&wire, 9, &expected);
    for (size_t len = 0; len < wire.len; len++)
        CHECK(read_values(&wire, len, 64, &got) == CHC_ERR_IO);
    finish();
}

/* There is no checksum here, so damage can go unnoticed. The sanitizers see to it that it does no harm. */
TEST(a_damaged_block_is_safe_to_use_or_refused)
{
    int refused = 0;

    for (int round = 0; round < 10000; round++)
    {
        start();
        put_random_block(&wire, 1 + random_below(4), &expected);
        for (uint64_t changes = 1 + random_below(3); changes > 0; changes--)
            wire.chunk->data[random_below(wire.len)] = (uint8_t) random_below(256);
        refused += read_values(&wire, wire.len, 4096, &got) != CHC_OK;
        finish();
    }
    CHECK(refused > 3000 && heap.largest < 100000);
}

static int
read_dictionary(uint64_t version, uint64_t flags, uint64_t nindexes, uint64_t index)
{
    start();
    put_block_head(&wire, 1, 1);
    put_column_head(&wire, "LowCardinality(UInt8)");
    put_u64(&wire, version);
    put_u64(&wire, flags);
    put_u64(&wire, 2);
    chc_put(&wire, "ab", 2);
    put_u64(&wire, nindexes);
    put_u64(&wire, index);

    int status = read_values(&wire, wire.len, 100, &got);

    finish();
    return status;
}

TEST(dictionaries_are_checked)
{
    for (uint64_t log_width = 0; log_width < 4; log_width++)
    {
        CHECK(read_dictionary(1, 0x600 | log_width, 1, 1) == CHC_OK);
        CHECK(read_dictionary(1, 0x600 | log_width, 1, 2) == CHC_ERR_PROTOCOL);
        CHECK(read_dictionary(1, 0x600 | log_width, 1, UINT64_C(1) << ((8 << log_width) - 1)) == CHC_ERR_PROTOCOL);
    }
    CHECK(read_dictionary(2, 0x600, 1, 1) == CHC_ERR_PROTOCOL);
    CHECK(read_dictionary(1, 0x604, 1, 1) == CHC_ERR_PROTOCOL);
    CHECK(read_dictionary(1, 0x700, 1, 1) == CHC_ERR_PROTOCOL);
    CHECK(read_dictionary(1, 0x400, 1, 1) == CHC_ERR_PROTOCOL);
    CHECK(read_dictionary(1, 0x600, 2, 1) == CHC_ERR_PROTOCOL);
}

static int
read_claim(size_t ncolumns, size_t nrows, const char *type, uint64_t first_varint)
{
    start();
    put_block_head(&wire, ncolumns, nrows);
    put_column_head(&wire, type);
    chc_put_varint(&wire, first_varint);

    int status = read_values(&wire, wire.len, 100, &got);

    finish();
    return status;
}

TEST(claimed_counts_take_no_memory)
{
    CHECK(read_claim(1, 1, "String", 0) == CHC_OK);
    CHECK(read_claim(1, 1, "String", UINT64_MAX) == CHC_ERR_LIMIT);
    CHECK(read_claim(1, 1, "String", 1 << 30) == CHC_ERR_IO);
    CHECK(read_claim(1, 1 << 30, "String", 0) == CHC_ERR_IO);
    CHECK(read_claim(1, SIZE_MAX / 8 + 2, "Int64", 0) == CHC_ERR_LIMIT);
    CHECK(read_claim(CHC_MAX_BLOCK_COLUMNS, 0, "Int8", 0) == CHC_ERR_IO);
    CHECK(read_claim(CHC_MAX_BLOCK_COLUMNS + 1, 0, "Int8", 0) == CHC_ERR_LIMIT);
    CHECK(read_claim(0, 5, "Int8", 0) == CHC_ERR_PROTOCOL);
    CHECK(heap.largest < 100000);
}

TEST(any_type_may_be_in_a_header)
{
    CHECK(read_claim(1, 0, "AggregateFunction(uniq, String)", 0) == CHC_OK);
    CHECK(read_claim(1, 1, "AggregateFunction(uniq, String)", 0) == CHC_ERR_UNSUPPORTED);
}
