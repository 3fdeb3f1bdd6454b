/*
 * statement.c: the clauses of a SELECT, from GROUP BY on.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "deparse/compare.h"
#include "deparse/exact.h"
#include "deparse/expression.h"
#include "deparse/fields.h"
#include "deparse/filter.h"
#include "deparse/from.h"
#include "remote/settings.h"

/* A bare number would mean a position in the select list. */
static const char *
as_key(Value value, const char *sql)
{
    return value.constant != NULL || sql[strspn(sql, "()-0123456789")] == '\0' ? spell("identity($1)", sql) : sql;
}

/* Only what is computed from the key itself is still there. Of values that are equal but look different, one stands. */
static Value
once_grouped(Value value)
{
    value.anchor.column = value.integer = value.printed = NULL;
    value.hint = value.placeholder = NULL;
    value.hint_suffices = false;
    value.state = NULL;
    if (value.family == FAMILY_FLOAT)
        value.sql = spell("any($1)", value.sql);
    if (value.shown_scale != NULL)
        value.shown_scale = spell("any($1)", value.shown_scale);
    return value;
}

/* DISTINCT is grouping by everything. */
static const char *
deparse_grouping(Scope *scope)
{
    const Query *query = scope->query;
    List *keys = NIL;
    ListCell *cell;

    foreach(cell, query->groupClause != NIL ? query->groupClause : query->distinctClause)
    {
        Key *key = palloc(sizeof(*key));

        key->expression = get_sortgroupclause_expr(lfirst(cell), query->targetList);

        Value value = deparse_expression(scope, key->expression);

        keys = lappend(keys, (char *) as_key(value, equality_key(scope, value, exprCollation(key->expression))));
        key->value = once_grouped(value);
        scope->keys = lappend(scope->keys, key);
    }
    scope->is_grouped = keys != NIL || query->hasAggs || query->havingQual != NULL;
    scope->row_faults = scope->faults;
    scope->faults = NIL;
    return keys != NIL ? spell(" GROUP BY $1", join_strings(keys, ", ")) : "";
}

/* ClickHouse puts NaN beside NULL, which is right for PostgreSQL's default places of NULL. */
static List *
add_sort_key(Scope *scope, List *keys, SortGroupClause *key)
{
    Node *expression = get_sortgroupclause_expr(key, scope->query->targetList);
    Value value = deparse_expression(scope, expression);
    bool is_descending = sorts_descending(scope, key, exprType(expression));
    const char *sql = as_key(value, order_key(scope, value, exprCollation(expression)));
    bool nulls_first = key->nulls_first;

    if (value.family == FAMILY_FLOAT && nulls_first != is_descending)
    {
        if (value.nullable)
            keys = lappend(keys, spell(nulls_first ? "$1 DESC" : "$1", is_null(value)));
        nulls_first = is_descending;
    }
    nulls_first &= value.nullable || value.family == FAMILY_FLOAT;
    return lappend(keys, spell("$1$2$3", sql, is_descending ? " DESC" : "", nulls_first ? " NULLS FIRST" : ""));
}

/* The checks are the first key, since ClickHouse drops later ones that follow from others. */
static const char *
deparse_order(Scope *scope)
{
    List *keys = NIL;
    ListCell *cell;

    foreach(cell, scope->query->sortClause)
        keys = add_sort_key(scope, keys, lfirst(cell));
    if (scope->faults != NIL)
        keys = lcons((char *) take_checks(scope, &scope->faults), keys);
    return keys != NIL ? spell(" ORDER BY $1", join_strings(keys, ", ")) : "";
}

/*
 * It comes last of the clauses with aggregates, to check the arguments of all. ClickHouse would drop a max around what
 * uses only the keys, and then run those checks ahead of WHERE.
 */
static const char *
deparse_having(Scope *scope)
{
    List *conditions = deparse_filter(scope, make_ands_implicit((Expr *) scope->query->havingQual), true);

    if (scope->row_faults != NIL)
        conditions = lappend(conditions, spell("sum($1) = 0", take_checks(scope, &scope->row_faults)));
    return conditions != NIL ? spell(" HAVING $1", join_strings(conditions, " AND ")) : "";
}

static const char *
deparse_count(Scope *scope, const char *keyword, const Node *count)
{
    if (count == NULL || (IsA(count, Const) && ((Const *) count)->constisnull))
        return "";
    if (!IsA(count, Const) || DatumGetInt64(((Const *) count)->constvalue) < 0)
        return refuse(scope, "%s is negative, or is not known when the scan starts", keyword).sql;
    return psprintf(" %s " INT64_FORMAT, keyword, DatumGetInt64(((Const *) count)->constvalue));
}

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

static void
check_shape(Scope *scope)
{
    const Query *query = scope->query;

    if (query->groupingSets != NIL)
        (void) refuse(scope, "grouping sets are not sent");
    if (query->hasWindowFuncs)
        (void) refuse(scope, "window functions are not sent");
    if (query->hasDistinctOn)
        (void) refuse(scope, "DISTINCT ON is not sent");
    if (query->distinctClause != NIL && (query->groupClause != NIL || query->hasAggs || query->havingQual != NULL))
        (void) refuse(scope, "DISTINCT is not sent on top of grouping");
    if (query->limitOption == LIMIT_OPTION_WITH_TIES)
        (void) refuse(scope, "WITH TIES is not sent");
}

/* Each clause is written before those that it reads from, which then know what is needed of them. */
static const char *
deparse_select(Statement *statement, Query *query)
{
    Scope scope = {.statement = statement,
                   .query = query,
                   .sources = palloc0((list_length(query->rtable) + 1) * sizeof(Source *))};

    check_shape(&scope);

    Level *level = open_from(&scope);
    const char *group_by = deparse_grouping(&scope);
    const char *list = deparse_fields(&scope);
    const char *order_by = deparse_order(&scope);
    const char *having = deparse_having(&scope);
    const char *limit = deparse_count(&scope, "LIMIT", query->limitCount);
    const char *offset = deparse_count(&scope, "OFFSET", query->limitOffset);

    statement->aggregates |= scope.is_grouped;
    scope.is_grouped = false;

    const char *sql =
        spell("SELECT $1$2$3$4$5$6$7", list, deparse_from(&scope, level), group_by, having, order_by, limit, offset);

    (void) check_size(&scope, sql);
    if (statement->aggregates && (pool_refused_settings(statement->account) & OPTIONAL_AGGREGATES))
        (void) refuse(&scope, "the ClickHouse user's profile changes how aggregates work");
    return sql;
}

bool
deparse_statement(Statement *statement)
{
    const char *select = deparse_select(statement, statement->query);

    statement->sql = spell("$1$2", deparse_constants(statement), select);
    return statement->refusal == NULL;
}
