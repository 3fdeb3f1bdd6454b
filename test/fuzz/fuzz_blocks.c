/*
 * fuzz_blocks.c: a block that is accepted can be walked, and reads the same whole, in pieces, and after a header.
 *
 * An input is a byte for the size of reads, a byte for the allocation to fail, a byte that says whether the rest is a
 * block or one shared value, and the rest.
 */
#include "dremel.h"
#include "harness.h"
#include "model.h"
#include "native/parts.h"
#include "walk.h"

enum
{
    BLOCK,
    SHARED_VALUE,
    MODES,
};

typedef struct Outcome
{
    chc_error err;
    uint64_t digest;
} Outcome;

/* Takes the first two columns for fields of one, as if they had been asked for as its subcolumns. */
static void
join_as_parts(const chc_block *block, const char *name)
{
    chc_arena arena = {.allocator = &allocator};
    chc_type type, *tuple = &type;
    chc_column joined;

    CHECK(chc_parse_type(bytes_of(name), &arena, &type, &err) == CHC_OK);
    for (; tuple->kind == CHC_ARRAY; tuple = tuple->children)
        tuple->fetch = CHC_FETCH_PARTS;
    tuple->fetch = CHC_FETCH_PARTS;
    tuple->children[1].fetch = CHC_FETCH_NOTHING;
    if (block->ncolumns >= chc_count_parts(&type) && chc_adopt_part_types(&type, block->columns, &err) == CHC_OK &&
        chc_join_parts(&type, block->columns, &arena, &joined, &err) == CHC_OK)
    {
        CHECK(joined.nrows == block->nrows);
        walk_column(&joined);
    }
    chc_arena_free(&arena);
}

static Outcome
read_block(chc_input *in, const chc_block *header, chc_arena *arena, chc_block *block)
{
    if (COUNTED(chc_read_block(in, header, arena, block, &err)) != CHC_OK)
        return (Outcome){.err = err};
    CHECK(block->nbytes == in->taken);
    return (Outcome){.digest = walk_block(block)};
}

static Outcome
read_whole(chc_bytes wire)
{
    chc_input in = chc_input_from_bytes(wire), again = in;
    chc_arena arena = {.allocator = &metered};
    chc_block block, second;

    start_meter(budget_for_blocks(wire), wire.len, NULL);

    Outcome outcome = read_block(&in, NULL, &arena, &block);

    if (outcome.err.code == CHC_OK)
    {
        chc_arena scratch = {.allocator = &allocator};

        CHECK(chc_read_block(&again, &block, &scratch, &second, &err) == CHC_OK);
        CHECK(walk_block(&second) == outcome.digest);
        chc_arena_free(&scratch);
        join_as_parts(&block, "Array(Tuple(Int8, Int8, Int8))");
        join_as_parts(&block, "Array(Array(Tuple(Int8, Int8, Int8)))");
    }
    chc_arena_free(&arena);
    stop_meter();
    return outcome;
}

static void
read_in_pieces(chc_bytes wire, size_t max_piece, size_t failing, const Outcome *whole)
{
    chc_arena arena = {.allocator = &metered};
    chc_block block;
    Pipe pipe;

    pipe_open(&pipe, wire.data, wire.len, max_piece);
    pipe.wire.allocator = &metered;
    start_meter(budget_for_blocks(wire), wire.len, &pipe);
    fail_allocation(failing);

    Outcome split = read_block(&pipe.wire, NULL, &arena, &block);

    pipe_close(&pipe);
    chc_arena_free(&arena);
    if (stop_meter())
        return;
    if (split.err.code == CHC_ERR_IO) /* bytes that are all there have their own way to say so */
        CHECK(whole->err.code == CHC_ERR_PROTOCOL && strstr(whole->err.message, "ends early") != NULL);
    else
        CHECK(split.digest == whole->digest && strcmp(split.err.message, whole->err.message) == 0);
}

