/*
 * writer.h: collect rows of a foreign table as a block, with errors that name the column.
 */
#ifndef CHC_CONVERT_WRITER_H
#define CHC_CONVERT_WRITER_H

#include "nodes/pg_list.h"

#include "convert/encoder.h"

/* A column as ClickHouse stores it. Both are in UTF-8. */
typedef struct WireColumn
{
    const char *name;
    const char *type;
} WireColumn;

typedef struct ColumnWriter
{
    int index; /* of the column in a tuple */
    const char *name;
    Oid type;
    int32 typmod;
    const chc_type *remote;
    bool is_flattened; /* a Nested */
    List *wire;        /* a WireColumn, or one for each member of that */
    bool is_member;    /* of a Nested, and so as long as the others */

    /* Private */
    Encoder *encoder;
    const struct ColumnWriter *sibling; /* an earlier such member */
} ColumnWriter;

typedef struct BlockWriter
{
    const char *table;
    ColumnWriter *columns;
    int ncolumns;
    size_t nrows;

    /* Private */
    const ColumnWriter *current;
    Workspace workspace;
    size_t first_row_bytes;
    bool has_siblings;
} BlockWriter;

/* Raises an error if a column's two types can never match. */
BlockWriter *writer_new(const char *table, ColumnWriter *columns, int ncolumns);

/* One that only joins blocks of those WireColumns. */
BlockWriter *writer_for_blocks(const char *table, List *wire);

/* Adds the rows of what writer_block gave. */
void writer_absorb(BlockWriter *writer, chc_bytes block);

/* After an error, the writer is void. */
void writer_add(BlockWriter *writer, const Datum *values, const bool *isnull);

/* Whether the rows take about `bytes` of memory. Columns and paths take some even for one row. */
static inline bool
writer_is_full(const BlockWriter *writer, size_t bytes)
{
    return writer->workspace.bytes > bytes + Min(8 * writer->first_row_bytes, 8 * bytes);
}

/* The rows so far as a block, which lasts until the writer is cleared. */
chc_bytes writer_block(BlockWriter *writer);

/* The one value that has been added to that wire column of the first column, as a block in the format Native. */
chc_bytes writer_lone_value(BlockWriter *writer, int member);

void writer_clear(BlockWriter *writer);

#endif
