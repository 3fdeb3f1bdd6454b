/*
 * decode_fmgr.c: steps that only PostgreSQL can take, a value at a time: other encodings, input functions and domains.
 *
 * These raise their own errors. So they run last, when NULLs are known and dictionaries have been looked up.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/build.h"
#include "convert/decoder.h"
#include "convert/varlena.h"

static void
decode_transcoded(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    decoder_run(self->inner, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
    {
        if (batch->states[i] != ROW_VALUE)
            continue;

        text *utf8 = (text *) DatumGetPointer(batch->values[i]);
        char *local = pg_any_to_server(VARDATA_ANY(utf8), (int) VARSIZE_ANY_EXHDR(utf8), PG_UTF8);

        if (local != VARDATA_ANY(utf8))
            batch->values[i] = CStringGetTextDatum(local);
    }
}

/* inner makes text in UTF-8. */
Decoder *
transcoding_decoder(Decoder *inner)
{
    if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII)
        return inner;
    return decoder_around(sizeof(Decoder), decode_transcoded, inner);
}

typedef struct ParsingDecoder
{
    Decoder base;
    FmgrInfo input;
    Oid input_parameter;
} ParsingDecoder;

static void
decode_parsed(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    ParsingDecoder *decoder = (ParsingDecoder *) self;

    decoder_run(self->inner, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->states[i] == ROW_VALUE)
            batch->values[i] = InputFunctionCall(&decoder->input, TextDatumGetCString(batch->values[i]),
                                                 decoder->input_parameter, self->typmod);
}

/* inner makes text in the database's encoding. */
Decoder *
parsing_decoder(Decoder *inner, Oid type, int32 typmod)
{
    ParsingDecoder *decoder = decoder_after(sizeof(*decoder), decode_parsed, inner, type, typmod);
    Oid function;

    getTypeInputInfo(type, &function, &decoder->input_parameter);
    fmgr_info(function, &decoder->input);
    return &decoder->base;
}

static void
decode_json_text(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    decoder_run(self->inner, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->states[i] == ROW_VALUE)
            batch->values[i] = CStringGetTextDatum(json_text(batch->values[i]));
}

/* inner makes jsonb. type is json or text, which are stored alike. */
Decoder *
json_text_decoder(Decoder *inner, Oid type)
{
    return decoder_after(sizeof(Decoder), decode_json_text, inner, type, -1);
}

typedef struct DomainDecoder
{
    Decoder base;
    Oid domain;
    void *cache;
    MemoryContext cache_context;
} DomainDecoder;

static void
decode_domain(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    DomainDecoder *decoder = (DomainDecoder *) self;

    decoder_run(self->inner, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->states[i] <= ROW_NULL)
            domain_check(batch->values[i], batch->states[i] == ROW_NULL, decoder->domain, &decoder->cache,
                         decoder->cache_context);
}

Decoder *
domain_decoder(Decoder *inner, Oid domain)
{
    DomainDecoder *decoder = decoder_around(sizeof(*decoder), decode_domain, inner);

    decoder->domain = domain;
    decoder->cache_context = CurrentMemoryContext;
    return &decoder->base;
}
