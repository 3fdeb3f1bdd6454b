/*
 * mapping.c: the table of type pairs, and the decoders and encoders that follow from it. docs/types.md is the users'
 * view.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/mapping.h"
#include "levels/schema.h"
#include "native/lexer.h"

typedef uint64 Kinds;

#define KIND(name) ((Kinds) 1 << CHC_##name)
#define BIG_INTEGERS (KIND(UINT64) | KIND(INT128) | KIND(UINT128) | KIND(INT256) | KIND(UINT256))
#define INTEGERS                                                                                                       \
    (KIND(INT8) | KIND(UINT8) | KIND(INT16) | KIND(UINT16) | KIND(INT32) | KIND(UINT32) | KIND(INT64) | BIG_INTEGERS)
#define NUMBERS (INTEGERS | KIND(DECIMAL) | KIND(BFLOAT16) | KIND(FLOAT32) | KIND(FLOAT64))
#define STRINGS (KIND(STRING) | KIND(FIXED_STRING) | KIND(ENUM))
#define DATES (KIND(DATE) | KIND(DATE32))
#define INSTANTS (KIND(DATETIME) | KIND(DATETIME64))
#define INTERVALS (KIND(INTERVAL_SECONDS) | KIND(INTERVAL_DAYS) | KIND(INTERVAL_MONTHS))
#define ADDRESSES (KIND(IPV4) | KIND(IPV6))
#define PRINTABLE (INTEGERS | KIND(DECIMAL) | KIND(UUID) | ADDRESSES) /* their text depends on no setting */

typedef struct Mapping
{
    Oid type;
    DecoderMaker make;
    EncoderMaker make_encoder;
    Kinds imports; /* are imported as this type */
    Kinds accepts; /* may also be declared as it */
} Mapping;

static const Mapping mappings[] = {
    {BOOLOID, integer_decoder, number_encoder, KIND(BOOL), INTEGERS},
    {INT2OID, integer_decoder, number_encoder, KIND(INT8) | KIND(UINT8) | KIND(INT16), NUMBERS | KIND(BOOL)},
    {INT4OID, integer_decoder, number_encoder, KIND(UINT16) | KIND(INT32), NUMBERS | KIND(BOOL)},
    {INT8OID, integer_decoder, number_encoder, KIND(UINT32) | KIND(INT64), NUMBERS | KIND(BOOL)},
    {NUMERICOID, numeric_decoder, number_encoder, BIG_INTEGERS | KIND(DECIMAL), NUMBERS},
    {FLOAT4OID, float_decoder, number_encoder, KIND(BFLOAT16) | KIND(FLOAT32), NUMBERS},
    {FLOAT8OID, float_decoder, number_encoder, KIND(FLOAT64), NUMBERS},
    {TEXTOID, text_decoder, text_encoder, STRINGS | KIND(NOTHING), PRINTABLE},
    {VARCHAROID, text_decoder, text_encoder, 0, STRINGS | PRINTABLE},
    {BPCHAROID, text_decoder, text_encoder, 0, STRINGS | PRINTABLE},
    {BYTEAOID, bytea_decoder, text_encoder, 0, STRINGS},
    {ANYENUMOID, label_decoder, printing_encoder, 0, STRINGS},
    {DATEOID, date_decoder, time_encoder, DATES, 0},
    {TIMESTAMPTZOID, timestamp_decoder, time_encoder, INSTANTS, 0},
    {TIMESTAMPOID, timestamp_decoder, time_encoder, 0, INSTANTS | DATES},
    {INTERVALOID, interval_decoder, time_encoder, INTERVALS | KIND(TIME), 0},
    {TIMEOID, interval_decoder, time_encoder, 0, KIND(TIME)},
    {UUIDOID, uuid_decoder, uuid_encoder, KIND(UUID), 0},
    {INETOID, inet_decoder, inet_encoder, ADDRESSES, 0},
    {CIDROID, inet_decoder, inet_encoder, 0, ADDRESSES},
};

static bool
is_among(const chc_type *remote, Kinds kinds)
{
    return (kinds >> remote->kind & 1) != 0;
}

