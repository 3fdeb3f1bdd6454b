/*
 * type.c: the table of type families, and a recursive-descent parser for their arguments.
 */
#include "native/type.h"

#include <stdlib.h>

#include "native/lexer.h"

#define MAX_FIXED_STRING 0xffffff
#define MAX_SUBSECOND_DIGITS 9

/* Parses what stands between a family's parentheses. depth is that of *type. */
typedef int (*arguments_fn)(chc_lexer *lexer, chc_type *type, int depth);

static int parse_type(chc_lexer *lexer, chc_type *type, int depth);

static int
add_child(chc_lexer *lexer, chc_type *type, chc_type **child)
{
    CHC_EXTEND(type->children, type->nchildren, 1, lexer->arena, lexer->err);
    *child = &type->children[type->nchildren++];
    return CHC_OK;
}

static int
one_type(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_type *child;

    CHC_TRY(add_child(lexer, type, &child));
    return parse_type(lexer, child, depth + 1);
}

static int
named_type(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_bytes field;

    CHC_TRY(chc_lex_path(lexer, &field));
    CHC_TRY(one_type(lexer, type, depth));
    type->children[type->nchildren - 1].field = field;
    return CHC_OK;
}

/* Any number of items, separated by commas. */
static int
list_of(arguments_fn item, chc_lexer *lexer, chc_type *type, int depth)
{
    if (chc_lex_peek(lexer) == ')')
        return CHC_OK;
    do
        CHC_TRY(item(lexer, type, depth));
    while (chc_lex_accept(lexer, ','));
    return CHC_OK;
}

static int
ignored_argument(chc_lexer *lexer, chc_type *type, int depth)
{
    return chc_lex_skip_argument(lexer, NULL);
}

static int
ignored_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    return list_of(ignored_argument, lexer, type, depth);
}

static int
fixed_string_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    int width;

    CHC_TRY(chc_lex_integer(lexer, 1, MAX_FIXED_STRING, &width));
    type->width = (size_t) width;
    return CHC_OK;
}

static int
decimal_scale(chc_lexer *lexer, chc_type *type, int depth)
{
    type->width = type->precision <= 9 ? 4 : type->precision <= 18 ? 8 : type->precision <= 38 ? 16 : 32;
    return chc_lex_integer(lexer, 0, type->precision, &type->scale);
}

static int
decimal_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(chc_lex_integer(lexer, 1, CHC_MAX_DECIMAL_DIGITS, &type->precision));
    CHC_TRY(chc_lex_expect(lexer, ','));
    return decimal_scale(lexer, type, depth);
}

static int
zone_argument(chc_lexer *lexer, chc_type *type, int depth)
{
    return chc_lex_string(lexer, &type->timezone);
}

static int
subsecond_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(chc_lex_integer(lexer, 0, MAX_SUBSECOND_DIGITS, &type->scale));
    return chc_lex_accept(lexer, ',') ? zone_argument(lexer, type, depth) : CHC_OK;
}

static int
enum_label(chc_lexer *lexer, chc_type *type, int depth)
{
    int max = type->width == 1 ? INT8_MAX : INT16_MAX;

    if (type->nlabels > 2 * (size_t) max + 1)
        return chc_lex_fail(lexer, "no more labels than values");
    CHC_EXTEND(type->labels, type->nlabels, 1, lexer->arena, lexer->err);

    chc_enum_label *label = &type->labels[type->nlabels++];

    CHC_TRY(chc_lex_string(lexer, &label->text));
    CHC_TRY(chc_lex_expect(lexer, '='));
    return chc_lex_integer(lexer, -max - 1, max, &label->value);
}

static int
enum_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    return list_of(enum_label, lexer, type, depth);
}

/* ClickHouse allows no other boxes, and so readers need not expect them. */
static int
boxed_type(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(one_type(lexer, type, depth));

    const chc_type *inner = type->children;
    bool is_allowed = inner->kind != CHC_LOW_CARDINALITY &&
                      (type->kind == CHC_NULLABLE ? !chc_type_is_nullable(inner) : chc_type_is_scalar(inner));

    return is_allowed ? CHC_OK : chc_lex_fail(lexer, "a type that can be wrapped so");
}

/* The Tuple that a Map or Nested is an array of. */
static int
add_element(chc_lexer *lexer, chc_type *type, chc_type **element)
{
    CHC_TRY(add_child(lexer, type, element));
    **element = (chc_type){.kind = CHC_TUPLE, .name = CHC_BYTES("Tuple")};
    return CHC_OK;
}

