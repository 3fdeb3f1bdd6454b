/*
 * quote.h: put users' names and text into ClickHouse SQL so that they stay names and text.
 */
#ifndef CHC_REMOTE_QUOTE_H
#define CHC_REMOTE_QUOTE_H

#include "lib/stringinfo.h"

void append_identifier(StringInfo sql, const char *name);
void append_literal(StringInfo sql, const char *text);
char *quoted_name(const char *name);
char *text_literal(const char *text);

/* Everything sent to ClickHouse is in UTF-8. This may return its argument. */
const char *to_remote_encoding(const char *text);

#endif
