/*
 * column.h: one column of a block, as pointers into the input that it was read from.
 */
#ifndef CHC_NATIVE_COLUMN_H
#define CHC_NATIVE_COLUMN_H

#include "native/input.h"
#include "native/type.h"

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
 */
typedef struct chc_column
{
    const chc_type *type;
    size_t nrows;
    uint8_t *data;
    size_t width;
    chc_span *spans;
    struct chc_column *children;
} chc_column;

/* Reads nrows values. A column of no rows has no bytes on the wire, so it can be of any type. */
int chc_read_column(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column,
                    chc_error *err);

static inline chc_bytes
chc_column_string(const chc_column *column, size_t row)
{
    return (chc_bytes){(const char *) column->data + column->spans[row].start, column->spans[row].len};
}

#endif
