/*
 * column_values.c: read the values of a column, and check them so that later code can index them safely.
 */
#include <inttypes.h>

#include "native/column_wire.h"
#include "native/row_binary.h"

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

/* Inlined with a constant width, so that the loop is vectorized. */
[[gnu::always_inline]] static inline uint64_t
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

    CHC_TRY(chc_take_u64(in, &flags, err));
    if ((flags & CHC_INDEX_WIDTH_MASK) > 3 || (flags & CHC_NEEDS_SHARED_DICTIONARY) ||
        !(flags & CHC_HAS_OWN_DICTIONARY))
        return chc_fail(err, CHC_ERR_PROTOCOL, "unexpected LowCardinality flags 0x%" PRIx64, flags);
    column->width = (size_t) 1 << (flags & CHC_INDEX_WIDTH_MASK);

    CHC_TRY(chc_take_u64(in, &nkeys, err));
    CHC_TRY(chc_read_values(in, nkeys, arena, column->children, err));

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
read_children(chc_input *in, chc_arena *arena, chc_column *column, size_t nrows, chc_error *err)
{
    for (size_t i = 0; i < column->nchildren; i++)
        CHC_TRY(chc_read_values(in, nrows, arena, &column->children[i], err));
    return CHC_OK;
}

static int
read_list(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    uint64_t start = 0;

    CHC_TRY(chc_take(in, column->nrows, sizeof(uint64_t), &column->data, err));
    for (size_t row = 0; row < column->nrows; row++)
    {
        uint64_t end = chc_column_start(column, row + 1);

        if (end < start)
            return chc_fail(err, CHC_ERR_PROTOCOL, "array offsets run backwards at row %zu", row);
        start = end;
    }
    return read_children(in, arena, column, start, err);
}

/* Of a Variant or Dynamic. Leaves the number of its rows in each child. */
static int
read_indexes(chc_input *in, chc_column *column, chc_error *err)
{
    size_t counts[UINT8_MAX + 1] = {};
    size_t total = 0;

    CHC_TRY(chc_take(in, column->nrows, 1, &column->data, err));
    for (size_t row = 0; row < column->nrows; row++)
        counts[column->data[row]]++;
    for (size_t i = 0; i < column->nchildren; i++)
        total += counts[i];
    if (total + counts[CHC_NULL_VARIANT] != column->nrows)
        return chc_fail(err, CHC_ERR_PROTOCOL, "value is of none of the %zu variants", column->nchildren);
    column->width = 1;
    for (size_t i = 0; i < column->nchildren; i++)
        column->children[i].nrows = counts[i];
    return CHC_OK;
}

/* On the wire these are strings, each of which holds a type and a value. */
static int
read_shared_values(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    chc_column strings = {.nrows = column->nrows};

    CHC_TRY(read_strings(in, arena, &strings, err));
    return chc_unpack_values(in, &strings, arena, column, err);
}

int
chc_read_values(chc_input *in, size_t nrows, chc_arena *arena, chc_column *column, chc_error *err)
{
    const chc_type *type = column->type;

    column->nrows = nrows;
    if (nrows == 0)
        return CHC_OK;
    if (type->width > 0)
        return chc_take(in, nrows, type->width, &column->data, err);
    if (type == &chc_shared_value_type || type == &chc_shared_data_type.children->children[1])
        return read_shared_values(in, arena, column, err);
    switch (type->kind)
    {
        case CHC_STRING:
            return read_strings(in, arena, column, err);
        case CHC_NULLABLE:
            CHC_TRY(chc_take(in, nrows, 1, &column->data, err));
            return read_children(in, arena, column, nrows, err);
        case CHC_LOW_CARDINALITY:
            return read_low_cardinality(in, arena, column, err);
        case CHC_ARRAY:
        case CHC_MAP:
            return read_list(in, arena, column, err);
        case CHC_TUPLE: /* one without elements has a byte of filler */
            CHC_TRY(chc_take(in, column->nchildren == 0 ? nrows : 0, 1, NULL, err));
            return read_children(in, arena, column, nrows, err);
        case CHC_JSON:
            return read_children(in, arena, column, nrows, err);
        case CHC_VARIANT:
        case CHC_DYNAMIC:
            CHC_TRY(read_indexes(in, column, err));
            for (size_t i = 0; i < column->nchildren; i++)
                CHC_TRY(chc_read_values(in, column->children[i].nrows, arena, &column->children[i], err));
            return CHC_OK;
        default:
            return chc_refuse_type(type, err);
    }
}
