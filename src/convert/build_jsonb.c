/*
 * build_jsonb.c: jsonb values. utils/jsonb.h describes their layout: a header, an entry for each key and then for each
 * value, and their data in the same order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "convert/build.h"

/* Shorter keys come first. */
static inline int
compare_keys(const JsonItem *a, const JsonItem *b)
{
    if (a->key.len != b->key.len)
        return a->key.len < b->key.len ? -1 : 1;
    return memcmp(a->key.data, b->key.data, a->key.len);
}

/* Members with the same key stay in order. */
static inline int
compare_members(const JsonItem *a, const JsonItem *b)
{
    int order = compare_keys(a, b);

    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

#define ST_SORT sort_members
#define ST_ELEMENT_TYPE JsonItem
#define ST_COMPARE(a, b) compare_members(a, b)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

size_t
json_sort_members(JsonItem *members, size_t count)
{
    size_t kept = 1;

    while (kept < count && compare_keys(&members[kept - 1], &members[kept]) < 0)
        kept++;
    if (kept >= count)
        return count;
    for (size_t i = 0; i < count; i++)
        members[i].position = (uint32) i;
    sort_members(members, count);
    kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&members[kept - 1], &members[i]) != 0)
            members[kept++] = members[i];
    return kept;
}

static inline bool
is_aligned_kind(JEntry kind)
{
    return kind == JENTRY_ISNUMERIC || kind == JENTRY_ISCONTAINER;
}

static size_t
measure(uint32 form, const JsonItem *items, size_t count)
{
    size_t size = offsetof(JsonbContainer, children) + count * sizeof(JEntry);

    for (size_t i = 0; form == JB_FOBJECT && i < count; i++)
        size += sizeof(JEntry) + items[i].key.len;
    for (const JsonItem *item = items; item < items + count; item++)
    {
        if (is_aligned_kind(item->kind))
            size = INTALIGN(size);
        if (item->members != NULL)
            check_stack_depth();
        size += item->members != NULL ? measure(JB_FOBJECT, item->members, item->len) : item->len;
    }
    return size;
}

/* An entry holds the length of its data with any padding before it, or now and then where that ends. */
static inline void
set_entry(JsonbContainer *container, size_t index, JEntry kind, size_t start, size_t end)
{
    container->children[index] = kind | (index % JB_OFFSET_STRIDE == 0 ? JENTRY_HAS_OFF | end : end - start);
}

/* Returns the size. */
static size_t
write_container(JsonbContainer *container, uint32 form, const JsonItem *items, size_t count)
{
    size_t nkeys = form == JB_FOBJECT ? count : 0;
    char *data = (char *) &container->children[nkeys + count];
    size_t end = 0;

    container->header = form | count;
    for (size_t i = 0; i < nkeys; i++)
    {
        memcpy(data + end, items[i].key.data, items[i].key.len);
        set_entry(container, i, JENTRY_ISSTRING, end, end + items[i].key.len);
        end += items[i].key.len;
    }
    for (size_t i = 0; i < count; i++)
    {
        const JsonItem *item = &items[i];
        size_t start = end;

        if (is_aligned_kind(item->kind))
            end = INTALIGN(end);
        if (item->members != NULL)
            end += write_container((JsonbContainer *) (data + end), JB_FOBJECT, item->members, item->len);
        else if (item->len > 0)
        {
            memcpy(data + end, item->data, item->len);
            end += item->len;
        }
        set_entry(container, nkeys + i, item->kind, start, end);
    }
    return data + end - (char *) container;
}

Datum
build_jsonb(Space *space, uint32 form, const JsonItem *items, size_t count)
{
    size_t size = measure(form, items, count);

    if (size > JENTRY_OFFLENMASK)
        return TOO_LARGE;

    Jsonb *jsonb = space_take(space, VARHDRSZ + size);

    SET_VARSIZE(jsonb, VARHDRSZ + size);
    write_container(&jsonb->root, form, items, count);
    return PointerGetDatum(jsonb);
}
