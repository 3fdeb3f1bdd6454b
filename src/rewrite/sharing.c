/*
 * sharing.c: a window holds its rows in memory, so this is only done for rows that are groups, or are few.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "deparse/aggregates.h"
#include "deparse/compare.h"
#include "deparse/rules.h"
#include "rewrite/build.h"
#include "rewrite/sharing.h"
#include "rewrite/split.h"

/* Whether no join makes it NULL. */
static bool
is_kept(Node *node, int index)
{
    const JoinExpr *join = (JoinExpr *) node;
    ListCell *cell;

    if (IsA(node, RangeTblRef))
        return ((RangeTblRef *) node)->rtindex == index;
    foreach(cell, IsA(node, FromExpr)            ? ((FromExpr *) node)->fromlist
                  : join->jointype == JOIN_INNER ? list_make2(join->larg, join->rarg)
                  : join->jointype == JOIN_LEFT  ? list_make1(join->larg)
                                                 : NIL)
        if (is_kept(lfirst(cell), index))
            return true;
    return false;
}

static bool
is_no_window_function(Node *node, int depth, void *context)
{
    const Aggref *call = (Aggref *) node;

    return IsA(node, SubLink) || (IsA(node, Aggref) && (call->aggfnoid == ONLY_VALUE || !is_built_in(call->aggfnoid) ||
                                                        call->aggdistinct != NIL || call->aggorder != NIL));
}

/* Where the window functions go. */
typedef struct Host
{
    Query *windowed;
    int index;
    Query *groups; /* NULL, or its subquery, if each aggregate is to be computed there first */
} Host;

static Node *
as_window_function(Node *node, int depth, void *context)
{
    const Host *host = context;
    const Aggref *aggregate = (Aggref *) node;
    ListCell *cell;

    if (!IsA(node, Aggref))
        return NULL;

    WindowFunc *call = makeNode(WindowFunc);

    foreach(cell, aggregate->args)
        call->args = lappend(call->args, lfirst_node(TargetEntry, cell)->expr);
    call->winfnoid = aggregate->aggfnoid;
    call->wintype = aggregate->aggtype;
    call->wincollid = aggregate->aggcollid;
    call->inputcollid = aggregate->inputcollid;
    call->aggfilter = aggregate->aggfilter;
    call->winagg = true;
    call->winref = 1;
    if (host->groups != NULL)
    {
        call->args = list_make1(export_as(host->groups, 1, node));
        call->aggfilter = NULL;
        call->winfnoid = call->winfnoid == F_COUNT_ || call->winfnoid == F_COUNT_ANY ? F_SUM_INT8 : call->winfnoid;
    }
    return (Node *) export_as(host->windowed, host->index, (Node *) call);
}

/* The subquery, if it is only an aggregate of all its rows that a window can compute. */
static Query *
plain_aggregate(Node *node)
{
    if (!IsA(node, SubLink) || ((SubLink *) node)->subLinkType != EXPR_SUBLINK)
        return NULL;

    Query *scalar = (Query *) ((SubLink *) node)->subselect;

    return has_one_row_at_most(scalar) && scalar->havingQual == NULL && !has_outer_references((Node *) scalar) &&
                   !find_node(output_at(scalar, 1), is_no_window_function, NULL)
               ? scalar
               : NULL;
}

static Node *
share_groups_in_from(Node *node, int depth, void *context)
{
    const Query *query = context;
    const Query *scalar = plain_aggregate(node);
    int position;
    const RangeTblEntry *source = scalar != NULL ? only_subquery(scalar, &position) : NULL;
    ListCell *cell;

    if (source == NULL || position != 1 || scalar->jointree->quals != NULL || source->subquery->groupClause == NIL)
        return IsA(node, SubLink) ? node : NULL;
    foreach(cell, query->rtable)
    {
        RangeTblEntry *twin = lfirst(cell);
        int index = foreach_current_index(cell) + 1;

        if (!equal(twin->subquery, source->subquery) || !is_kept((Node *) query->jointree, index))
            continue;
        (void) add_window(twin->subquery = select_from(twin->subquery));
        return replace_nodes(output_at(scalar, 1), as_window_function, &(Host){twin->subquery, index, NULL});
    }
    return node;
}

static bool
is_not_of_parts(Node *node, int depth, void *context)
{
    const char *name = IsA(node, Aggref) ? get_func_name(((Aggref *) node)->aggfnoid) : "count";

    return strcmp(name, "count") != 0 && strcmp(name, "min") != 0 && strcmp(name, "max") != 0 &&
           (strcmp(name, "sum") != 0 || !(family_of(((Aggref *) node)->aggtype) & FAMILIES_EXACT_NUMBER));
}

