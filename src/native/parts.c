/*
 * parts.c: put subcolumns back into the shape of their column.
 */
#include "native/parts.h"

size_t
chc_count_parts(const chc_type *type)
{
    if (type == NULL || type->fetch == CHC_FETCH_WHOLE)
        return 1;

    size_t count = 0;

    for (size_t i = 0; type->fetch == CHC_FETCH_PARTS && i < type->nchildren; i++)
        count += chc_count_parts(&type->children[i]);
    return count;
}

static int
adopt(chc_type *type, const chc_column **next, int nlists, chc_error *err)
{
    for (size_t i = 0; type->fetch == CHC_FETCH_PARTS && i < type->nchildren; i++)
        CHC_TRY(adopt(&type->children[i], next, nlists + chc_type_is_list(type), err));
    if (type->fetch != CHC_FETCH_WHOLE)
        return CHC_OK;

    const chc_type *actual = (*next)++->type;
    chc_bytes field = type->field;

    for (; nlists > 0; nlists--, actual = actual->children)
        if (actual->kind != CHC_ARRAY)
            return chc_fail(err, CHC_ERR_PROTOCOL, "a field is not an array, as its column is");
    *type = *actual;
    type->field = field;
    return CHC_OK;
}

int
chc_adopt_part_types(chc_type *type, const chc_column *parts, chc_error *err)
{
    return adopt(type, &parts, 0, err);
}

/* An Array or Map on the way to a part. It takes its offsets from the first part under it. */
typedef struct enclosing
{
    chc_column *list;
    const struct enclosing *outer;
} enclosing;

/* Moves *part inside its Arrays. Nothing obliges the columns of a flattened Nested in a view to agree. */
static int
peel(const enclosing *around, const chc_column **part, chc_error *err)
{
    if (around == NULL)
        return CHC_OK;
    CHC_TRY(peel(around->outer, part, err));

    chc_column *list = around->list;

    if (list->data == NULL)
    {
        list->data = (*part)->data;
        list->nrows = (*part)->nrows;
    }
    else if (memcmp(list->data, (*part)->data, list->nrows * sizeof(uint64_t)) != 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "the arrays of its fields differ in length");
    *part = (*part)->children;
    return CHC_OK;
}

static int
join(const chc_type *type, const chc_column **next, const enclosing *around, chc_arena *arena, chc_column *column,
     chc_error *err)
{
    *column = (chc_column){.type = type};
    if (type->fetch == CHC_FETCH_WHOLE)
    {
        const chc_column *part = (*next)++;

        CHC_TRY(peel(around, &part, err));
        *column = *part;
    }
    if (type->fetch != CHC_FETCH_PARTS)
        return CHC_OK;

    enclosing self = {column, around};

    column->nchildren = type->nchildren;
    CHC_NEW(column->children, arena, type->nchildren, err);
    for (size_t i = 0; i < type->nchildren; i++)
    {
        CHC_TRY(
            join(&type->children[i], next, chc_type_is_list(type) ? &self : around, arena, &column->children[i], err));
        if (type->kind == CHC_TUPLE && type->children[i].fetch != CHC_FETCH_NOTHING)
            column->nrows = column->children[i].nrows;
    }
    return CHC_OK;
}

int
chc_join_parts(const chc_type *type, const chc_column *parts, chc_arena *arena, chc_column *column, chc_error *err)
{
    return join(type, &parts, NULL, arena, column, err);
}
