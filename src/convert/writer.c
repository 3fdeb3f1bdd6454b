/*
 * writer.c: run the encoders of a block. They are made anew for each, so none has to know how to empty itself.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/printable.h"
#include "convert/shape.h"
#include "convert/writer.h"
#include "native/block.h"

/* What a long statement keeps from block to block, so that the system need not map pages for each. */
#define KEPT_BYTES ((size_t) 4 * 1024 * 1024)
#define MAX_PIECE_BYTES ((size_t) 32 * 1024 * 1024)

static void
name_the_column(void *arg)
{
    const BlockWriter *writer = arg;

    errcontext("column \"%s\" of foreign table \"%s\"", writer->current->name, writer->table);
}

static void
raise_mismatch(const BlockWriter *writer, const ColumnWriter *column)
{
    if (!chc_type_is_readable(column->remote))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot write column \"%s\" of foreign table \"%s\"", column->name, writer->table),
                errdetail("The remote type %s is not supported.", printable_type(column->remote)));
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" of foreign table \"%s\" does not match its remote type", column->name, writer->table),
            errdetail("%s", bind_shapes(column->remote, column->type, column->typmod)->mismatch));
}

static void
make_encoders(BlockWriter *writer, MemoryContext context)
{
    ErrorContextCallback callback = {.previous = error_context_stack, .callback = name_the_column, .arg = writer};
    MemoryContext caller = MemoryContextSwitchTo(context);

    writer->nrows = writer->first_row_bytes = 0;
    workspace_init(&writer->workspace, context);
    for (ColumnWriter *column = writer->columns; column < writer->columns + writer->ncolumns; column++)
    {
        writer->current = column;
        error_context_stack = &callback;
        column->encoder = column->type == JSON_PART
                              ? make_json_encoder(&writer->workspace, column->remote)
                              : make_encoder(&writer->workspace, column->remote, column->type, column->typmod);
        error_context_stack = callback.previous;
        if (column->encoder == NULL)
            raise_mismatch(writer, column);
    }
    MemoryContextSwitchTo(caller);
}

static void
find_siblings(BlockWriter *writer)
{
    for (ColumnWriter *column = writer->columns; column < writer->columns + writer->ncolumns; column++)
    {
        const char *name = ((WireColumn *) linitial(column->wire))->name;

        for (const ColumnWriter *other = writer->columns; column->is_member && other < column; other++)
            if (other->is_member &&
                strncmp(((WireColumn *) linitial(other->wire))->name, name, strcspn(name, ".") + 1) == 0)
                column->sibling = other;
        writer->has_siblings |= column->sibling != NULL;
    }
}

/* Of a value that fits an Array. */
static int
length_of(const ColumnWriter *column, const Datum *values)
{
    if (column->encoder->type == JSONBOID)
        return (int) JB_ROOT_COUNT(DatumGetJsonbP(values[column->index]));

    const ArrayType *array = DatumGetArrayTypeP(values[column->index]);

    return ARR_NDIM(array) > 0 ? ARR_DIMS(array)[0] : 0;
}

static void
check_siblings(const BlockWriter *writer, const Datum *values)
{
    for (const ColumnWriter *column = writer->columns; column < writer->columns + writer->ncolumns; column++)
        if (column->sibling != NULL && length_of(column, values) != length_of(column->sibling, values))
            ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                    errmsg("array of the wrong length for column \"%s\" of foreign table \"%s\"", column->name,
                           writer->table),
                    errdetail("It has %d elements, and column \"%s\" of the same Nested has %d.",
                              length_of(column, values), column->sibling->name, length_of(column->sibling, values)));
}

BlockWriter *
writer_new(const char *table, ColumnWriter *columns, int ncolumns)
{
    BlockWriter *writer = palloc(sizeof(*writer));

    *writer = (BlockWriter){.table = table, .columns = columns, .ncolumns = ncolumns};
    make_encoders(writer, AllocSetContextCreate(CurrentMemoryContext, "chc_fdw block", ALLOCSET_DEFAULT_SIZES));
    find_siblings(writer);
    return writer;
}

/* Each remote type has an encoder for JSON, whatever it was written from. */
BlockWriter *
writer_for_blocks(const char *table, List *wire)
{
    ColumnWriter *columns = palloc(list_length(wire) * sizeof(ColumnWriter));
    chc_arena *arena = context_arena();
    chc_error err;

    for (int i = 0; i < list_length(wire); i++)
    {
        WireColumn *column = list_nth(wire, i);
        chc_type *remote = palloc(sizeof(*remote));

        must_fit(chc_parse_type(chc_bytes_of(column->type), arena, remote, &err), &err);
        columns[i] = (ColumnWriter){.name = printable(chc_bytes_of(column->name), NAMEDATALEN),
                                    .type = JSON_PART,
                                    .remote = remote,
                                    .wire = list_make1(column)};
    }
    return writer_new(table, columns, list_length(wire));
}

