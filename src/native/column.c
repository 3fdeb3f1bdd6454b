/*
 * column.c: read a column in the Native format, and check it so that later code can index it safely.
 *
 * A column is the prefixes of all the types in it, then their values.
 */
#include "native/column.h"

#include <inttypes.h>

/* A LowCardinality column starts each block with a word of these flags. */
enum
{
    DICTIONARY_VERSION = 1,
    INDEX_WIDTH_MASK = 0xff, /* log2 of the width */
    NEEDS_SHARED_DICTIONARY = 1 << 8,
    HAS_OWN_DICTIONARY = 1 << 9,
};

static int read_values(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column,
                       chc_error *err);

static int
read_prefix(chc_input *in, const chc_type *type, chc_error *err)
{
    uint64_t version;

    if (type->kind == CHC_NULLABLE)
        return read_prefix(in, type->children, err);
    if (type->kind != CHC_LOW_CARDINALITY)
        return CHC_OK;
    CHC_TRY(chc_take_u64(in, &version, err));
    if (version != DICTIONARY_VERSION)
        return chc_fail(err, CHC_ERR_PROTOCOL, "unknown LowCardinality version %" PRIu64, version);
    return CHC_OK;
}

/* Locates the strings from row on that are short and have wholly arrived. Returns the first row that is not so. */
static size_t
locate_short_strings(const chc_input *in, chc_span *spans, size_t row, size_t nrows, size_t *offset)
{
    const uint8_t *bytes = in->pos;
    size_t available = chc_input_available(in);
    size_t at = *offset;

    for (; row < nrows && at + 0x80 <= available && bytes[at] < 0x80; row++)
    {
        size_t len = bytes[at];

        spans[row] = (chc_span){(uint32_t) (at + 1), (uint32_t) len};
        at += 1 + len;
    }
    *offset = at;
    return row;
}

static int
read_strings(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    size_t offset = 0;
    size_t row = 0;

    CHC_TRY(chc_input_need(in, column->nrows, err)); /* the row count is not believed until a byte per row is here */
    CHC_NEW(column->spans, arena, column->nrows, err);
    while ((row = locate_short_strings(in, column->spans, row, column->nrows, &offset)) < column->nrows)
    {
        uint64_t len;

        CHC_TRY(chc_peek_varint(in, &offset, &len, err));
        CHC_TRY(chc_input_need(in, len > CHC_MAX_BLOCK_BYTES ? len : offset + len, err));
        column->spans[row++] = (chc_span){(uint32_t) offset, (uint32_t) len};
        offset += len;
    }
    return chc_take(in, offset, 1, &column->data, err);
}

static int
read_nullable(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    column->width = 1;
    CHC_TRY(chc_take(in, column->nrows, 1, &column->data, err));
    CHC_NEW(column->children, arena, 1, err);
    return read_values(in, column->type->children, column->nrows, arena, column->children, err);
}

/* Inlined with a constant width, so that the loop is vectorized. */
static inline __attribute__((always_inline)) uint64_t
largest_of(const uint8_t *indexes, size_t count, size_t width)
{
    uint32_t largest = 0;
    uint32_t high_bits = 0;

    for (size_t i = 0; i < count; i++)
    {
        uint64_t index = chc_load(indexes + i * width, width);

        largest = (uint32_t) index > largest ? (uint32_t) index : largest;
        high_bits |= (uint32_t) (index >> 32);
    }
    return high_bits != 0 ? UINT64_MAX : largest;
}

static uint64_t
largest_index(const chc_column *column)
{
    switch (column->width)
    {
        case 1:
            return largest_of(column->data, column->nrows, 1);
        case 2:
            return largest_of(column->data, column->nrows, 2);
        default:
            return largest_of(column->data, column->nrows, column->width);
    }
}

static int
read_low_cardinality(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    uint64_t flags, nkeys, nindexes;

    if (column->nrows == 0)
        return CHC_OK;
    CHC_TRY(chc_take_u64(in, &flags, err));
    if ((flags & INDEX_WIDTH_MASK) > 3 || (flags & NEEDS_SHARED_DICTIONARY) || !(flags & HAS_OWN_DICTIONARY))
        return chc_fail(err, CHC_ERR_PROTOCOL, "unexpected LowCardinality flags 0x%" PRIx64, flags);
    column->width = (size_t) 1 << (flags & INDEX_WIDTH_MASK);

    CHC_TRY(chc_take_u64(in, &nkeys, err));
    CHC_NEW(column->children, arena, 1, err);
    CHC_TRY(read_values(in, chc_type_unwrap(column->type), nkeys, arena, column->children, err));

    CHC_TRY(chc_take_u64(in, &nindexes, err));
    if (nindexes != column->nrows)
        return chc_fail(err, CHC_ERR_PROTOCOL, "LowCardinality has %" PRIu64 " indexes for %zu rows", nindexes,
                        column->nrows);
    CHC_TRY(chc_take(in, nindexes, column->width, &column->data, err));
    if (largest_index(column) >= nkeys)
        return chc_fail(err, CHC_ERR_PROTOCOL, "LowCardinality index is outside its dictionary of %" PRIu64, nkeys);
    return CHC_OK;
}

static int
read_values(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column, chc_error *err)
{
    *column = (chc_column){.type = type, .nrows = nrows, .width = type->width};
    if (type->width > 0)
        return chc_take(in, nrows, type->width, &column->data, err);
    switch (type->kind)
    {
        case CHC_STRING:
            return read_strings(in, arena, column, err);
        case CHC_NULLABLE:
            return read_nullable(in, arena, column, err);
        case CHC_LOW_CARDINALITY:
            return read_low_cardinality(in, arena, column, err);
        default:
            return chc_fail(err, CHC_ERR_UNSUPPORTED, "cannot read values of type %.*s", (int) type->name.len,
                            type->name.data);
    }
}

int
chc_read_column(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column, chc_error *err)
{
    if (nrows == 0)
    {
        *column = (chc_column){.type = type};
        return CHC_OK;
    }
    CHC_TRY(read_prefix(in, type, err));
    return read_values(in, type, nrows, arena, column, err);
}
