/*
 * binary_type.h: types in ClickHouse's binary encoding, which stands before each value that has no column of its own.
 */
#ifndef CHC_NATIVE_BINARY_TYPE_H
#define CHC_NATIVE_BINARY_TYPE_H

#include "native/input.h"
#include "native/type.h"

#define CHC_BINARY_NOTHING 0x00

/* What makes no difference to a single value, such as LowCardinality, is left out of *type. */
int chc_take_binary_type(chc_input *in, chc_arena *arena, chc_type *type, chc_error *err);

#endif
