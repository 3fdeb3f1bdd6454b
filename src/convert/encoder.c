/*
 * encoder.c: what all encoders share.
 */
#include "postgres.h"

#include "convert/allocator.h"
#include "convert/encoder.h"

/* A buffer doubles as it grows, so its sizes add up to about twice the last. */
static void *
count_and_reallocate(void *ud, void *memory, size_t size)
{
    Workspace *workspace = ud;

    workspace->bytes += size;
    return context_reallocate(workspace->context, memory, size);
}

void
workspace_init(Workspace *workspace, MemoryContext context)
{
    *workspace = (Workspace){
        .context = context,
        .allocator = {.reallocate = count_and_reallocate, .release = context_release, .ud = workspace},
        .arena = {.allocator = &workspace->allocator},
    };
}

/* An empty String is one zero too, and so is an empty Tuple. */
static void
add_zeros(Encoder *self)
{
    if (self->remote->width <= sizeof(uint64))
        chc_put_integer(&self->data, 0, Max(self->remote->width, 1));
    else
        chc_put_zeros(&self->data, self->remote->width);
}

static void
put_nothing(Encoder *self, chc_output *out)
{
}

static void
put_data(Encoder *self, chc_output *out)
{
    chc_put_output(out, &self->data);
}

const uint8 *
take_items(chc_input *in, size_t count, size_t width)
{
    uint8 *items;
    chc_error err;

    must_fit(chc_take(in, count, width, &items, &err), &err);
    return items;
}

size_t
take_count(chc_input *in)
{
    uint64_t count;
    chc_error err;

    must_fit(chc_take_varint(in, &count, &err), &err);
    return count;
}

chc_bytes
take_name(chc_input *in)
{
    size_t len = take_count(in);

    return (chc_bytes){(const char *) take_items(in, len, 1), len};
}

static void
absorb_nothing(Encoder *self, chc_input *in)
{
}

static void
absorb_data(Encoder *self, chc_input *in, size_t nrows)
{
    const uint8 *start = in->pos;

    if (self->remote->kind != CHC_STRING)
        (void) take_items(in, nrows, Max(self->remote->width, 1));
    for (size_t row = 0; self->remote->kind == CHC_STRING && row < nrows; row++)
        (void) take_name(in);
    chc_put(&self->data, start, in->pos - start);
}

void *
encoder_new(size_t size, AddFn add, Workspace *workspace, const chc_type *remote, Oid type)
{
    Encoder *encoder = palloc0(size);

    *encoder = (Encoder){.add = add,
                         .add_default = add_zeros,
                         .put_prefix = put_nothing,
                         .put_values = put_data,
                         .absorb_prefix = absorb_nothing,
                         .absorb_values = absorb_data,
                         .remote = remote,
                         .type = type,
                         .workspace = workspace,
                         .data = {.allocator = &workspace->allocator}};
    return encoder;
}

static void
add_inner_default(Encoder *self)
{
    self->inner->add_default(self->inner);
}

static void
put_inner_prefix(Encoder *self, chc_output *out)
{
    self->inner->put_prefix(self->inner, out);
}

static void
put_inner_values(Encoder *self, chc_output *out)
{
    self->inner->put_values(self->inner, out);
}

static void
absorb_inner_prefix(Encoder *self, chc_input *in)
{
    self->inner->absorb_prefix(self->inner, in);
}

static void
absorb_inner_values(Encoder *self, chc_input *in, size_t nrows)
{
    self->inner->absorb_values(self->inner, in, nrows);
}

/* One that makes what inner takes from another type. */
void *
encoder_before(size_t size, AddFn add, Encoder *inner, Oid type)
{
    Encoder *encoder = encoder_new(size, add, inner->workspace, inner->remote, type);

    encoder->inner = inner;
    encoder->add_default = add_inner_default;
    encoder->put_prefix = put_inner_prefix;
    encoder->put_values = put_inner_values;
    encoder->absorb_prefix = absorb_inner_prefix;
    encoder->absorb_values = absorb_inner_values;
    return encoder;
}

Unfit *
encoder_add_null(Encoder *encoder)
{
    if (unlikely(!chc_type_is_nullable(encoder->remote)))
        return unfit_thing(encoder->remote, UNFIT_NULL, "null value");
    encoder->add_default(encoder);
    return NULL;
}

JsonbValue *
json_root(Datum jsonb, JsonbValue *root)
{
    Jsonb *whole = DatumGetJsonbP(jsonb);

    if (!JsonbExtractScalar(&whole->root, root))
        JsonbToJsonbValue(whole, root);
    return root;
}

static Unfit *
add_jsonb(Encoder *self, Datum value)
{
    JsonbValue *part = json_root(value, &(JsonbValue){});

    return part->type == jbvNull ? encoder_add_null(self->inner) : encoder_add(self->inner, PointerGetDatum(part));
}

Encoder *
jsonb_encoder(Encoder *inner)
{
    return encoder_before(sizeof(Encoder), add_jsonb, inner, JSONBOID);
}

bool
try_input(PGFunction input, const char *text, Datum *value)
{
    MemoryContext caller = CurrentMemoryContext;
    volatile bool is_valid = true;

    PG_TRY();
    {
        *value = DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
    }
    PG_CATCH();
    {
        if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
        is_valid = false;
    }
    PG_END_TRY();
    return is_valid;
}
