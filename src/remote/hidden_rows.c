/*
 * hidden_rows.c: ask the server about a table's keys and row policies.
 */
#include "postgres.h"

#include "nodes/value.h"

#include "convert/allocator.h"
#include "convert/names.h"
#include "native/lexer.h"
#include "remote/hidden_rows.h"
#include "remote/quote.h"

/* The server keeps parentheses as they were written. DESC may follow. */
static bool
is_lone_column(chc_lexer term, chc_bytes *name)
{
    int depth = 0;

    while (chc_lex_accept(&term, '('))
        depth++;
    if (chc_lex_path(&term, name) != CHC_OK)
        return false;
    while (depth > 0 && chc_lex_accept(&term, ')'))
        depth--;

    chc_bytes word = chc_lex_word(&term);

    return depth == 0 && (word.len == 0 || chc_word_is(word, "DESC")) &&
           (chc_lex_accept(&term, ',') || chc_lex_accept(&term, ')'));
}

/* `what` is SQL for a list of terms. */
static List *
fetch_lone_columns(Account account, TableName name, const char *what)
{
    const char *key = to_remote_encoding(psprintf("%s)", fetch_table_fact(account, name, what)));
    chc_error ignored;
    chc_lexer lexer = {key, key, key + strlen(key), context_arena(), &ignored};
    List *names = NIL;
    chc_bytes column;

    do
        if (is_lone_column(lexer, &column) && local_spelling(column) != NULL)
            names = lappend(names, makeString(local_spelling(column)));
    while (chc_lex_skip_argument(&lexer, NULL) == CHC_OK && chc_lex_accept(&lexer, ','));
    return names;
}

List *
fetch_key_columns(Account account, TableName name)
{
    return fetch_lone_columns(account, name, "sorting_key");
}

List *
fetch_engine_columns(Account account, TableName name)
{
    return fetch_lone_columns(account, name, "extract(engine_full, '^[A-Za-z]+[(](.*)')");
}

/* The policies themselves are shown only to a user with a privilege for that. */
bool
has_row_policy(Account account, TableName name)
{
    List *plan = fetch_texts(account, psprintf("EXPLAIN actions = 1 SELECT 1 FROM %s", table_name_sql(name)));
    ListCell *cell;

    foreach(cell, plan)
        if (strstr(lfirst(cell), "Row level filter") != NULL || strstr(lfirst(cell), "Row-level security") != NULL ||
            strstr(lfirst(cell), "additional filter") != NULL)
            return true;
    return false;
}
