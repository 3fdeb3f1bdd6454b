/*
 * test_type.c: type names.
 */
#include <stdlib.h>

#include "check.h"
#include "native/type.h"
#include "support.h"

static chc_arena arena = {.allocator = &allocator};

static const chc_type *
parse(const char *name)
{
    static chc_type type;

    CHECK(chc_parse_type(bytes_of(name), &arena, &type, &err) == CHC_OK);
    return &type;
}

static int
status_of(const char *name, size_t len)
{
    chc_type type;
    int status = chc_parse_type((chc_bytes){name, len}, &arena, &type, &err);

    chc_arena_free(&arena);
    return status;
}

static const struct
{
    const char *name;
    chc_kind kind;
    size_t width, nchildren;
} samples[] = {
    {"UInt8", CHC_UINT8, 1, 0},
    {"Int256", CHC_INT256, 32, 0},
    {"BFloat16", CHC_BFLOAT16, 2, 0},
    {"Decimal(9, 2)", CHC_DECIMAL, 4, 0},
    {"Decimal(10, 0)", CHC_DECIMAL, 8, 0},
    {"Decimal(19,19)", CHC_DECIMAL, 16, 0},
    {"Decimal(39, 1)", CHC_DECIMAL, 32, 0},
    {"Decimal128(5)", CHC_DECIMAL, 16, 0},
    {"FixedString(300)", CHC_FIXED_STRING, 300, 0},
    {"DateTime", CHC_DATETIME, 4, 0},
    {"DateTime('Asia/Tokyo')", CHC_DATETIME, 4, 0},
    {"DateTime64(9, 'UTC')", CHC_DATETIME64, 8, 0},
    {"Time64(3)", CHC_TIME, 8, 0},
    {"IntervalQuarter", CHC_INTERVAL_MONTHS, 8, 0},
    {"Enum16('a' = -32768, 'b' = 32767)", CHC_ENUM, 2, 0},
    {"LowCardinality(Nullable(String))", CHC_LOW_CARDINALITY, 0, 1},
    {"Array(Array(Nothing))", CHC_ARRAY, 0, 1},
    {"Map(String, Array(IPv6))", CHC_MAP, 0, 1},
    {"Tuple()", CHC_TUPLE, 0, 0},
    {"Tuple(Int8, DateTime('UTC'), UUID)", CHC_TUPLE, 0, 3},
    {"Tuple(\n    a Int8,\n    `b c` String)", CHC_TUPLE, 0, 2},
    {"Nested(a Int8, b Array(String))", CHC_ARRAY, 0, 1},
    {"Variant(Array(UInt8), String, UInt64)", CHC_VARIANT, 0, 3},
    {"Dynamic", CHC_DYNAMIC, 0, 0},
    {"Dynamic(max_types=3)", CHC_DYNAMIC, 0, 0},
    {"JSON", CHC_JSON, 0, 0},
    {"QBit(Float32, 768)", CHC_QBIT, 0, 1},
    {"AggregateFunction(count)", CHC_AGGREGATE_FUNCTION, 0, 0},
    {"AggregateFunction(1, sumMapFiltered([1, 2]), Array(UInt8), Array(UInt8))", CHC_AGGREGATE_FUNCTION, 0, 2},
    {"SimpleAggregateFunction(groupArrayArray(5), Array(String))", CHC_ARRAY, 0, 1},
    {"SimpleAggregateFunction(sum, UInt64)", CHC_UINT64, 8, 0},
    {"Point", CHC_TUPLE, 0, 2},
    {"MultiPolygon", CHC_ARRAY, 0, 1},
    {"Geometry", CHC_VARIANT, 0, 6},
    {"Object('json')", CHC_UNKNOWN, 0, 0},
    {"Future(a(b, ')'), [1, 2])", CHC_UNKNOWN, 0, 0},
};

TEST(kinds_and_widths)
{
    for (size_t i = 0; i < CHC_LENGTHOF(samples); i++)
    {
        const chc_type *type = parse(samples[i].name);

        CHECK(type->kind == samples[i].kind && type->width == samples[i].width);
        CHECK(type->nchildren == samples[i].nchildren && bytes_are(type->name, samples[i].name));
    }
    chc_arena_free(&arena);
}

TEST(arguments)
{
    const chc_type *type = parse("Nullable(Decimal(38, 10))");

    CHECK(chc_type_is_nullable(type) && chc_type_unwrap(type)->precision == 38 && type->children->scale == 10);
    CHECK(bytes_are(type->children->name, "Decimal(38, 10)"));
    type = parse("DateTime64(3, 'Europe/Berlin')");
    CHECK(type->scale == 3 && bytes_are(type->timezone, "Europe/Berlin") && !chc_type_is_nullable(type));
    type = parse("AggregateFunction(quantiles(0.5, 0.9), Float64)");
    CHECK(bytes_are(type->function, "quantiles(0.5, 0.9)") && type->children->kind == CHC_FLOAT64);
    type = parse("Polygon");
    CHECK(type->children->children->children[1].kind == CHC_FLOAT64);
    chc_arena_free(&arena);
}

