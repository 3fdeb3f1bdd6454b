/*
 * decode_as_string.c: present a FixedString, an Enum or a printed value as a String.
 *
 * So each type that can be declared over a String can be declared over these too, with the same checks.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"

#include "convert/decoder.h"

typedef struct Strings
{
    StringInfoData bytes;
    chc_span *spans;
    size_t count;
} Strings;

static Strings
strings_new(size_t capacity)
{
    Strings strings = {.spans = palloc_extended(capacity * sizeof(chc_span), MCXT_ALLOC_HUGE)};

    initStringInfo(&strings.bytes);
    return strings;
}

static void
strings_add(Strings *strings, const char *data, size_t len)
{
    appendStringInfoCharMacro(&strings->bytes, ' '); /* where a String column has the length */
    strings->spans[strings->count++] = (chc_span){strings->bytes.len, len};
    appendBinaryStringInfo(&strings->bytes, data, (int) len);
}

static void
strings_decode(const Strings *strings, Decoder *decoder, Batch *batch)
{
    static const chc_type string_type = {.kind = CHC_STRING};
    chc_column column = {
        .type = &string_type, .nrows = strings->count, .data = (uint8 *) strings->bytes.data, .spans = strings->spans};

    decoder_run(decoder, &column, 0, batch);
}

/* The server pads a FixedString with NULs. Text cannot hold them, so they are dropped; bytea keeps every byte. */
static void
decode_fixed_string(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    Strings strings = strings_new(batch->count);
    const char *from = (const char *) column->data + first * column->width;

    for (size_t i = 0; i < batch->count; i++, from += column->width)
    {
        size_t len = column->width;

        while (self->type != BYTEAOID && len > 0 && from[len - 1] == '\0')
            len--;
        strings_add(&strings, from, len);
    }
    strings_decode(&strings, self->inner, batch);
}

Decoder *
fixed_string_decoder(Decoder *inner)
{
    return decoder_around(sizeof(Decoder), decode_fixed_string, inner);
}

typedef struct EnumDecoder
{
    Decoder base;
    int min;
    Batch by_value; /* the decoded label of each number from min on */
} EnumDecoder;

static void
decode_enum(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const EnumDecoder decoder = *(EnumDecoder *) self;

    batch_load_integers(batch, column, first);
    for (size_t i = 0; i < batch->count; i++)
    {
        size_t index = DatumGetInt64(batch->values[i]) - decoder.min;
        RowState state = index < decoder.by_value.count ? decoder.by_value.states[index] : MISFIT_LABEL;

        if (likely(state == ROW_VALUE))
            batch->values[i] = decoder.by_value.values[index];
        else
            batch_reject(batch, i, state);
    }
}

Decoder *
enum_decoder(const chc_type *remote, Decoder *inner)
{
    EnumDecoder *decoder = decoder_around(sizeof(*decoder), decode_enum, inner);
    Strings strings = strings_new(remote->nlabels);
    Batch labels = batch_new(remote->nlabels);
    int max = 0;

    for (size_t i = 0; i < remote->nlabels; i++)
    {
        strings_add(&strings, remote->labels[i].text.data, remote->labels[i].text.len);
        decoder->min = Min(decoder->min, remote->labels[i].value);
        max = Max(max, remote->labels[i].value);
    }
    strings_decode(&strings, inner, &labels);

    decoder->by_value = batch_new(max - decoder->min + 1);
    memset(decoder->by_value.states, MISFIT_LABEL, decoder->by_value.count);
    for (size_t i = 0; i < remote->nlabels; i++)
    {
        decoder->by_value.values[remote->labels[i].value - decoder->min] = labels.values[i];
        decoder->by_value.states[remote->labels[i].value - decoder->min] = labels.states[i];
    }
    return &decoder->base;
}

typedef struct PrintedDecoder
{
    Decoder base;
    Decoder *source;
    FmgrInfo output;
} PrintedDecoder;

static void
decode_printed(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    PrintedDecoder *decoder = (PrintedDecoder *) self;
    Strings strings = strings_new(batch->count);

    decoder_run(decoder->source, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
    {
        const char *text = batch->states[i] == ROW_VALUE ? OutputFunctionCall(&decoder->output, batch->values[i]) : "";

        strings_add(&strings, text, strlen(text));
    }
    strings_decode(&strings, self->inner, batch);
}

/* The type that source makes must print in ASCII, and the same under any settings. */
Decoder *
printed_decoder(Decoder *source, Decoder *inner)
{
    PrintedDecoder *decoder = decoder_around(sizeof(*decoder), decode_printed, inner);
    Oid function;
    bool is_varlena;

    getTypeOutputInfo(source->type, &function, &is_varlena);
    fmgr_info(function, &decoder->output);
    decoder->source = source;
    return &decoder->base;
}
