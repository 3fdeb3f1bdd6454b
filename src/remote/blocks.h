/*
 * blocks.h: read spooled blocks as frames to send. Small ones are joined, since the server takes a tenth of a
 * millisecond and some kilobytes for each.
 */
#ifndef CHC_REMOTE_BLOCKS_H
#define CHC_REMOTE_BLOCKS_H

#include "nodes/pg_list.h"

#include "remote/spool.h"

typedef struct Blocks
{
    List *ranges;  /* of SpoolRange */
    List *columns; /* of WireColumn */
    chc_compression compression;
    const char *label;
} Blocks;

typedef struct BlockReader BlockReader;

BlockReader *blocks_open(Blocks blocks);

/* They last until the next call. After the last, their data is NULL and the reader is freed. */
chc_bytes blocks_next(BlockReader *reader);

#endif
