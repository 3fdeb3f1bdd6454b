/*
 * decode_text.c: String as text, varchar, char and bytea.
 *
 * On the wire a string follows its length; in PostgreSQL a short one follows a one-byte header. So the header is
 * written over the length, and the Datum points into the block. Only strings of more than 126 bytes are copied.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "convert/decoder.h"
#include "convert/varlena.h"

#define MAX_SHORT_LEN (VARATT_SHORT_MAX - VARHDRSZ_SHORT)
#define MAX_LEN (MaxAllocSize - VARHDRSZ)

static void
decode_bytes(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const chc_span *spans = column->spans + first;
    uint8 *data = column->data;
    Datum *values = batch->values;

    for (size_t i = 0, count = batch->count; i < count; i++)
    {
        chc_span span = spans[i];
        uint8 *header = data + span.start - VARHDRSZ_SHORT;

        if (likely(span.len <= MAX_SHORT_LEN))
        {
            SET_VARSIZE_SHORT(header, span.len + VARHDRSZ_SHORT);
            values[i] = PointerGetDatum(header);
        }
        else if (span.len <= MAX_LEN)
            values[i] = PointerGetDatum(cstring_to_text_with_len((char *) data + span.start, (int) span.len));
        else
            batch_reject(batch, i, MISFIT_LENGTH);
    }
}

/* As PostgreSQL requires of text, this is false if there is a NUL. */
static bool
is_utf8(const uint8 *bytes, size_t len)
{
    return len <= MAX_LEN && pg_encoding_verifymbstr(PG_UTF8, (const char *) bytes, (int) len) == (int) len;
}

/*
 * Checks a run of strings in one call. The lengths between them become spaces, which are valid on their own and cannot
 * complete a character that a string left unfinished.
 */
static bool
all_are_utf8(uint8 *data, const chc_span *spans, size_t count)
{
    size_t end = spans[0].start + spans[0].len;

    for (size_t i = 1; i < count; i++)
    {
        chc_span span = spans[i];

        data[end] = ' ';
        if (unlikely(span.start - end > 1))
            memset(data + end, ' ', span.start - end);
        end = span.start + span.len;
    }
    return is_utf8(data + spans[0].start, end - spans[0].start);
}

static void
decode_text(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const chc_span *spans = column->spans + first;

    if (batch->count > 0 && !all_are_utf8(column->data, spans, batch->count))
        for (size_t i = 0; i < batch->count; i++)
            if (spans[i].len <= MAX_LEN && !is_utf8(column->data + spans[i].start, spans[i].len))
                batch_reject(batch, i, MISFIT_ENCODING);
    decode_bytes(self, column, first, batch);
}

/* The length that the database will count once the string is in its encoding. */
static size_t
count_characters(chc_bytes string)
{
    size_t count = 0;

    if (GetDatabaseEncoding() == PG_SQL_ASCII)
        return string.len;
    for (size_t i = 0; i < string.len; i++)
        count += ((uint8) string.data[i] & 0xc0) != 0x80;
    return count;
}

static void
decode_varchar(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    size_t limit = self->typmod - VARHDRSZ;

    decode_text(self, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
    {
        chc_bytes string = chc_column_string(column, first + i);

        if (string.len > limit && count_characters(string) > limit)
            batch_reject(batch, i, MISFIT_LENGTH);
    }
}

/* Trailing spaces mean nothing in a char(n), so they are added or dropped to make n characters. */
static void
decode_char(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    size_t length = self->typmod - VARHDRSZ;

    decode_text(self, column, first, batch);
    for (size_t i = 0; i < batch->count; i++)
    {
        chc_bytes string = chc_column_string(column, first + i);
        size_t characters = count_characters(string);

        if (characters == length || batch->states[i] != ROW_VALUE)
            continue;
        for (; characters > length && string.data[string.len - 1] == ' '; characters--)
            string.len--;
        if (characters > length)
        {
            batch_reject(batch, i, MISFIT_LENGTH);
            continue;
        }

        size_t size = VARHDRSZ + string.len + length - characters;
        char *padded = palloc(size);

        SET_VARSIZE(padded, size);
        memcpy(padded + VARHDRSZ, string.data, string.len);
        memset(padded + VARHDRSZ + string.len, ' ', length - characters);
        batch->values[i] = PointerGetDatum(padded);
    }
}

Decoder *
text_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    DecodeFn decode = typmod < VARHDRSZ ? decode_text : type == BPCHAROID ? decode_char : decode_varchar;

    return decoder_new(sizeof(Decoder), decode, type, typmod);
}

Decoder *
bytea_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    return decoder_new(sizeof(Decoder), decode_bytes, type, typmod);
}
