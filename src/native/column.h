/*
 * column.h: one column of a block, as pointers into the input that it was read from.
 */
#ifndef CHC_NATIVE_COLUMN_H
#define CHC_NATIVE_COLUMN_H

#include "native/input.h"
#include "native/type.h"

/* Dynamic and JSON values bring their own types, so they can nest deeper than a type's name. */
#define CHC_MAX_VALUE_DEPTH 1000

/* Where one String value lies in its column's data. */
typedef struct chc_span
{
    uint32_t start;
    uint32_t len;
} chc_span;

/*
 * The layout follows type->kind. Nothing in data is aligned.
 *
 *   fixed width      data holds the values, of width bytes each.
 *   String           data holds each value after its length, which takes at least one byte; spans locates the values.
 *   Nullable         data holds a byte per row, non-zero for NULL. children[0] has a value in every row all the same.
 *   LowCardinality   data holds indexes of width bytes each, all less than children[0].nrows. children[0] is the
 *                    dictionary. It is never Nullable: if the type is, index 0 means NULL.
 *   Array, Map       data holds 8 bytes per row: where its elements end in children[0]. They never decrease.
 *   Tuple            children has a column per element.
 *   Variant,         data holds indexes into children, of width bytes each; any larger one means NULL. Each child
 *   Dynamic          has a row for each index that names it, in order. A child may be a Dynamic in turn.
 *   JSON             children has a column per path, named by its type's field: the typed paths, then the dynamic
 *                    ones. Last comes a Map from String to Dynamic, of the paths that have no column of their own.
 */
typedef struct chc_column
{
    const chc_type *type;
    size_t nrows;
    uint8_t *data;
    size_t width;
    chc_span *spans;
    size_t nchildren;
    struct chc_column *children;
} chc_column;

/* A column of no rows, with the children that its type implies. */
int chc_empty_column(const chc_type *type, chc_arena *arena, chc_column *column, chc_error *err);

/* Reads nrows values. A column of no rows has no bytes on the wire, so it can be of any type. */
int chc_read_column(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column,
                    chc_error *err);

static inline chc_bytes
chc_column_string(const chc_column *column, size_t row)
{
    return (chc_bytes) {(const char *) column->data + column->spans[row].start, column->spans[row].len};
}

/* Of a LowCardinality, Variant or Dynamic. */
static inline size_t
chc_column_index(const chc_column *column, size_t row)
{
    return chc_load(column->data + row * column->width, column->width);
}

/* Where the elements of a row of an Array or Map start, and so those of the row before end. row may be nrows. */
static inline size_t
chc_column_start(const chc_column *column, size_t row)
{
    return row == 0 ? 0 : chc_load64(column->data + (row - 1) * sizeof(uint64_t));
}

/* For a column whose type is nullable. */
static inline bool
chc_column_is_null(const chc_column *column, size_t row)
{
    if (column->type->kind == CHC_NULLABLE)
        return column->data[row] != 0;
    if (column->type->kind == CHC_LOW_CARDINALITY)
        return chc_column_index(column, row) == 0;
    return chc_column_index(column, row) >= column->nchildren;
}

#endif
