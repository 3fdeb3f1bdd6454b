/*
 * sink.c: end blocks, and send or spool them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/rel.h"

#include "convert/allocator.h"
#include "exec/sink.h"

/* A block should stay in the processor's cache while it is built and sent. A statement's partitions share the total. */
#define BLOCK_BYTES ((size_t) 2 * 1024 * 1024)
#define MIN_BLOCK_BYTES ((size_t) 128 * 1024)
#define TOTAL_BYTES ((size_t) 32 * 1024 * 1024)

static void
send_block(Sink *sink, chc_bytes block)
{
    const Destination *destination = &sink->target.destination;

    chc_output_clear(&sink->frames);
    if (sink->insert == NULL)
        sink->insert = start_insert(destination, 0);
    sink->outcome.in_doubt = destination->label;
    query_send(sink->insert, frame_block(&sink->frames, block, destination->login.compression));
}

/* Sends the writer's rows, if it has any, and then perhaps ends the INSERT. */
static void
stream(Sink *sink, bool ends)
{
    MemoryContext caller = MemoryContextSwitchTo(sink->context);

    PG_TRY();
    {
        if (sink->writer->nrows > 0)
            send_block(sink, writer_block(sink->writer));
        if (ends && sink->insert != NULL)
        {
            query_finish(sink->insert);
            query_end(sink->insert);
            sink->insert = NULL;
        }
    }
    PG_CATCH();
    {
        rethrow_with_outcome(&sink->outcome, sink->context);
    }
    PG_END_TRY();
    MemoryContextSwitchTo(caller);
}

static void
end_block(Sink *sink, bool is_last)
{
    if (sink->writer == NULL)
        return;
    if (sink->target.options.write_mode == WRITE_IMMEDIATE)
        stream(sink, is_last);
    else if (sink->writer->nrows > 0)
        pending_add_block(&sink->target.destination, sink->feeder.stamp, writer_block(sink->writer));
}

void
sink_flush(Sink *sink)
{
    if (sink->writer == NULL || sink->writer->nrows == 0)
        return;
    end_block(sink, false);
    writer_clear(sink->writer);
}

static void
flush_feeder(Feeder *feeder)
{
    sink_flush((Sink *) feeder);
}

void
sink_close(Sink *sink)
{
    end_block(sink, true);
    sink->writer = NULL;
    MemoryContextReset(sink->columns_context);
}

void
sink_set_columns(Sink *sink, List *attnums)
{
    Destination *destination = &sink->target.destination;

    sink_close(sink);

    MemoryContext caller = MemoryContextSwitchTo(sink->columns_context);

    sink->writer = target_writer(&sink->target, attnums);
    destination->columns = NIL;
    for (int i = 0; i < sink->writer->ncolumns; i++)
        destination->columns = list_concat(destination->columns, sink->writer->columns[i].wire);
    MemoryContextSwitchTo(caller);
}

/* The server is asked about the table once in a transaction. It is checked again when the rows are sent. */
void
sink_open(Sink *sink, Relation table, Oid userid, int nsinks)
{
    *sink = (Sink){
        .target = open_target(table, userid, GetCurrentTransactionStartTimestamp()),
        .context = CurrentMemoryContext,
        .block_bytes = Max(MIN_BLOCK_BYTES, Min(BLOCK_BYTES, TOTAL_BYTES / nsinks)),
        .columns_context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw columns", ALLOCSET_DEFAULT_SIZES),
        .allocator = context_allocator(CurrentMemoryContext),
        .frames = {.allocator = &sink->allocator},
    };
    pending_catch_up(&sink->target.remote, GetCurrentCommandId(false));
    if (sink->target.options.write_mode == WRITE_IMMEDIATE)
        return;
    sink->feeder = (Feeder){.table = sink->target.remote.name.table,
                            .stamp = pending_stamp(RelationGetRelationName(table)),
                            .flush = flush_feeder};
    pending_add_feeder(&sink->feeder);
}
