/*
 * test_nested.c: nested, Variant, Dynamic and JSON columns that are cut, damaged or too deep.
 */
#include "check.h"
#include "model.h"
#include "support.h"
#include "walk.h"

static int
read_and_walk(const uint8_t *bytes, size_t len)
{
    chc_arena arena = {.allocator = &allocator};
    chc_block block;
    Pipe pipe;

    pipe_open(&pipe, bytes, len, 1 + random_below(300));

    int status = chc_read_block(&pipe.wire, NULL, &arena, &block, &err);

    if (status == CHC_OK)
        walk_block(&block);
    pipe_close(&pipe);
    chc_arena_free(&arena);
    return status;
}

static void
cut_and_damage(const uint8_t *block, size_t len)
{
    uint8_t damaged[2048];
    int refused = 0;

    CHECK(read_and_walk(block, len) == CHC_OK);
    for (size_t cut = 0; cut < len; cut++)
        CHECK(read_and_walk(block, cut) == CHC_ERR_IO);
    for (int round = 0; round < 10000; round++)
    {
        memcpy(damaged, block, len);
        for (uint64_t changes = 1 + random_below(3); changes > 0; changes--)
            damaged[random_below(len)] = (uint8_t) random_below(random_below(2) ? 256 : 0x35);
        refused += read_and_walk(damaged, len) != CHC_OK;
    }
    CHECK(refused > 5000 && heap.largest < 1000000);
}

TEST(blocks_from_the_server_are_safe_to_use_or_refused_whatever_the_damage)
{
    CHECK(for_each_capture("server_blocks.txt", cut_and_damage) == 4);
}

static chc_output
start_column(const char *type, size_t nrows)
{
    chc_output wire = new_output();

    put_block_head(&wire, 1, nrows);
    put_column_head(&wire, type);
    return wire;
}

static int
finish_column(chc_output *wire)
{
    int status = read_and_walk(wire->chunk->data, wire->len);

    chc_output_free(wire);
    return status;
}

static int
read_offsets(uint64_t first, uint64_t second)
{
    chc_output wire = start_column("Array(UInt8)", 2);

    put_u64(&wire, first);
    put_u64(&wire, second);
    chc_put(&wire, "abc", 3);
    return finish_column(&wire);
}

TEST(offsets_are_checked)
{
    CHECK(read_offsets(3, 3) == CHC_OK);
    CHECK(read_offsets(0, 1 << 30) == CHC_ERR_IO && heap.largest < 100000);
    CHECK(read_offsets(0, UINT64_MAX) == CHC_ERR_LIMIT);
    CHECK(read_offsets(3, 2) == CHC_ERR_PROTOCOL);
    CHECK(strcmp(err.message, "column \"name\": array offsets run backwards at row 1") == 0);
}

static int
read_shared_value(chc_output *value)
{
    chc_output wire = new_output();

    put_block_head(&wire, 1, 1);
    put_shared_value(&wire, contents(value));
    chc_output_free(value);
    return finish_column(&wire);
}

static int
read_arrays_of_dynamic(int depth)
{
    chc_output value = new_output();

    for (int i = 0; i < depth; i++)
        chc_put(&value, "\x1e\x2b\x00\x01", 4); /* Array(Dynamic), of one element */
    chc_put(&value, "\x01\x07", 2);
    return read_shared_value(&value);
}

TEST(the_nesting_of_values_is_limited)
{
    CHECK(read_arrays_of_dynamic(CHC_MAX_VALUE_DEPTH / 2 - 1) == CHC_OK);
    CHECK(read_arrays_of_dynamic(CHC_MAX_VALUE_DEPTH / 2) == CHC_ERR_LIMIT);
    CHECK(read_arrays_of_dynamic(100000) == CHC_ERR_LIMIT);
    CHECK(strcmp(err.message, "column \"name\": value is nested more than 1000 deep") == 0);
}

TEST(a_few_shared_bytes_cannot_unpack_to_many)
{
    chc_output value = new_output();

    chc_put(&value, "\x1e\x1f\x00", 3); /* Array(Tuple()), whose elements take no bytes */
    chc_put_varint(&value, UINT64_MAX);
    CHECK(read_shared_value(&value) == CHC_ERR_LIMIT);

    value = new_output();
    chc_put(&value, "\x23\x16\xff\xff\xff\x07\x01", 7); /* a NULL of FixedString(16777215) */
    CHECK(read_shared_value(&value) == CHC_ERR_LIMIT && heap.largest < 100000);
}

static int
read_wide_nulls(size_t ncolumns)
{
    chc_output wire = new_output();

    put_block_head(&wire, ncolumns, 1);
    for (size_t i = 0; i < ncolumns; i++)
        put_shared_value(&wire, (chc_bytes) CHC_BYTES("\x23\x16\xff\xff\x03\x01")); /* a NULL of FixedString(65535) */
    return finish_column(&wire);
}

TEST(the_columns_of_a_block_share_one_allowance)
{
    CHECK(read_wide_nulls(1) == CHC_OK);
    CHECK(read_wide_nulls(100) == CHC_ERR_LIMIT);
}
