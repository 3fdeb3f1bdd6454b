/*
 * build.h: make arrays, composites and jsonb directly in their stored form, byte for byte as PostgreSQL would.
 *
 * The values that go in are not toasted. Any state but ROW_VALUE makes a NULL. The result is TOO_LARGE if its type
 * cannot hold so much.
 */
#ifndef CHC_CONVERT_BUILD_H
#define CHC_CONVERT_BUILD_H

#include "access/tupdesc.h"
#include "access/tupmacs.h"
#include "utils/jsonb.h"

#include "convert/decoder.h"
#include "convert/space.h"
#include "convert/varlena.h"

#define TOO_LARGE ((Datum) 0)

/* build_array.c */
typedef struct ElementType
{
    Oid type;
    int16 len;
    bool is_by_value;
    uint8 alignment; /* in bytes */
} ElementType;

ElementType element_type(Oid type);

/* A varlena gets the long header. */
static pg_attribute_always_inline void
store_value(const ElementType *element, Datum value, char *into)
{
    const char *from = DatumGetPointer(value);

    if (element->is_by_value)
        store_att_byval(into, value, element->len);
    else if (element->len > 0)
        memcpy(into, from, element->len);
    else
    {
        size_t len = VARSIZE_ANY_EXHDR(from);

        SET_VARSIZE(into, VARHDRSZ + len);
        memcpy(into + VARHDRSZ, VARDATA_ANY(from), len);
    }
}

/* dims is NULL for one dimension. */
Datum build_array(Space *space, const ElementType *element, const Datum *values, const uint8 *states, size_t count,
                  int ndims, const int *dims);

/* From values that lie as they will in the array. */
Datum build_array_of_bytes(Space *space, const ElementType *element, const uint8 *bytes, size_t count);

/* build_composite.c */
typedef struct CompositeType CompositeType;

CompositeType *composite_type(TupleDesc desc);

/* values and isnull have an item for each attribute. */
Datum build_composite(Space *space, const CompositeType *type, const Datum *values, const bool *isnull);

/* build_jsonb.c: an element of a JSON array, or a member of an object. */
typedef struct JsonItem
{
    chc_bytes key;
    JEntry kind;
    uint32 position; /* for sorting */
    const void *data;
    size_t len;
    struct JsonItem *members; /* instead of data, for an object that has not been built. len is then their number */
} JsonItem;

static inline JsonItem
json_item(Datum jsonb, RowState state)
{
    if (state != ROW_VALUE)
        return (JsonItem) {.kind = JENTRY_ISNULL};

    const JsonbContainer *root = &((const Jsonb *) DatumGetPointer(jsonb))->root;

    if (!JsonContainerIsScalar(root))
        return (JsonItem) {.kind = JENTRY_ISCONTAINER, .data = root, .len = VARSIZE(DatumGetPointer(jsonb)) - VARHDRSZ};
    return (JsonItem) {.kind = root->children[0] & JENTRY_TYPEMASK,
                       .data = root->children + 1,
                       .len = JBE_OFFLENFLD(root->children[0])};
}

static inline char *
json_text(Datum value)
{
    Jsonb *jsonb = (Jsonb *) DatumGetPointer(value);

    return JsonbToCString(NULL, &jsonb->root, (int) VARSIZE(jsonb));
}

/* Puts an object's members in jsonb's order, and keeps the first of those with the same key. Returns how many remain.
 */
size_t json_sort_members(JsonItem *members, size_t count);

/* form is JB_FARRAY, JB_FOBJECT with sorted members, or JB_FARRAY | JB_FSCALAR for one item on its own. */
Datum build_jsonb(Space *space, uint32 form, const JsonItem *items, size_t count);

#endif
