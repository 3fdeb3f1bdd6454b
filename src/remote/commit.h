/*
 * commit.h: send the writes of a transaction.
 */
#ifndef CHC_REMOTE_COMMIT_H
#define CHC_REMOTE_COMMIT_H

#include "remote/destination.h"
#include "remote/spool.h"

/* When a write was made. */
typedef struct Stamp
{
    CommandId command;
    SubTransactionId owner;
} Stamp;

/* Blocks of one statement. */
typedef struct Segment
{
    SpoolRange range; /* first, so that a list of these is one of ranges */
    Stamp stamp;
    SubTransactionId spooled_in; /* the owner, or one within it */
} Segment;

/* The rows of one INSERT. */
typedef struct Load
{
    Destination destination;
    List *segments; /* in the order in which they were spooled */
} Load;

static inline Blocks
blocks_of(const Load *load)
{
    return (Blocks) {load->segments, load->destination.columns, load->destination.login.compression,
                     load->destination.label};
}

/* Makes the Changes and stores the Loads. Returns the names of the foreign tables, in CurrentMemoryContext. */
List *commit_writes(List *changes, List *loads);

#endif
