/*
 * sink.h: take one statement's rows to a remote table: into the spool, or straight to the server.
 */
#ifndef CHC_EXEC_SINK_H
#define CHC_EXEC_SINK_H

#include "remote/outcome.h"
#include "remote/pending.h"
#include "remote/target.h"

typedef struct Sink
{
    Feeder feeder; /* first, for its callback */
    WriteTarget target;
    MemoryContext context;
    size_t block_bytes;

    /* For the current columns */
    MemoryContext columns_context;
    BlockWriter *writer;

    /* With write_mode 'immediate' */
    RemoteQuery *insert;
    chc_allocator allocator;
    chc_output frames;
    Outcome outcome;
} Sink;

/* nsinks is how many the statement has so far. The sink must not move afterwards. */
void sink_open(Sink *sink, Relation table, Oid userid, int nsinks);

/* The rows that follow have values for these attribute numbers, and leave the rest to the server. */
void sink_set_columns(Sink *sink, List *attnums);

void sink_flush(Sink *sink);

static inline void
sink_add(Sink *sink, const Datum *values, const bool *isnull)
{
    writer_add(sink->writer, values, isnull);
    if (unlikely(writer_is_full(sink->writer, sink->block_bytes)))
        sink_flush(sink);
}

void sink_close(Sink *sink);

#endif