static int
map_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_type *pair;

    CHC_TRY(add_element(lexer, type, &pair));
    CHC_TRY(one_type(lexer, pair, depth));
    CHC_TRY(chc_lex_expect(lexer, ','));
    CHC_TRY(one_type(lexer, pair, depth));
    pair->children[0].field = (chc_bytes) CHC_BYTES("key");
    pair->children[1].field = (chc_bytes) CHC_BYTES("value");
    return CHC_OK;
}

/* An element is a bare type if its first word is followed by what can only follow a type. */
static int
tuple_element(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_lexer ahead = *lexer;
    int next = chc_lex_word(&ahead).len > 0 ? chc_lex_peek(&ahead) : 0;

    return next == '(' || next == ',' || next == ')' ? one_type(lexer, type, depth) : named_type(lexer, type, depth);
}

static int
tuple_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(list_of(tuple_element, lexer, type, depth));
    for (size_t i = 1; i < type->nchildren; i++)
        if ((type->children[i].field.data == NULL) != (type->children[0].field.data == NULL))
            return chc_lex_fail(lexer, "a name for every element or for none");
    return CHC_OK;
}

static int
nested_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_type *element;

    CHC_TRY(add_element(lexer, type, &element));
    return list_of(named_type, lexer, element, depth);
}

static int
variant_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(list_of(one_type, lexer, type, depth));
    return type->nchildren <= CHC_MAX_VARIANTS ? CHC_OK : chc_lex_fail(lexer, "fewer variants");
}

/* Limits such as max_dynamic_paths=8, and SKIP clauses, only steer how the server stores values. */
static int
json_argument(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_lexer ahead = *lexer;
    chc_bytes word = chc_lex_word(&ahead);
    int next = chc_lex_peek(&ahead);

    if (next == '=' || (chc_word_is(word, "SKIP") && next != '.'))
        return ignored_argument(lexer, type, depth);
    return named_type(lexer, type, depth);
}

static int
compare_fields(const void *a, const void *b)
{
    return chc_compare_bytes(((const chc_type *) a)->field, ((const chc_type *) b)->field);
}

static int
json_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(list_of(json_argument, lexer, type, depth));
    if (type->nchildren > 0)
        qsort(type->children, type->nchildren, sizeof(chc_type), compare_fields);
    return CHC_OK;
}

const chc_type *
chc_typed_path(const chc_type *json, chc_bytes path)
{
    if (json->nchildren == 0)
        return NULL;
    return bsearch(&(chc_type){.field = path}, json->children, json->nchildren, sizeof(chc_type), compare_fields);
}

static int
qbit_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(one_type(lexer, type, depth));
    CHC_TRY(chc_lex_expect(lexer, ','));
    CHC_TRY(chc_lex_integer(lexer, 1, INT32_MAX, &type->multiple));
    return chc_lex_accept(lexer, ',') ? ignored_arguments(lexer, type, depth) : CHC_OK;
}

static int
aggregate_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    int first = chc_lex_peek(lexer);

    if (first >= '0' && first <= '9') /* the version of the state */
    {
        CHC_TRY(chc_lex_skip_argument(lexer, NULL));
        CHC_TRY(chc_lex_expect(lexer, ','));
    }
    CHC_TRY(chc_lex_skip_argument(lexer, &type->function));
    while (chc_lex_accept(lexer, ','))
        CHC_TRY(one_type(lexer, type, depth));
    return CHC_OK;
}

static int
simple_aggregate_arguments(chc_lexer *lexer, chc_type *type, int depth)
{
    CHC_TRY(chc_lex_skip_argument(lexer, NULL));
    CHC_TRY(chc_lex_expect(lexer, ','));
    return parse_type(lexer, type, depth + 1);
}

typedef struct family
{
    const char *name;
    chc_type type; /* before the arguments are applied */
    arguments_fn arguments;
    bool optional;          /* the name may stand without arguments */
    const char *definition; /* for a name that stands for another type */
} family;

// clang-format off
#define SIGNED(kind_, width_) .kind = (kind_), .width = (width_), .is_signed = true
#define UNSIGNED(kind_, width_) .kind = (kind_), .width = (width_)
// clang-format on

