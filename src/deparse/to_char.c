/*
 * to_char.c: format a timestamp, by the patterns that are plain numbers.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/datetime.h"

#include "deparse/call.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/time.h"

#define SEPARATORS " -/:.,_"

static const struct
{
    const char *name;
    int unit, width;
} patterns[] = {
    {"YYYY", DTK_YEAR, 4}, {"IYYY", DTK_ISOYEAR, 4}, {"Q", DTK_QUARTER, 1}, {"MM", DTK_MONTH, 2},  {"IW", DTK_WEEK, 2},
    {"DD", DTK_DAY, 2},    {"HH24", DTK_HOUR, 2},    {"MI", DTK_MINUTE, 2}, {"SS", DTK_SECOND, 2},
};

/* Takes one pattern, a run of separators, or text in quotes. */
static const char *
next_piece(Scope *scope, Value timestamp, const char **at)
{
    bool is_quoted = **at == '"';
    size_t length = is_quoted ? strcspn(*at + 1, "\"\\") : strspn(*at, SEPARATORS);
    const char *text = pnstrdup(*at + is_quoted, length);

    if (is_quoted ? (*at)[length + 1] == '"' : length > 0)
    {
        *at += length + (is_quoted ? 2 : 0);
        return text_literal(text);
    }
    for (size_t i = 0; i < lengthof(patterns); i++)
    {
        if (strncmp(*at, patterns[i].name, strlen(patterns[i].name)) != 0)
            continue;
        *at += strlen(patterns[i].name);
        return psprintf("leftPad(toString(%s), %d, '0')", field_of(scope, timestamp, patterns[i].unit).sql,
                        patterns[i].width);
    }
    return refuse(scope, "the format has a pattern that is not a plain number").sql;
}

Value
write_to_char(const Call *call)
{
    Scope *scope = call->scope;
    const char *at = constant_text(scope, call->args[1], "the format");
    Value timestamp = cast_time(scope, call->args[0], TIMESTAMPOID);
    List *pieces = list_make1("''");

    if (*at == '\0' || strstr(at, "DDD") != NULL || strstr(at, "SSSS") != NULL)
        return refuse(scope, "the format is empty, or has a pattern for days of the year or seconds of the day");
    doubt_if(scope, exact_outside(date_of(scope, timestamp), exact_integer(YEAR_1), exact_integer(YEAR_10000 - 1)));
    while (*at != '\0' && check_size(scope, llast(pieces)))
        pieces = lappend(pieces, (char *) next_piece(scope, timestamp, &at));
    return new_value(spell("concat($1)", join_strings(pieces, ", ")), TEXTOID, false);
}
