/*
 * test_nested.c: nested, Variant, Dynamic and JSON columns that are cut, damaged or too deep.
 */
#include <stdio.h>

#include "check.h"
#include "model.h"
#include "support.h"

static size_t touched;

/* Checks what native/column.h promises, and touches every byte. */
static void
walk(const chc_column *column)
{
    const chc_type *type = column->type;
    size_t dealt = 0, held = 0;

    for (size_t row = 0; row < column->nrows; row++)
    {
        for (size_t i = 0; i < type->width; i++)
            touched += column->data[row * type->width + i];
        for (size_t i = 0; type->kind == CHC_STRING && i < column->spans[row].len; i++)
            touched += (uint8_t) chc_column_string(column, row).data[i];
        if (chc_type_is_nullable(type))
            dealt += !chc_column_is_null(column, row);
        CHECK(!chc_type_is_list(type) || chc_column_start(column, row) <= chc_column_start(column, row + 1));
        CHECK(type->kind != CHC_LOW_CARDINALITY || chc_column_index(column, row) < column->children->nrows);
    }
    for (const chc_column *child = column->children; child < column->children + column->nchildren; child++)
    {
        held += child->nrows;
        if (!chc_type_is_union(type) && type->kind != CHC_LOW_CARDINALITY)
            CHECK(child->nrows == (chc_type_is_list(type) ? chc_column_start(column, column->nrows) : column->nrows));
        walk(child);
    }
    CHECK(!chc_type_is_union(type) || held == dealt);
}

static int
read_and_walk(const uint8_t *bytes, size_t len)
{
    chc_arena arena = {.allocator = &allocator};
    chc_block block;
    Pipe pipe;

    pipe_open(&pipe, bytes, len, 1 + random_below(300));

    int status = chc_read_block(&pipe.wire, NULL, &arena, &block, &err);

    for (size_t i = 0; status == CHC_OK && i < block.ncolumns; i++)
        walk(&block.columns[i]);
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
    FILE *file = fopen("server_blocks.txt", "r");
    char line[4096];
    uint8_t block[sizeof(line) / 2];
    int count = 0;

    CHECK(file != NULL);
    while (fgets(line, sizeof(line), file) != NULL)
    {
        if (line[0] == '#')
            continue;
        cut_and_damage(block, from_hex(line, block));
        count++;
    }
    CHECK(fclose(file) == 0 && count == 4);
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

/* One value of a Dynamic that has no types of its own. */
static int
read_shared_value(chc_output *value)
{
    chc_output wire = start_column("Dynamic", 1);

    put_u64(&wire, 1);
    chc_put(&wire, "\0\0", 2);
    put_u64(&wire, 0);
    chc_put(&wire, "", 1);
    chc_put_varint(&wire, value->len);
    chc_put(&wire, value->chunk->data, value->len);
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
