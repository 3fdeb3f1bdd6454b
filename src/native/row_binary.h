/*
 * row_binary.h: values that ClickHouse stores one by one, because a Dynamic has too many types or a JSON too many
 * paths.
 */
#ifndef CHC_NATIVE_ROW_BINARY_H
#define CHC_NATIVE_ROW_BINARY_H

#include "native/column.h"

/*
 * Fills an empty Dynamic column from strings that each hold a binary type and a value of it. They were taken from `in`,
 * and all that is unpacked between two of its releases has one limit.
 */
int chc_unpack_values(chc_input *in, const chc_column *strings, chc_arena *arena, chc_column *dynamic, chc_error *err);

#endif
