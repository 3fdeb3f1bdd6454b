/*
 * walk.c: read all of a column, as a decoder might.
 */
#include "walk.h"

#include "check.h"

uint64_t
digest_number(uint64_t digest, uint64_t number)
{
    return (digest + number + 1) * UINT64_C(0x100000001b3);
}

uint64_t
digest_bytes(uint64_t digest, chc_bytes bytes)
{
    size_t at = 0;

    for (; at + sizeof(uint64_t) <= bytes.len; at += sizeof(uint64_t))
        digest = digest_number(digest, chc_load64((const uint8_t *) bytes.data + at));
    for (; at < bytes.len; at++)
        digest = digest_number(digest, (uint8_t) bytes.data[at]);
    return digest_number(digest, bytes.len);
}

static size_t
bytes_per_row(const chc_column *column)
{
    if (chc_type_is_list(column->type))
        return sizeof(uint64_t);
    if (chc_type_is_union(column->type) || column->type->kind == CHC_LOW_CARDINALITY)
        return column->width;
    return column->type->kind == CHC_NULLABLE ? 1 : column->type->width;
}

/* Each child has as many rows as there are indexes that name it. */
static void
check_union(const chc_column *column)
{
    for (size_t child = 0; child < column->nchildren; child++)
    {
        size_t dealt = 0;

        for (size_t row = 0; row < column->nrows; row++)
            dealt += !chc_column_is_null(column, row) && chc_column_index(column, row) == child;
        CHECK(column->children[child].nrows == dealt);
    }
}

uint64_t
walk_column(const chc_column *column)
{
    const chc_type *type = column->type;
    size_t width = bytes_per_row(column);
    uint64_t digest = digest_bytes(digest_bytes(column->nrows, type->name), type->field);

    digest = digest_bytes(digest, (chc_bytes){(const char *) column->data, column->nrows * width});
    for (size_t row = 0; type->kind == CHC_STRING && row < column->nrows; row++)
    {
        CHECK(column->spans[row].start > (row > 0 ? column->spans[row - 1].start + column->spans[row - 1].len : 0));
        digest = digest_bytes(digest, chc_column_string(column, row));
    }
    for (size_t row = 0; chc_type_is_list(type) && row < column->nrows; row++)
        CHECK(chc_column_start(column, row) <= chc_column_start(column, row + 1));
    for (size_t row = 0; type->kind == CHC_LOW_CARDINALITY && row < column->nrows; row++)
        CHECK(chc_column_index(column, row) < column->children->nrows);
    if (chc_type_is_union(type))
        check_union(column);
    for (size_t i = 0; i < column->nchildren; i++)
    {
        const chc_column *child = &column->children[i];

        if (!chc_type_is_union(type) && type->kind != CHC_LOW_CARDINALITY && child->type->fetch != CHC_FETCH_NOTHING)
            CHECK(child->nrows == (chc_type_is_list(type) ? chc_column_start(column, column->nrows) : column->nrows));
        digest = digest_number(digest, walk_column(child));
    }
    return digest;
}

uint64_t
walk_block(const chc_block *block)
{
    uint64_t digest = digest_number(block->nrows, block->nbytes);

    for (size_t i = 0; i < block->ncolumns; i++)
    {
        CHECK(block->columns[i].nrows == block->nrows);
        digest = digest_number(digest, walk_column(&block->columns[i]));
    }
    return digest;
}
