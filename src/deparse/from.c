/*
 * from.c: joins. Each side is a subquery, which holds its own conditions and exports the columns used above it. That
 * keeps a join right over Distributed tables, and leaves no name that could shadow another.
 *
 * ClickHouse fills the missing side of an outer join with its types' default values, unless a setting says otherwise.
 * So such a side exports only Nullable columns, whose default is NULL.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "deparse/expression.h"
#include "deparse/filter.h"
#include "deparse/from.h"
#include "deparse/rules.h"
#include "deparse/source.h"

struct Level
{
    List *conditions;
    Bitmapset *visible;
    Source *source;       /* or else */
    const JoinExpr *join; /* of these */
    Level *left, *right;
};

static Level *
open_level(Scope *scope, const FromExpr *from, bool is_nulled)
{
    Node *entry = linitial(from->fromlist);
    Level *level = palloc0(sizeof(*level));

    level->conditions = make_ands_implicit((Expr *) from->quals);
    if (IsA(entry, RangeTblRef))
    {
        int index = ((RangeTblRef *) entry)->rtindex;

        level->conditions = open_source(scope, index, level->conditions);
        level->source = scope->sources[index];
        level->source->is_nulled = is_nulled;
        level->visible = bms_make_singleton(index);
        return level;
    }

    JoinType type = castNode(JoinExpr, entry)->jointype;

    level->join = (JoinExpr *) entry;
    level->left = open_level(scope, (FromExpr *) level->join->larg, is_nulled || type == JOIN_FULL);
    level->right =
        open_level(scope, (FromExpr *) level->join->rarg, is_nulled || type == JOIN_FULL || type == JOIN_LEFT);
    level->visible =
        bms_union(level->left->visible, type == JOIN_SEMI || type == JOIN_ANTI ? NULL : level->right->visible);
    return level;
}

static void
enter(Scope *scope, const Level *level)
{
    scope->is_in_table = level->source != NULL;
    scope->visible = level->visible;
}

Level *
open_from(Scope *scope)
{
    Level *level = open_level(scope, scope->query->jointree, false);

    enter(scope, level);
    return level;
}

static const char *
deparse_side(Scope *scope, const Level *level)
{
    List *columns = NIL;
    ListCell *cell;

    for (int index = -1; (index = bms_next_member(level->visible, index)) >= 0;)
    {
        const Source *source = scope->sources[index];
        const char *pattern = level->source == NULL ? "$2" : source->is_nulled ? "toNullable($1) AS $2" : "$1 AS $2";

        foreach(cell, source->exports)
            columns = lappend(columns, spell(pattern, lfirst(cell), export_name(source, foreach_current_index(cell))));
    }

    const char *list = columns != NIL ? join_strings(columns, ", ") : spell("1 AS $1", fresh_name(scope));
    const char *from = deparse_from(scope, level);

    return spell("(SELECT $1$2) AS $3", list, from, fresh_name(scope));
}

static bool
is_only_of(Node *expression, const Level *side)
{
    List *vars = pull_var_clause(expression, PVC_RECURSE_PLACEHOLDERS);
    ListCell *cell;

    foreach(cell, vars)
        if (!bms_is_member(lfirst_node(Var, cell)->varno, side->visible))
            return false;
    return vars != NIL;
}

static bool
is_join_key(const Level *level, Node *condition)
{
    if (!is_opclause(condition) || list_length(((OpExpr *) condition)->args) != 2)
        return false;

    Node *a = get_leftop(condition), *b = get_rightop(condition);

    return strcmp(get_opname(((OpExpr *) condition)->opno), "=") == 0 &&
           ((is_only_of(a, level->left) && is_only_of(b, level->right)) ||
            (is_only_of(b, level->left) && is_only_of(a, level->right)));
}

/* The checks are part of the key. Anywhere else, they would miss a row that a wrong key leaves without a match. */
static Value
deparse_key(Scope *scope, Node *node)
{
    Value key = deparse_expression(scope, node);

    if (strstr(key.sql, NAME_PREFIX) == NULL)
        return refuse(scope, "a key of the join is the same for all rows");
    if (scope->faults != NIL)
    {
        key.sql = spell("if($1, NULL, $2)", take_as_doubts(scope), key.sql);
        key.nullable = true;
        key.stored = NULL;
    }
    return key;
}

/* Adds the other conditions to *others. */
static List *
deparse_keys(Scope *scope, const Level *level, List **others)
{
    List *keys = NIL;
    ListCell *cell;

    foreach(cell, make_ands_implicit((Expr *) level->join->quals))
    {
        if (is_join_key(level, lfirst(cell)))
            keys = lappend(keys, (char *) deparse_by_rule(scope, lfirst(cell), deparse_key).sql);
        else
            *others = lappend(*others, lfirst(cell));
    }
    if (scope->faults != NIL)
        (void) refuse(scope, "a key of the join needs a cast that could fail");
    return keys;
}

/*
 * Without ifNull, ClickHouse would split an OR into several joins, which lose and repeat rows if it also swaps the
 * sides. Its merge joins ignore a condition on both sides, so a division by zero has it reject the statement for them.
 */
static char *
as_residual(List *conditions)
{
    return spell("if(intDiv(1, NOT match(getSetting('join_algorithm'), 'merge|auto')), ifNull($1, 0), 0)",
                 join_strings(conditions, " AND "));
}

/* ALL is written because a profile may make a join keep only one match. */
static const char *
deparse_join(Scope *scope, const Level *level, List **where)
{
    static const char *const kinds[] = {[JOIN_INNER] = "ALL INNER",
                                        [JOIN_LEFT] = "ALL LEFT",
                                        [JOIN_FULL] = "ALL FULL",
                                        [JOIN_SEMI] = "SEMI LEFT",
                                        [JOIN_ANTI] = "ANTI LEFT"};
    JoinType type = level->join->jointype;
    List *others = NIL;

    scope->visible = bms_union(level->left->visible, level->right->visible);

    List *on = deparse_keys(scope, level, &others);

    if (type != JOIN_INNER && on == NIL)
        (void) refuse(scope, "the join has no equality between its sides");
    if (type != JOIN_INNER && others != NIL)
        on = lappend(on, as_residual(deparse_filter(scope, others, true)));
    enter(scope, level);
    *where =
        deparse_filter(scope, type == JOIN_INNER ? list_concat(others, level->conditions) : level->conditions, true);

    const char *left = deparse_side(scope, level->left);
    const char *right = deparse_side(scope, level->right);

    return spell(on != NIL ? "$1 $2 JOIN $3 ON $4" : "$1 CROSS JOIN $3", left, kinds[type], right,
                 join_strings(on, " AND "));
}

static bool
may_have_filter(const Source *source)
{
    Engine engine = definition_engine(&source->table->relation);

    return engine == ENGINE_VIEW || engine == ENGINE_FORWARDING;
}

const char *
deparse_from(Scope *scope, const Level *level)
{
    List *where = NIL;

    enter(scope, level);
    if (level->source != NULL && level->conditions != NIL && !is_refused(scope))
        where = deparse_filter(scope, level->conditions, may_have_filter(level->source));

    const char *from = level->source != NULL ? source_sql(level->source, &where) : deparse_join(scope, level, &where);

    return spell(where != NIL ? " FROM $1 WHERE $2" : " FROM $1", from, join_strings(where, " AND "));
}
