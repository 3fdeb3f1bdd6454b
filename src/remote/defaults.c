/*
 * defaults.c: tell a constant DEFAULT from a computed one, and have the server evaluate it.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/names.h"
#include "native/lexer.h"
#include "remote/catalog.h"
#include "remote/defaults.h"
#include "remote/quote.h"

/* Nothing but literals and punctuation, so no column or function. */
static bool
is_constant(const char *sql)
{
    static const char *const literals[] = {"NULL", "true", "false", "nan", "inf"};
    chc_error ignored;
    chc_lexer lexer = {sql, sql, sql + strlen(sql), context_arena(), &ignored};
    bool is_literal = true;
    chc_bytes token;

    for (int next; is_literal && (next = chc_lex_peek(&lexer)) > 0;)
    {
        if (next == '\'')
            is_literal = chc_lex_string(&lexer, &token) == CHC_OK;
        else if (strchr("+-.,[]()", next) != NULL)
            lexer.pos++;
        else
        {
            token = chc_lex_word(&lexer);
            is_literal = isdigit(next);
            for (size_t i = 0; i < lengthof(literals); i++)
                is_literal |= chc_word_is(token, literals[i]);
        }
    }
    return is_literal;
}

const char *
default_sql(const RemoteColumn *column)
{
    const char *type = local_spelling(column->members != NIL ? column_type(column)->name : column->type_name);
    ListCell *cell;

    foreach(cell, column->members)
        if (((RemoteColumn *) lfirst(cell))->origin != ORIGIN_INSERTED)
            return NULL;
    if (type == NULL || column->state_function != NULL)
        return NULL;
    if (column->origin == ORIGIN_INSERTED)
        return psprintf("defaultValueOfTypeName(%s)", text_literal(type));
    if (column->expression == NULL || !is_constant(column->expression))
        return NULL;
    return psprintf("CAST(%s, %s)", column->expression, text_literal(type));
}

static bool
read_value(const chc_column *column, Const *value)
{
    Decoder *decoder = make_decoder(column->type, value->consttype, value->consttypmod);

    if (decoder == NULL)
        return false;

    Batch batch = batch_decode(decoder, column, 0, 1);

    value->constisnull = batch.states[0] != ROW_VALUE;
    value->constvalue = value->constisnull ? 0 : datumCopy(batch.values[0], value->constbyval, value->constlen);
    return !batch.has_misfits;
}

List *
fetch_defaults(Account account, List *columns, List *values)
{
    StringInfoData sql;
    List *known = NIL;
    ListCell *cell;

    initStringInfo(&sql);
    foreach(cell, columns)
        appendStringInfo(&sql, "%s%s", sql.len == 0 ? "SELECT " : ", ", default_sql(lfirst(cell)));

    Request request = {.account = account,
                       .sql = sql.data,
                       .ncolumns = list_length(columns),
                       .has_user_settings = true,
                       .withdraws = does_without};
    RemoteQuery *query = columns != NIL ? query_start(&request) : NULL;
    const chc_block *block = query != NULL ? query_next(query) : NULL;

    foreach(cell, block != NULL ? values : NIL)
        if (read_value(&block->columns[foreach_current_index(cell)], lfirst(cell)))
            known = lappend(known, lfirst(cell));
    if (query != NULL)
        query_end(query);
    return known;
}
