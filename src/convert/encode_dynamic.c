/*
 * encode_dynamic.c: JSON values as a Dynamic. Each gets the type that ClickHouse would infer from its text, unless that
 * would change it. So a string is never taken for a date.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "utils/fmgrprotos.h"

#include "convert/allocator.h"
#include "convert/encoder.h"
#include "convert/mapping.h"

/* Deeper arrays are of Dynamic, which keeps names short and spares looking at a value again at each level. */
#define MAX_TYPED_DIMENSIONS 4
#define MAX_JSON_DEPTH 100
#define MAX_SMALL_INTEGER 1000000000000000

typedef struct DynamicEncoder
{
    Encoder base; /* its data has a uint16 for each row: 0 for NULL, or the alternative's index plus 1 */
    const char *object_type;
    List *alternatives; /* of Encoder */
    List *absorbed;     /* the indexes of those that the column being absorbed has, in its order */
} DynamicEncoder;

/* Of a value that is no array. NULL for a number that no type holds. */
static const char *
plain_type(const DynamicEncoder *encoder, const JsonbValue *part)
{
    return part->type == jbvString    ? "String"
           : part->type == jbvBool    ? "Bool"
           : part->type == jbvNumeric ? json_number_type(part->val.numeric)
                                      : encoder->object_type;
}

static bool
is_array(const JsonbValue *part)
{
    return part->type == jbvBinary && JsonContainerIsArray(part->val.binary.data);
}

/* What the arrays in an array hold in the end. */
typedef struct Leaves
{
    int dimensions;                          /* the most that there are */
    int depth;                               /* of the leaves, or 0 if there are none */
    bool is_ragged;                          /* they lie at different depths, or too deep */
    const char *type;                        /* NULL if all are null */
    bool has_nulls, has_negative, has_large; /* the last two of integers. A float may not hold a large one */
} Leaves;

static bool
is_pair(const char *a, const char *b, const char *one, const char *other)
{
    return (strcmp(a, one) == 0 && strcmp(b, other) == 0) || (strcmp(a, other) == 0 && strcmp(b, one) == 0);
}

static void
note_leaf(Leaves *leaves, const char *type, const JsonbValue *part)
{
    const char *before = leaves->type != NULL ? leaves->type : type;

    if (strcmp(type, "Int64") == 0)
    {
        int64 integer = DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(part->val.numeric)));

        leaves->has_negative |= integer < 0;
        leaves->has_large |= integer >= MAX_SMALL_INTEGER || integer <= -MAX_SMALL_INTEGER;
    }
    leaves->type = strcmp(before, type) == 0                   ? type
                   : is_pair(before, type, "Int64", "Float64") ? "Float64"
                   : is_pair(before, type, "Int64", "UInt64")  ? "UInt64"
                                                               : "Dynamic";
    if (strcmp(leaves->type, "Float64") == 0 ? leaves->has_large
                                             : strcmp(leaves->type, "UInt64") == 0 && leaves->has_negative)
        leaves->type = "Dynamic";
}

static void
find_leaves(const DynamicEncoder *encoder, JsonbContainer *array, int depth, Leaves *leaves)
{
    JsonbIterator *iterator = JsonbIteratorInit(array);
    JsonbValue element;

    leaves->dimensions = Max(leaves->dimensions, depth);
    leaves->is_ragged |= depth > MAX_TYPED_DIMENSIONS;
    for (JsonbIteratorToken token;
         !leaves->is_ragged && (token = JsonbIteratorNext(&iterator, &element, true)) != WJB_DONE;)
    {
        if (token == WJB_ELEM && is_array(&element))
            find_leaves(encoder, element.val.binary.data, depth + 1, leaves);
        if (token != WJB_ELEM || is_array(&element))
            continue;
        leaves->is_ragged = leaves->depth != 0 && leaves->depth != depth;
        leaves->depth = depth;
        leaves->has_nulls |= element.type == jbvNull;

        const char *type = element.type != jbvNull ? plain_type(encoder, &element) : NULL;

        if (element.type != jbvNull)
            note_leaf(leaves, type != NULL ? type : "Dynamic", &element);
    }
}

/* NULL for a number that no type holds. */
static const char *
infer_type(const DynamicEncoder *encoder, const JsonbValue *part)
{
    Leaves leaves = {};

    if (!is_array(part))
        return plain_type(encoder, part);
    find_leaves(encoder, part->val.binary.data, 1, &leaves);
    if (leaves.is_ragged || (leaves.depth != 0 && leaves.depth < leaves.dimensions))
        return "Array(Dynamic)";

    const char *type = leaves.type != NULL ? leaves.type : "String";

    if (strcmp(type, "Dynamic") != 0 && (type != encoder->object_type || leaves.has_nulls))
        type = psprintf("Nullable(%s)", type);
    for (int i = 0; i < leaves.dimensions; i++)
        type = psprintf("Array(%s)", type);
    return type;
}