static const family families[] = {
    {"Int8", .type = {SIGNED(CHC_INT8, 1), .precision = 3}},
    {"Int16", .type = {SIGNED(CHC_INT16, 2), .precision = 5}},
    {"Int32", .type = {SIGNED(CHC_INT32, 4), .precision = 10}},
    {"Int64", .type = {SIGNED(CHC_INT64, 8), .precision = 19}},
    {"Int128", .type = {SIGNED(CHC_INT128, 16), .precision = 39}},
    {"Int256", .type = {SIGNED(CHC_INT256, 32), .precision = 77}},
    {"UInt8", .type = {UNSIGNED(CHC_UINT8, 1), .precision = 3}},
    {"UInt16", .type = {UNSIGNED(CHC_UINT16, 2), .precision = 5}},
    {"UInt32", .type = {UNSIGNED(CHC_UINT32, 4), .precision = 10}},
    {"UInt64", .type = {UNSIGNED(CHC_UINT64, 8), .precision = 20}},
    {"UInt128", .type = {UNSIGNED(CHC_UINT128, 16), .precision = 39}},
    {"UInt256", .type = {UNSIGNED(CHC_UINT256, 32), .precision = 78}},
    {"Bool", .type = {UNSIGNED(CHC_BOOL, 1)}},
    {"Decimal", .type = {SIGNED(CHC_DECIMAL, 0)}, .arguments = decimal_arguments},
    {"Decimal32", .type = {SIGNED(CHC_DECIMAL, 0), .precision = 9}, .arguments = decimal_scale},
    {"Decimal64", .type = {SIGNED(CHC_DECIMAL, 0), .precision = 18}, .arguments = decimal_scale},
    {"Decimal128", .type = {SIGNED(CHC_DECIMAL, 0), .precision = 38}, .arguments = decimal_scale},
    {"Decimal256", .type = {SIGNED(CHC_DECIMAL, 0), .precision = 76}, .arguments = decimal_scale},
    {"BFloat16", .type = {SIGNED(CHC_BFLOAT16, 2)}},
    {"Float32", .type = {SIGNED(CHC_FLOAT32, 4)}},
    {"Float64", .type = {SIGNED(CHC_FLOAT64, 8)}},

    {"String", .type = {.kind = CHC_STRING}},
    {"FixedString", .type = {.kind = CHC_FIXED_STRING}, .arguments = fixed_string_arguments},
    {"Enum8", .type = {SIGNED(CHC_ENUM, 1)}, .arguments = enum_arguments},
    {"Enum16", .type = {SIGNED(CHC_ENUM, 2)}, .arguments = enum_arguments},
    {"UUID", .type = {UNSIGNED(CHC_UUID, 16)}},
    {"IPv4", .type = {UNSIGNED(CHC_IPV4, 4)}},
    {"IPv6", .type = {UNSIGNED(CHC_IPV6, 16)}},
    {"Nothing", .type = {UNSIGNED(CHC_NOTHING, 1)}},

    {"Date", .type = {UNSIGNED(CHC_DATE, 2)}},
    {"Date32", .type = {SIGNED(CHC_DATE32, 4)}},
    {"DateTime", .type = {UNSIGNED(CHC_DATETIME, 4)}, .arguments = zone_argument, .optional = true},
    {"DateTime32", .type = {UNSIGNED(CHC_DATETIME, 4)}, .arguments = zone_argument, .optional = true},
    {"DateTime64", .type = {SIGNED(CHC_DATETIME64, 8)}, .arguments = subsecond_arguments},
    {"Time", .type = {SIGNED(CHC_TIME, 4), .multiple = 1}},
    {"Time64", .type = {SIGNED(CHC_TIME, 8), .multiple = 1}, .arguments = subsecond_arguments},
    {"IntervalNanosecond", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 1, .scale = 9}},
    {"IntervalMicrosecond", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 1, .scale = 6}},
    {"IntervalMillisecond", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 1, .scale = 3}},
    {"IntervalSecond", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 1}},
    {"IntervalMinute", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 60}},
    {"IntervalHour", .type = {SIGNED(CHC_INTERVAL_SECONDS, 8), .multiple = 3600}},
    {"IntervalDay", .type = {SIGNED(CHC_INTERVAL_DAYS, 8), .multiple = 1}},
    {"IntervalWeek", .type = {SIGNED(CHC_INTERVAL_DAYS, 8), .multiple = 7}},
    {"IntervalMonth", .type = {SIGNED(CHC_INTERVAL_MONTHS, 8), .multiple = 1}},
    {"IntervalQuarter", .type = {SIGNED(CHC_INTERVAL_MONTHS, 8), .multiple = 3}},
    {"IntervalYear", .type = {SIGNED(CHC_INTERVAL_MONTHS, 8), .multiple = 12}},

    {"Nullable", .type = {.kind = CHC_NULLABLE}, .arguments = boxed_type},
    {"LowCardinality", .type = {.kind = CHC_LOW_CARDINALITY}, .arguments = boxed_type},
    {"Array", .type = {.kind = CHC_ARRAY}, .arguments = one_type},
    {"Tuple", .type = {.kind = CHC_TUPLE}, .arguments = tuple_arguments, .optional = true},
    {"Nested", .type = {.kind = CHC_ARRAY}, .arguments = nested_arguments},
    {"Map", .type = {.kind = CHC_MAP}, .arguments = map_arguments},
    {"Variant", .type = {.kind = CHC_VARIANT}, .arguments = variant_arguments, .optional = true},
    {"Dynamic", .type = {.kind = CHC_DYNAMIC}, .arguments = ignored_arguments, .optional = true},
    {"JSON", .type = {.kind = CHC_JSON}, .arguments = json_arguments, .optional = true},
    {"QBit", .type = {.kind = CHC_QBIT}, .arguments = qbit_arguments},
    {"AggregateFunction", .type = {.kind = CHC_AGGREGATE_FUNCTION}, .arguments = aggregate_arguments},
    {"SimpleAggregateFunction", .arguments = simple_aggregate_arguments},

    {"Point", .definition = "Tuple(Float64, Float64)"},
    {"Ring", .definition = "Array(Point)"},
    {"LineString", .definition = "Array(Point)"},
    {"MultiLineString", .definition = "Array(LineString)"},
    {"Polygon", .definition = "Array(Ring)"},
    {"MultiPolygon", .definition = "Array(Polygon)"},
    {"Geometry", .definition = "Variant(LineString, MultiLineString, MultiPolygon, Point, Polygon, Ring)"},
};

