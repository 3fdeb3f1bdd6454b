/*
 * binary_type.c: spell a binary type as a name, for the one parser of types.
 */
#include "native/binary_type.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * For each code, the name with a letter after a % for each argument that follows the code:
 *
 *   t  a type           b  a byte           1, 2  a signed number of so many bytes    v  a varint
 *   q  a quoted string  n  a quoted name    s     a string as it is                   i  the unit of an Interval
 *   0  a zero byte      _  a string, dropped      -  a varint, dropped                .  a byte, dropped
 *
 * [...] is a count, and that many of what is between, separated by commas. <...> is the same without commas.
 */
static const char *const spellings[] = {
    [CHC_BINARY_NOTHING] = "Nothing",
    [0x01] = "UInt8",
    [0x02] = "UInt16",
    [0x03] = "UInt32",
    [0x04] = "UInt64",
    [0x05] = "UInt128",
    [0x06] = "UInt256",
    [0x07] = "Int8",
    [0x08] = "Int16",
    [0x09] = "Int32",
    [0x0a] = "Int64",
    [0x0b] = "Int128",
    [0x0c] = "Int256",
    [0x0d] = "Float32",
    [0x0e] = "Float64",
    [0x0f] = "Date",
    [0x10] = "Date32",
    [0x11] = "DateTime",
    [0x12] = "DateTime(%q)",
    [0x13] = "DateTime64(%b)",
    [0x14] = "DateTime64(%b, %q)",
    [0x15] = "String",
    [0x16] = "FixedString(%v)",
    [0x17] = "Enum8([%q = %1])",
    [0x18] = "Enum16([%q = %2])",
    [0x19] = "Decimal(%b, %b)",
    [0x1a] = "Decimal(%b, %b)",
    [0x1b] = "Decimal(%b, %b)",
    [0x1c] = "Decimal(%b, %b)",
    [0x1d] = "UUID",
    [0x1e] = "Array(%t)",
    [0x1f] = "Tuple([%t])",
    [0x20] = "Tuple([%n %t])",
    [0x22] = "Interval%i",
    [0x23] = "Nullable(%t)",
    [0x26] = "%t", /* LowCardinality */
    [0x27] = "Map(%t, %t)",
    [0x28] = "IPv4",
    [0x29] = "IPv6",
    [0x2a] = "Variant([%t])",
    [0x2b] = "Dynamic%.",
    [0x2c] = "%s", /* the geo types */
    [0x2d] = "Bool",
    [0x2e] = "%_<%.%->[%t]", /* SimpleAggregateFunction, whose parameters are whole numbers */
    [0x2f] = "Nested([%n %t])",
    [0x30] = "JSON(%0%-%.[%n %t]<%_><%_>)",
    [0x31] = "BFloat16",
    [0x32] = "Time",
    [0x34] = "Time64(%b)",
};

static const char *const interval_units[] = {"Nanosecond", "Microsecond", "Millisecond", "Second",  "Minute", "Hour",
                                             "Day",        "Week",        "Month",       "Quarter", "Year"};

typedef struct speller
{
    chc_input *in;
    chc_arena *arena;
    chc_error *err;
    char *text;
    size_t len;
} speller;

static int spell_type(speller *out, int depth);

static int
put(speller *out, const char *bytes, size_t len)
{
    CHC_EXTEND(out->text, out->len, len, out->arena, out->err);
    memcpy(out->text + out->len, bytes, len); // NOLINT(clang-analyzer-core.NonNullParamChecker): it has room
    out->len += len;
    return CHC_OK;
}

static int
put_number(speller *out, int64_t number)
{
    char digits[24];

    return put(out, digits, (size_t) snprintf(digits, sizeof(digits), "%" PRId64, number));
}

static int
spell_string(speller *out, char letter)
{
    const char *quote = letter == 'q' ? "'" : "`";
    chc_bytes string;

    CHC_TRY(chc_take_string(out->in, &string, out->err));
    if (letter == '_' || letter == 's')
        return put(out, string.data, letter == 's' ? string.len : 0);
    CHC_TRY(put(out, quote, 1));
    for (const char *at = string.data; at < string.data + string.len; at++)
    {
        CHC_TRY(put(out, "\\", *at == *quote || *at == '\\'));
        CHC_TRY(put(out, at, 1));
    }
    return put(out, quote, 1);
}

static int
spell_argument(speller *out, char letter, int depth)
{
    uint64_t number;
    uint8_t *bytes;

    if (letter == 't')
        return spell_type(out, depth + 1);
    if (strchr("qns_", letter) != NULL)
        return spell_string(out, letter);
    if (letter == 'v' || letter == '-')
    {
        CHC_TRY(chc_take_varint(out->in, &number, out->err));
        return letter == 'v' ? put_number(out, (int64_t) number) : CHC_OK;
    }
    CHC_TRY(chc_take(out->in, 1, letter == '2' ? 2 : 1, &bytes, out->err));
    if (letter == 'b' || letter == '1' || letter == '2')
        return put_number(out, letter == 'b' ? *bytes : letter == '1' ? (int8_t) *bytes : (int16_t) chc_load16(bytes));
    if (letter == 'i' && *bytes < CHC_LENGTHOF(interval_units))
        return put(out, interval_units[*bytes], strlen(interval_units[*bytes]));
    if (letter == '.' || (letter == '0' && *bytes == 0))
        return CHC_OK;
    return chc_fail(out->err, CHC_ERR_UNSUPPORTED, "unknown argument 0x%02x of a binary type", *bytes);
}

/* Follows a spelling from `at` to its end or that of its list. */
static int
spell(speller *out, const char *at, int depth)
{
    for (; *at != '\0' && *at != ']' && *at != '>'; at++)
    {
        uint64_t count;

        if (*at != '[' && *at != '<')
        {
            CHC_TRY(*at == '%' ? spell_argument(out, *++at, depth) : put(out, at, 1));
            continue;
        }
        CHC_TRY(chc_take_varint(out->in, &count, out->err));
        for (uint64_t i = 0; i < count; i++)
        {
            CHC_TRY(put(out, ", ", i > 0 && *at == '[' ? 2 : 0));
            CHC_TRY(spell(out, at + 1, depth));
        }
        at += strcspn(at, "]>");
    }
    return CHC_OK;
}

static int
spell_type(speller *out, int depth)
{
    uint8_t *code;

    if (depth > CHC_MAX_TYPE_DEPTH)
        return chc_fail(out->err, CHC_ERR_LIMIT, "type is nested more than %d deep", CHC_MAX_TYPE_DEPTH);
    CHC_TRY(chc_take(out->in, 1, 1, &code, out->err));
    if (*code >= CHC_LENGTHOF(spellings) || spellings[*code] == NULL)
        return chc_fail(out->err, CHC_ERR_UNSUPPORTED, "cannot read values of the binary type 0x%02x", *code);
    return spell(out, spellings[*code], depth);
}

int
chc_take_binary_type(chc_input *in, chc_arena *arena, chc_type *type, chc_error *err)
{
    speller out = {.in = in, .arena = arena, .err = err};

    CHC_TRY(spell_type(&out, 1));
    return chc_parse_type((chc_bytes){out.text, out.len}, arena, type, err);
}
