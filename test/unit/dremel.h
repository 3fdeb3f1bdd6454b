/*
 * dremel.h: random records of a random type, taken apart a value at a time as in the Dremel paper. This is the oracle
 * for levels/, and shares no code with it.
 */
#ifndef CHC_TEST_DREMEL_H
#define CHC_TEST_DREMEL_H

#include "native/column.h"
#include "native/output.h"

#define MAX_LEAVES 256

typedef struct Entry
{
    uint8_t repetition, definition;
    uint8_t value; /* 0 if there is none */
    uint8_t record;
} Entry;

typedef struct Sample
{
    chc_type type; /* of Arrays, Maps, Tuples, Nullables and UInt8s */
    size_t nleaves;
    bool selected[MAX_LEAVES];
    chc_output entries[MAX_LEAVES];
    chc_output text; /* each record with only the selected leaves, in postfix: see the sink in test_levels.c */
    chc_output wire; /* the column in the Native format */
} Sample;

/* With junk, what lies under a NULL is random too. */
void make_sample(Sample *sample, size_t nrecords, bool with_junk, chc_arena *arena);
void free_sample(Sample *sample);

/* The letter and number that stand for a part of a record. */
void put_token(chc_output *text, char letter, size_t number);

#endif
