/*
 * block.c: the envelope around a block's columns.
 */
#include "native/block.h"

#include <inttypes.h>

/* A block starts with numbered fields that only distributed aggregation uses. */
enum
{
    INFO_END = 0,
    INFO_IS_OVERFLOW = 1, /* one byte */
    INFO_BUCKET = 2,      /* four bytes */
};

#define MAX_NAME_SHOWN 64
#define MIN_COLUMN_BYTES 4 /* two lengths, a letter of the type, and the serialization flag */

static int
skip_block_info(chc_input *in, chc_error *err)
{
    for (;;)
    {
        uint64_t field;

        CHC_TRY(chc_take_varint(in, &field, err));
        if (field == INFO_END)
            return CHC_OK;
        if (field != INFO_IS_OVERFLOW && field != INFO_BUCKET)
            return chc_fail(err, CHC_ERR_PROTOCOL, "unknown block field %" PRIu64, field);
        CHC_TRY(chc_take(in, 1, field == INFO_BUCKET ? 4 : 1, NULL, err));
    }
}

/* *type is the header's type on entry, or NULL if it is to be parsed. */
static int
read_column_type(chc_input *in, const chc_type **type, chc_arena *arena, chc_error *err)
{
    chc_bytes type_name;
    uint8_t *is_custom;
    chc_type *parsed;

    CHC_TRY(chc_take_string(in, &type_name, err));
    CHC_TRY(chc_take(in, 1, 1, &is_custom, err));
    if (*is_custom != 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "column has a serialization that was not agreed");
    if (*type != NULL)
    {
        if ((*type)->name.len != type_name.len || memcmp((*type)->name.data, type_name.data, type_name.len) != 0)
            return chc_fail(err, CHC_ERR_PROTOCOL, "column changes its type within the result");
        return CHC_OK;
    }
    CHC_NEW(parsed, arena, 1, err);
    *type = parsed;
    return chc_parse_type(type_name, arena, parsed, err);
}

static int
read_named_column(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column,
                  chc_error *err)
{
    chc_bytes name;
    chc_error cause;

    CHC_TRY(chc_take_string(in, &name, err));
    if (read_column_type(in, &type, arena, &cause) == CHC_OK &&
        chc_read_column(in, type, nrows, arena, column, &cause) == CHC_OK)
        return CHC_OK;
    if (cause.code == CHC_ERR_IO)
        return chc_fail(err, CHC_ERR_IO, "%s", cause.message);
    return chc_fail(err, cause.code, "column \"%.*s\": %s", name.len < MAX_NAME_SHOWN ? (int) name.len : MAX_NAME_SHOWN,
                    name.data, cause.message);
}

int
chc_read_block_start(chc_input *in, uint64_t *ncolumns, uint64_t *nrows, chc_error *err)
{
    CHC_TRY(skip_block_info(in, err));
    CHC_TRY(chc_take_varint(in, ncolumns, err));
    return chc_take_varint(in, nrows, err);
}

int
chc_read_block(chc_input *in, const chc_block *header, chc_arena *arena, chc_block *block, chc_error *err)
{
    size_t start = in->taken;
    uint64_t ncolumns, nrows;

    CHC_TRY(chc_read_block_start(in, &ncolumns, &nrows, err));
    if (ncolumns > CHC_MAX_BLOCK_COLUMNS)
        return chc_fail(err, CHC_ERR_LIMIT, "block has more than %d columns", CHC_MAX_BLOCK_COLUMNS);
    if (ncolumns == 0 && nrows > 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "block has rows but no columns");
    if (ncolumns > 0 && header != NULL && ncolumns != header->ncolumns)
        return chc_fail(err, CHC_ERR_PROTOCOL, "block has %" PRIu64 " columns, not %zu", ncolumns, header->ncolumns);

    *block = (chc_block){.nrows = nrows, .ncolumns = ncolumns};
    CHC_TRY(chc_input_need(in, ncolumns * MIN_COLUMN_BYTES, err));
    CHC_NEW(block->columns, arena, ncolumns, err);
    for (size_t i = 0; i < ncolumns; i++)
        CHC_TRY(read_named_column(in, header != NULL ? header->columns[i].type : NULL, nrows, arena, &block->columns[i],
                                  err));
    block->nbytes = in->taken - start;
    return CHC_OK;
}

void
chc_put_block_start(chc_output *out, size_t ncolumns, size_t nrows)
{
    const int32_t no_bucket = -1;

    chc_put_varint(out, INFO_IS_OVERFLOW);
    chc_put_varint(out, 0);
    chc_put_varint(out, INFO_BUCKET);
    chc_put(out, &no_bucket, sizeof(no_bucket));
    chc_put_varint(out, INFO_END);
    chc_put_varint(out, ncolumns);
    chc_put_varint(out, nrows);
}

void
chc_put_column_start(chc_output *out, chc_bytes name, chc_bytes type)
{
    chc_put_bytes(out, name);
    chc_put_bytes(out, type);
    chc_put_varint(out, 0); /* has a custom serialization */
}

void
chc_put_lone_value_start(chc_output *out, chc_bytes type)
{
    chc_put_varint(out, 1); /* columns */
    chc_put_varint(out, 1); /* rows */
    chc_put_string(out, "v");
    chc_put_bytes(out, type);
}