static void
count_rows(BlockWriter *writer, size_t nrows)
{
    if (writer->nrows == 0)
        writer->first_row_bytes = writer->workspace.bytes;
    writer->nrows += nrows;
}

void
writer_absorb(BlockWriter *writer, chc_bytes block)
{
    chc_input in = chc_input_from_bytes(block);
    uint64_t ncolumns, nrows;
    chc_error err;

    must_fit(chc_read_block_start(&in, &ncolumns, &nrows, &err), &err);
    for (const ColumnWriter *column = writer->columns; column < writer->columns + writer->ncolumns; column++)
    {
        (void) take_name(&in);
        (void) take_name(&in);  /* type */
        (void) take_count(&in); /* serialization */
        column->encoder->absorb_prefix(column->encoder, &in);
        column->encoder->absorb_values(column->encoder, &in, nrows);
    }
    count_rows(writer, nrows);
}

void
writer_clear(BlockWriter *writer)
{
    MemoryContext context = writer->workspace.context;

    if (IsA(context, GenerationContext) || writer->workspace.bytes < KEPT_BYTES / 4)
        MemoryContextReset(context);
    else
    {
        context = GenerationContextCreate(MemoryContextGetParent(context), "chc_fdw block", KEPT_BYTES, KEPT_BYTES,
                                          MAX_PIECE_BYTES);
        MemoryContextDelete(writer->workspace.context);
    }
    make_encoders(writer, context);
}

void
writer_add(BlockWriter *writer, const Datum *values, const bool *isnull)
{
    ErrorContextCallback callback = {.previous = error_context_stack, .callback = name_the_column, .arg = writer};
    const ColumnWriter *end = writer->columns + writer->ncolumns;
    Unfit *unfit = NULL;

    error_context_stack = &callback;
    for (const ColumnWriter *column = writer->columns; column < end && likely(unfit == NULL); column++)
    {
        writer->current = column;
        unfit = isnull[column->index] ? encoder_add_null(column->encoder)
                                      : encoder_add(column->encoder, values[column->index]);
    }
    error_context_stack = callback.previous;
    if (unlikely(unfit != NULL))
        unfit_raise(unfit, writer->current->name, writer->table);
    if (unlikely(writer->has_siblings))
        check_siblings(writer, values);
    count_rows(writer, 1);
}

static void
put_values(const ColumnWriter *column, int member, chc_output *out)
{
    if (column->is_flattened)
    {
        put_nested_member(column->encoder, member, out);
        return;
    }
    column->encoder->put_prefix(column->encoder, out);
    column->encoder->put_values(column->encoder, out);
}

static chc_bytes
finished(const chc_output *out)
{
    chc_error err;

    must_fit(chc_output_status(out, &err), &err);
    return (chc_bytes){(const char *) out->chunk->data, out->len};
}

chc_bytes
writer_block(BlockWriter *writer)
{
    chc_output out = {.allocator = &writer->workspace.allocator};
    MemoryContext caller = MemoryContextSwitchTo(writer->workspace.context);
    size_t ncolumns = 0;
    ListCell *cell;

    (void) chc_output_reserve(&out, writer->workspace.bytes / 2);
    for (int i = 0; i < writer->ncolumns; i++)
        ncolumns += list_length(writer->columns[i].wire);
    chc_put_block_start(&out, ncolumns, writer->nrows);
    for (const ColumnWriter *column = writer->columns; column < writer->columns + writer->ncolumns; column++)
    {
        foreach(cell, column->wire)
        {
            const WireColumn *wire = lfirst(cell);

            chc_put_column_start(&out, chc_bytes_of(wire->name), chc_bytes_of(wire->type));
            put_values(column, foreach_current_index(cell), &out);
        }
    }
    MemoryContextSwitchTo(caller);
    return finished(&out);
}

chc_bytes
writer_lone_value(BlockWriter *writer, int member)
{
    chc_output out = {.allocator = &writer->workspace.allocator};

    chc_put_lone_value_start(&out, chc_bytes_of(((WireColumn *) list_nth(writer->columns->wire, member))->type));
    put_values(writer->columns, member, &out);
    return finished(&out);
}
