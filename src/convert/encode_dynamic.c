/*
 * encode_dynamic.c: JSON values as a Dynamic. Each gets the type that ClickHouse would infer from its text, unless that
 * would change it. So a string is never taken for a date.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/pg_list.h"
#include "utils/fmgrprotos.h"

#include "convert/allocator.h"
#include "convert/encoder.h"
#include "convert/mapping.h"

/* Deeper arrays are of Dynamic, which keeps names short and spares looking at a value again at each level. */
#define MAX_TYPED_DIMENSIONS 4
#define MAX_JSON_DEPTH 100

typedef struct DynamicEncoder
{
    Encoder base; /* its data has a uint16 for each row: 0 for NULL, or the alternative's index plus 1 */
    const char *object_type;
    List *alternatives; /* of Encoder */
    List *absorbed;     /* the indexes of those that the column being absorbed has, in its order */
} DynamicEncoder;

static const char *infer_type(const DynamicEncoder *encoder, const JsonbValue *part, int dimensions);

/* Whole numbers below this are as good as floats. */
static bool
is_small_integer(const JsonbValue *number)
{
    return fabs(DatumGetFloat8(DirectFunctionCall1(numeric_float8, NumericGetDatum(number->val.numeric)))) < 1e15;
}

static bool
is_int_or_float(const char *type)
{
    return strcmp(type, "Int64") == 0 || strcmp(type, "Float64") == 0;
}

static bool
all_are_floats(JsonbContainer *array)
{
    JsonbIterator *iterator = JsonbIteratorInit(array);
    JsonbValue element;

    for (JsonbIteratorToken token; (token = JsonbIteratorNext(&iterator, &element, true)) != WJB_DONE;)
        if (token == WJB_ELEM && element.type == jbvNumeric &&
            strcmp(json_number_type(element.val.numeric), "Int64") == 0 && !is_small_integer(&element))
            return false;
    return true;
}

/* NULL if its elements have no type in common. */
static const char *
infer_element_type(const DynamicEncoder *encoder, JsonbContainer *array, int dimensions)
{
    JsonbIterator *iterator = JsonbIteratorInit(array);
    const char *common = NULL;
    bool has_nulls = false, mixes_numbers = false;
    JsonbValue element;

    for (JsonbIteratorToken token; (token = JsonbIteratorNext(&iterator, &element, true)) != WJB_DONE;)
    {
        has_nulls |= token == WJB_ELEM && element.type == jbvNull;
        if (token != WJB_ELEM || element.type == jbvNull)
            continue;

        const char *type = infer_type(encoder, &element, dimensions);
        bool differs = type == NULL || (common != NULL && strcmp(type, common) != 0);

        if (differs && (type == NULL || !is_int_or_float(type) || !is_int_or_float(common)))
            return NULL;
        mixes_numbers |= differs;
        common = mixes_numbers ? "Float64" : type;
    }
    if (common == NULL)
        return "Nullable(String)";
    if (strncmp(common, "Array", strlen("Array")) == 0)
        return has_nulls ? NULL : common;
    if (mixes_numbers && !all_are_floats(array))
        return NULL;
    return common != encoder->object_type || has_nulls ? psprintf("Nullable(%s)", common) : common;
}

/* NULL for a number that no type holds. `dimensions` counts the arrays around the value. */
static const char *
infer_type(const DynamicEncoder *encoder, const JsonbValue *part, int dimensions)
{
    if (part->type == jbvString)
        return "String";
    if (part->type == jbvBool)
        return "Bool";
    if (part->type == jbvNumeric)
        return json_number_type(part->val.numeric);
    if (JsonContainerIsObject(part->val.binary.data))
        return encoder->object_type;

    const char *element = dimensions < MAX_TYPED_DIMENSIONS
                              ? infer_element_type(encoder, part->val.binary.data, dimensions + 1)
                              : NULL;

    return psprintf("Array(%s)", element != NULL ? element : "Dynamic");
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
    const char *name = infer_type(encoder, (JsonbValue *) DatumGetPointer(value), 0);
    int depth = self->workspace->json_depth;

    if (name == NULL)
        return unfit_value(self, UNFIT_PRECISION, value);

    int index = find_alternative(encoder, (chc_bytes){name, strlen(name)});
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
