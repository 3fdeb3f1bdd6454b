/*
 * regex.c: translate a regular expression for RE2. Only whether it matches is asked, so it does not matter which
 * alternative each engine prefers. Whatever is not recognized here is refused, including what PostgreSQL rejects.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "common/string.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "deparse/call.h"
#include "deparse/collation.h"
#include "deparse/constant.h"

#define MAX_BOUND 255       /* PostgreSQL's */
#define MAX_REPETITIONS 500 /* of nested bounds, multiplied. RE2 takes 1,000 */
#define MAX_GROUP_DEPTH 50
#define MAX_PATTERN_BYTES 2000

typedef struct Translation
{
    const char *at;
    StringInfoData out;
    bool ignores_case;
    bool uses_digits, uses_classes; /* which may have members beyond ASCII */
    bool has_failed;
} Translation;

static const struct
{
    const char *name;
    char escape;
    const char *members;
} classes[] = {
    {"[:digit:]", 'd', "0-9"},     {"[:space:]", 's', "\\t-\\r "},   {"[:word:]", 'w', "0-9A-Za-z_"},
    {"[:alpha:]", '\0', "A-Za-z"}, {"[:alnum:]", '\0', "0-9A-Za-z"},
};

static int
fail(Translation *t)
{
    t->has_failed = true;
    t->at = "";
    return 1;
}

static bool
accept_text(Translation *t, const char *text)
{
    bool is_there = strncmp(t->at, text, strlen(text)) == 0;

    t->at += is_there ? strlen(text) : 0;
    return is_there;
}

/* The members of the class that comes next, or NULL. In brackets it has a name, and outside it may be negated. */
static const char *
accept_class(Translation *t, bool in_brackets, bool *is_negated)
{
    for (size_t i = 0; i < lengthof(classes); i++)
    {
        char escape[] = {'\\', classes[i].escape, '\0'};
        char negated[] = {'\\', (char) pg_ascii_toupper(classes[i].escape), '\0'};
        bool has_escape = classes[i].escape != '\0';

        *is_negated = has_escape && !in_brackets && accept_text(t, negated);
        if (*is_negated || (has_escape && accept_text(t, escape)) || (in_brackets && accept_text(t, classes[i].name)))
        {
            *(classes[i].escape == 'd' ? &t->uses_digits : &t->uses_classes) = true;
            return classes[i].members;
        }
    }
    return NULL;
}

static pg_wchar
take_character(Translation *t)
{
    static const char letters[] = "tnrfv", controls[] = "\t\n\r\f\v";

    if (accept_text(t, "\\"))
    {
        const char *letter = *t->at != '\0' ? strchr(letters, *t->at) : NULL;

        if (letter == NULL && (IS_HIGHBIT_SET(*t->at) || !ispunct((unsigned char) *t->at)))
            return fail(t);
        t->at++;
        return letter != NULL ? controls[letter - letters] : t->at[-1];
    }
    if (*t->at == '\0' || (t->ignores_case && IS_HIGHBIT_SET(*t->at)))
        return fail(t);

    pg_wchar code = utf8_to_unicode((const unsigned char *) t->at);

    t->at += pg_utf_mblen((const unsigned char *) t->at);
    return code;
}

