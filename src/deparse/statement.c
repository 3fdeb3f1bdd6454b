/*
 * statement.c: a statement is a SELECT, after the constants that it names.
 */
#include "postgres.h"

#include "deparse/fields.h"
#include "deparse/select.h"
#include "remote/settings.h"

static const char *
deparse_constants(const Statement *statement)
{
    List *definitions = NIL;
    ListCell *cell;

    foreach(cell, statement->constants)
        definitions = lappend(
            definitions, psprintf("%s AS " NAME_PREFIX "k%d", (char *) lfirst(cell), foreach_current_index(cell) + 1));
    return definitions != NIL ? spell("WITH $1 ", join_strings(definitions, ", ")) : "";
}

/* The server forgets a setting that comes beside the query and changes nothing, and a table's own value then wins. */
static const char *
deparse_settings(const Statement *statement)
{
    ListCell *cell;

    foreach(cell, statement->refusal == NULL ? statement->tables : NIL)
        if (definition_may_skip_shards(&((TableUse *) lfirst(cell))->relation))
            return " SETTINGS skip_unavailable_shards = 0";
    return "";
}

bool
deparse_statement(Statement *statement)
{
    statement->sql = "";
    if (statement->refusal != NULL)
        return false;

    Scope *scope = open_select(statement, statement->query, false);
    const char *select = close_select(scope, deparse_fields(scope));

    statement->sql = spell("$1$2$3", deparse_constants(statement), select, deparse_settings(statement));
    if (statement->aggregates && (pool_refused_settings(statement->account) & OPTIONAL_AGGREGATES))
        (void) refuse(scope, "the ClickHouse user's profile changes how aggregates work");
    return check_size(scope, statement->sql);
}
