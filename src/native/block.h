/*
 * block.h: a block, the unit that rows travel in: a column after another, each with its name and type.
 */
#ifndef CHC_NATIVE_BLOCK_H
#define CHC_NATIVE_BLOCK_H

#include "native/column.h"
#include "native/output.h"

#define CHC_MAX_BLOCK_COLUMNS 65536

typedef struct chc_block
{
    size_t nrows;
    size_t nbytes; /* on the wire, once decompressed */
    size_t ncolumns;
    chc_column *columns;
} chc_block;

/*
 * Reads a block whose parts are in the arena and in the input.
 *
 * header is NULL, or an earlier block of the same result. Then the block must have the header's types or no columns,
 * and shares the header's parsed types.
 */
int chc_read_block(chc_input *in, const chc_block *header, chc_arena *arena, chc_block *block, chc_error *err);

int chc_read_block_start(chc_input *in, uint64_t *ncolumns, uint64_t *nrows, chc_error *err);

/* Each column follows: its start, its prefix and its values. A block of no columns ends the client's data. */
void chc_put_block_start(chc_output *out, size_t ncolumns, size_t nrows);
void chc_put_column_start(chc_output *out, chc_bytes name, chc_bytes type);

/* The start of a block of one value, named v, in the format Native. It has no fields of the protocol. */
void chc_put_lone_value_start(chc_output *out, chc_bytes type);

#endif