static const family *
find_family(chc_bytes name)
{
    /* A newer server's types still parse, so that the caller can say which column it cannot read. */
    static const family unknown = {"", .type = {.kind = CHC_UNKNOWN}, .arguments = ignored_arguments, .optional = true};

    for (size_t i = 0; i < CHC_LENGTHOF(families); i++)
        if (families[i].name[0] == name.data[0] && chc_word_is(name, families[i].name))
            return &families[i];
    return &unknown;
}

static int
parse_whole(const char *text, size_t len, const chc_lexer *outer, chc_type *type, int depth)
{
    chc_lexer lexer = {text, text, text + len, outer->arena, outer->err};

    CHC_TRY(parse_type(&lexer, type, depth));
    return chc_lex_peek(&lexer) < 0 ? CHC_OK : chc_lex_fail(&lexer, "the end");
}

static int
parse_type(chc_lexer *lexer, chc_type *type, int depth)
{
    chc_bytes name = chc_lex_word(lexer);

    if (depth > CHC_MAX_TYPE_DEPTH)
        return chc_fail(lexer->err, CHC_ERR_LIMIT, "type is nested more than %d deep", CHC_MAX_TYPE_DEPTH);
    if (name.len == 0)
        return chc_lex_fail(lexer, "a type");

    const family *found = find_family(name);

    *type = found->type;
    if (found->definition != NULL)
        CHC_TRY(parse_whole(found->definition, strlen(found->definition), lexer, type, depth));
    else if (found->arguments != NULL && (!found->optional || chc_lex_peek(lexer) == '('))
    {
        CHC_TRY(chc_lex_expect(lexer, '('));
        CHC_TRY(found->arguments(lexer, type, depth));
        CHC_TRY(chc_lex_expect(lexer, ')'));
        name.len = (size_t) (lexer->pos - name.data);
    }
    type->name = name;
    return CHC_OK;
}

int
chc_parse_type(chc_bytes name, chc_arena *arena, chc_type *type, chc_error *err)
{
    char *copy;

    CHC_NEW(copy, arena, name.len, err);
    memcpy(copy, name.data, name.len);
    return parse_whole(copy, name.len, &(chc_lexer){.arena = arena, .err = err}, type, 1);
}

const chc_type *
chc_type_unwrap(const chc_type *type)
{
    while (type->kind == CHC_NULLABLE || type->kind == CHC_LOW_CARDINALITY)
        type = type->children;
    return type;
}

bool
chc_type_is_nullable(const chc_type *type)
{
    while (type->kind == CHC_LOW_CARDINALITY)
        type = type->children;
    return type->kind == CHC_NULLABLE || chc_type_is_union(type);
}

bool
chc_type_is_scalar(const chc_type *type)
{
    return chc_type_unwrap(type)->kind < CHC_NULLABLE;
}

bool
chc_type_is_readable(const chc_type *type)
{
    if (type->kind == CHC_UNKNOWN || type->kind == CHC_QBIT || type->kind == CHC_AGGREGATE_FUNCTION)
        return false;
    for (size_t i = 0; i < type->nchildren; i++)
        if (!chc_type_is_readable(&type->children[i]))
            return false;
    return true;
}