static bool
is_total_of(const Query *query, Node *node)
{
    const Query *scalar = plain_aggregate(node);
    ListCell *own, *other;

    if (scalar == NULL || !equal(query->jointree, scalar->jointree) ||
        find_node(output_at(scalar, 1), is_not_of_parts, NULL))
        return false;
    forboth(own, query->rtable, other, scalar->rtable)
    {
        const RangeTblEntry *a = lfirst(own), *b = lfirst(other);

        if (a->rtekind != b->rtekind || a->relid != b->relid || !equal(a->subquery, b->subquery) ||
            !equal(a->functions, b->functions) || !equal(a->values_lists, b->values_lists))
            return false;
    }
    return true;
}

static Node *
share_own_groups(Node *node, int depth, void *context)
{
    const Host *host = context;

    if (!IsA(node, SubLink) || !is_total_of(host->groups, node))
        return IsA(node, SubLink) ? node : NULL;
    return replace_nodes(output_at((Query *) ((SubLink *) node)->subselect, 1), as_window_function, context);
}

void
share_subqueries(Query *query)
{
    bool has_total = false;
    ListCell *cell;

    query->jointree->quals = replace_nodes(query->jointree->quals, share_groups_in_from, query);
    foreach(cell, sublinks_of(list_make2(query->targetList, query->havingQual)))
        has_total |= is_total_of(query, lfirst(cell));
    if (!has_total || query->groupClause == NIL || query->groupingSets != NIL || query->hasTargetSRFs ||
        has_outer_references((Node *) query))
        return;

    Query *groups = split_query(query, STAGE_GROUP, false);
    Host host = {select_from(groups), 1, groups};

    groups->hasAggs = true;
    (void) add_window(rt_fetch(1, query->rtable)->subquery = host.windowed);
    query->targetList = (List *) replace_nodes((Node *) query->targetList, share_own_groups, &host);
    query->jointree->quals = replace_nodes(query->jointree->quals, share_own_groups, &host);
}

/* The column that the parent joins to the outer value, if it is that column of that table. */
static const Var *
joined_twin(const Parent *parent, Node *outer, const Var *key, Oid relid)
{
    ListCell *cell;

    foreach(cell, parent->conditions)
    {
        const OpExpr *test = lfirst(cell);

        if (!is_opclause(test) || comparison_of(test->opno) != IS_EQUAL || !list_member(test->args, outer))
            continue;

        const Var *var = list_nth(test->args, equal(linitial(test->args), outer));

        if (IsA(var, Var) && var->varattno == key->varattno &&
            rt_fetch(var->varno, parent->query->rtable)->relid == relid &&
            is_foreign_table((Node *) rt_fetch(var->varno, parent->query->rtable)) &&
            is_kept((Node *) parent->query->jointree, var->varno))
            return var;
    }
    return NULL;
}

/* The entry's Vars keep their numbers. */
static Query *
all_columns(const Query *groups, Oid relid)
{
    Query *query = new_select();
    TupleDesc columns = lookup_rowtype_tupdesc_copy(get_rel_type_id(relid), -1);

    query->rtable = groups->rtable;
    query->jointree = groups->jointree;
    for (int i = 0; i < columns->natts; i++)
    {
        Form_pg_attribute column = TupleDescAttr(columns, i);

        (void) add_output(query, column->attisdropped ? make_bigint(0) : column_of(1, column));
    }
    return query;
}

/* What is left in their WHERE is an IN of the few keys. The parent's other rows of the table would find no match. */
int
share_table(const Parent *parent, Query *groups, List *conditions, Query *one_row)
{
    const OpExpr *test = linitial(conditions);
    const RangeTblEntry *table = linitial(groups->rtable);

    if (list_length(conditions) > 1 || list_length(groups->rtable) > 1 || !is_foreign_table((Node *) table) ||
        sublinks_of(one_row->targetList) != NIL || groups->jointree->quals == NULL ||
        !IsA(groups->jointree->quals, SubLink) || find_node((Node *) groups->targetList, is_no_window_function, NULL))
        return 0;

    Node *outer = moved_down(list_nth(test->args, !has_outer_references(linitial(test->args))), -1);
    Node *key = get_sortgroupclause_expr(linitial(groups->groupClause), groups->targetList);
    const Var *twin = IsA(key, Var) ? joined_twin(parent, outer, (Var *) key, table->relid) : NULL;

    if (twin == NULL)
        return 0;

    Host host = {all_columns(groups, table->relid), 1, NULL};

    add_window(host.windowed)->partitionClause = list_make1(add_key(host.windowed, key));
    one_row->targetList =
        (List *) replace_nodes(with_outputs((Node *) one_row->targetList, 1, groups), as_window_function, &host);
    *rt_fetch(twin->varno, parent->query->rtable) =
        (RangeTblEntry){.type = T_RangeTblEntry, .rtekind = RTE_SUBQUERY, .subquery = host.windowed};
    return twin->varno;
}
