/*
 * sample.c: a condition on the position of a row reads no column, and ClickHouse then skips the granules that it
 * empties. SAMPLE would need a table that was made for it.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "deparse/sample.h"

/* The multiples of 2^32 / phi are spread evenly, and so are the granules that they choose. */
#define GRANULE_HASH "bitAnd((bitShiftRight(_part_offset, 13) + _part_index * 1000003 + %u) * 2654435769, 4294967295)"

List *
sample_conditions(Sample sample)
{
    double of_their_rows = sample.of_granules > 0 ? sample.of_rows / sample.of_granules : sample.of_rows;
    List *conditions = NIL;

    if (sample.of_granules > 0)
        conditions = list_make1(
            psprintf(GRANULE_HASH " < %.0f", pg_prng_uint32(&pg_global_prng_state), sample.of_granules * 0x1p32));
    return of_their_rows > 0 ? lappend(conditions, psprintf("rand() < %.0f", of_their_rows * 0x1p32)) : conditions;
}
