/*
 * lexer.h: the tokens of a type name. Every function skips the white space before its token.
 */
#ifndef CHC_NATIVE_LEXER_H
#define CHC_NATIVE_LEXER_H

#include "native/bytes.h"
#include "native/memory.h"

typedef struct chc_lexer
{
    const char *start, *pos, *end;
    chc_arena *arena;
    chc_error *err;
} chc_lexer;

/* Fails with CHC_ERR_PROTOCOL, saying what was expected and where. */
int chc_lex_fail(const chc_lexer *lexer, const char *expected);

/* The next character, not taken; -1 at the end. */
int chc_lex_peek(chc_lexer *lexer);
bool chc_lex_accept(chc_lexer *lexer, char punctuation);
int chc_lex_expect(chc_lexer *lexer, char punctuation);

/* Letters, digits, underscores and dollar signs. Empty if there are none. */
chc_bytes chc_lex_word(chc_lexer *lexer);
bool chc_word_is(chc_bytes word, const char *text);

int chc_lex_integer(chc_lexer *lexer, int min, int max, int *value);

/* A string in single quotes, unescaped. */
int chc_lex_string(chc_lexer *lexer, chc_bytes *string);

/* Words and quoted identifiers joined by dots, unescaped. */
int chc_lex_path(chc_lexer *lexer, chc_bytes *path);

/* Passes over one argument, whatever it holds, up to the comma or parenthesis that ends it. */
int chc_lex_skip_argument(chc_lexer *lexer, chc_bytes *skipped);

#endif
