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
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "deparse/carry.h"
#include "deparse/compare.h"
#include "deparse/derived.h"
#include "deparse/expression.h"
#include "deparse/filter.h"
#include "deparse/from.h"
#include "deparse/rules.h"
#include "deparse/sample.h"
#include "deparse/source.h"
#include "deparse/unnest.h"

typedef struct Level Level;

struct Level
{
    List *conditions;
    Bitmapset *visible;
    Source *source;       /* or else */
    const JoinExpr *join; /* of these */
    Level *left, *right;
};

static const char *deparse_level(Scope *scope, const Level *level, List **where);

static void
open_source(Scope *scope, Level *level, Index index, bool is_nulled)
{
    const RangeTblEntry *entry = rt_fetch(index, scope->query->rtable);
    Source *source = level->source = scope->sources[index] = palloc(sizeof(*source));

    *source = (Source){.index = index, .number = ++scope->statement->nsources, .is_nulled = is_nulled};
    level->visible = bms_make_singleton((int) index);
    if (entry->rtekind == RTE_RELATION)
        level->conditions = open_table(scope, source, level->conditions);
    else if (entry->rtekind == RTE_FUNCTION)
        open_unnest(source, entry);
    else
        open_derived(scope, source, entry);
}

static Level *
open_level(Scope *scope, const FromExpr *from, bool is_nulled)
{
    Node *entry = linitial(from->fromlist);
    Level *level = palloc0(sizeof(*level));

    level->conditions = make_ands_implicit((Expr *) from->quals);
    if (IsA(entry, RangeTblRef))
    {
        open_source(scope, level, ((RangeTblRef *) entry)->rtindex, is_nulled);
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

void
open_from(Scope *scope)
{
    scope->level = open_level(scope, scope->query->jointree, false);
    enter(scope, scope->level);
}

static const char *
from_and_where(const char *from, List *where)
{
    return spell(where != NIL ? " FROM $1 WHERE $2" : " FROM $1", from, join_strings(where, " AND "));
}

static bool
is_array_join(const Level *level)
{
    return level->source == NULL && level->right->source != NULL && level->right->source->unnest != NULL;
}

/* The server takes half a millisecond over each subquery, so there is none where it would only hand its columns on. */
static const char *
deparse_side(Scope *scope, const Level *level, bool is_first)
{
    List *columns = NIL, *where = NIL;
    ListCell *cell;

    for (int index = -1; (index = bms_next_member(level->visible, index)) >= 0;)
    {
        const Source *source = scope->sources[index];
        const char *pattern = level->source == NULL || exports_own_names(source) ? "$2"
                              : source->is_nulled                                ? "toNullable($1) AS $2"
                                                                                 : "$1 AS $2";

        foreach(cell, source->exports)
            columns = lappend(columns, spell(pattern, lfirst(cell), export_name(source, foreach_current_index(cell))));
    }

    const char *list = columns != NIL ? join_strings(columns, ", ") : spell("1 AS $1", fresh_name(scope));
    const char *from = deparse_level(scope, level, &where);

    if (where == NIL && level->source == NULL && is_first && !is_array_join(level))
        return from;
    if (where != NIL || level->source == NULL || !exports_own_names(level->source))
        from = spell("(SELECT $1$2)", list, from_and_where(from, where));
    return spell("$1 AS $2", from, fresh_name(scope));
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

/* The equality in `a = b` or `a IS NOT DISTINCT FROM b`, if it has an operand from each side. */
static OpExpr *
key_equality(const Level *level, Node *condition)
{
    bool takes_nulls = is_notclause(condition) && IsA(get_notclausearg(condition), DistinctExpr);
    OpExpr *test = (OpExpr *) (takes_nulls ? (Node *) get_notclausearg(condition) : condition);

    if (!(takes_nulls || is_opclause(test)) || list_length(test->args) != 2 || comparison_of(test->opno) != IS_EQUAL)
        return NULL;

    Node *a = linitial(test->args), *b = lsecond(test->args);

    return (is_only_of(a, level->left) && is_only_of(b, level->right)) ||
                   (is_only_of(b, level->left) && is_only_of(a, level->right))
               ? test
               : NULL;
}

/* The checks are part of the key. Anywhere else, they would miss a row that a wrong key leaves without a match. */
static Value
deparse_key(Scope *scope, Node *node)
{
    Value key = deparse_expression(scope, node);

    if (strstr(key.sql, NAME_PREFIX) == NULL || key.constant != NULL)
        return refuse(scope, "a key of the join is the same for all rows");
    return with_checks(scope, key, take_as_doubts(scope));
}

static const char *
deparse_key_pair(Scope *scope, OpExpr *test)
{
    if (is_opclause(test))
        return deparse_by_rule(scope, (Node *) test, deparse_key).sql;

    Value a = deparse_key(scope, linitial(test->args));
    Value equality = compare(scope, a, IS_EQUAL, deparse_key(scope, lsecond(test->args)), test->inputcollid);

    return equality.nullable && !is_refused(scope) ? spell_from("isNotDistinctFrom($1, $2)", equality.operands)
                                                   : equality.sql;
}

/* Adds the other conditions to *others. */
static List *
deparse_keys(Scope *scope, const Level *level, List **others)
{
    List *keys = NIL;
    ListCell *cell;

    foreach(cell, make_ands_implicit((Expr *) level->join->quals))
    {
        OpExpr *test = key_equality(level, lfirst(cell));

        if (test != NULL)
            keys = lappend(keys, (char *) deparse_key_pair(scope, test));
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
    static const char *const kinds[][2] = {[JOIN_INNER] = {"ALL INNER", "ALL INNER"},
                                           [JOIN_LEFT] = {"ALL LEFT", "ALL RIGHT"},
                                           [JOIN_FULL] = {"ALL FULL", "ALL FULL"},
                                           [JOIN_SEMI] = {"SEMI LEFT", "SEMI RIGHT"},
                                           [JOIN_ANTI] = {"ANTI LEFT", "ANTI RIGHT"}};
    JoinType type = level->join->jointype;
    bool is_turned = BUILDS_LEFT(level->join);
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

    const char *left = deparse_side(scope, level->left, !is_turned);
    const char *right = deparse_side(scope, level->right, is_turned);

    return spell(on != NIL ? "$1 $2 JOIN $3 ON $4" : "$1 CROSS JOIN $3", is_turned ? right : left,
                 kinds[type][is_turned], is_turned ? left : right, join_strings(on, " AND "));
}

static const char *
deparse_array_join(Scope *scope, const Level *level, List **where)
{
    JoinType type = level->join->jointype;

    *where = deparse_filter(scope, level->conditions, true);
    if ((type != JOIN_INNER && type != JOIN_LEFT) || level->join->quals != NULL)
        (void) refuse(scope, "an outer join with unnest has a condition");

    const char *arrays = unnested_arrays(scope, level->right->source);

    return spell("$1 $2ARRAY JOIN $3", deparse_side(scope, level->left, false), type == JOIN_LEFT ? "LEFT " : "",
                 arrays);
}

static bool
may_have_filter(const Source *source)
{
    Engine engine = source->table != NULL ? definition_engine(&source->table->relation) : ENGINE_VIEW;

    return engine == ENGINE_VIEW || engine == ENGINE_FORWARDING;
}

static const char *
deparse_source(Scope *scope, const Level *level, List **where)
{
    const Source *source = level->source;

    if (source->unnest != NULL)
        return refuse(scope, "unnest has no table before it").sql;
    if (level->conditions != NIL && !is_refused(scope))
        *where = deparse_filter(scope, level->conditions, may_have_filter(source));
    *where = list_concat(*where, sample_conditions(scope->statement->sample));
    return source->table != NULL ? table_sql(source, where) : derived_sql(source);
}

static const char *
deparse_level(Scope *scope, const Level *level, List **where)
{
    enter(scope, level);
    if (level->source != NULL)
        return deparse_source(scope, level, where);
    return is_array_join(level) ? deparse_array_join(scope, level, where) : deparse_join(scope, level, where);
}

const char *
deparse_from(Scope *scope)
{
    List *where = NIL;
    const char *from = deparse_level(scope, scope->level, &where);

    return from_and_where(from, where);
}
