/*
 * walk.h: check what native/column.h promises, and touch every byte. The result is a digest of all that was seen.
 */
#ifndef CHC_TEST_WALK_H
#define CHC_TEST_WALK_H

#include "native/block.h"

uint64_t walk_column(const chc_column *column);
uint64_t walk_block(const chc_block *block);

uint64_t digest_number(uint64_t digest, uint64_t number);
uint64_t digest_bytes(uint64_t digest, chc_bytes bytes);

#endif