void
run_target(chc_bytes input)
{
    size_t max_piece = 1 + take_option(&input);
    size_t failing = take_option(&input);
    chc_output wrapped = new_output();

    if (take_option(&input) % MODES == SHARED_VALUE)
    {
        put_block_head(&wrapped, 1, 1);
        put_shared_value(&wrapped, input);
        input = contents(&wrapped);
    }

    Outcome whole = read_whole(input);

    read_in_pieces(input, max_piece, failing, &whole);
    chc_output_free(&wrapped);
}

static void
save_block(const uint8_t *block, size_t len)
{
    save_seed((chc_bytes){(char[]){16, 0, BLOCK}, 3}, (chc_bytes){(const char *) block, len});
}

/* The block, and for each of its bytes copies that claim one more there, and 2^24. Chance would miss some. */
static void
save_claims(const uint8_t *block, size_t len)
{
    save_block(block, len);
    for (size_t i = 0; i < 2 * len; i++)
    {
        chc_output claim = new_output();
        size_t at = i / 2;

        chc_put(&claim, block, at);
        chc_put_varint(&claim, i % 2 == 0 ? block[at] + 1 : 1 << 24);
        chc_put(&claim, block + at + 1, len - at - 1);
        save_block(claim.chunk->data, claim.len);
        chc_output_free(&claim);
    }
}

/* As deep as is allowed. */
static void
save_deep_value(void)
{
    chc_output value = new_output();

    for (int i = 1; i < CHC_MAX_VALUE_DEPTH / 2; i++)
        chc_put(&value, "\x1e\x2b\x00\x01", 4); /* Array(Dynamic), of one element */
    chc_put(&value, "\x01\x07", 2);
    save_seed((chc_bytes){(char[]){16, 0, SHARED_VALUE}, 3}, contents(&value));
    chc_output_free(&value);
}

/* Twice the same column, which so can be two parts of one. */
static void
save_nested_block(size_t nrows)
{
    static Sample sample;
    chc_arena arena = {.allocator = &allocator};
    chc_output wire = new_output();

    make_sample(&sample, nrows, true, &arena);
    put_block_head(&wire, 2, nrows);
    for (int i = 0; i < 2; i++)
    {
        chc_put_column_start(&wire, bytes_of("c"), sample.type.name);
        chc_put_output(&wire, &sample.wire);
    }
    save_block(wire.chunk->data, wire.len);
    chc_output_free(&wire);
    free_sample(&sample);
    chc_arena_free(&arena);
}

void
make_seeds(void)
{
    static const chc_bytes values[] = {
        CHC_BYTES("\x1e\x2b\x00\x04\x01\x07\x15\x01x\x00\x1f\x00"),        /* Array(Dynamic) */
        CHC_BYTES("\x1e\x2a\x02\x01\x15\x03\x00\x07\xff\x01\x01x"),        /* Array(Variant(UInt8, String)) */
        CHC_BYTES("\x30\0\1\1\1\1t\x01\0\0\x02\1t\x07\1u\x15\x01x"),       /* JSON(t UInt8) */
        CHC_BYTES("\x23\x1f\x03\x16\x09\x27\x15\x01\x30\0\1\1\0\0\0\x01"), /* a NULL of a Tuple */
        CHC_BYTES("\x23\x2c\x01X\x01"),                                    /* a NULL of an unknown type */
    };
    static const uint8_t dictionary[] = "\0\1\2\0\x16LowCardinality(String)\0\1\0\0\0\0\0\0\0\0\6\0\0\0\0\0\0"
                                        "\1\0\0\0\0\0\0\0\1x\2\0\0\0\0\0\0\0\0\0";

    save_claims(dictionary, sizeof(dictionary) - 1);
    for_each_capture("server_blocks.txt", save_claims);
    save_deep_value();
    for (size_t i = 0; i < CHC_LENGTHOF(values); i++)
        save_seed((chc_bytes){(char[]){16, 0, SHARED_VALUE}, 3}, values[i]);
    for (size_t nrows = 0; nrows < 3; nrows++)
    {
        chc_output wire = new_output(), listed = new_output();

        put_random_block(&wire, nrows, &listed);
        save_block(wire.chunk->data, wire.len);
        chc_output_free(&wire);
        chc_output_free(&listed);
    }
    for (size_t i = 0; i < 10; i++)
        save_nested_block(1 + i % 3);
}
