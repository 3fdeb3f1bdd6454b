/*
 * decoder.h: a decoder turns some rows of a ClickHouse column into Datums of one PostgreSQL type.
 *
 * It is made once per query, for one pair of types, and run a batch at a time. It allocates in CurrentMemoryContext,
 * and its Datums may also point into the block. A value that does not fit is marked rather than raised, because it may
 * lie under a NULL, be an unused dictionary entry, or be in a row that nobody asks for.
 */
#ifndef CHC_CONVERT_DECODER_H
#define CHC_CONVERT_DECODER_H

#include "native/column.h"

/* The first two are the values of a slot's isnull. */
typedef enum RowState
{
    ROW_VALUE = false,
    ROW_NULL = true,
    MISFIT_RANGE,
    MISFIT_PRECISION,
    MISFIT_LENGTH,
    MISFIT_ENCODING,
    MISFIT_LABEL,
    MISFIT_NULL,
    MISFIT_RAGGED,
    MISFIT_INSIDE, /* the row's value points to a Misfit */
    ROW_UNREACHED, /* a placeholder inside another value's NULL. It is set like ROW_NULL, but checked by no domain */
} RowState;

/* A value that does not fit. */
typedef struct Misfit
{
    RowState state;
    const chc_type *remote;
    const chc_column *column; /* with `row`, where to find it, if it is a scalar */
    size_t row;
    Oid type; /* declared */
    int32 typmod;
    const char *path; /* the fields that lead to it; empty if there are none, NULL if it is the column's whole value */
} Misfit;

typedef struct Batch
{
    size_t count;
    Datum *values;
    uint8 *states;    /* RowStates. ROW_NULL is set before a decoder runs, and the value of such a row is ignored. */
    bool has_misfits; /* if false, every state is one of the first two */
} Batch;

typedef struct Decoder Decoder;

/* Fills the batch from row `first` of the column on. The batches of a column come in order, from row 0. */
typedef void (*DecodeFn)(Decoder *self, const chc_column *column, size_t first, Batch *batch);

/* A decoder that needs more state embeds this as its first member. */
struct Decoder
{
    DecodeFn decode;
    Oid type; /* what it makes, with no domain around it */
    int32 typmod;
    Decoder *inner; /* the decoder that this one builds on, if any */
};

/* remote is neither Nullable nor LowCardinality. */
typedef Decoder *(*DecoderMaker)(const chc_type *remote, Oid type, int32 typmod);

static inline void
batch_reject(Batch *batch, size_t i, RowState misfit)
{
    if (batch->states[i] == ROW_VALUE)
    {
        batch->states[i] = misfit;
        batch->has_misfits = true;
    }
}

/* A row that is already a misfit, or unreached, stays so. */
static inline void
batch_set_null(Batch *batch, size_t i)
{
    if (batch->states[i] == ROW_VALUE)
        batch->states[i] = ROW_NULL;
}

static inline bool
is_misfit(RowState state)
{
    return state > ROW_NULL && state != ROW_UNREACHED;
}

/* Rejects a row for something inside it. */
static inline void
batch_blame(Batch *batch, size_t i, const Misfit *misfit)
{
    if (batch->states[i] == ROW_VALUE)
        batch->values[i] = PointerGetDatum(misfit);
    batch_reject(batch, i, MISFIT_INSIDE);
}

static inline void
decoder_run(Decoder *decoder, const chc_column *column, size_t first, Batch *batch)
{
    decoder->decode(decoder, column, first, batch);
}

/* decoder.c */
void *decoder_new(size_t size, DecodeFn decode, Oid type, int32 typmod);
void *decoder_after(size_t size, DecodeFn decode, Decoder *inner, Oid type, int32 typmod);
void *decoder_around(size_t size, DecodeFn decode, Decoder *inner);
Batch batch_new(size_t count);
Batch batch_decode(Decoder *decoder, const chc_column *column, size_t first, size_t count);
Misfit *batch_misfit(const Batch *batch, size_t i, const chc_column *column, size_t first, Oid type, int32 typmod);
Misfit *misfit_under(Misfit *misfit, const char *path);
void batch_load_integers(Batch *batch, const chc_column *column, size_t first);
void decode_widened(Decoder *self, const chc_column *column, size_t first, Batch *batch);

/* decode_boxed.c: Nullable and LowCardinality */
Decoder *nullable_decoder(Decoder *inner);
Decoder *nothing_decoder(Oid type, int32 typmod);
Decoder *low_cardinality_decoder(const chc_type *remote, Decoder *inner);

/* decode_integer.c, decode_float.c, decode_numeric.c */
Decoder *integer_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *float_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *numeric_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *shortest_numeric_decoder(void); /* for floats, as they print */

/* decode_time.c */
Decoder *date_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *timestamp_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *interval_decoder(const chc_type *remote, Oid type, int32 typmod);

/* decode_address.c */
Decoder *uuid_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *inet_decoder(const chc_type *remote, Oid type, int32 typmod);

/* decode_text.c, decode_label.c: these read String columns. Their text is in UTF-8 whatever the database's encoding. */
Decoder *text_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *bytea_decoder(const chc_type *remote, Oid type, int32 typmod);
Decoder *label_decoder(const chc_type *remote, Oid type, int32 typmod);

/* decode_as_string.c: these present other columns to such a decoder as Strings. */
Decoder *fixed_string_decoder(Decoder *inner);
Decoder *enum_decoder(const chc_type *remote, Decoder *inner);
Decoder *printed_decoder(Decoder *source, Decoder *inner);

/* decode_fmgr.c: last steps that call PostgreSQL for each value, and so may raise an error. */
Decoder *transcoding_decoder(Decoder *inner);
Decoder *parsing_decoder(Decoder *inner, Oid type, int32 typmod);
Decoder *json_text_decoder(Decoder *inner, Oid type);
Decoder *domain_decoder(Decoder *inner, Oid domain);

/* decode_nested.c: Array, Map and Tuple. NULL if the types do not match. */
Decoder *nested_decoder(const chc_type *remote, Oid type, int32 typmod);

/* decode_json_scalar.c, decode_union.c, decode_object.c: these make jsonb. */
Decoder *json_scalar_decoder(const chc_type *remote);
Datum json_scalar(Oid type, Datum value); /* of a boolean, numeric or text */
Decoder *union_decoder(void);
Decoder *block_json_decoder(const chc_type *remote, MemoryContext context); /* raises an error if there is none */
Decoder *object_decoder(void);

#endif
