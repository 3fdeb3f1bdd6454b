/*
 * encode_object.c: JSON objects as JSON, with a column for each path that the block has.
 *
 * The server could be sent text instead. But it would parse that only at commit, and would round long numbers.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "convert/dictionary.h"
#include "convert/encoder.h"
#include "convert/json_rules.h"
#include "convert/mapping.h"
#include "convert/printable.h"

/* Each path has a cell in each row. Only one value can come near this, since a block ends long before. */
#define MAX_CELLS 50000000
#define MAX_PATH_SHOWN 200

typedef struct Path
{
    Encoder *encoder;
    size_t nrows; /* up to the last one that has it */
} Path;

typedef struct ObjectEncoder
{
    Encoder base; /* its data has the names of the dynamic paths */
    size_t nrows;
    JsonRules rules;
    Path *typed;
    Dictionary names;
    List *dynamic;   /* of Path, in the order of the names */
    chc_output path; /* of the member being added, in UTF-8 */
    List *absorbed;  /* the Encoders of the dynamic paths that the column being absorbed has, in its order */
} ObjectEncoder;

static Path *
dynamic_path(ObjectEncoder *encoder, chc_bytes name)
{
    static const chc_type dynamic = {.kind = CHC_DYNAMIC, .name = CHC_BYTES("Dynamic")};
    Workspace *workspace = encoder->base.workspace;
    size_t start = encoder->base.data.len;

    chc_put_bytes(&encoder->base.data, name);

    int index = (int) dictionary_intern(&encoder->names, start);

    if (index == list_length(encoder->dynamic))
    {
        MemoryContext caller = MemoryContextSwitchTo(workspace->context);
        Path *fresh = palloc0(sizeof(*fresh));

        fresh->encoder = dynamic_encoder(workspace, &dynamic, encoder->rules.object_type);
        workspace->json_cells += encoder->nrows;
        encoder->dynamic = lappend(encoder->dynamic, fresh);
        MemoryContextSwitchTo(caller);
    }
    return list_nth(encoder->dynamic, index);
}

static Unfit *
add_to_path(ObjectEncoder *encoder, const chc_type *typed, chc_bytes name, JsonbValue *value)
{
    const chc_type *remote = encoder->base.remote;
    Path *path = typed != NULL ? &encoder->typed[typed - remote->children] : dynamic_path(encoder, name);

    if (path->nrows == encoder->nrows)
        return unfit_hinted(unfit_thing(remote, UNFIT_FIELDS, "second value"),
                            "ClickHouse cannot tell {\"a.b\": 1} from {\"a\": {\"b\": 1}}.");
    if (encoder->base.workspace->json_cells > MAX_CELLS)
        return unfit_hinted(unfit_thing(remote, UNFIT_LIMIT, "value with so many objects of different keys"),
                            psprintf("Their number times that of their paths can be at most %d.", MAX_CELLS));
    if (typed == NULL)
        pad_dynamic(path->encoder, encoder->nrows - 1);
    path->nrows = encoder->nrows;
    return encoder_add(path->encoder, PointerGetDatum(value));
}

static Unfit *add_members(ObjectEncoder *encoder, JsonbContainer *object);

/* A null member is an absent one. */
static Unfit *
add_member(ObjectEncoder *encoder, JsonbValue *value)
{
    chc_bytes name = {(const char *) encoder->path.chunk->data, encoder->path.len};
    const chc_type *typed = chc_typed_path(encoder->base.remote, name);

    if (value->type == jbvNull || (typed == NULL && is_skipped(&encoder->rules, name)))
        return NULL;
    if (typed == NULL && value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data))
    {
        chc_put(&encoder->path, ".", 1);
        return add_members(encoder, value->val.binary.data);
    }

    Unfit *unfit = add_to_path(encoder, typed, name, value);

    return unfit != NULL ? unfit_under(unfit, printable(name, MAX_PATH_SHOWN)) : NULL;
}

