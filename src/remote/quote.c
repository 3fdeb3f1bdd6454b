/*
 * quote.c: ClickHouse's quoting. Inside any quotes, only the quote and the backslash are special.
 *
 * Working on bytes is safe, since in a database encoding no byte of a multibyte character is ASCII.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "remote/quote.h"

static void
append_quoted(StringInfo sql, const char *text, char quote)
{
    appendStringInfoChar(sql, quote);
    for (; *text != '\0'; text++)
    {
        if (*text == quote || *text == '\\')
            appendStringInfoChar(sql, '\\');
        appendStringInfoChar(sql, *text);
    }
    appendStringInfoChar(sql, quote);
}

/* Always quoted: ClickHouse's keywords change with its version. */
void
append_identifier(StringInfo sql, const char *name)
{
    append_quoted(sql, name, '`');
}

void
append_literal(StringInfo sql, const char *text)
{
    append_quoted(sql, text, '\'');
}

static char *
quoted(const char *text, char quote)
{
    StringInfoData sql;

    initStringInfo(&sql);
    append_quoted(&sql, text, quote);
    return sql.data;
}

char *
quoted_name(const char *name)
{
    return quoted(name, '`');
}

char *
text_literal(const char *text)
{
    return quoted(text, '\'');
}

const char *
to_remote_encoding(const char *text)
{
    return pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}