static bool
is_ascii_letter(pg_wchar code)
{
    return (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
}

/* ClickHouse looks for plain substrings by a parser of its own, which knows few escapes. It leaves brackets alone. */
static void
put_range(Translation *t, pg_wchar first, pg_wchar last)
{
    appendStringInfo(&t->out, first == last ? "\\x{%x}" : "\\x{%x}-\\x{%x}", first, last);
    for (pg_wchar code = first; t->ignores_case && code <= last; code++)
        if (is_ascii_letter(code))
            appendStringInfoChar(&t->out, (char) (code ^ 0x20));
}

static void
translate_member(Translation *t, bool is_first)
{
    bool is_negated;
    const char *members = accept_class(t, true, &is_negated);

    if (members != NULL)
        appendStringInfoString(&t->out, members);
    else if (*t->at == '[' || (*t->at == '-' && !is_first && t->at[1] != ']'))
        (void) fail(t);
    else
    {
        pg_wchar first = take_character(t), last = first;

        if (*t->at == '-' && t->at[1] != ']' && accept_text(t, "-"))
            last = *t->at == '[' || *t->at == '-' || first == '-' ? (pg_wchar) fail(t) : take_character(t);
        if (last < first)
            (void) fail(t);
        put_range(t, first, last);
    }
}

static void
translate_brackets(Translation *t)
{
    appendStringInfoString(&t->out, accept_text(t, "^") ? "[^" : "[");
    translate_member(t, true);
    while (!t->has_failed && !accept_text(t, "]"))
        translate_member(t, false);
    appendStringInfoChar(&t->out, ']');
}

static void
translate_literal(Translation *t)
{
    const char *start = t->at;
    pg_wchar code = strchr("*+?{)", *t->at) != NULL ? (pg_wchar) fail(t) : take_character(t);

    if (code < 0x80 &&
        (is_ascii_letter(code) ? !t->ignores_case : isdigit((int) code) || strchr(" _/:,=@", (int) code)))
        appendStringInfoChar(&t->out, (char) code);
    else if (code >= 0x80 && (*t->at == '\0' || strchr("*?{", *t->at) == NULL))
        appendBinaryStringInfo(&t->out, start, (int) (t->at - start));
    else
    {
        appendStringInfoChar(&t->out, '[');
        put_range(t, code, code);
        appendStringInfoChar(&t->out, ']');
    }
}

static int
take_bound(Translation *t)
{
    char *end;
    long bound = isdigit((unsigned char) *t->at) ? strtol(t->at, &end, 10) : MAX_BOUND + 1;

    if (bound > MAX_BOUND)
        return fail(t);
    t->at = end;
    return (int) bound;
}

/* Returns how many copies it makes. */
static int
translate_quantifier(Translation *t)
{
    int min = 1, max = 1;

    if (*t->at != '\0' && strchr("*+?", *t->at) != NULL)
        appendStringInfoChar(&t->out, *t->at++);
    else if (accept_text(t, "{"))
    {
        min = max = take_bound(t);
        if (accept_text(t, ","))
            max = *t->at == '}' ? -1 : take_bound(t);
        if (!accept_text(t, "}") || (max >= 0 && max < min))
            return fail(t);
        appendStringInfo(&t->out, max < 0 ? "{%d,}" : "{%d,%d}", min, max);
    }
    else
        return 1;
    (void) accept_text(t, "?");
    return Max(Max(min, max), 1);
}

/* Up to the end or a closing parenthesis. Returns the most copies that it makes of anything. */
static int
translate_alternatives(Translation *t, int depth)
{
    int most = 1;

    while (*t->at != '\0' && (*t->at != ')' || depth == 0))
    {
        bool is_negated;
        const char *members = accept_class(t, false, &is_negated);
        int copies = 1;

        if (members != NULL)
            appendStringInfo(&t->out, "[%s%s]", is_negated ? "^" : "", members);
        else if (strchr("^$|", *t->at) != NULL)
        {
            appendStringInfoChar(&t->out, *t->at++);
            continue;
        }
        else if (accept_text(t, "."))
            appendStringInfoChar(&t->out, '.');
        else if (accept_text(t, "["))
            translate_brackets(t);
        else if (accept_text(t, "(?:") || accept_text(t, "("))
        {
            appendStringInfoChar(&t->out, '(');
            copies = depth < MAX_GROUP_DEPTH ? translate_alternatives(t, depth + 1) : fail(t);
            appendStringInfoChar(&t->out, accept_text(t, ")") ? ')' : (char) fail(t));
        }
        else
            translate_literal(t);
        copies *= translate_quantifier(t);
        most = copies > MAX_REPETITIONS ? fail(t) : Max(most, copies);
    }
    return most;
}

Value
write_regex(const Call *call)
{
    Scope *scope = call->scope;
    const char *text = call->args[0].sql;
    const char *flags = call->nargs > 2 ? constant_text(scope, call->args[2], "the flags") : "";
    Translation t = {.at = constant_text(scope, call->args[1], "the pattern"),
                     .ignores_case = strchr(call->name, '*') != NULL || strcmp(flags, "i") == 0};

    initStringInfo(&t.out);
    t.ignores_case |= accept_text(&t, "(?i)");
    if (strlen(t.at) > MAX_PATTERN_BYTES || (*flags != '\0' && strcmp(flags, "i") != 0))
        (void) fail(&t);
    (void) translate_alternatives(&t, 0);
    if (t.has_failed)
        return refuse(scope, "the regular expression has syntax on which PostgreSQL and RE2 may disagree");
    if (t.ignores_case)
        (void) case_map(scope, call->collation, false);
    if ((t.uses_classes && !classifies_only_ascii(call->collation)) ||
        (t.uses_digits && !has_only_ascii_digits(call->collation)))
        doubt_if(scope, spell("match($1, '[^ -~\\\\t-\\\\r]')", text));
    return new_value(
        spell(*call->name == '!' ? "(NOT match($1, $2))" : "match($1, $2)", text, text_literal(t.out.data)), BOOLOID,
        false);
}
