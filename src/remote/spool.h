/*
 * spool.h: the blocks that this transaction has written, in frames and ready to send. The latest are in memory, and the
 * rest in a temporary file.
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

/* Takes the first block off the range. Its frames last until the next call. */
chc_bytes spool_next(SpoolRange *range);

/* Drops everything from there on. It neither waits nor raises. */
void spool_cut(size_t end);

/* Removes the file before a commit. An abort does that by itself. */
void spool_close(void);

/* Once the transaction is over. */
void spool_forget(void);

#endif
