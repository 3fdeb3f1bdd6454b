/*
 * like.c: LIKE and ILIKE.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"

#include "deparse/call.h"
#include "deparse/collation.h"
#include "deparse/compare.h"
#include "deparse/constant.h"

#define MAX_REPLACEMENTS 64

/* A backslash escapes any character in PostgreSQL, but only a special one in ClickHouse. */
static const char *
remote_pattern(Scope *scope, const char *pattern)
{
    char *result = palloc(strlen(pattern) + 1);
    char *end = result;

    for (const char *at = pattern; *at != '\0'; *end++ = *at++)
    {
        if (*at != '\\')
            continue;
        if (*++at == '\0')
            return refuse(scope, "the pattern ends in its escape character").sql;
        if (strchr("%_\\", *at) != NULL)
            *end++ = '\\';
    }
    *end = '\0';
    return text_literal(result);
}

/* Whether it matters to the pattern that a character becomes these. */
static bool
is_seen_by(const char *pattern, const char *lowered)
{
    if (pg_mbstrlen(lowered) != 1 && strchr(pattern, '_') != NULL)
        return true;
    for (const char *at = lowered; *at != '\0'; at += pg_utf_mblen((const unsigned char *) at))
        if (strstr(pattern, pnstrdup(at, pg_utf_mblen((const unsigned char *) at))) != NULL)
            return true;
    return false;
}

/* PostgreSQL lowers both sides. Of the characters beyond ASCII, only those that the pattern can tell need lowering. */
static const char *
lowered_for(Scope *scope, const char *text, const char *pattern, Oid collation)
{
    const CaseMap *map = case_map(scope, collation, false);
    const char *sql = spell("lower($1)", text);
    int count = 0;
    ListCell *from, *to;

    foreach(from, map->contextual)
        if (strstr(pattern, lfirst(from)) != NULL || strstr(pattern, "σ") != NULL || strstr(pattern, "ς") != NULL)
            (void) refuse(scope, "the pattern has a letter whose case depends on its neighbours");
    forboth(from, map->from, to, map->to)
        if (is_seen_by(pattern, lfirst(to)) && count++ < MAX_REPLACEMENTS)
            sql = spell("replaceAll($1, $2, $3)", sql, text_literal(lfirst(from)), text_literal(lfirst(to)));
    if (count > MAX_REPLACEMENTS)
        (void) refuse(scope, "the pattern has too many different letters");
    return sql;
}

Value
write_like(const Call *call)
{
    const char *text = call->args[0].sql;
    const char *pattern = constant_text(call->scope, call->args[1], "the pattern");

    if (strchr(call->name, '*') != NULL && !is_refused(call->scope))
    {
        pattern = str_tolower(pattern, strlen(pattern), call->collation);
        text = lowered_for(call->scope, text, pattern, call->collation);
    }
    return new_value(
        spell(*call->name == '!' ? "($1 NOT LIKE $2)" : "($1 LIKE $2)", text, remote_pattern(call->scope, pattern)),
        BOOLOID, false);
}
