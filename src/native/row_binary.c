/*
 * row_binary.c: sort single values into columns, so that they are read like any others from there on.
 */
#include "native/row_binary.h"

#include "native/binary_type.h"
#include "native/column_wire.h"

/* A NULL of a wide type takes one byte here and the whole width in a column. This bounds such growth in a block. */
#define BASE_ALLOWANCE 65536
#define ALLOWANCE_PER_BYTE 1024

typedef struct unpacker
{
    chc_input in;
    chc_arena *arena;
    chc_error *err;
    size_t allowance;
} unpacker;

/*
 * The type of each child of a Dynamic that is built here. An encoding does not say how long it is, so it cannot be
 * hashed before it is parsed. Instead the types form a tree from the first child's, which branches on one bit after
 * another.
 */
typedef struct encoded_type
{
    chc_type type;
    chc_bytes encoding;
    size_t index;
    struct encoded_type *branches[2];
} encoded_type;

static int append_value(unpacker *from, chc_column *column, int depth);

static int
spend(unpacker *from, size_t bytes)
{
    if (bytes >= from->allowance)
        return chc_fail(from->err, CHC_ERR_LIMIT, "shared values take too much room once unpacked");
    from->allowance -= bytes + 1;
    return CHC_OK;
}

/* Adds a row of width bytes, or of zeros if bytes is NULL. */
static int
add_row(unpacker *from, chc_column *column, const void *bytes, size_t width)
{
    size_t used = column->nrows++ * width;

    CHC_TRY(spend(from, width));
    if (width == 0)
        return CHC_OK;
    CHC_EXTEND(column->data, used, width, from->arena, from->err);
    column->width = width;
    if (bytes != NULL)
        memcpy(column->data + used, bytes, width);
    else
        memset(column->data + used, 0, width);
    return CHC_OK;
}

static int
add_string(unpacker *from, chc_column *column, const void *bytes, size_t len)
{
    size_t row = column->nrows++;
    size_t used = row > 0 ? column->spans[row - 1].start + column->spans[row - 1].len : 0;

    CHC_TRY(spend(from, len + sizeof(chc_span)));
    CHC_EXTEND(column->data, used, 1 + len, from->arena, from->err);
    CHC_EXTEND(column->spans, row, 1, from->arena, from->err);
    column->data[used] = 0;
    memcpy(column->data + used + 1, bytes, len);
    column->spans[row] = (chc_span){(uint32_t) used + 1, (uint32_t) len};
    return CHC_OK;
}

/* Ends a row of an Array or Map, whose elements have been added. */
static int
add_list(unpacker *from, chc_column *column)
{
    return add_row(from, column, &(uint64_t){column->children->nrows}, sizeof(uint64_t));
}

static int
add_index(unpacker *from, chc_column *column, size_t index)
{
    return add_row(from, column, &(uint32_t){(uint32_t) index}, sizeof(uint32_t));
}

/* What stands under a NULL. */
static int
add_placeholder(unpacker *from, chc_column *column)
{
    chc_kind kind = column->type->kind;

    if (kind == CHC_STRING)
        return add_string(from, column, "", 0);
    if (chc_type_is_list(column->type))
        return add_list(from, column);
    if (chc_type_is_union(column->type))
        return add_index(from, column, UINT32_MAX);
    if (column->type->width == 0 && kind != CHC_NULLABLE && kind != CHC_TUPLE && kind != CHC_JSON)
        return chc_refuse_type(column->type, from->err);
    for (size_t i = 0; i < column->nchildren; i++)
        CHC_TRY(add_placeholder(from, &column->children[i]));
    return kind == CHC_NULLABLE ? add_row(from, column, "\1", 1) : add_row(from, column, NULL, column->type->width);
}

static int
find_child(unpacker *from, chc_column *dynamic, size_t *index)
{
    const char *start = (const char *) from->in.pos;
    size_t available = chc_input_available(&from->in);
    encoded_type *root = dynamic->nchildren > 0 ? (encoded_type *) dynamic->children->type : NULL;
    encoded_type **link = &root;
    encoded_type *fresh;

    for (size_t bit = 0; *link != NULL && bit / 8 < available; bit++)
    {
        chc_bytes known = (*link)->encoding;

        /* No encoding is the start of another. */
        if (*known.data == *start && known.len <= available && memcmp(known.data, start, known.len) == 0)
        {
            *index = (*link)->index;
            return chc_take(&from->in, known.len, 1, NULL, from->err);
        }
        link = &(*link)->branches[from->in.pos[bit / 8] >> bit % 8 & 1];
    }
    CHC_NEW(fresh, from->arena, 1, from->err);
    *fresh = (encoded_type){.index = dynamic->nchildren};
    CHC_TRY(chc_take_binary_type(&from->in, from->arena, &fresh->type, from->err));
    fresh->encoding = (chc_bytes){start, (size_t) ((const char *) from->in.pos - start)};
    CHC_EXTEND(dynamic->children, dynamic->nchildren, 1, from->arena, from->err);
    *link = fresh;
    *index = dynamic->nchildren++;
    return chc_empty_column(&fresh->type, from->arena, &dynamic->children[*index], from->err);
}

