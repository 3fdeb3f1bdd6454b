/*
 * column_wire.h: what readers and writers of columns share. On the wire, a column is the prefixes of all the types in
 * it, then their values.
 */
#ifndef CHC_NATIVE_COLUMN_WIRE_H
#define CHC_NATIVE_COLUMN_WIRE_H

#include "native/column.h"

#define CHC_NULL_VARIANT 255

/* What a prefix starts with. The server sends the first four at our protocol revision. */
enum
{
    CHC_DICTIONARY_VERSION = 1,
    CHC_VARIANT_VERSION = 0,
    CHC_DYNAMIC_VERSION = 1,
    CHC_JSON_VERSION = 0,
    CHC_FLATTENED_VERSION =
        3, /* of a Dynamic or JSON in which nothing is shared. The server takes it at any revision */
};

/* A LowCardinality column starts each block with a word of these flags. */
enum
{
    CHC_INDEX_WIDTH_MASK = 0xff, /* log2 of the width */
    CHC_NEEDS_SHARED_DICTIONARY = 1 << 8,
    CHC_HAS_OWN_DICTIONARY = 1 << 9,
};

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
