/*
 * text.c: the rules for string functions.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "deparse/call.h"
#include "deparse/collation.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/json.h"

#define MAX_PADDED_LENGTH 10000

static Value
text_value(const char *sql)
{
    return new_value(sql, TEXTOID, false);
}

/* A length or a position. */
Value
write_count(const Call *call)
{
    return exact_value(write_pattern(call).sql, 0, MaxAllocSize, false);
}

/* Its text as a cast gives it. */
static const char *
printed(Value value)
{
    if (value.family == FAMILY_BOOLEAN)
        return spell("multiIf($1, 'true', NOT $1, 'false', NULL)", value.sql);
    return value.family & (FAMILY_INTEGER | FAMILY_UUID) ? spell("toString($1)", value.sql) : value.sql;
}

Value
write_text_cast(const Call *call)
{
    return new_value(printed(call->args[0]), TEXTOID, call->args[0].family == FAMILY_BOOLEAN);
}

Value
write_varchar_cast(const Call *call)
{
    int32 length = constant_int(call->scope, call->args[1], "the length") - VARHDRSZ;

    if (length < 0 || !constant_int(call->scope, call->args[2], "the kind of cast"))
        return refuse(call->scope, "the cast is not explicit");
    return text_value(psprintf("leftUTF8(%s, %d)", call->args[0].sql, length));
}

/* PostgreSQL also takes spaces and, in some versions, other bases. It is left to say what is wrong with the rest. */
Value
write_parsed(const Call *call)
{
    Value text = call->args[0];

    if (text.printed != NULL)
        return cast_json_scalar(call->scope, *text.printed, call->type);
    if (family_of(call->type) != FAMILY_INTEGER)
        return refuse(call->scope, "text is parsed only as an integer");

    Value number = exact_value(spell("toInt64OrZero($1)", text.sql), -1e18L, 1e18L, text.nullable);

    fail_if(call->scope, spell("NOT match($1, '^-?[0-9]{1,18}$2')", text.sql, "$"), DOUBT);
    return exact_checked(call->scope, number, call->type);
}

/* Both leave out NULLs, which ClickHouse's concat does not. */
Value
write_concat(const Call *call)
{
    bool has_separator = strcmp(call->name, "concat_ws") == 0;
    const char *separator = has_separator ? constant_text(call->scope, call->args[0], "the separator") : "";
    List *items = NIL;

    for (int i = has_separator; i < call->nargs; i++)
        items = lappend(items, (char *) printed(call->args[i]));
    return text_value(spell("arrayStringConcat(arrayFilter($1 -> isNotNull($1), [$2]), $3)", fresh_name(call->scope),
                            join_strings(items, ", "), text_literal(separator)));
}

static Value
at_least(Value value, int floor)
{
    if (value.low < floor)
        value.sql = psprintf("if(%s < %d, %d, %s)", value.sql, floor, floor, exact_in_bits(value, 64));
    return exact_value(value.sql, Max(value.low, floor), Max(value.high, floor), value.nullable);
}

/* Positions before the first count towards the length. In ClickHouse they count from the end. */
Value
write_substring(const Call *call)
{
    Scope *scope = call->scope;
    Value text = call->args[0], from = call->args[1];
    Value start = at_least(from, 1);

    if (call->nargs == 2)
        return text_value(spell("substringUTF8($1, $2)", text.sql, start.sql));

    Value length = call->args[2];

    if (length.low < 0)
        fail_if(scope, spell("($1 < 0 AND isNotNull($2) AND isNotNull($3))", length.sql, text.sql, from.sql),
                "22011:negative substring length not allowed");
    if (from.low < 1)
        length = exact_subtract(scope, exact_add(scope, from, length), start);
    return text_value(spell("substringUTF8($1, $2, $3)", text.sql, start.sql, at_least(length, 0).sql));
}

/* PostgreSQL negates the count, which overflows for the smallest. */
Value
write_right(const Call *call)
{
    if (call->args[1].low <= PG_INT32_MIN)
        doubt_if(call->scope, spell("$1 = -2147483648", call->args[1].sql));
    return write_pattern(call);
}

Value
write_split_part(const Call *call)
{
    Value text = call->args[0];

    if (*constant_text(call->scope, call->args[1], "the delimiter") == '\0' ||
        constant_int(call->scope, call->args[2], "the position") == 0)
        return refuse(call->scope, "the delimiter is empty or the position is zero");

    const char *part = spell("splitByString($1, ifNull($2, ''))[$3]", call->args[1].sql, text.sql, call->args[2].sql);

    return text_value(text.nullable ? spell("if($1, NULL, $2)", is_null(text), part) : part);
}

/* ClickHouse trims bytes. */
Value
write_trim(const Call *call)
{
    const char *function = *call->name == 'b' ? "trimBoth" : *call->name == 'l' ? "trimLeft" : "trimRight";
    const char *characters = call->nargs > 1 ? constant_text(call->scope, call->args[1], "the set to trim") : " ";

    if (!pg_is_ascii(characters) || *characters == '\0')
        return refuse(call->scope, "the set to trim is empty or not ASCII");
    return text_value(
        spell(call->nargs > 1 ? "$1($2, $3)" : "$1($2)", function, call->args[0].sql, text_literal(characters)));
}

Value
write_pad(const Call *call)
{
    int32 length = constant_int(call->scope, call->args[1], "the length");
    const char *fill = call->nargs > 2 ? constant_text(call->scope, call->args[2], "the fill") : " ";

    if (length < 1 || length > MAX_PADDED_LENGTH || *fill == '\0')
        return refuse(call->scope, "the fill is empty, or the length is not from 1 to %d", MAX_PADDED_LENGTH);
    return text_value(spell(*call->name == 'l' ? "leftPadUTF8($1, $2, $3)" : "rightPadUTF8($1, $2, $3)",
                            call->args[0].sql, call->args[1].sql, text_literal(fill)));
}

/* ClickHouse's lower and upper change only ASCII. The rest is translated by PostgreSQL's own table. */
Value
write_letter_case(const Call *call)
{
    Scope *scope = call->scope;
    const CaseMap *map = case_map(scope, call->collation, *call->name == 'u');
    const char *text = call->args[0].sql;
    const char *sql = spell("$1($2)", call->name, text);
    List *from = NIL, *to = NIL, *doubtful = list_copy(map->contextual);
    ListCell *before, *after;

    forboth(before, map->from, after, map->to)
    {
        if (pg_mbstrlen(lfirst(after)) != 1)
            doubtful = lappend(doubtful, lfirst(before));
        else
        {
            from = lappend(from, lfirst(before));
            to = lappend(to, lfirst(after));
        }
    }
    if (doubtful != NIL)
        doubt_if(scope, spell("(length($1) != lengthUTF8($1) AND match($1, $2))", text,
                              named_constant(scope, spell("'[$1]'", join_strings(doubtful, "")))));
    if (from == NIL)
        return text_value(sql);
    return text_value(spell("if(length($1) = lengthUTF8($1), $2, translateUTF8(toValidUTF8($2), $3, $4))", text, sql,
                            named_constant(scope, text_literal(join_strings(from, ""))),
                            named_constant(scope, text_literal(join_strings(to, "")))));
}
