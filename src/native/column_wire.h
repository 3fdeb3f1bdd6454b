/*
 * column_wire.h: what the readers of columns share. On the wire, a column is the prefixes of all the types in it, then
 * their values.
 */
#ifndef CHC_NATIVE_COLUMN_WIRE_H
#define CHC_NATIVE_COLUMN_WIRE_H

#include "native/column.h"

#define CHC_NULL_VARIANT 255

/* The child of a Dynamic that takes values of all other types, and the last child of a JSON. */
extern const chc_type chc_shared_value_type;
extern const chc_type chc_shared_data_type;

/* Gives an empty column the children that only its prefix names. depth is the column's own. */
int chc_read_prefix(chc_input *in, chc_arena *arena, chc_column *column, int depth, chc_error *err);

int chc_read_values(chc_input *in, size_t nrows, chc_arena *arena, chc_column *column, chc_error *err);

int chc_check_depth(int depth, chc_error *err);

#define chc_refuse_type(type, err)                                                                                     \
    chc_fail(err, CHC_ERR_UNSUPPORTED, "cannot read values of type %.*s", (int) (type)->name.len, (type)->name.data)

#endif
