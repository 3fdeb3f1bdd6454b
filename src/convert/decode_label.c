/*
 * decode_label.c: String as a PostgreSQL enum, by its labels.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "mb/pg_wchar.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

#include "convert/decoder.h"

typedef struct Label
{
    chc_bytes text; /* in UTF-8 */
    Oid value;
} Label;

typedef struct LabelDecoder
{
    Decoder base;
    size_t nlabels;
    Label *labels; /* sorted */
} LabelDecoder;

static int
compare_labels(const void *a, const void *b)
{
    chc_bytes left = ((const Label *) a)->text;
    chc_bytes right = ((const Label *) b)->text;

    if (left.len != right.len)
        return left.len < right.len ? -1 : 1;
    return memcmp(left.data, right.data, left.len);
}

static void
decode_label(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const LabelDecoder *decoder = (LabelDecoder *) self;

    for (size_t i = 0; i < batch->count; i++)
    {
        Label key = {.text = chc_column_string(column, first + i)};
        const Label *found = bsearch(&key, decoder->labels, decoder->nlabels, sizeof(Label), compare_labels);

        if (found != NULL)
            batch->values[i] = ObjectIdGetDatum(found->value);
        else
            batch_reject(batch, i, MISFIT_LABEL);
    }
}

Decoder *
label_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    LabelDecoder *decoder = decoder_new(sizeof(*decoder), decode_label, type, typmod);
    CatCList *members = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));

    decoder->labels = palloc(members->n_members * sizeof(Label));
    for (int i = 0; i < members->n_members; i++)
    {
        Form_pg_enum member = (Form_pg_enum) GETSTRUCT(&members->members[i]->tuple);
        char *label = pstrdup(NameStr(member->enumlabel));

        /* As in enum_in: a label that could still be rolled back must not reach an index. */
        if (EnumUncommitted(member->oid))
            continue;
        label = pg_server_to_any(label, (int) strlen(label), PG_UTF8);
        decoder->labels[decoder->nlabels++] = (Label){chc_bytes_of(label), member->oid};
    }
    ReleaseSysCacheList(members);
    qsort(decoder->labels, decoder->nlabels, sizeof(Label), compare_labels);
    return &decoder->base;
}