static bool
is_imported_as_jsonb(const chc_type *remote)
{
    if (remote->kind == CHC_MAP)
        return is_among(chc_type_unwrap(remote->children->children), KIND(STRING) | KIND(FIXED_STRING));
    if (remote->kind == CHC_TUPLE)
        return remote->nchildren == 0 || remote->nchildren > MaxHeapAttributeNumber;
    return is_among(remote, KIND(VARIANT) | KIND(DYNAMIC) | KIND(JSON));
}

static bool
imported_nested_type(const chc_type *remote, Oid *type, int32 *typmod)
{
    *typmod = -1;
    if (chc_word_is(remote->name, "Point"))
        *type = POINTOID;
    else if (is_imported_as_jsonb(remote))
        *type = JSONBOID;
    else if (remote->kind == CHC_ARRAY && imported_type(remote->children, type, typmod))
        *type = get_array_type(*type); /* an array has none */
    else
        return false;
    return OidIsValid(*type) && chc_type_is_readable(remote);
}

bool
imported_type(const chc_type *remote, Oid *type, int32 *typmod)
{
    remote = chc_type_unwrap(remote);
    if (!chc_type_is_scalar(remote))
        return imported_nested_type(remote, type, typmod);
    for (size_t i = 0; i < lengthof(mappings); i++)
    {
        if (!is_among(remote, mappings[i].imports))
            continue;
        *type = mappings[i].type;
        *typmod = *type == NUMERICOID ? (remote->precision << 16 | remote->scale) + VARHDRSZ : -1;
        return true;
    }
    return false;
}

static const Mapping *
find_mapping(const chc_type *remote, Oid type)
{
    if (type_is_enum(type))
        type = ANYENUMOID;
    for (size_t i = 0; i < lengthof(mappings); i++)
        if (mappings[i].type == type && is_among(remote, mappings[i].imports | mappings[i].accepts))
            return &mappings[i];
    return NULL;
}

/* Types that ClickHouse users keep in a String: json, jsonb, xml, uuid, inet, and most types of extensions. */
static bool
is_stored_as_text(Oid type)
{
    TYPCATEGORY category = TypeCategory(type);

    if (type == NAMEOID) /* its input function truncates */
        return false;
    return category == TYPCATEGORY_USER || category == TYPCATEGORY_STRING || category == TYPCATEGORY_NETWORK;
}

/* For a remote type that is neither Nullable nor LowCardinality. */
static Decoder *
make_plain_decoder(const chc_type *remote, const Mapping *mapping, Oid type, int32 typmod)
{
    Decoder *decoder = mapping->make(remote, type, typmod);
    Oid source_type;
    int32 source_typmod;

    if (remote->kind == CHC_FIXED_STRING)
        return fixed_string_decoder(decoder);
    if (remote->kind == CHC_ENUM)
        return enum_decoder(remote, decoder);
    if (mapping->make == text_decoder && remote->kind != CHC_STRING &&
        imported_type(remote, &source_type, &source_typmod))
        return printed_decoder(make_decoder(remote, source_type, -1), decoder);
    return decoder;
}

static Decoder *
add_boxes(const chc_type *remote, Decoder *plain)
{
    if (remote->kind == CHC_NULLABLE)
        return nullable_decoder(add_boxes(remote->children, plain));
    if (remote->kind == CHC_LOW_CARDINALITY)
        return low_cardinality_decoder(remote, plain);
    return plain;
}

Oid
json_scalar_type(const chc_type *remote)
{
    remote = chc_type_unwrap(remote);
    return remote->kind == CHC_BOOL ? BOOLOID : is_among(remote, NUMBERS | INTERVALS) ? NUMERICOID : TEXTOID;
}

Decoder *
make_json_decoder(const chc_type *remote)
{
    const chc_type *plain = chc_type_unwrap(remote);

    check_stack_depth();
    if (chc_node_kind_of(remote) != CHC_NODE_LEAF)
        return nested_decoder(remote, JSONBOID, -1);
    if (!chc_type_is_readable(plain))
        return NULL;
    if (chc_type_is_union(plain))
        return union_decoder();
    return add_boxes(remote, plain->kind == CHC_JSON ? object_decoder() : json_scalar_decoder(plain));
}