TEST(enum_labels_are_unescaped)
{
    const chc_type *type = parse("Enum8('won\\'t' = -128, 'a\\\\b' = 2, 'x = 1, (y)' = 3, '\\0\\n' = 4, '' = 5, "
                                 "'it''s \"`' = 127)");

    CHECK(type->nlabels == 6 && type->labels[0].value == -128 && type->labels[5].value == 127);
    CHECK(bytes_are(type->labels[0].text, "won't") && bytes_are(type->labels[1].text, "a\\b"));
    CHECK(bytes_are(type->labels[2].text, "x = 1, (y)") && bytes_are(type->labels[4].text, ""));
    CHECK(type->labels[3].text.len == 2 && memcmp(type->labels[3].text.data, "\0\n", 2) == 0);
    CHECK(bytes_are(type->labels[5].text, "it's \"`"));
    chc_arena_free(&arena);
}

TEST(field_names)
{
    const chc_type *type = parse("Tuple(String String, `a\\`.b` Tuple(Date, Date), x.y Date)");

    CHECK(bytes_are(type->children[0].field, "String") && bytes_are(type->children[1].field, "a`.b"));
    CHECK(type->children[1].children[0].field.data == NULL && bytes_are(type->children[2].field, "x.y"));
    type = parse("Nested(n Nullable(Int32))");
    CHECK(type->children->kind == CHC_TUPLE && bytes_are(type->children->children->field, "n"));
    type = parse("JSON(max_dynamic_paths=3, `SKIP` Int8, a.b UInt8, `c d`.e String, SKIP `x.y`, SKIP REGEXP 'a(b')");
    CHECK(type->nchildren == 3 && bytes_are(type->children[0].field, "SKIP"));
    CHECK(bytes_are(type->children[1].field, "a.b") && bytes_are(type->children[2].field, "c d.e"));
    chc_arena_free(&arena);
}

TEST(malformed_names)
{
    static const char *const names[] = {"",
                                        "Array",
                                        "Array()",
                                        "Array(Int8",
                                        "Array(Int8))",
                                        "Array(Int8, Int8)",
                                        "Int8(3)",
                                        "Map(String)",
                                        "FixedString(0)",
                                        "FixedString(99999999999999999999)",
                                        "Decimal(77, 0)",
                                        "Decimal(5, 6)",
                                        "Decimal(5, -1)",
                                        "DateTime64(10)",
                                        "DateTime('UTC)",
                                        "DateTime('UTC\\",
                                        "Enum8('a' = 128)",
                                        "Enum8('a')",
                                        "Tuple(a Int8,)",
                                        "Nested(Int8)",
                                        "Tuple(a Int8, Int8)",
                                        "Nullable(Nullable(Int8))",
                                        "Nullable(LowCardinality(String))",
                                        "Nullable(Dynamic)",
                                        "LowCardinality(Array(Int8))",
                                        "Future((",
                                        "Int8 Int8"};

    for (size_t i = 0; i < CHC_LENGTHOF(names); i++)
        CHECK(status_of(names[i], strlen(names[i])) == CHC_ERR_PROTOCOL);
}

static int
status_at_depth(int depth)
{
    chc_output name = new_output();

    for (int i = 1; i < depth; i++)
        chc_put(&name, "Array(", 6);
    chc_put(&name, "Int8", 4);
    for (int i = 1; i < depth; i++)
        chc_put(&name, ")", 1);

    int status = status_of((const char *) name.chunk->data, name.len);

    chc_output_free(&name);
    return status;
}

TEST(nesting_is_limited)
{
    CHECK(status_at_depth(CHC_MAX_TYPE_DEPTH) == CHC_OK);
    CHECK(status_at_depth(CHC_MAX_TYPE_DEPTH + 1) == CHC_ERR_LIMIT);
    CHECK(status_at_depth(100000) == CHC_ERR_LIMIT);
}

TEST(damaged_names_parse_or_fail_cleanly)
{
    static const char alphabet[] = "()'`\"\\,=. -9aA[]\0\xff";

    for (int round = 0; round < 20000; round++)
    {
        const char *sample = samples[random_below(CHC_LENGTHOF(samples))].name;
        size_t len = 1 + random_below(strlen(sample));
        char name[100];

        memcpy(name, sample, len);
        for (uint64_t changes = random_below(3); changes > 0; changes--)
            name[random_below(len)] = alphabet[random_below(sizeof(alphabet))];

        int status = status_of(name, len);

        CHECK(status == CHC_OK || status == CHC_ERR_PROTOCOL);
    }
}
