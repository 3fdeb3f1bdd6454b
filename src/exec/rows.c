/*
 * rows.c: cut blocks into batches, and decode each a column at a time.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/memutils.h"

#include "exec/rows.h"

/* A batch, with the values that it points to, should stay in the processor's cache until its rows have been used. */
#define BATCH_VALUES 4096
#define MIN_BATCH_ROWS 64
#define MAX_BATCH_ROWS 1024
#define BATCH_MEMORY ((size_t) 256 * 1024)

Rows *
rows_open(const RowSource *source)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw rows", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Rows *rows = palloc0(sizeof(*rows));
    int remote_columns = Max(list_length(source->attnums), 1);

    rows->context = context;
    rows->ncolumns = list_length(source->attnums);
    rows->capacity = Max(MIN_BATCH_ROWS, Min(MAX_BATCH_ROWS, BATCH_VALUES / remote_columns));

    /* Unlike the default kind, this context serves large requests too from the block that it keeps across resets. */
    rows->batch_context =
        GenerationContextCreate(context, "chc_fdw batch", BATCH_MEMORY, BATCH_MEMORY, ALLOCSET_DEFAULT_MAXSIZE);
    rows->query = query_start(source->serverid, source->userid, source->sql, remote_columns);
    rows->readers = palloc(rows->ncolumns * sizeof(ColumnReader));
    for (int i = 0; i < rows->ncolumns; i++)
        reader_init(&rows->readers[i], source->table, (AttrNumber) list_nth_int(source->attnums, i),
                    query_header(rows->query)->columns[i].type, rows->capacity, source->viewer);
    MemoryContextSwitchTo(caller);
    return rows;
}

void
rows_close(Rows *rows)
{
    query_end(rows->query);
    MemoryContextDelete(rows->context);
}

bool
rows_next_batch(Rows *rows)
{
    rows->first += rows->count;
    rows->next = rows->count = 0;
    if (rows->block == NULL || rows->first == rows->block->nrows)
    {
        rows->first = 0;
        rows->block = query_next(rows->query);
        if (rows->block == NULL)
            return false;
    }
    rows->count = Min(rows->capacity, rows->block->nrows - rows->first);
    rows->has_misfits = false;
    MemoryContextReset(rows->batch_context);

    MemoryContext caller = MemoryContextSwitchTo(rows->batch_context);

    for (int i = 0; i < rows->ncolumns; i++)
    {
        reader_fill(&rows->readers[i], &rows->block->columns[i], rows->first, rows->count);
        rows->has_misfits |= rows->readers[i].batch.has_misfits;
    }
    MemoryContextSwitchTo(caller);
    return true;
}

static RowState
current_state(const Rows *rows, int column)
{
    return rows->readers[column].batch.states[rows->next - 1];
}

Bitmapset *
rows_misfits(const Rows *rows)
{
    Bitmapset *misfits = NULL;

    for (int i = 0; i < rows->ncolumns; i++)
        if (current_state(rows, i) > ROW_NULL)
            misfits = bms_add_member(misfits, rows->readers[i].index + 1 - FirstLowInvalidHeapAttributeNumber);
    return misfits;
}

void
rows_raise_misfit(const Rows *rows)
{
    for (int i = 0; i < rows->ncolumns; i++)
        if (current_state(rows, i) > ROW_NULL)
            reader_raise(&rows->readers[i], &rows->block->columns[i], rows->first + rows->next - 1,
                         current_state(rows, i));
}
