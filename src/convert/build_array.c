/*
 * build_array.c: PostgreSQL arrays. utils/array.h describes their layout.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "convert/build.h"

#define MAX_ELEMENTS (MaxAllocSize / sizeof(Datum))

ElementType
element_type(Oid type)
{
    ElementType element = {.type = type};
    char align;

    get_typlenbyvalalign(type, &element.len, &element.is_by_value, &align);
    element.alignment = att_align_nominal(1, align);
    return element;
}

/* An empty array has no dimensions. */
static pg_attribute_always_inline ArrayType *
start_array(Space *space, const ElementType *element, size_t count, int ndims, const int *dims, bool has_nulls,
            size_t data_size)
{
    if (count == 0)
        ndims = 0;

    size_t offset = has_nulls ? ARR_OVERHEAD_WITHNULLS(ndims, count) : ARR_OVERHEAD_NONULLS(ndims);

    if (unlikely(count > MAX_ELEMENTS || offset + data_size > MaxAllocSize))
        return NULL;

    ArrayType *array = space_take(space, offset + data_size);

    SET_VARSIZE(array, offset + data_size);
    array->ndim = ndims;
    array->dataoffset = has_nulls ? (int32) offset : 0;
    array->elemtype = element->type;
    for (int i = 0; i < ndims; i++)
    {
        ARR_DIMS(array)[i] = dims != NULL ? dims[i] : (int) count;
        ARR_LBOUND(array)[i] = 1;
    }
    return array;
}

Datum
build_array_of_bytes(Space *space, const ElementType *element, const uint8 *bytes, size_t count)
{
    ArrayType *array = start_array(space, element, count, 1, NULL, false, count * element->len);

    if (array != NULL && count > 0)
        memcpy((char *) array + ARR_OVERHEAD_NONULLS(1), bytes, count * element->len);
    return PointerGetDatum(array);
}

/* Inside an array, a varlena always has the long header. */
static pg_attribute_always_inline size_t
stored_size(const ElementType *element, Datum value)
{
    size_t size = element->len > 0 ? (size_t) element->len : VARHDRSZ + VARSIZE_ANY_EXHDR(DatumGetPointer(value));

    return TYPEALIGN(element->alignment, size);
}

Datum
build_array(Space *space, const ElementType *element, const Datum *values, const uint8 *states, size_t count, int ndims,
            const int *dims)
{
    const ElementType type = *element;
    size_t data_size = 0;
    bool has_nulls = false;

    for (size_t i = 0; i < count; i++)
    {
        if (likely(states[i] == ROW_VALUE))
            data_size += stored_size(&type, values[i]);
        else
            has_nulls = true;
    }

    ArrayType *array = start_array(space, &type, count, ndims, dims, has_nulls, data_size);

    if (array == NULL)
        return TOO_LARGE;

    char *into = (char *) array + VARSIZE(array) - data_size;
    bits8 *present = ARR_NULLBITMAP(array);

    for (size_t i = 0; i < count; i++)
    {
        if (unlikely(states[i] != ROW_VALUE))
            continue;
        if (has_nulls)
            present[i / BITS_PER_BYTE] |= 1 << i % BITS_PER_BYTE;

        size_t size = stored_size(&type, values[i]);

        store_value(&type, values[i], into);
        into += size;
    }
    return PointerGetDatum(array);
}
