/*
 * json_rules.c: read max_dynamic_paths, max_dynamic_types and SKIP from the name of a JSON type.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "mb/pg_wchar.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "convert/json_rules.h"
#include "convert/names.h"
#include "convert/printable.h"
#include "native/lexer.h"

enum
{
    DEFAULT_MAX_PATHS = 1024,
    DEFAULT_MAX_TYPES = 32,
};

/* Other escapes of a letter mean different things to RE2 and to PostgreSQL. */
static text *
portable_pattern(const chc_type *json, chc_bytes bytes)
{
    const char *pattern = local_spelling(bytes);

    for (const char *at = pattern; at != NULL && (at = strchr(at, '\\')) != NULL; at += 1 + (at[1] != '\0'))
        if (isalnum((unsigned char) at[1]) && strchr("dDsSwW", at[1]) == NULL)
            pattern = NULL;
    if (pattern == NULL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot write values of ClickHouse type %s", printable_type(json)),
                errdetail("Of the escapes in SKIP REGEXP, only \\d, \\s, \\w and their opposites are supported."));
    return cstring_to_text(pattern);
}

static void
add_skip(JsonRules *rules, const chc_type *json, chc_lexer *lexer)
{
    chc_lexer ahead = *lexer;
    chc_bytes *skipped = palloc(sizeof(*skipped));

    if (chc_word_is(chc_lex_word(&ahead), "REGEXP") && chc_lex_string(&ahead, skipped) == CHC_OK)
        rules->skipped_patterns = lappend(rules->skipped_patterns, portable_pattern(json, *skipped));
    else if (chc_lex_path(lexer, skipped) == CHC_OK)
        rules->skipped_paths = lappend(rules->skipped_paths, skipped);
}

/* The subcolumn a[].b finds the objects only in the type that the server would have given them. */
JsonRules
json_rules(const chc_type *json, chc_arena *arena)
{
    chc_error ignored;
    chc_lexer lexer = {json->name.data, json->name.data, json->name.data + json->name.len, arena, &ignored};
    int max_paths = DEFAULT_MAX_PATHS, max_types = DEFAULT_MAX_TYPES;
    JsonRules rules = {};

    (void) chc_lex_word(&lexer);
    for (bool more = chc_lex_accept(&lexer, '('); more;
         more = chc_lex_skip_argument(&lexer, NULL) == CHC_OK && chc_lex_accept(&lexer, ','))
    {
        chc_lexer argument = lexer;
        chc_bytes word = chc_lex_word(&argument);

        if (chc_lex_accept(&argument, '='))
            (void) chc_lex_integer(&argument, 0, PG_INT32_MAX,
                                   chc_word_is(word, "max_dynamic_paths") ? &max_paths : &max_types);
        else if (chc_word_is(word, "SKIP") && chc_lex_peek(&argument) != '.')
            add_skip(&rules, json, &argument);
    }
    rules.object_type = psprintf("JSON(max_dynamic_types=%d, max_dynamic_paths=%d)", max_types / 2, max_paths / 4);
    return rules;
}

bool
is_skipped(const JsonRules *rules, chc_bytes path)
{
    ListCell *cell;

    foreach(cell, rules->skipped_paths)
        if (chc_compare_bytes(*(chc_bytes *) lfirst(cell), path) == 0)
            return true;
    foreach(cell, rules->skipped_patterns)
    {
        char *local = local_spelling(path);

        if (RE_compile_and_execute(lfirst(cell), local, (int) strlen(local), REG_ADVANCED, C_COLLATION_OID, 0, NULL))
            return true;
    }
    return false;
}
