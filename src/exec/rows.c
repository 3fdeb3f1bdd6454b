/*
 * rows.c: cut blocks into batches, and decode each a column at a time.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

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
check_parts(int status, const Declaration *declared, const chc_error *err)
{
    if (status != CHC_OK)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("cannot read column \"%s\" of foreign table \"%s\": %s", declared->column, declared->table,
                       err->message),
                errhint("Declare each field as an array column of its own, named \"%s.field\".", declared->column));
}

static bool
may_select(Oid viewer, Oid relid, AttrNumber attnum)
{
    return OidIsValid(viewer) && (pg_class_aclcheck(relid, viewer, ACL_SELECT) == ACLCHECK_OK ||
                                  pg_attribute_aclcheck(relid, attnum, viewer, ACL_SELECT) == ACLCHECK_OK);
}

/* A computed value is blamed on the first column that goes into it. */
static Declaration
declaration_of(const Field *field, Oid viewer)
{
    bool has_column = OidIsValid(field->relid);

    return (Declaration){
        .table = has_column ? get_rel_name(field->relid) : "?",
        .column = has_column ? get_attname(field->relid, field->attnum, false) : "?",
        .type = field->type,
        .typmod = field->typmod,
        .is_not_null = field->is_not_null,
        .is_secret = !field->is_column || !may_select(viewer, field->relid, field->attnum),
    };
}

static void
make_readers(Rows *rows, List *positions, Oid viewer)
{
    const chc_column *parts = query_header(rows->query)->columns;
    chc_error err;

    for (int i = 0; i < rows->ncolumns; i++)
    {
        const Field *field = list_nth(rows->fields, i);
        Declaration declared = declaration_of(field, viewer);

        if (field->layout != NULL)
            check_parts(chc_adopt_part_types(field->layout, parts, &err), &declared, &err);
        reader_init(&rows->readers[i], &declared, list_nth_int(positions, field->target),
                    field->layout != NULL ? field->layout : parts->type, rows->capacity);
        parts += chc_count_parts(field->layout);
    }
}

static Rows *
rows_new(RemoteQuery *query, List *fields)
{
    Rows *rows = palloc0(sizeof(*rows));

    rows->query = query;
    rows->fields = fields;
    rows->ncolumns = list_length(rows->fields);
    rows->capacity = Max(MIN_BATCH_ROWS, Min(MAX_BATCH_ROWS, BATCH_VALUES / Max(rows->ncolumns, 1)));

    /* Unlike the default kind, this context serves large requests too from the block that it keeps across resets. */
    rows->batch_context = GenerationContextCreate(CurrentMemoryContext, "chc_fdw batch", BATCH_MEMORY, BATCH_MEMORY,
                                                  ALLOCSET_DEFAULT_MAXSIZE);
    rows->limit = FIRST_BATCH_ROWS;
    rows->columns = palloc(rows->ncolumns * sizeof(chc_column));
    rows->arena = context_arena();
    rows->readers = palloc(rows->ncolumns * sizeof(ColumnReader));
    return rows;
}

Rows *
rows_open(ScanRequest *request, List *positions, Oid viewer)
{
    RemoteQuery *query = request_start(request);
    Rows *rows = query != NULL ? rows_new(query, request->statement.fields) : NULL;

    if (rows != NULL)
        make_readers(rows, positions, viewer);
    return rows;
}

Rows *
rows_as_declared(RemoteQuery *query, TupleDesc desc, const char *label)
{
    static Field plain;
    List *fields = NIL;

    for (int i = 0; i < desc->natts; i++)
        fields = lappend(fields, &plain);

    Rows *rows = rows_new(query, fields);

    for (int i = 0; i < desc->natts; i++)
    {
        Form_pg_attribute column = TupleDescAttr(desc, i);
        Declaration declared = {
            .table = label, .column = NameStr(column->attname), .type = column->atttypid, .typmod = column->atttypmod};

        reader_init(&rows->readers[i], &declared, i, query_header(query)->columns[i].type, rows->capacity);
    }
    return rows;
}

void
rows_close(Rows *rows)
{
    query_end(rows->query);
    MemoryContextDelete(rows->batch_context);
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
    for (int i = 0; i < rows->ncolumns; i++)
    {
        const chc_type *layout = ((Field *) list_nth(rows->fields, i))->layout;

        if (layout == NULL)
            rows->columns[i] = *parts;
        else
            check_parts(chc_join_parts(layout, parts, rows->arena, &rows->columns[i], &err), &rows->readers[i].declared,
                        &err);
        parts += chc_count_parts(layout);
    }
    return true;
}

/* Into the batch of the last part. A row with a misfit keeps that state in the part that has it. */
static void
finish_values(const Field *field, ColumnReader *last)
{
    const ColumnReader *first = last - (field->nparts - 1);
    Batch *result = &last->batch;
    Datum *parts = palloc(field->nparts * sizeof(Datum));

    for (size_t row = 0; row < result->count; row++)
    {
        bool isnull = false;

        for (int i = 0; i < field->nparts; i++)
        {
            parts[i] = first[i].batch.values[row];
            isnull |= first[i].batch.states[row] != ROW_VALUE;
        }
        if (!isnull)
            result->values[row] = field->finish(parts, &isnull);
        if (isnull)
            batch_set_null(result, row);
    }
}

bool
rows_are_ready(Rows *rows)
{
    if (rows->next < rows->count || (rows->block != NULL && rows->first + rows->count < rows->block->nrows))
        return true;
    rows->block = NULL;
    return query_is_ready(rows->query);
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
        const Field *field = list_nth(rows->fields, i);

        reader_fill(&rows->readers[i], &rows->columns[i], rows->first, rows->count);
        if (field->finish != NULL)
            finish_values(field, &rows->readers[i]);
        rows->has_misfits |= rows->readers[i].batch.has_misfits;
    }
    MemoryContextSwitchTo(caller);
    fitting = 1 + MAX_BATCH_MEMORY * rows->count / MemoryContextMemAllocated(rows->batch_context, false);
    rows->limit = Min(rows->capacity, fitting);
    return true;
}

uint64
rows_read_count(Rows *rows)
{
    uint64 count = 0;

    while (rows_next_batch(rows))
        count += DatumGetInt64(rows->readers->batch.values[0]);
    return count;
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
