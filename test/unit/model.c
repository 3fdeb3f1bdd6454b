/*
 * model.c: a naive writer of the Native format.
 */
#include "model.h"

#include "native/packet.h"
#include "support.h"

static const struct
{
    const char *type;
    size_t width; /* 0 for strings */
    bool nullable, low_cardinality;
} layouts[] = {
    {"Int16", 2, false, false},
    {"Decimal(76, 3)", 32, false, false},
    {"String", 0, false, false},
    {"Nullable(FixedString(3))", 3, true, false},
    {"Nullable(String)", 0, true, false},
    {"LowCardinality(String)", 0, false, true},
    {"LowCardinality(Nullable(String))", 0, true, true},
    {"LowCardinality(Date)", 2, false, true},
};

#define MAX_ROWS 1000

void
put_block_head(chc_output *wire, size_t ncolumns, size_t nrows)
{
    chc_put(wire, "\x01\x00\x02\xff\xff\xff\xff\x00", 8);
    chc_put_varint(wire, ncolumns);
    chc_put_varint(wire, nrows);
}

void
put_column_head(chc_output *wire, const char *type)
{
    chc_put_string(wire, "name");
    chc_put_string(wire, type);
    chc_put_varint(wire, 0);
}

void
put_shared_value(chc_output *wire, chc_bytes value)
{
    put_column_head(wire, "Dynamic");
    put_u64(wire, 1);
    chc_put(wire, "\0\0", 2);
    put_u64(wire, 0);
    chc_put(wire, "", 1);
    chc_put_bytes(wire, value);
}

void
put_hello(chc_output *wire, uint64_t major, uint64_t minor, uint64_t revision)
{
    chc_put_varint(wire, CHC_SERVER_HELLO);
    chc_put_string(wire, "ClickHouse");
    chc_put_varint(wire, major);
    chc_put_varint(wire, minor);
    chc_put_varint(wire, revision);
    chc_put_string(wire, "UTC");
    chc_put_string(wire, "host");
    chc_put(wire, "\x01\x01", 2); /* patch version; one password rule */
    chc_put_string(wire, ".{12}");
    chc_put_string(wire, "be long");
    put_u64(wire, 42);
}

void
put_log(chc_output *wire, const char *type)
{
    chc_put(wire, "\x0a\x00", 2);
    put_block_head(wire, 8, 1);
    for (int i = 0; i < 8; i++)
    {
        put_column_head(wire, type);
        chc_put_string(wire, i == 7 ? "hi!" : "abc");
    }
}

static void
list_value(chc_output *values, const uint8_t *bytes, size_t len, bool is_null)
{
    chc_put_varint(values, is_null ? 0 : len + 1);
    chc_put(values, bytes, is_null ? 0 : len);
}

static void
put_values(chc_output *wire, size_t width, size_t count, chc_span *spans)
{
    for (size_t i = 0; i < count; i++)
    {
        size_t len = width > 0 ? width : random_below(8) == 0 ? 120 + random_below(16) : random_below(6);

        if (width == 0)
            chc_put_varint(wire, len);
        spans[i] = (chc_span){(uint32_t) wire->len, (uint32_t) len};
        put_random_bytes(wire, len);
    }
}

static void
put_plain(chc_output *wire, size_t width, bool nullable, size_t nrows, chc_output *values)
{
    chc_span spans[MAX_ROWS];
    uint8_t nulls[MAX_ROWS] = {};

    for (size_t row = 0; nullable && row < nrows; row++)
        nulls[row] = (uint8_t) random_below(3);
    chc_put(wire, nulls, nullable ? nrows : 0);
    put_values(wire, width, nrows, spans);
    for (size_t row = 0; row < nrows; row++)
        list_value(values, wire->chunk->data + spans[row].start, spans[row].len, nulls[row] != 0);
}

static void
put_dictionary(chc_output *wire, size_t width, bool nullable, size_t nrows, chc_output *values)
{
    chc_span keys[8];
    size_t nkeys = 1 + random_below(CHC_LENGTHOF(keys));
    uint64_t log_width = random_below(4);

    put_u64(wire, 1);
    put_u64(wire, 0x600 | log_width);
    put_u64(wire, nkeys);
    put_values(wire, width, nkeys, keys);
    put_u64(wire, nrows);
    for (size_t row = 0; row < nrows; row++)
    {
        uint64_t index = random_below(nkeys);

        chc_put(wire, &index, (size_t) 1 << log_width);
        list_value(values, wire->chunk->data + keys[index].start, keys[index].len, nullable && index == 0);
    }
}

void
put_random_block(chc_output *wire, size_t nrows, chc_output *values)
{
    put_block_head(wire, CHC_LENGTHOF(layouts), nrows);
    for (size_t i = 0; i < CHC_LENGTHOF(layouts); i++)
    {
        put_column_head(wire, layouts[i].type);
        if (nrows > 0)
            (layouts[i].low_cardinality ? put_dictionary : put_plain)(wire, layouts[i].width, layouts[i].nullable,
                                                                      nrows, values);
    }
}

static void
list_row(const chc_column *column, size_t row, bool is_null, chc_output *values)
{
    if (column->type->kind == CHC_NULLABLE)
        list_row(column->children, row, column->data[row] != 0, values);
    else if (column->type->kind == CHC_LOW_CARDINALITY)
    {
        size_t index = chc_load(column->data + row * column->width, column->width);

        list_row(column->children, index, index == 0 && chc_type_is_nullable(column->type), values);
    }
    else if (column->type->kind == CHC_STRING)
        list_value(values, column->data + column->spans[row].start, column->spans[row].len, is_null);
    else
        list_value(values, column->data + row * column->width, column->width, is_null);
}

void
list_values(const chc_block *block, chc_output *values)
{
    for (size_t i = 0; i < block->ncolumns; i++)
        for (size_t row = 0; row < block->nrows; row++)
            list_row(&block->columns[i], row, false, values);
}

bool
same_bytes(const chc_output *a, const chc_output *b)
{
    return a->len == b->len && memcmp(a->chunk->data, b->chunk->data, a->len) == 0;
}
