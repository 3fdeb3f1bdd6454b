/*
 * rows.h: the result of a remote query, a row at a time.
 */
#ifndef CHC_EXEC_ROWS_H
#define CHC_EXEC_ROWS_H

#include "executor/tuptable.h"

#include "convert/reader.h"
#include "exec/request.h"

/* The rows come from the current batch, which is part of the current block. */
typedef struct Rows
{
    size_t next; /* in the batch */
    size_t count;
    bool has_misfits;
    int ncolumns;
    ColumnReader *readers; /* one for each Field. Of those for one attribute, the last has its value */

    const chc_block *block;
    chc_column *columns; /* of the block, one for each reader */
    List *fields;
    chc_arena *arena; /* for columns that are put together from parts */
    size_t first;     /* the row of the block that starts the batch */
    size_t capacity;  /* of a batch */
    size_t limit;     /* of the next one */
    RemoteQuery *query;
    MemoryContext batch_context;
} Rows;

/*
 * Starts the query, or returns NULL if the request is withdrawn. positions is as in a ScanPlan.
 *
 * Errors quote a value only if `viewer` may select the column straight from the table, since a view or a row security
 * policy may hide its row. InvalidOid means that they never do.
 */
Rows *rows_open(ScanRequest *request, List *positions, Oid viewer);

/* For a query whose columns are those of `desc`, one for one. Errors give the label as the table's name. */
Rows *rows_as_declared(RemoteQuery *query, TupleDesc desc, const char *label);

void rows_close(Rows *rows);

/* Whether the next row, or the end, is there without waiting for the server. It voids the current row. */
bool rows_are_ready(Rows *rows);

bool rows_next_batch(Rows *rows);

/* Reads to the end of a query for count(*). */
uint64 rows_read_count(Rows *rows);

/*
 * Stores the next row in an empty virtual slot, or returns false. Its Datums last until the next call. Attributes
 * that were not fetched are left as they are. If rows->has_misfits, see rows_misfits before using the slot.
 */
static inline bool
rows_next(Rows *rows, TupleTableSlot *slot)
{
    if (unlikely(rows->next == rows->count) && !rows_next_batch(rows))
        return false;

    size_t row = rows->next++;
    Datum *values = slot->tts_values;
    bool *isnull = slot->tts_isnull;
    const ColumnReader *end = rows->readers + rows->ncolumns;

    for (const ColumnReader *reader = rows->readers; reader < end; reader++)
    {
        int index = reader->index;

        values[index] = reader->batch.values[row];
        isnull[index] = reader->batch.states[row] != ROW_VALUE;
    }
    ExecStoreVirtualTuple(slot);
    return true;
}

/* The attributes of the current row that do not fit, numbered as by pull_varattnos. They are NULL in the slot. */
Bitmapset *rows_misfits(const Rows *rows);

/* Raises the error for the first of them. */
void rows_raise_misfit(const Rows *rows);

#endif
