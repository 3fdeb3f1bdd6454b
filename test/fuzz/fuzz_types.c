/*
 * fuzz_types.c: type names and binary types. What is accepted is within the ranges that decoders rely on, and the name
 * of each part parses to that part.
 *
 * An input is a byte that says which of three things the rest is: a name, a binary type, or a text to be quoted.
 */
#include "harness.h"
#include "native/binary_type.h"
#include "native/lexer.h"
#include "walk.h"

enum
{
    NAME,
    BINARY,
    QUOTED,
    MODES,
};

static const Budget budget = {.memory = 4096, .calls = 256};

static void
check_ranges(const chc_type *type)
{
    bool is_box = type->kind == CHC_NULLABLE || type->kind == CHC_LOW_CARDINALITY;

    CHECK((type->width > 0) == (type->kind < CHC_NULLABLE && type->kind != CHC_STRING && type->kind != CHC_UNKNOWN));
    CHECK(type->scale >= 0 && type->scale <= (type->kind == CHC_DECIMAL ? type->precision : 9));
    CHECK(type->kind != CHC_DECIMAL || (type->precision >= 1 && type->precision <= CHC_MAX_DECIMAL_DIGITS));
    CHECK(!(is_box || chc_type_is_list(type)) || type->nchildren == 1);
    CHECK(type->kind != CHC_NULLABLE || !chc_type_is_nullable(type->children));
    CHECK(type->kind != CHC_LOW_CARDINALITY || chc_type_is_scalar(type));
    CHECK(type->kind != CHC_MAP || type->children->nchildren == 2);
    CHECK(type->kind != CHC_VARIANT || type->nchildren <= CHC_MAX_VARIANTS);
    for (size_t i = 0; i < type->nlabels; i++)
        CHECK(type->labels[i].value ==
              (type->width == 1 ? (int8_t) type->labels[i].value : (int16_t) type->labels[i].value));
    for (size_t i = 0; type->kind == CHC_TUPLE && i < type->nchildren; i++)
        CHECK((type->children[i].field.data != NULL) == chc_type_has_names(type));
    for (size_t i = 0; type->kind == CHC_JSON && i < type->nchildren; i++)
        CHECK(chc_typed_path(type, type->children[i].field) != NULL);
}

/* Of everything but its own field name. */
static uint64_t
digest_type(const chc_type *type)
{
    const uint64_t numbers[] = {type->kind, type->width, type->is_signed, type->precision, type->scale, type->multiple};
    uint64_t digest = digest_bytes(0, (chc_bytes){(const char *) numbers, sizeof(numbers)});

    digest = digest_bytes(digest_bytes(digest_bytes(digest, type->name), type->timezone), type->function);
    for (size_t i = 0; i < type->nlabels; i++)
        digest = digest_number(digest_bytes(digest, type->labels[i].text), (uint64_t) type->labels[i].value);
    for (size_t i = 0; i < type->nchildren; i++)
        digest = digest_number(digest_bytes(digest, type->children[i].field), digest_type(&type->children[i]));
    return digest;
}

/* The Tuple in a Map or Nested was never written, and so has no full name. */
static void
check_type(const chc_type *type, int depth)
{
    chc_arena arena = {.allocator = &allocator};
    chc_type again;

    CHECK(depth <= 2 * CHC_MAX_TYPE_DEPTH);
    check_ranges(type);
    if (!chc_word_is(type->name, "Tuple"))
        CHECK(chc_parse_type(type->name, &arena, &again, &err) == CHC_OK && digest_type(&again) == digest_type(type));
    chc_arena_free(&arena);
    for (size_t i = 0; i < type->nchildren; i++)
    {
        CHECK(!chc_type_is_readable(type) || chc_type_is_readable(&type->children[i]));
        check_type(&type->children[i], depth + 1);
    }
}

static void
fuzz_name(chc_bytes name, chc_arena *arena)
{
    chc_type type;
    int status = COUNTED(chc_parse_type(name, arena, &type, &err));

    CHECK(status == CHC_OK || status == CHC_ERR_PROTOCOL || status == CHC_ERR_LIMIT);
    if (status == CHC_OK)
        check_type(&type, 1);
}

