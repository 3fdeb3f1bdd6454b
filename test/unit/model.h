/*
 * model.h: random blocks, written a value at a time, for comparison with what native/ reads.
 */
#ifndef CHC_TEST_MODEL_H
#define CHC_TEST_MODEL_H

#include "native/block.h"

void put_block_head(chc_output *wire, size_t ncolumns, size_t nrows);
void put_column_head(chc_output *wire, const char *type);

/* A column of one row, of a Dynamic that has no types of its own. value is a binary type and a value of it. */
void put_shared_value(chc_output *wire, chc_bytes value);

/* Packets. The log has one line, "hi!", in columns that claim to be of the type. */
void put_hello(chc_output *wire, uint64_t major, uint64_t minor, uint64_t revision);
void put_log(chc_output *wire, const char *type);

/* Has a column of each flat layout. `values` gets what list_values must give for it. */
void put_random_block(chc_output *wire, size_t nrows, chc_output *values);

/* Touches every byte that the block claims to have. */
void list_values(const chc_block *block, chc_output *values);

bool same_bytes(const chc_output *a, const chc_output *b);

#endif
