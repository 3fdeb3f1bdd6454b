/*
 * encode_text.c: text and bytea as String, FixedString and Enum, and the steps to and from text.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/encoder.h"
#include "convert/mapping.h"
#include "convert/varlena.h"

typedef struct TextEncoder
{
    Encoder base;
    bool is_padded;         /* a char(n), whose trailing spaces come back when it is read */
    bool is_transcoded;     /* to UTF-8 */
    chc_enum_label *labels; /* sorted by text */
    int default_label;
} TextEncoder;

static pg_attribute_always_inline chc_bytes
bytes_of(const TextEncoder *encoder, Datum value)
{
    text *stored = (text *) DatumGetPointer(value);

    if (unlikely(VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)))
        stored = DatumGetTextPP(value);

    char *data = VARDATA_ANY(stored);
    int len = VARSIZE_ANY_EXHDR(stored);

    if (unlikely(encoder->is_padded))
        len = bpchartruelen(data, len);

    const char *utf8 = unlikely(encoder->is_transcoded) ? pg_server_to_any(data, len, PG_UTF8) : data;

    return (chc_bytes){utf8, utf8 == data ? (size_t) len : strlen(utf8)};
}

static Unfit *
add_string(Encoder *self, Datum value)
{
    chc_bytes bytes = bytes_of((TextEncoder *) self, value);
    uint8 *into = likely(bytes.len < 0x80) ? chc_output_reserve(&self->data, 1 + bytes.len) : NULL;

    if (into == NULL)
    {
        chc_put_bytes(&self->data, bytes);
        return NULL;
    }
    *into = (uint8) bytes.len;
    self->data.len += 1 + bytes.len;
    memcpy(into + 1, bytes.data, bytes.len);
    return NULL;
}

/* Reading drops the padding from text, but not from bytea. */
static Unfit *
add_fixed_string(Encoder *self, Datum value)
{
    chc_bytes bytes = bytes_of((TextEncoder *) self, value);
    size_t width = self->remote->width;

    if (unlikely(self->type == BYTEAOID ? bytes.len != width : bytes.len > width))
        return unfit_hinted(unfit_value(self, UNFIT_LENGTH, value), psprintf("It has %zu bytes.", bytes.len));
    chc_put(&self->data, bytes.data, bytes.len);
    chc_put_zeros(&self->data, width - bytes.len);
    return NULL;
}

static int
compare_labels(const void *a, const void *b)
{
    return chc_compare_bytes(((const chc_enum_label *) a)->text, ((const chc_enum_label *) b)->text);
}

static Unfit *
add_label(Encoder *self, Datum value)
{
    const TextEncoder *encoder = (TextEncoder *) self;
    chc_enum_label key = {.text = bytes_of(encoder, value)};
    const chc_enum_label *found = bsearch(&key, encoder->labels, self->remote->nlabels, sizeof(key), compare_labels);

    if (unlikely(found == NULL))
        return unfit_value(self, UNFIT_LABEL, value);
    chc_put_integer(&self->data, found->value, self->remote->width);
    return NULL;
}

static void
add_default_label(Encoder *self)
{
    chc_put_integer(&self->data, ((TextEncoder *) self)->default_label, self->remote->width);
}

static void
sort_labels(TextEncoder *encoder, const chc_type *remote)
{
    encoder->base.add_default = add_default_label;
    encoder->labels = palloc(remote->nlabels * sizeof(chc_enum_label));
    encoder->default_label = PG_INT16_MAX;
    for (size_t i = 0; i < remote->nlabels; i++)
    {
        encoder->labels[i] = remote->labels[i];
        encoder->default_label = Min(encoder->default_label, remote->labels[i].value);
    }
    qsort(encoder->labels, remote->nlabels, sizeof(chc_enum_label), compare_labels);
}

Encoder *
text_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    Oid parsed_type;
    int32 ignored;

    if ((remote->kind < CHC_STRING || remote->kind > CHC_ENUM) && imported_type(remote, &parsed_type, &ignored))
        return parsing_encoder(make_encoder(workspace, remote, remote->precision > 0 ? NUMERICOID : parsed_type, -1),
                               type, typmod);

    AddFn add = remote->kind == CHC_STRING ? add_string : remote->kind == CHC_ENUM ? add_label : add_fixed_string;
    TextEncoder *encoder = encoder_new(sizeof(*encoder), add, workspace, remote, type);

    encoder->is_padded = type == BPCHAROID && typmod >= VARHDRSZ;
    encoder->is_transcoded = type != BYTEAOID && GetDatabaseEncoding() != PG_UTF8;
    if (remote->kind == CHC_ENUM)
        sort_labels(encoder, remote);
    return &encoder->base;
}

typedef struct FunctionEncoder
{
    Encoder base;
    FmgrInfo function;
    Decoder *reader; /* if parsed text may be too long for its type once it is printed again */
} FunctionEncoder;

static Unfit *
add_printed(Encoder *self, Datum value)
{
    return encoder_add(self->inner,
                       CStringGetTextDatum(OutputFunctionCall(&((FunctionEncoder *) self)->function, value)));
}

Encoder *
printing_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    FunctionEncoder *encoder =
        encoder_before(sizeof(*encoder), add_printed, text_encoder(workspace, remote, TEXTOID, -1), type);
    Oid function;
    bool is_varlena;

    getTypeOutputInfo(type, &function, &is_varlena);
    fmgr_info(function, &encoder->function);
    return &encoder->base;
}

static Unfit *
add_parsed(Encoder *self, Datum value)
{
    Decoder *reader = ((FunctionEncoder *) self)->reader;
    chc_output *data = &self->inner->data;
    size_t start = data->len;
    Datum parsed;

    if (!try_input(((FunctionEncoder *) self)->function.fn_addr,
                   TextDatumGetCString(DirectFunctionCall1(btrim1, value)), &parsed))
        return unfit_value(self, UNFIT_SYNTAX, value);

    Unfit *unfit = encoder_add(self->inner, parsed);

    if (unfit != NULL || reader == NULL)
        return unfit;

    chc_column stored = {
        .type = self->remote, .nrows = 1, .data = data->chunk->data + start, .width = data->len - start};

    if (!batch_decode(reader, &stored, 0, 1).has_misfits)
        return NULL;
    data->len = start;
    return unfit_hinted(unfit_value(self, UNFIT_LENGTH, value),
                        "As it is read back, it is too long for its declared type.");
}

/* inner takes numeric, uuid, inet or jsonb. */
Encoder *
parsing_encoder(Encoder *inner, Oid type, int32 typmod)
{
    FunctionEncoder *encoder = encoder_before(sizeof(*encoder), add_parsed, inner, type);
    Oid function, parameter;

    encoder->reader = typmod >= 0 ? make_decoder(inner->remote, type, typmod) : NULL;
    getTypeInputInfo(inner->type, &function, &parameter);
    fmgr_info(function, &encoder->function);
    return &encoder->base;
}
