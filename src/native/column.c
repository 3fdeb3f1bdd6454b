/*
 * column.c: the tree of columns that a type is stored as.
 */
#include "native/column_wire.h"

static chc_type shared_pair[] = {
    {.kind = CHC_STRING, .name = CHC_BYTES("String"), .field = CHC_BYTES("key")},
    {.kind = CHC_DYNAMIC, .name = CHC_BYTES("Dynamic"), .field = CHC_BYTES("value")},
};

static chc_type shared_element = {
    .kind = CHC_TUPLE, .name = CHC_BYTES("Tuple"), .nchildren = CHC_LENGTHOF(shared_pair), .children = shared_pair};

const chc_type chc_shared_data_type = {
    .kind = CHC_MAP, .name = CHC_BYTES("Map(String, Dynamic)"), .nchildren = 1, .children = &shared_element};

const chc_type chc_shared_value_type = {.kind = CHC_DYNAMIC, .name = CHC_BYTES("SharedVariant")};

int
chc_empty_column(const chc_type *type, chc_arena *arena, chc_column *column, chc_error *err)
{
    *column = (chc_column){.type = type, .width = type->width};
    if (type->kind == CHC_QBIT || type->kind == CHC_AGGREGATE_FUNCTION) /* their children are only arguments */
        return CHC_OK;
    column->nchildren = type->nchildren + (type->kind == CHC_JSON);
    if (column->nchildren == 0)
        return CHC_OK;
    CHC_NEW(column->children, arena, column->nchildren, err);
    if (type->kind == CHC_LOW_CARDINALITY)
        return chc_empty_column(chc_type_unwrap(type), arena, column->children, err);
    for (size_t i = 0; i < column->nchildren; i++)
        CHC_TRY(chc_empty_column(i < type->nchildren ? &type->children[i] : &chc_shared_data_type, arena,
                                 &column->children[i], err));
    return CHC_OK;
}

int
chc_check_depth(int depth, chc_error *err)
{
    if (depth > CHC_MAX_VALUE_DEPTH)
        return chc_fail(err, CHC_ERR_LIMIT, "value is nested more than %d deep", CHC_MAX_VALUE_DEPTH);
    return CHC_OK;
}

int
chc_read_column(chc_input *in, const chc_type *type, size_t nrows, chc_arena *arena, chc_column *column, chc_error *err)
{
    CHC_TRY(chc_empty_column(type, arena, column, err));
    if (nrows == 0)
        return CHC_OK;
    CHC_TRY(chc_read_prefix(in, arena, column, 1, err));
    return chc_read_values(in, nrows, arena, column, err);
}
