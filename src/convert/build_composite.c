/*
 * build_composite.c: composite values, which are heap tuples that name their type.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "convert/build.h"

typedef struct Field
{
    ElementType type;
    bool can_be_short; /* a varlena that takes the one-byte header, and no alignment, if it fits */
} Field;

struct CompositeType
{
    HeapTupleHeader header; /* made by PostgreSQL, since even minor releases change how it names the type */
    int nfields;
    Field fields[];
};

CompositeType *
composite_type(TupleDesc desc)
{
    CompositeType *type = palloc0(sizeof(CompositeType) + desc->natts * sizeof(Field));
    bool *isnull = memset(palloc(desc->natts), true, desc->natts);

    type->header = heap_form_tuple(desc, palloc0(desc->natts * sizeof(Datum)), isnull)->t_data;
    type->header->t_infomask &= ~HEAP_HASNULL;
    type->nfields = desc->natts;
    for (int i = 0; i < desc->natts; i++)
    {
        Form_pg_attribute attribute = TupleDescAttr(desc, i);

        if (!attribute->attisdropped)
            type->fields[i] = (Field){element_type(attribute->atttypid), attribute->attstorage != TYPSTORAGE_PLAIN};
    }
    return type;
}

static inline bool
is_short(const Field *field, size_t len)
{
    return field->can_be_short && len + VARHDRSZ_SHORT <= VARATT_SHORT_MAX;
}

/* Returns where the value ends, if the one before ends at `at`. It is written only if `tuple` is not NULL. */
static pg_attribute_always_inline size_t
place(const Field *field, Datum value, char *tuple, size_t at)
{
    size_t len = field->type.len > 0 ? (size_t) field->type.len : VARSIZE_ANY_EXHDR(DatumGetPointer(value));

    if (field->type.len < 0 && is_short(field, len))
    {
        if (tuple != NULL)
        {
            SET_VARSIZE_SHORT(tuple + at, VARHDRSZ_SHORT + len);
            memcpy(tuple + at + VARHDRSZ_SHORT, VARDATA_ANY(DatumGetPointer(value)), len);
        }
        return at + VARHDRSZ_SHORT + len;
    }
    at = TYPEALIGN(field->type.alignment, at);
    if (tuple != NULL)
        store_value(&field->type, value, tuple + at);
    return at + len + (field->type.len < 0 ? VARHDRSZ : 0);
}

Datum
build_composite(Space *space, const CompositeType *type, const Datum *values, const bool *isnull)
{
    int nfields = type->nfields;
    size_t data_size = 0;
    uint16 flags = 0;

    for (int i = 0; i < nfields; i++)
    {
        flags |= isnull[i] ? HEAP_HASNULL : type->fields[i].type.len < 0 ? HEAP_HASVARWIDTH : 0;
        if (!isnull[i])
            data_size = place(&type->fields[i], values[i], NULL, data_size);
    }

    size_t at = flags & HEAP_HASNULL ? type->header->t_hoff : MAXALIGN(SizeofHeapTupleHeader);

    if (unlikely(at + data_size > MaxAllocSize))
        return TOO_LARGE;

    HeapTupleHeader tuple = space_take(space, at + data_size);

    memcpy(tuple, type->header, SizeofHeapTupleHeader);
    HeapTupleHeaderSetDatumLength(tuple, at + data_size);
    tuple->t_infomask |= flags;
    tuple->t_hoff = at;
    for (int i = 0; i < nfields; i++)
    {
        if (isnull[i])
            continue;
        if (flags & HEAP_HASNULL)
            tuple->t_bits[i / BITS_PER_BYTE] |= 1 << i % BITS_PER_BYTE;
        at = place(&type->fields[i], values[i], (char *) tuple, at);
    }
    return PointerGetDatum(tuple);
}