static Unfit *
add_members(ObjectEncoder *encoder, JsonbContainer *object)
{
    JsonbIterator *iterator = JsonbIteratorInit(object);
    size_t prefix = encoder->path.len;
    Unfit *unfit = NULL;
    JsonbValue item;

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    for (JsonbIteratorToken token; unfit == NULL && (token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;)
    {
        if (token == WJB_VALUE)
            unfit = add_member(encoder, &item);
        if (token != WJB_KEY)
            continue;

        const char *key = pg_server_to_any(item.val.string.val, item.val.string.len, PG_UTF8);

        encoder->path.len = prefix;
        chc_put(&encoder->path, key, key == item.val.string.val ? (size_t) item.val.string.len : strlen(key));
    }
    return unfit;
}

static void
start_row(ObjectEncoder *encoder)
{
    encoder->nrows++;
    encoder->path.len = 0;
    encoder->base.workspace->bytes += encoder->names.count;
    encoder->base.workspace->json_cells += encoder->names.count;
}

static void
end_row(ObjectEncoder *encoder)
{
    for (Path *path = encoder->typed; path < encoder->typed + encoder->base.remote->nchildren; path++)
        if (path->nrows < encoder->nrows)
            path->encoder->add_default(path->encoder);
}

static Unfit *
add_object(Encoder *self, Datum value)
{
    JsonbValue *part = (JsonbValue *) DatumGetPointer(value);

    if (part->type != jbvBinary || !JsonContainerIsObject(part->val.binary.data))
        return unfit_hinted(unfit_json(self->remote, part), "That type holds only objects.");
    start_row((ObjectEncoder *) self);

    Unfit *unfit = add_members((ObjectEncoder *) self, part->val.binary.data);

    end_row((ObjectEncoder *) self);
    return unfit;
}

static void
add_empty_object(Encoder *self)
{
    start_row((ObjectEncoder *) self);
    end_row((ObjectEncoder *) self);
}

static void
put_paths(Encoder *self, chc_output *out)
{
    const ObjectEncoder *encoder = (ObjectEncoder *) self;
    ListCell *cell;

    chc_put_integer(out, CHC_FLATTENED_VERSION, sizeof(uint64));
    chc_put_varint(out, encoder->names.count);
    chc_put_output(out, &self->data);
    for (Path *path = encoder->typed; path < encoder->typed + self->remote->nchildren; path++)
        path->encoder->put_prefix(path->encoder, out);
    foreach(cell, encoder->dynamic)
        ((Path *) lfirst(cell))->encoder->put_prefix(((Path *) lfirst(cell))->encoder, out);
}

static void
put_object(Encoder *self, chc_output *out)
{
    const ObjectEncoder *encoder = (ObjectEncoder *) self;
    ListCell *cell;

    for (Path *path = encoder->typed; path < encoder->typed + self->remote->nchildren; path++)
        path->encoder->put_values(path->encoder, out);
    foreach(cell, encoder->dynamic)
    {
        Encoder *dynamic = ((Path *) lfirst(cell))->encoder;

        pad_dynamic(dynamic, encoder->nrows);
        dynamic->put_values(dynamic, out);
    }
}

static void
absorb_paths(Encoder *self, chc_input *in)
{
    ObjectEncoder *encoder = (ObjectEncoder *) self;
    ListCell *cell;

    (void) take_items(in, 1, sizeof(uint64));
    encoder->absorbed = NIL;
    for (size_t npaths = take_count(in); npaths > 0; npaths--)
        encoder->absorbed = lappend(encoder->absorbed, dynamic_path(encoder, take_name(in))->encoder);
    for (Path *path = encoder->typed; path < encoder->typed + self->remote->nchildren; path++)
        path->encoder->absorb_prefix(path->encoder, in);
    foreach(cell, encoder->absorbed)
        ((Encoder *) lfirst(cell))->absorb_prefix(lfirst(cell), in);
}

static void
absorb_object(Encoder *self, chc_input *in, size_t nrows)
{
    ObjectEncoder *encoder = (ObjectEncoder *) self;
    ListCell *cell;

    for (Path *path = encoder->typed; path < encoder->typed + self->remote->nchildren; path++)
        path->encoder->absorb_values(path->encoder, in, nrows);
    foreach(cell, encoder->absorbed)
    {
        pad_dynamic(lfirst(cell), encoder->nrows);
        ((Encoder *) lfirst(cell))->absorb_values(lfirst(cell), in, nrows);
    }
    encoder->nrows += nrows;
    self->workspace->bytes += nrows * encoder->names.count;
}

Encoder *
object_encoder(Workspace *workspace, const chc_type *remote)
{
    ObjectEncoder *encoder = encoder_new(sizeof(*encoder), add_object, workspace, remote, JSON_PART);

    encoder->base.add_default = add_empty_object;
    encoder->base.put_prefix = put_paths;
    encoder->base.put_values = put_object;
    encoder->base.absorb_prefix = absorb_paths;
    encoder->base.absorb_values = absorb_object;
    encoder->rules = json_rules(remote, &workspace->arena);
    encoder->names = dictionary_new(workspace, &encoder->base.data);
    encoder->path.allocator = &workspace->allocator;
    encoder->typed = palloc0(remote->nchildren * sizeof(Path));
    for (size_t i = 0; i < remote->nchildren; i++)
    {
        encoder->typed[i].encoder = make_json_encoder(workspace, &remote->children[i]);
        if (encoder->typed[i].encoder == NULL)
            return NULL;
    }
    return &encoder->base;
}
