/*
 * spool.h: the blocks that this transaction has written. The latest are in memory, and the rest in a temporary
 * file. Large ones are in frames, ready to send.
 */
#ifndef CHC_REMOTE_SPOOL_H
#define CHC_REMOTE_SPOOL_H

#include "native/bytes.h"
#include "native/codec.h"

/* Blocks that follow each other. */
typedef struct SpoolRange
{
    size_t start, end;
} SpoolRange;

SpoolRange spool_add(chc_bytes block, chc_compression compression);

typedef struct Spooled
{
    chc_bytes bytes; /* they last until the next call */
    bool is_framed;
} Spooled;

/* Takes the first block off the range. */
Spooled spool_next(SpoolRange *range);

/* Drops everything from there on. It neither waits nor raises. */
void spool_cut(size_t end);

/* Removes the file before a commit. An abort does that by itself. */
void spool_close(void);

/* Once the transaction is over. */
void spool_forget(void);

#endif
