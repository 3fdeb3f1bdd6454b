/*
 * decode_union.c: Variant and Dynamic as jsonb. Each type that occurs is decoded as a column of its own, and the values
 * are then dealt out to their rows.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "convert/mapping.h"
#include "convert/printable.h"

typedef struct Alternative
{
    Decoder *decoder; /* made when the first value comes */
    size_t first;     /* the row of its column that starts the batch */
    size_t count;     /* of values in the batch, and then of those dealt out */
    Batch batch;
    struct Alternative *next; /* among those in the batch */
} Alternative;

typedef struct UnionDecoder
{
    Decoder base;
    MemoryContext context; /* for the alternatives, since each block brings its own */
    Alternative *alternatives;
} UnionDecoder;

Decoder *
block_json_decoder(const chc_type *remote, MemoryContext context)
{
    MemoryContext caller = MemoryContextSwitchTo(context);
    Decoder *decoder = make_json_decoder(remote);

    MemoryContextSwitchTo(caller);
    if (decoder == NULL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot read values of type %s as jsonb", printable_type(remote)));
    return decoder;
}

/* Returns the first of those that the rows have. */
static Alternative *
count_values(Alternative *alternatives, const chc_column *column, size_t first, size_t count)
{
    Alternative *present = NULL;

    for (size_t row = first; row < first + count; row++)
    {
        size_t index = chc_column_index(column, row);

        if (index < column->nchildren && alternatives[index].count++ == 0)
        {
            alternatives[index].next = present;
            present = &alternatives[index];
        }
    }
    return present;
}

static void
deal_out(Alternative *alternatives, const chc_column *column, size_t first, Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
    {
        size_t index = chc_column_index(column, first + i);
        Alternative *from = index < column->nchildren ? &alternatives[index] : NULL;
        size_t slot = from != NULL ? from->count++ : 0;
        RowState state = from != NULL ? from->batch.states[slot] : ROW_NULL;

        if (state == ROW_VALUE)
            batch->values[i] = from->batch.values[slot];
        else if (state != ROW_NULL)
            batch_blame(batch, i,
                        batch_misfit(&from->batch, slot, &column->children[index], from->first, JSONBOID, -1));
        else
            batch_set_null(batch, i);
    }
}

static void
decode_union(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    UnionDecoder *decoder = (UnionDecoder *) self;

    check_stack_depth();
    if (first == 0)
    {
        MemoryContextReset(decoder->context);
        decoder->alternatives = MemoryContextAllocExtended(decoder->context, column->nchildren * sizeof(Alternative),
                                                           MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    }

    Alternative *present = count_values(decoder->alternatives, column, first, batch->count);

    for (Alternative *each = present; each != NULL; each = each->next)
    {
        const chc_column *values = &column->children[each - decoder->alternatives];

        CHECK_FOR_INTERRUPTS();
        if (each->decoder == NULL)
            each->decoder = block_json_decoder(values->type, decoder->context);
        each->batch = batch_decode(each->decoder, values, each->first, each->count);
        each->count = 0;
    }
    deal_out(decoder->alternatives, column, first, batch);
    for (Alternative *each = present; each != NULL; each = each->next)
    {
        each->first += each->count;
        each->count = 0;
    }
}

Decoder *
union_decoder(void)
{
    UnionDecoder *decoder = decoder_new(sizeof(*decoder), decode_union, JSONBOID, -1);

    decoder->context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw variants", ALLOCSET_SMALL_SIZES);
    return &decoder->base;
}
