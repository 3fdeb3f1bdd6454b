/*
 * encoder.h: an encoder collects Datums of one PostgreSQL type as a ClickHouse column.
 *
 * It is made for one block and one pair of types, and is given a value at a time, since the executor's last only until
 * its next row. It takes a value only if that would be read back equal. It reports any other rather than raising an
 * error, because a Variant tries its types in turn.
 */
#ifndef CHC_CONVERT_ENCODER_H
#define CHC_CONVERT_ENCODER_H

#include "catalog/pg_type_d.h"
#include "utils/jsonb.h"

#include "native/column_wire.h"
#include "native/output.h"

/* Stands for the type of a Datum that points to a JsonbValue, as the parts of a jsonb value do. */
#define JSON_PART INTERNALOID

/* The memory of one block's encoders. Whatever else they allocate is in CurrentMemoryContext, and need not last. */
typedef struct Workspace
{
    MemoryContext context;
    chc_allocator allocator;
    chc_arena arena;
    size_t bytes;      /* roughly what is in use */
    size_t json_cells; /* objects times their paths */
    int json_depth;    /* of the arrays around the value being added */
    bool is_probing;   /* the value being added is only being tried */
} Workspace;

typedef enum UnfitKind
{
    UNFIT_RANGE,
    UNFIT_PRECISION,
    UNFIT_LENGTH,
    UNFIT_LABEL,
    UNFIT_NULL,
    UNFIT_SYNTAX,
    UNFIT_BOUNDS,
    UNFIT_STRUCTURE,
    UNFIT_FIELDS,
    UNFIT_LIMIT,
} UnfitKind;

/* A value that does not fit. */
typedef struct Unfit
{
    UnfitKind kind;
    const chc_type *remote;
    Datum value;
    Oid type;
    const char *what; /* NULL, or a phrase that stands for the value */
    const char *path; /* the fields that lead to it */
    const char *hint; /* or NULL */
} Unfit;

typedef struct Encoder Encoder;

/* Returns NULL if the value fits. If not, only an encoder of scalars is as it was, and others are good only to probe.
 */
typedef Unfit *(*AddFn)(Encoder *self, Datum value);

/* An encoder that needs more state embeds this as its first member. */
struct Encoder
{
    AddFn add;
    void (*add_default)(Encoder *self); /* NULL if the type is nullable, or else what ClickHouse puts under a NULL */
    void (*put_prefix)(Encoder *self, chc_output *out);
    void (*put_values)(Encoder *self, chc_output *out);

    /* These add what another encoder of the same remote type has put. They do not mix with add. */
    void (*absorb_prefix)(Encoder *self, chc_input *in);
    void (*absorb_values)(Encoder *self, chc_input *in, size_t nrows);

    const chc_type *remote;
    Oid type; /* what it takes, with no domain around it */
    Workspace *workspace;
    Encoder *inner;   /* the encoder that this one builds on, if any */
    chc_output data;  /* the values as they go on the wire, if there is none */
    bool is_verbatim; /* those are the bytes of the values in a PostgreSQL array, and all fit */
};

/* remote is neither Nullable nor LowCardinality. */
typedef Encoder *(*EncoderMaker)(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);

static inline Unfit *
encoder_add(Encoder *encoder, Datum value)
{
    return encoder->add(encoder, value);
}

/* encoder.c. Encoders are made in their workspace's context, which has to be the current one. */
void workspace_init(Workspace *workspace, MemoryContext context);
void *encoder_new(size_t size, AddFn add, Workspace *workspace, const chc_type *remote, Oid type);
void *encoder_before(size_t size, AddFn add, Encoder *inner, Oid type);
Unfit *encoder_add_null(Encoder *encoder);
JsonbValue *json_root(Datum jsonb, JsonbValue *root);

/* For absorbing. The input is our own, and all there. */
const uint8 *take_items(chc_input *in, size_t count, size_t width);
size_t take_count(chc_input *in);
chc_bytes take_name(chc_input *in);

/* Calls an input function that holds no resources. False if it finds the text invalid. */
bool try_input(PGFunction input, const char *text, Datum *value);

/* unfit.c */
Unfit *unfit_value(const Encoder *encoder, UnfitKind kind, Datum value);
Unfit *unfit_thing(const chc_type *remote, UnfitKind kind, const char *what);
Unfit *unfit_json(const chc_type *remote, JsonbValue *part); /* it is the wrong kind of JSON value */
Unfit *unfit_hinted(Unfit *unfit, const char *hint);
Unfit *unfit_kept(Unfit *unfit);                    /* with its own copy of the value */
Unfit *unfit_under(Unfit *unfit, const char *path); /* it passes NULL on */

/* `column` and `table` are NULL for a value that is not being written. */
void unfit_raise(const Unfit *unfit, const char *column, const char *table);

/* encode_boxed.c: Nullable and LowCardinality */
Encoder *nullable_encoder(const chc_type *remote, Encoder *inner);
Encoder *nothing_encoder(Workspace *workspace, const chc_type *remote, Oid type);
Encoder *low_cardinality_encoder(const chc_type *remote, Encoder *inner);

/* encode_number.c */
Encoder *number_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *json_number_encoder(Workspace *workspace, const chc_type *remote); /* takes a numeric */

/* The name of the usual type for a JSON number, or of a wider one if that would change it. NULL if all would. */
const char *json_number_type(Numeric number);

/* encode_time.c, encode_address.c */
Encoder *time_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *iso_time_encoder(Workspace *workspace, const chc_type *remote); /* takes text */
Encoder *uuid_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *inet_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);

/* encode_text.c: to String, FixedString and Enum, and the steps that go through text. */
Encoder *text_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *printing_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *parsing_encoder(Encoder *inner, Oid type, int32 typmod);

/* encode_nested.c: Array, Map and Tuple. NULL if the types do not match. */
Encoder *nested_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);

/* For an Array of a Tuple: the prefix and values of the Array of one of its elements. */
void put_nested_member(Encoder *nested, size_t member, chc_output *out);

/* encode_json_scalar.c, encode_variant.c, encode_dynamic.c, encode_object.c: these take a JSON_PART. */
Encoder *json_scalar_encoder(Workspace *workspace, const chc_type *remote);
Encoder *variant_encoder(Workspace *workspace, const chc_type *remote);
Encoder *dynamic_encoder(Workspace *workspace, const chc_type *remote, const char *object_type);
void pad_dynamic(Encoder *dynamic, size_t nrows); /* with NULLs */
Encoder *object_encoder(Workspace *workspace, const chc_type *remote);

/* Takes jsonb, and gives such an encoder its root. */
Encoder *jsonb_encoder(Encoder *inner);

#endif
