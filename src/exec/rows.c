/*
 * rows.c: cut blocks into batches, and decode each a column at a time.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "convert/allocator.h"
#include "exec/rows.h"
#include "native/parts.h"

/* A batch, with the values that it points to, should stay in the processor's cache until its rows have been used. */
#define BATCH_VALUES 4096
#define MIN_BATCH_ROWS 64
#define MAX_BATCH_ROWS 1024
#define BATCH_WIRE_BYTES ((size_t) 128 * 1024)
#define BATCH_MEMORY ((size_t) 256 * 1024)

/* Values can be far larger than on the wire, as when arrays repeat a dictionary's strings. So batches start small. */
#define FIRST_BATCH_ROWS 8
#define MAX_BATCH_MEMORY ((size_t) 4 * 1024 * 1024)

static void
check_parts(int status, const char *column, const char *table, const chc_error *err)
{
    if (status != CHC_OK)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("cannot read column \"%s\" of foreign table \"%s\": %s", column, table, err->message),
                errhint("Declare each field as an array column of its own, named \"%s.field\".", column));
}

static void
make_readers(Rows *rows, const RowSource *source)
{
    const chc_column *parts = query_header(rows->query)->columns;
    chc_error err;

    rows->readers = palloc(rows->ncolumns * sizeof(ColumnReader));
    for (int i = 0; i < rows->ncolumns; parts += chc_count_parts(rows->layouts[i++]))
    {
        AttrNumber attnum = (AttrNumber) list_nth_int(source->attnums, i);
        chc_type *layout = rows->layouts[i];

        if (layout != NULL)
            check_parts(chc_adopt_part_types(layout, parts, &err),
                        NameStr(TupleDescAttr(RelationGetDescr(source->table), attnum - 1)->attname),
                        RelationGetRelationName(source->table), &err);
        reader_init(&rows->readers[i], source->table, attnum, layout != NULL ? layout : parts->type, rows->capacity,
                    source->viewer);
    }
}

Rows *
rows_open(const RowSource *source)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw rows", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Rows *rows = palloc0(sizeof(*rows));
    TableQuery *query = table_query_new(source->account, source->table, source->attnums, source->uses);

    rows->context = context;
    rows->ncolumns = list_length(source->attnums);
    rows->capacity = Max(MIN_BATCH_ROWS, Min(MAX_BATCH_ROWS, BATCH_VALUES / Max(rows->ncolumns, 1)));

    /* Unlike the default kind, this context serves large requests too from the block that it keeps across resets. */
    rows->batch_context =
        GenerationContextCreate(context, "chc_fdw batch", BATCH_MEMORY, BATCH_MEMORY, ALLOCSET_DEFAULT_MAXSIZE);
    rows->limit = FIRST_BATCH_ROWS;
    rows->query = query_start(&query->request);
    rows->sql = query->select.sql;
    rows->layouts = query->select.layouts;
    rows->columns = palloc(rows->ncolumns * sizeof(chc_column));
    rows->arena = context_arena();
    make_readers(rows, source);
    MemoryContextSwitchTo(caller);
    return rows;
}

void
rows_close(Rows *rows)
{
    query_end(rows->query);
    MemoryContextDelete(rows->context);
}

static bool
next_block(Rows *rows)
{
    rows->first = 0;
    rows->block = query_next(rows->query);
    if (rows->block == NULL)
        return false;

    const chc_column *parts = rows->block->columns;
    chc_error err;

    chc_arena_reset(rows->arena);
    for (int i = 0; i < rows->ncolumns; parts += chc_count_parts(rows->layouts[i++]))
    {
        if (rows->layouts[i] == NULL)
            rows->columns[i] = *parts;
        else
            check_parts(chc_join_parts(rows->layouts[i], parts, rows->arena, &rows->columns[i], &err),
                        NameStr(rows->readers[i].attribute->attname), rows->readers[i].table_name, &err);
    }
    return true;
}

bool
rows_next_batch(Rows *rows)
{
    rows->first += rows->count;
    rows->next = rows->count = 0;
    if ((rows->block == NULL || rows->first == rows->block->nrows) && !next_block(rows))
        return false;

    size_t fitting = 1 + BATCH_WIRE_BYTES * rows->block->nrows / rows->block->nbytes;

    rows->count = Min(Min(rows->limit, fitting), rows->block->nrows - rows->first);
    rows->has_misfits = false;
    MemoryContextReset(rows->batch_context);

    MemoryContext caller = MemoryContextSwitchTo(rows->batch_context);

    for (int i = 0; i < rows->ncolumns; i++)
    {
        reader_fill(&rows->readers[i], &rows->columns[i], rows->first, rows->count);
        rows->has_misfits |= rows->readers[i].batch.has_misfits;
    }
    MemoryContextSwitchTo(caller);
    fitting = 1 + MAX_BATCH_MEMORY * rows->count / MemoryContextMemAllocated(rows->batch_context, false);
    rows->limit = Min(rows->capacity, fitting);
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
        if (is_misfit(current_state(rows, i)))
            misfits = bms_add_member(misfits, rows->readers[i].index + 1 - FirstLowInvalidHeapAttributeNumber);
    return misfits;
}

void
rows_raise_misfit(const Rows *rows)
{
    for (int i = 0; i < rows->ncolumns; i++)
        if (is_misfit(current_state(rows, i)))
            reader_raise(&rows->readers[i], &rows->columns[i], rows->first, rows->next - 1);
}