/* native/row_binary.c relies on this: an encoding means the same whatever follows it, and none starts another. */
static void
fuzz_binary(chc_bytes bytes, chc_arena *arena)
{
    chc_input in = chc_input_from_bytes(bytes);
    chc_arena scratch = {.allocator = &allocator};
    chc_type type, again;

    if (COUNTED(chc_take_binary_type(&in, arena, &type, &err)) != CHC_OK)
        return;
    check_type(&type, 1);

    chc_input exact = chc_input_from_bytes((chc_bytes){bytes.data, in.taken});
    chc_input cut = chc_input_from_bytes((chc_bytes){bytes.data, in.taken - 1});

    CHECK(chc_take_binary_type(&exact, &scratch, &again, &err) == CHC_OK && digest_type(&again) == digest_type(&type));
    CHECK(chc_take_binary_type(&cut, &scratch, &again, &err) == CHC_ERR_PROTOCOL);
    chc_arena_free(&scratch);
}

/* Any text survives being spelled and parsed, as the field and the label in Tuple(text Enum8(text = 1)). */
static void
fuzz_quoted(chc_bytes text, chc_arena *arena)
{
    chc_output encoding = new_output();
    chc_type type;

    chc_put(&encoding, "\x20\x01", 2);
    chc_put_bytes(&encoding, text);
    chc_put(&encoding, "\x17\x01", 2);
    chc_put_bytes(&encoding, text);
    chc_put(&encoding, "\x01", 1);

    chc_input in = chc_input_from_bytes(contents(&encoding));

    CHECK(COUNTED(chc_take_binary_type(&in, arena, &type, &err)) == CHC_OK);
    CHECK(type.nchildren == 1 && chc_compare_bytes(type.children->field, text) == 0);
    CHECK(type.children->nlabels == 1 && chc_compare_bytes(type.children->labels->text, text) == 0);
    chc_output_free(&encoding);
}

void
run_target(chc_bytes input)
{
    static void (*const modes[])(chc_bytes,
                                 chc_arena *) = {[NAME] = fuzz_name, [BINARY] = fuzz_binary, [QUOTED] = fuzz_quoted};
    chc_arena arena = {.allocator = &metered};
    size_t mode = take_option(&input) % MODES;

    start_meter(budget, input.len, NULL);
    modes[mode](input, &arena);
    chc_arena_free(&arena);
    stop_meter();
}

void
make_seeds(void)
{
    static const char *const names[] = {
        "Map(LowCardinality(Nullable(FixedString(3))), Array(Decimal(38, 10)))",
        "Tuple(a Enum8('it\\'s' = -1, '''' = 2), `b c`.d DateTime64(3, 'UTC'), e Nested(f Geometry))",
        "JSON(max_dynamic_paths=3, a.b Variant(Time64(3), Decimal32(1)), c Dynamic(max_types=1), SKIP REGEXP 'a(')",
        "Tuple(AggregateFunction(1, f([1, 2]), QBit(Float32, 8)), SimpleAggregateFunction(sum, Int8), Future(1))",
    };

    for (size_t i = 0; i < CHC_LENGTHOF(names); i++)
        save_seed((chc_bytes){&(char){NAME}, 1}, bytes_of(names[i]));
    for (char code = 0; code <= 0x34; code++)
        save_seed((chc_bytes){(char[]){BINARY, code}, 2}, (chc_bytes) CHC_BYTES("\1\1\1\1\1\1\1\0\0"));
    save_seed((chc_bytes){(char[]){BINARY, 0x30}, 2}, (chc_bytes) CHC_BYTES("\0\1\1\1\1a\1\1\1b\1\1c"));
    save_seed((chc_bytes){(char[]){BINARY, 0x17, '\x81', 2}, 4}, (chc_bytes){(char[2 * 257]){}, 2 * 257}); /* labels */
    save_seed((chc_bytes){&(char){QUOTED}, 1}, bytes_of("a'`\\n.\""));
}
