/*
 * blocks.c: rows keep their order, so a framed block waits for the small ones before it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "convert/allocator.h"
#include "convert/writer.h"
#include "remote/blocks.h"
#include "remote/connection.h"

#define JOINED_BYTES ((size_t) 2 * 1024 * 1024)

struct BlockReader
{
    Blocks blocks;
    MemoryContext context, scratch;
    int next_range;
    SpoolRange rest;
    chc_bytes waiting;
    BlockWriter *joined;
    chc_allocator allocator;
    chc_output frames;
};

BlockReader *
blocks_open(Blocks blocks)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw blocks", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    BlockReader *reader = palloc(sizeof(*reader));

    *reader = (BlockReader){.blocks = blocks,
                            .context = context,
                            .scratch = AllocSetContextCreate(context, "chc_fdw joining", ALLOCSET_DEFAULT_SIZES),
                            .joined = writer_for_blocks(blocks.label, blocks.columns),
                            .allocator = context_allocator(context),
                            .frames = {.allocator = &reader->allocator}};
    MemoryContextSwitchTo(caller);
    return reader;
}

/* Up to a framed block, the end, or as many as make a block. */
static void
join_small_blocks(BlockReader *reader)
{
    MemoryContext caller = MemoryContextSwitchTo(reader->scratch);

    while (reader->waiting.data == NULL && !writer_is_full(reader->joined, JOINED_BYTES))
    {
        if (reader->rest.start == reader->rest.end && reader->next_range == list_length(reader->blocks.ranges))
            break;
        if (reader->rest.start == reader->rest.end)
            reader->rest = *(SpoolRange *) list_nth(reader->blocks.ranges, reader->next_range++);

        Spooled block = spool_next(&reader->rest);

        if (block.is_framed)
            reader->waiting = block.bytes;
        else
            writer_absorb(reader->joined, block.bytes);
        MemoryContextReset(reader->scratch);
        CHECK_FOR_INTERRUPTS();
    }
    MemoryContextSwitchTo(caller);
}

chc_bytes
blocks_next(BlockReader *reader)
{
    join_small_blocks(reader);

    chc_bytes frames = reader->waiting;

    if (reader->joined->nrows > 0)
    {
        chc_output_clear(&reader->frames);
        frames = frame_block(&reader->frames, writer_block(reader->joined), reader->blocks.compression);
        writer_clear(reader->joined);
    }
    else if (frames.data != NULL)
        reader->waiting = (chc_bytes){};
    else
        MemoryContextDelete(reader->context);
    return frames;
}
