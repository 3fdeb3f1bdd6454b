/*
 * column_prefix.c: read the prefixes of a column: versions, and the types and paths that a Dynamic or JSON column has
 * in this block.
 */
#include <inttypes.h>

#include "native/column_wire.h"

#define MIN_DYNAMIC_PATH_BYTES 19 /* its name, and the prefix of a Dynamic without types */

static int
expect_version(chc_input *in, uint64_t expected, const char *family, chc_error *err)
{
    uint64_t version;

    CHC_TRY(chc_take_u64(in, &version, err));
    if (version != expected)
        return chc_fail(err, CHC_ERR_PROTOCOL, "unknown %s version %" PRIu64, family, version);
    return CHC_OK;
}

/* The count of a Dynamic's types or a JSON's paths follows a limit on it, which only matters to the server. */
static int
read_count(chc_input *in, uint64_t version, const char *family, uint64_t *count, chc_error *err)
{
    uint64_t found;

    CHC_TRY(chc_take_u64(in, &found, err));
    if (found != version)
        return chc_fail(err, CHC_ERR_UNSUPPORTED,
                        "%s is in format %" PRIu64 "; turn off the settings output_format_native_write_json_as_string "
                        "and output_format_native_use_flattened_dynamic_and_json_serialization",
                        family, found);
    CHC_TRY(chc_take_varint(in, count, err));
    return chc_take_varint(in, count, err);
}

/* The types come in order of name. The shared variant is not listed, but takes its place among them. */
static int
read_dynamic_types(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    uint64_t ntypes;
    size_t shared = 0;
    chc_type *types;

    CHC_TRY(read_count(in, CHC_DYNAMIC_VERSION, "Dynamic", &ntypes, err));
    if (ntypes >= CHC_MAX_VARIANTS)
        return chc_fail(err, CHC_ERR_PROTOCOL, "Dynamic has %" PRIu64 " types", ntypes);
    CHC_NEW(types, arena, ntypes, err);
    for (size_t i = 0; i < ntypes; i++)
    {
        chc_bytes name;

        CHC_TRY(chc_take_string(in, &name, err));
        CHC_TRY(chc_parse_type(name, arena, &types[i], err));
        shared += chc_compare_bytes(name, chc_shared_value_type.name) < 0;
    }
    column->nchildren = ntypes + 1;
    CHC_NEW(column->children, arena, column->nchildren, err);
    for (size_t i = 0; i < column->nchildren; i++)
        CHC_TRY(chc_empty_column(i == shared ? &chc_shared_value_type : &types[i - (i > shared)], arena,
                                 &column->children[i], err));
    return CHC_OK;
}

static int
read_dynamic_paths(chc_input *in, chc_arena *arena, chc_column *column, chc_error *err)
{
    size_t ntyped = column->type->nchildren;
    const chc_column *known = column->children;
    uint64_t npaths;
    chc_type *types;

    CHC_TRY(read_count(in, CHC_JSON_VERSION, "JSON", &npaths, err));
    CHC_TRY(chc_input_need(in, npaths > CHC_MAX_BLOCK_BYTES ? npaths : npaths * MIN_DYNAMIC_PATH_BYTES, err));
    CHC_NEW(types, arena, npaths, err);
    column->nchildren += npaths;
    CHC_NEW(column->children, arena, column->nchildren, err);
    memcpy(column->children, known, ntyped * sizeof(chc_column));
    column->children[ntyped + npaths] = known[ntyped];
    for (size_t i = 0; i < npaths; i++)
    {
        types[i] = (chc_type){.kind = CHC_DYNAMIC, .name = CHC_BYTES("Dynamic")};
        CHC_TRY(chc_take_string(in, &types[i].field, err));
        CHC_TRY(chc_empty_column(&types[i], arena, &column->children[ntyped + i], err));
    }
    return CHC_OK;
}

int
chc_read_prefix(chc_input *in, chc_arena *arena, chc_column *column, int depth, chc_error *err)
{
    chc_kind kind = column->type->kind;

    if (column->type == &chc_shared_value_type || column->type == &chc_shared_data_type)
        return CHC_OK;
    CHC_TRY(chc_check_depth(depth, err));
    if (kind == CHC_LOW_CARDINALITY)
        CHC_TRY(expect_version(in, CHC_DICTIONARY_VERSION, "LowCardinality", err));
    if (kind == CHC_JSON)
        CHC_TRY(read_dynamic_paths(in, arena, column, err));
    if (kind == CHC_DYNAMIC)
        CHC_TRY(read_dynamic_types(in, arena, column, err));
    if (chc_type_is_union(column->type))
        CHC_TRY(expect_version(in, CHC_VARIANT_VERSION, "Variant", err));
    for (size_t i = 0; i < column->nchildren; i++)
        CHC_TRY(chc_read_prefix(in, arena, &column->children[i], depth + 1, err));
    return CHC_OK;
}