static int
find_alternative(DynamicEncoder *encoder, chc_bytes wanted)
{
    Workspace *workspace = encoder->base.workspace;
    chc_error err;
    ListCell *cell;

    foreach(cell, encoder->alternatives)
        if (chc_compare_bytes(((Encoder *) lfirst(cell))->remote->name, wanted) == 0)
            return foreach_current_index(cell);

    MemoryContext caller = MemoryContextSwitchTo(workspace->context);
    chc_type *type = palloc(sizeof(*type));

    must_fit(chc_parse_type(wanted, &workspace->arena, type, &err), &err);
    encoder->alternatives = lappend(encoder->alternatives, make_json_encoder(workspace, type));
    MemoryContextSwitchTo(caller);
    return list_length(encoder->alternatives) - 1;
}

static Unfit *
add_dynamic(Encoder *self, Datum value)
{
    DynamicEncoder *encoder = (DynamicEncoder *) self;
    const char *name = infer_type(encoder, (JsonbValue *) DatumGetPointer(value));
    int depth = self->workspace->json_depth;

    if (name == NULL)
        return unfit_value(self, UNFIT_PRECISION, value);

    int index = find_alternative(encoder, chc_bytes_of(name));
    Encoder *alternative = list_nth(encoder->alternatives, index);

    for (const chc_type *type = alternative->remote; type->kind == CHC_ARRAY; type = type->children)
        self->workspace->json_depth++;

    Unfit *unfit =
        self->workspace->json_depth <= MAX_JSON_DEPTH
            ? encoder_add(alternative, value)
            : unfit_thing(self->remote, UNFIT_LIMIT, psprintf("value with arrays more than %d deep", MAX_JSON_DEPTH));

    self->workspace->json_depth = depth;
    chc_put_integer(&self->data, index + 1, sizeof(uint16));
    return unfit;
}

static void
add_null(Encoder *self)
{
    chc_put_integer(&self->data, 0, sizeof(uint16));
}

void
pad_dynamic(Encoder *dynamic, size_t nrows)
{
    if (dynamic->data.len < nrows * sizeof(uint16))
        chc_put_zeros(&dynamic->data, nrows * sizeof(uint16) - dynamic->data.len);
}

static void
put_types(Encoder *self, chc_output *out)
{
    const List *alternatives = ((DynamicEncoder *) self)->alternatives;
    ListCell *cell;

    chc_put_integer(out, CHC_FLATTENED_VERSION, sizeof(uint64));
    chc_put_varint(out, list_length(alternatives));
    foreach(cell, alternatives)
        chc_put_bytes(out, ((Encoder *) lfirst(cell))->remote->name);
    foreach(cell, alternatives)
        ((Encoder *) lfirst(cell))->put_prefix(lfirst(cell), out);
}

/* On the wire, NULL is the index after the last type's. There are some hundreds of names at most. */
static size_t
index_width(size_t ntypes)
{
    return ntypes <= PG_UINT8_MAX ? 1 : 2;
}

static void
put_dynamic(Encoder *self, chc_output *out)
{
    const List *alternatives = ((DynamicEncoder *) self)->alternatives;
    size_t ntypes = list_length(alternatives);
    ListCell *cell;

    for (size_t at = 0; at < self->data.len; at += sizeof(uint16))
    {
        size_t index = chc_load16(self->data.chunk->data + at);

        chc_put_integer(out, index > 0 ? index - 1 : ntypes, index_width(ntypes));
    }
    foreach(cell, alternatives)
        ((Encoder *) lfirst(cell))->put_values(lfirst(cell), out);
}

static void
absorb_types(Encoder *self, chc_input *in)
{
    DynamicEncoder *encoder = (DynamicEncoder *) self;
    ListCell *cell;

    (void) take_items(in, 1, sizeof(uint64));
    encoder->absorbed = NIL;
    for (size_t ntypes = take_count(in); ntypes > 0; ntypes--)
        encoder->absorbed = lappend_int(encoder->absorbed, find_alternative(encoder, take_name(in)));
    foreach(cell, encoder->absorbed)
    {
        Encoder *alternative = list_nth(encoder->alternatives, lfirst_int(cell));

        alternative->absorb_prefix(alternative, in);
    }
}

static void
absorb_dynamic(Encoder *self, chc_input *in, size_t nrows)
{
    const DynamicEncoder *encoder = (DynamicEncoder *) self;
    size_t ntypes = list_length(encoder->absorbed), width = index_width(ntypes);
    size_t *counts = palloc0((ntypes + 1) * sizeof(size_t));
    ListCell *cell;

    for (size_t row = 0; row < nrows; row++)
    {
        size_t index = chc_load(take_items(in, 1, width), width);

        counts[Min(index, ntypes)]++;
        chc_put_integer(&self->data, index < ntypes ? list_nth_int(encoder->absorbed, (int) index) + 1 : 0,
                        sizeof(uint16));
    }
    foreach(cell, encoder->absorbed)
    {
        Encoder *alternative = list_nth(encoder->alternatives, lfirst_int(cell));

        alternative->absorb_values(alternative, in, counts[foreach_current_index(cell)]);
    }
}

Encoder *
dynamic_encoder(Workspace *workspace, const chc_type *remote, const char *object_type)
{
    DynamicEncoder *encoder = encoder_new(sizeof(*encoder), add_dynamic, workspace, remote, JSON_PART);

    encoder->base.add_default = add_null;
    encoder->base.put_prefix = put_types;
    encoder->base.put_values = put_dynamic;
    encoder->base.absorb_prefix = absorb_types;
    encoder->base.absorb_values = absorb_dynamic;
    encoder->object_type = object_type;
    return &encoder->base;
}
