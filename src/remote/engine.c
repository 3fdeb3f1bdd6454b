/*
 * engine.c: find the engine in a CREATE statement as the server prints it.
 */
#include "postgres.h"

#include "convert/allocator.h"
#include "convert/names.h"
#include "native/lexer.h"
#include "remote/engine.h"

#define NO_TARGET (-1)

typedef struct KnownEngine
{
    const char *name;
    Engine engine;
    int target; /* the argument that is a database, with a table after it */
} KnownEngine;

static const KnownEngine engines[] = {
    {"Memory", ENGINE_MEMORY, NO_TARGET},
    {"EmbeddedRocksDB", ENGINE_KEYED, NO_TARGET},
    {"KeeperMap", ENGINE_KEYED, NO_TARGET},
    {"Redis", ENGINE_KEYED, NO_TARGET},
    {"Join", ENGINE_KEYED, NO_TARGET},
    {"Null", ENGINE_KEYED, NO_TARGET},
    {"Distributed", ENGINE_FORWARDING, 1},
    {"Remote", ENGINE_FORWARDING, NO_TARGET},
    {"RemoteSecure", ENGINE_FORWARDING, NO_TARGET},
    {"Buffer", ENGINE_FORWARDING, 0},
    {"Alias", ENGINE_FORWARDING, 0},
    {"Merge", ENGINE_FORWARDING, 0},
    {"MaterializedView", ENGINE_FORWARDING, NO_TARGET},
    {"Proxy", ENGINE_FORWARDING, NO_TARGET},
    {"ReplacingMergeTree", ENGINE_REPLACING, NO_TARGET},
    {"CollapsingMergeTree", ENGINE_REPLACING, NO_TARGET},
    {"VersionedCollapsingMergeTree", ENGINE_REPLACING, NO_TARGET},
    {"AggregatingMergeTree", ENGINE_COMBINING, NO_TARGET},
    {"CoalescingMergeTree", ENGINE_COMBINING, NO_TARGET},
    {"GraphiteMergeTree", ENGINE_COMBINING, NO_TARGET},
    {"SummingMergeTree", ENGINE_SUMMING, NO_TARGET},
};

static chc_bytes
without_prefix(chc_bytes word, const char *prefix)
{
    size_t len = strlen(prefix);

    return word.len > len && memcmp(word.data, prefix, len) == 0 ? (chc_bytes){word.data + len, word.len - len} : word;
}

static KnownEngine
look_up(chc_bytes name)
{
    name = without_prefix(without_prefix(name, "Replicated"), "Shared");
    for (size_t i = 0; i < lengthof(engines); i++)
        if (chc_word_is(name, engines[i].name))
            return engines[i];
    return (KnownEngine){"", ENGINE_PLAIN, NO_TARGET};
}

Engine
engine_named(const char *name)
{
    return look_up(chc_bytes_of(name)).engine;
}

static void
set_target(Target *target, chc_bytes database, chc_bytes table)
{
    target->name.database = local_spelling(database);
    target->name.table = target->name.database != NULL ? local_spelling(table) : NULL;
}

static Engine
engine_clause(chc_lexer *lexer, Target *target)
{
    chc_bytes name = CHC_BYTES("");

    (void) chc_lex_path(lexer, &name); /* Null is in quotes */

    KnownEngine known = look_up(name);
    chc_bytes arguments[3];

    for (int i = 0; known.target != NO_TARGET && i < Min(known.target + 2, (int) lengthof(arguments)); i++)
    {
        if (!chc_lex_accept(lexer, i == 0 ? '(' : ',') || chc_lex_string(lexer, &arguments[i]) != CHC_OK)
            break;
        if (i > known.target)
            set_target(target, arguments[i - 1], arguments[i]);
    }
    target->is_pattern = strcmp(known.name, "Merge") == 0;
    target->is_shard = strcmp(known.name, "Distributed") == 0;
    return known.engine;
}

/* Takes the next token, or everything in parentheses. Returns it if it is a bare word or a path of them. */
static chc_bytes
next_word(chc_lexer *lexer)
{
    const chc_bytes other = CHC_BYTES("");
    int first = chc_lex_peek(lexer);
    const char *start = lexer->pos;
    chc_bytes token;

    if (chc_lex_accept(lexer, '('))
        while (chc_lex_skip_argument(lexer, NULL) == CHC_OK && chc_lex_accept(lexer, ','))
            continue;
    else if (first == '\'')
        (void) chc_lex_string(lexer, &token);
    else if (chc_lex_path(lexer, &token) == CHC_OK && isalpha(first))
        return token;
    lexer->pos = Max(lexer->pos, start + 1);
    return other;
}

Engine
parse_engine(chc_bytes statement, Target *target)
{
    chc_error ignored;
    chc_lexer lexer = {statement.data, statement.data, statement.data + statement.len, context_arena(), &ignored};
    chc_bytes path;

    *target = (Target){};
    if (chc_word_is(chc_lex_word(&lexer), "CREATE") && chc_word_is(chc_lex_word(&lexer), "VIEW"))
        return ENGINE_VIEW;
    while (chc_lex_peek(&lexer) >= 0)
    {
        chc_bytes word = next_word(&lexer);

        if (chc_word_is(word, "ENGINE") && chc_lex_accept(&lexer, '='))
            return engine_clause(&lexer, target);
        if (chc_word_is(word, "AS")) /* a table function */
            return ENGINE_FORWARDING;
        if (!chc_word_is(word, "TO") || chc_lex_path(&lexer, &path) != CHC_OK)
            continue;

        const char *dot = memchr(path.data, '.', path.len);

        if (dot == NULL) /* TO INNER UUID */
            continue;
        set_target(target, (chc_bytes){path.data, dot - path.data},
                   (chc_bytes){dot + 1, path.data + path.len - dot - 1});
        return ENGINE_FORWARDING;
    }
    return ENGINE_PLAIN;
}
