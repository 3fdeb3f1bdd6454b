/*
 * setting_list.c: parse a list of settings. Its messages quote no value, since one may be a secret.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "remote/quote.h"
#include "remote/setting_list.h"

#define SPACES " \t\n\r\f\v"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define MAX_INTEGER_DIGITS 18

static const char *
skip_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

static bool
has_custom_prefix(const char *name)
{
    return strncmp(name, "SQL_", strlen("SQL_")) == 0 || strncmp(name, "custom_", strlen("custom_")) == 0;
}

/* As in ClickHouse, a quote is doubled or follows a backslash. Returns the place after the last quote, or NULL. */
static const char *
read_quoted(const char *at, StringInfo value)
{
    for (at++; *at != '\0'; at++)
    {
        if (*at == '\'' && at[1] != '\'')
            return at + 1;
        if (*at == '\'' || (*at == '\\' && (at[1] == '\'' || at[1] == '\\')))
            at++;
        appendStringInfoChar(value, *at);
    }
    return NULL;
}

/* A custom setting has no type of its own, so the protocol puts one in the value. */
static const char *
with_type(const char *value, bool is_quoted)
{
    const char *digits = value + (*value == '-');
    size_t ndigits = strspn(digits, DIGITS);
    StringInfoData literal;

    if (!is_quoted && ndigits > 0 && ndigits <= MAX_INTEGER_DIGITS && digits[ndigits] == '\0')
        return psprintf("%s_%s", *value == '-' ? "Int64" : "UInt64", value);
    initStringInfo(&literal);
    append_literal(&literal, value);
    return literal.data;
}

/* Moves *text to the comma or the end that follows the setting. */
static const char *
read_setting(const char **text, chc_setting *setting)
{
    const char *at = *text;
    size_t len = strspn(at, NAME_CHARACTERS);
    StringInfoData value;

    if (len == 0 || strchr(SPACES "=',", at[len]) == NULL)
        return "Settings are written as in \"max_threads = 2, log_comment = 'some text'\".";

    /* ClickHouse's own names are all in lower case. */
    setting->name = has_custom_prefix(at) ? pnstrdup(at, len) : asc_tolower(at, len);
    at = skip_spaces(at + len);
    at = skip_spaces(at + (*at == '='));

    bool is_quoted = *at == '\'';

    initStringInfo(&value);
    if (is_quoted)
        at = read_quoted(at, &value);
    else
    {
        appendBinaryStringInfo(&value, at, (int) strcspn(at, SPACES "=',"));
        at += value.len;
    }
    if (at == NULL)
        return psprintf("The value of setting \"%s\" has no closing quote.", setting->name);
    if (!is_quoted && value.len == 0)
        return psprintf("Setting \"%s\" has no value.", setting->name);
    *text = skip_spaces(at);
    if (**text != ',' && **text != '\0')
        return psprintf("A comma must follow the value of setting \"%s\". Put a value with spaces in single quotes.",
                        setting->name);

    /* The server takes a name for a custom one only by this flag, so no other prefix can get past the checks. */
    setting->flags = has_custom_prefix(setting->name) ? CHC_SETTING_CUSTOM : CHC_SETTING_IMPORTANT;
    setting->value = setting->flags == CHC_SETTING_CUSTOM ? with_type(value.data, is_quoted) : pstrdup(value.data);
    pfree(value.data);
    return NULL;
}

const char *
parse_setting_list(const char *text, List **settings)
{
    *settings = NIL;
    while (*(text += strspn(text, SPACES ",")) != '\0')
    {
        chc_setting *setting = palloc(sizeof(*setting));
        const char *problem = read_setting(&text, setting);

        if (problem != NULL)
            return problem;
        if (find_setting(*settings, setting->name) != NULL)
            return psprintf("Setting \"%s\" is given twice.", setting->name);
        *settings = lappend(*settings, setting);
    }
    return NULL;
}

const chc_setting *
find_setting(const List *settings, const char *name)
{
    ListCell *cell;

    foreach(cell, settings)
    {
        const chc_setting *setting = lfirst(cell);

        if (strcmp(setting->name, name) == 0)
            return setting;
    }
    return NULL;
}