/* For the types that have no fixed schema. */
static Decoder *
make_document_decoder(const chc_type *remote, Oid type)
{
    Decoder *decoder = make_json_decoder(remote);

    if (decoder == NULL || type == JSONBOID)
        return decoder;
    return type == JSONOID || type == TEXTOID ? json_text_decoder(decoder, type) : NULL;
}

static Decoder *
make_base_type_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    const chc_type *plain = chc_type_unwrap(remote);

    if (chc_node_kind_of(remote) != CHC_NODE_LEAF)
        return nested_decoder(remote, type, typmod);
    if (!chc_type_is_scalar(plain))
        return make_document_decoder(remote, type);

    const Mapping *mapping = find_mapping(plain, type);

    if (plain->kind == CHC_NOTHING)
        return get_typtype(type) != TYPTYPE_PSEUDO ? nothing_decoder(type, typmod) : NULL;
    if (mapping != NULL)
    {
        Decoder *decoder = add_boxes(remote, make_plain_decoder(plain, mapping, type, typmod));

        return mapping->make == text_decoder ? transcoding_decoder(decoder) : decoder;
    }
    if (is_among(plain, STRINGS) && is_stored_as_text(type))
        return parsing_decoder(make_base_type_decoder(remote, TEXTOID, -1), type, typmod);
    return NULL;
}

Decoder *
make_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    Oid base_type = getBaseTypeAndTypmod(type, &typmod);
    Decoder *decoder = make_base_type_decoder(remote, base_type, typmod);

    if (decoder != NULL && base_type != type && DomainHasConstraints(type))
        return domain_decoder(decoder, type);
    return decoder;
}

static Encoder *
add_encoder_boxes(const chc_type *remote, Encoder *plain)
{
    if (plain == NULL || remote == chc_type_unwrap(remote))
        return plain;
    return remote->kind == CHC_NULLABLE ? nullable_encoder(remote, plain) : low_cardinality_encoder(remote, plain);
}

Encoder *
make_json_encoder(Workspace *workspace, const chc_type *remote)
{
    const chc_type *plain = chc_type_unwrap(remote);

    check_stack_depth();
    if (chc_node_kind_of(remote) != CHC_NODE_LEAF)
        return nested_encoder(workspace, remote, JSON_PART, -1);
    if (!chc_type_is_readable(plain))
        return NULL;
    if (chc_type_is_union(plain))
        return plain->kind == CHC_VARIANT ? variant_encoder(workspace, plain)
                                          : dynamic_encoder(workspace, plain, "JSON");
    return add_encoder_boxes(remote, plain->kind == CHC_JSON ? object_encoder(workspace, plain)
                                                             : json_scalar_encoder(workspace, plain));
}

static Encoder *
make_document_encoder(Workspace *workspace, const chc_type *remote, Oid type)
{
    Encoder *encoder =
        type == JSONBOID || type == JSONOID || type == TEXTOID ? make_json_encoder(workspace, remote) : NULL;

    if (encoder == NULL)
        return NULL;
    return type == JSONBOID ? jsonb_encoder(encoder) : parsing_encoder(jsonb_encoder(encoder), type, -1);
}

/* PostgreSQL has checked any domain. */
Encoder *
make_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    const chc_type *plain = chc_type_unwrap(remote);

    type = getBaseTypeAndTypmod(type, &typmod);
    if (chc_node_kind_of(remote) != CHC_NODE_LEAF)
        return nested_encoder(workspace, remote, type, typmod);
    if (!chc_type_is_scalar(plain))
        return make_document_encoder(workspace, remote, type);
    if (plain->kind == CHC_NOTHING)
        return add_encoder_boxes(remote, nothing_encoder(workspace, plain, type));

    const Mapping *mapping = find_mapping(plain, type);

    if (mapping == NULL && !(is_among(plain, STRINGS) && is_stored_as_text(type)))
        return NULL;
    return add_encoder_boxes(
        remote, (mapping != NULL ? mapping->make_encoder : printing_encoder)(workspace, plain, type, typmod));
}