static int
append_union(unpacker *from, chc_column *column, int depth)
{
    bool is_dynamic = column->type->kind == CHC_DYNAMIC;
    size_t index;

    CHC_TRY(chc_input_need(&from->in, 1, from->err));
    index = *from->in.pos;
    if (index == (is_dynamic ? CHC_BINARY_NOTHING : CHC_NULL_VARIANT))
    {
        CHC_TRY(chc_take(&from->in, 1, 1, NULL, from->err));
        return add_placeholder(from, column);
    }
    CHC_TRY(is_dynamic ? find_child(from, column, &index) : chc_take(&from->in, 1, 1, NULL, from->err));
    if (index >= column->nchildren)
        return chc_fail(from->err, CHC_ERR_PROTOCOL, "value is of none of the %zu variants", column->nchildren);
    CHC_TRY(append_value(from, &column->children[index], depth + 1));
    return add_index(from, column, index);
}

/* Every path that is not typed goes to the shared data. */
static int
append_json(unpacker *from, chc_column *column, int depth)
{
    size_t ntyped = column->type->nchildren;
    chc_column *shared = &column->children[ntyped];
    chc_column *pair = shared->children;
    uint64_t npaths;

    CHC_TRY(chc_take_varint(&from->in, &npaths, from->err));
    for (; npaths > 0; npaths--)
    {
        chc_bytes path;

        CHC_TRY(chc_take_string(&from->in, &path, from->err));

        const chc_type *typed = chc_typed_path(column->type, path);

        if (typed != NULL)
        {
            CHC_TRY(append_value(from, &column->children[typed - column->type->children], depth + 1));
            continue;
        }
        CHC_TRY(add_string(from, &pair->children[0], path.data, path.len));
        CHC_TRY(append_value(from, &pair->children[1], depth + 1));
        pair->nrows++;
    }
    column->nrows++;
    for (size_t i = 0; i < ntyped; i++)
        if (column->children[i].nrows != column->nrows)
            return chc_fail(from->err, CHC_ERR_PROTOCOL, "JSON value does not have each typed path once");
    return add_list(from, shared);
}

static int
append_value(unpacker *from, chc_column *column, int depth)
{
    uint64_t count;
    uint8_t *bytes;

    CHC_TRY(chc_check_depth(depth, from->err));
    if (column->type->width > 0)
    {
        CHC_TRY(chc_take(&from->in, 1, column->type->width, &bytes, from->err));
        return add_row(from, column, bytes, column->type->width);
    }
    switch (column->type->kind)
    {
        case CHC_STRING:
            CHC_TRY(chc_take_varint(&from->in, &count, from->err));
            CHC_TRY(chc_take(&from->in, count, 1, &bytes, from->err));
            return add_string(from, column, bytes, count);
        case CHC_NULLABLE:
            CHC_TRY(chc_take(&from->in, 1, 1, &bytes, from->err));
            if (*bytes != 0)
                return add_placeholder(from, column);
            CHC_TRY(append_value(from, column->children, depth + 1));
            return add_row(from, column, bytes, 1);
        case CHC_ARRAY:
        case CHC_MAP:
            CHC_TRY(chc_take_varint(&from->in, &count, from->err));
            for (; count > 0; count--)
                CHC_TRY(append_value(from, column->children, depth + 1));
            return add_list(from, column);
        case CHC_TUPLE:
            for (size_t i = 0; i < column->nchildren; i++)
                CHC_TRY(append_value(from, &column->children[i], depth + 1));
            return add_row(from, column, NULL, 0);
        case CHC_VARIANT:
        case CHC_DYNAMIC:
            return append_union(from, column, depth);
        case CHC_JSON:
            return append_json(from, column, depth);
        default:
            return chc_refuse_type(column->type, from->err);
    }
}

int
chc_unpack_values(chc_input *in, const chc_column *strings, chc_arena *arena, chc_column *dynamic, chc_error *err)
{
    size_t earned = BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * in->taken;
    size_t limit = earned < CHC_MAX_BLOCK_BYTES ? earned : CHC_MAX_BLOCK_BYTES;
    unpacker from = {.arena = arena, .err = err, .allowance = limit - in->unpacked};

    dynamic->nrows = 0;
    for (size_t row = 0; row < strings->nrows; row++)
    {
        from.in = chc_input_from_bytes(chc_column_string(strings, row));
        CHC_TRY(append_value(&from, dynamic, 1));
        if (chc_input_available(&from.in) > 0)
            return chc_fail(err, CHC_ERR_PROTOCOL, "shared value goes on after its end");
    }
    in->unpacked = limit - from.allowance;
    return CHC_OK;
}
