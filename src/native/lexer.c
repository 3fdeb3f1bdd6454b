/*
 * lexer.c: the tokens of a type name.
 */
#include "native/lexer.h"

#define QUOTED_IN_ERRORS 100

int
chc_lex_fail(const chc_lexer *lexer, const char *expected)
{
    size_t len = (size_t) (lexer->end - lexer->start);

    return chc_fail(lexer->err, CHC_ERR_PROTOCOL, "expected %s at offset %zu of type name \"%.*s\"", expected,
                    (size_t) (lexer->pos - lexer->start), len < QUOTED_IN_ERRORS ? (int) len : QUOTED_IN_ERRORS,
                    lexer->start);
}

static bool
is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool
is_word_character(int c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static bool
is_quote(int c)
{
    return c == '\'' || c == '"' || c == '`';
}

int
chc_lex_peek(chc_lexer *lexer)
{
    while (lexer->pos < lexer->end && (*lexer->pos == ' ' || (*lexer->pos >= '\t' && *lexer->pos <= '\r')))
        lexer->pos++;
    return lexer->pos < lexer->end ? (unsigned char) *lexer->pos : -1;
}

bool
chc_lex_accept(chc_lexer *lexer, char punctuation)
{
    if (chc_lex_peek(lexer) != punctuation)
        return false;
    lexer->pos++;
    return true;
}

int
chc_lex_expect(chc_lexer *lexer, char punctuation)
{
    const char quoted[] = {'"', punctuation, '"', '\0'};

    return chc_lex_accept(lexer, punctuation) ? CHC_OK : chc_lex_fail(lexer, quoted);
}

chc_bytes
chc_lex_word(chc_lexer *lexer)
{
    (void) chc_lex_peek(lexer);

    const char *start = lexer->pos;

    while (lexer->pos < lexer->end && is_word_character(*lexer->pos))
        lexer->pos++;
    return (chc_bytes){start, (size_t) (lexer->pos - start)};
}

bool
chc_word_is(chc_bytes word, const char *text)
{
    return word.len == strlen(text) && memcmp(word.data, text, word.len) == 0;
}

int
chc_lex_integer(chc_lexer *lexer, int min, int max, int *value)
{
    bool negative = chc_lex_accept(lexer, '-');
    int64_t number = 0;

    if (!is_digit(chc_lex_peek(lexer)))
        return chc_lex_fail(lexer, "a number");
    while (lexer->pos < lexer->end && is_digit(*lexer->pos) && number <= INT32_MAX)
        number = number * 10 + (*lexer->pos++ - '0');
    if (negative)
        number = -number;
    if (number < min || number > max)
        return chc_lex_fail(lexer, "a number in range");
    *value = (int) number;
    return CHC_OK;
}

/* Passes over the quoted token at pos. A quote inside it is doubled or follows a backslash. */
static int
skip_quoted(chc_lexer *lexer)
{
    char quote = *lexer->pos++;

    while (lexer->pos < lexer->end)
    {
        char c = *lexer->pos++;
        bool more = lexer->pos < lexer->end;

        if (more && (c == '\\' || (c == quote && *lexer->pos == quote)))
            lexer->pos++;
        else if (c == quote)
            return CHC_OK;
    }
    return chc_lex_fail(lexer, "a closing quote");
}

/* The escapes that the server writes. After any other backslash, the next character stands for itself. */
static char
unescaped(char c)
{
    static const char letters[] = "0bfnrt";
    static const char meanings[] = "\0\b\f\n\r\t";
    const char *found = memchr(letters, c, sizeof(letters) - 1);

    if (found != NULL)
        return meanings[found - letters];
    return c;
}

/* Copies the tokens from start to pos, whose quotes are known to be closed, without their quoting. */
static int
unquote(chc_lexer *lexer, const char *start, chc_bytes *result)
{
    char *text;
    size_t len = 0;
    char quote = '\0';

    CHC_NEW(text, lexer->arena, (size_t) (lexer->pos - start), lexer->err);
    for (const char *at = start; at < lexer->pos; at++)
    {
        if (quote == '\0' && is_quote(*at))
            quote = *at;
        else if (quote != '\0' && *at == '\\')
            text[len++] = unescaped(*++at);
        else if (quote == '\0' || *at != quote)
            text[len++] = *at;
        else if (at + 1 < lexer->pos && at[1] == quote)
            text[len++] = *++at;
        else
            quote = '\0';
    }
    *result = (chc_bytes){text, len};
    return CHC_OK;
}

int
chc_lex_string(chc_lexer *lexer, chc_bytes *string)
{
    if (chc_lex_peek(lexer) != '\'')
        return chc_lex_fail(lexer, "a string");

    const char *start = lexer->pos;

    CHC_TRY(skip_quoted(lexer));
    return unquote(lexer, start, string);
}

int
chc_lex_path(chc_lexer *lexer, chc_bytes *path)
{
    (void) chc_lex_peek(lexer);

    const char *start = lexer->pos;

    for (;;)
    {
        int first = chc_lex_peek(lexer);

        if (first == '`' || first == '"')
            CHC_TRY(skip_quoted(lexer));
        else if (chc_lex_word(lexer).len == 0)
            return chc_lex_fail(lexer, "a name");
        if (lexer->pos == lexer->end || *lexer->pos != '.')
            return unquote(lexer, start, path);
        lexer->pos++;
    }
}

int
chc_lex_skip_argument(chc_lexer *lexer, chc_bytes *skipped)
{
    size_t open = 0;
    int c = chc_lex_peek(lexer);
    const char *start = lexer->pos;

    for (; open > 0 || (c != ',' && c != ')'); c = chc_lex_peek(lexer))
    {
        if (c < 0)
            return chc_lex_fail(lexer, "\")\"");
        if (is_quote(c))
        {
            CHC_TRY(skip_quoted(lexer));
            continue;
        }
        if (c == '(' || c == '[')
            open++;
        else if ((c == ')' || c == ']') && open > 0)
            open--;
        lexer->pos++;
    }
    if (skipped != NULL)
        *skipped = (chc_bytes){start, (size_t) (lexer->pos - start)};
    return CHC_OK;
}
