/*
 * type.h: ClickHouse types, parsed from the names that the server prints.
 */
#ifndef CHC_NATIVE_TYPE_H
#define CHC_NATIVE_TYPE_H

#include "native/bytes.h"
#include "native/memory.h"

#define CHC_MAX_TYPE_DEPTH 100
#define CHC_MAX_VARIANTS 255
#define CHC_MAX_DECIMAL_DIGITS 76

/*
 * Types that only rename another have no kind of their own: SimpleAggregateFunction is its argument, Nested is an Array
 * of a Tuple, and the geo types are the Tuples, Arrays and Variant that they are stored as.
 */
typedef enum chc_kind
{
    CHC_UNKNOWN, /* a family that this client has not heard of */
    CHC_NOTHING,
    CHC_BOOL,
    CHC_INT8,
    CHC_INT16,
    CHC_INT32,
    CHC_INT64,
    CHC_INT128,
    CHC_INT256,
    CHC_UINT8,
    CHC_UINT16,
    CHC_UINT32,
    CHC_UINT64,
    CHC_UINT128,
    CHC_UINT256,
    CHC_DECIMAL,
    CHC_BFLOAT16,
    CHC_FLOAT32,
    CHC_FLOAT64,
    CHC_STRING,
    CHC_FIXED_STRING,
    CHC_ENUM,
    CHC_DATE,
    CHC_DATE32,
    CHC_DATETIME,
    CHC_DATETIME64,
    CHC_TIME, /* Time and Time64 */
    CHC_INTERVAL_SECONDS,
    CHC_INTERVAL_DAYS,
    CHC_INTERVAL_MONTHS,
    CHC_UUID,
    CHC_IPV4,
    CHC_IPV6,
    CHC_NULLABLE, /* the kinds before this one are the scalars */
    CHC_LOW_CARDINALITY,
    CHC_ARRAY,
    CHC_TUPLE,
    CHC_MAP,
    CHC_VARIANT,
    CHC_DYNAMIC,
    CHC_JSON,
    CHC_QBIT,
    CHC_AGGREGATE_FUNCTION,
} chc_kind;

typedef struct chc_enum_label
{
    chc_bytes text;
    int value;
} chc_enum_label;

/* How much of a type a query fetches. See native/parts.h. */
typedef enum chc_fetch
{
    CHC_FETCH_WHOLE,
    CHC_FETCH_PARTS,
    CHC_FETCH_NOTHING,
} chc_fetch;

typedef struct chc_type
{
    chc_kind kind;
    chc_bytes name;  /* as written */
    chc_bytes field; /* the name of this Tuple element or typed JSON path; data is NULL if it has none */
    chc_fetch fetch;

    size_t width;   /* bytes per value; 0 if values have no fixed width */
    bool is_signed; /* for values stored as integers */
    int precision;  /* the decimal digits of a Decimal or an integer */
    int scale;      /* a Decimal, DateTime64, Time or Interval counts units of 10^-scale */
    int multiple;   /* the seconds, days or months in one unit of an Interval; the dimensions of a QBit */

    chc_bytes timezone; /* data is NULL if the type names none */
    chc_bytes function; /* of an AggregateFunction, with its parameters */

    size_t nlabels;
    chc_enum_label *labels;

    /* Elements, variants, typed paths in order, or argument types. A Map has one: a Tuple of "key" and "value". */
    size_t nchildren;
    struct chc_type *children;
} chc_type;

/* Everything that *type points to is in the arena. */
int chc_parse_type(chc_bytes name, chc_arena *arena, chc_type *type, chc_error *err);

/* The type under any Nullable and LowCardinality. */
const chc_type *chc_type_unwrap(const chc_type *type);
bool chc_type_is_nullable(const chc_type *type);

/* Whether it is a scalar once unwrapped. */
bool chc_type_is_scalar(const chc_type *type);

/* Whether every type in it has a layout that this client knows. */
bool chc_type_is_readable(const chc_type *type);

/* The child of a JSON type for that path, or NULL. */
const chc_type *chc_typed_path(const chc_type *json, chc_bytes path);

static inline bool
chc_type_is_list(const chc_type *type)
{
    return type->kind == CHC_ARRAY || type->kind == CHC_MAP;
}

static inline bool
chc_type_is_union(const chc_type *type)
{
    return type->kind == CHC_VARIANT || type->kind == CHC_DYNAMIC;
}

static inline bool
chc_type_has_names(const chc_type *tuple)
{
    return tuple->nchildren > 0 && tuple->children[0].field.data != NULL;
}

#endif
