/*
 * correlation.c: equalities with the outer row become keys. For any other use of it, the subquery is joined to the
 * distinct outer values, which are then the keys.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/typcache.h"

#include "deparse/compare.h"
#include "deparse/rules.h"
#include "rewrite/build.h"
#include "rewrite/correlation.h"
#include "rewrite/ctes.h"
#include "rewrite/estimates.h"
#include "rewrite/split.h"

/* Of the rows that the subquery reads, below which it pays to read the outer table once more for its keys. */
#define FEW_KEYS 0.02

#define MANY_PAIRS 1e8

static bool
is_correlated(Node *node, int depth, void *context)
{
    return depth == 0 && IsA(node, SubLink) && has_outer_references(((SubLink *) node)->subselect);
}

Parent
parent_of(Rewrite *rewrite, Query *query)
{
    Parent parent = {rewrite, query, .nentries = list_length(query->rtable)};
    ListCell *cell;

    foreach(cell, conditions_in(query->jointree->quals))
        if (!find_node(lfirst(cell), is_correlated, NULL) && is_repeatable(rewrite->statement->account, lfirst(cell)))
            parent.conditions = lappend(parent.conditions, lfirst(cell));
    return parent;
}

/* Which operand is the subquery's own, in an equality with the outer row. -1 if it is no such equality. */
static int
own_operand(Node *condition)
{
    const OpExpr *test = (OpExpr *) condition;

    if (!is_opclause(test) || list_length(test->args) != 2 || comparison_of(test->opno) != IS_EQUAL ||
        sublinks_of(condition) != NIL)
        return -1;
    for (int side = 0; side < 2; side++)
    {
        Node *own = list_nth(test->args, side), *outer = list_nth(test->args, !side);

        if (entries_in(own) != NULL && !has_outer_references(own) && entries_in(outer) == NULL)
            return side;
    }
    return -1;
}

/* Takes the conditions that use the outer row out of WHERE, if nothing else uses it and they are of the kind wanted. */
static bool
take_conditions(Query *subquery, bool only_keys, List **taken)
{
    Node *quals = subquery->jointree->quals;
    int nkeys = 0;
    ListCell *cell;

    subquery->jointree->quals = NULL;
    foreach(cell, conditions_in(quals))
    {
        if (!has_outer_references(lfirst(cell)))
            add_conditions(&subquery->jointree->quals, list_make1(lfirst(cell)));
        else
        {
            *taken = lappend(*taken, lfirst(cell));
            nkeys += own_operand(lfirst(cell)) >= 0;
        }
    }
    if (!has_outer_references((Node *) subquery) && sublinks_of(*taken) == NIL &&
        (only_keys ? nkeys == list_length(*taken) : nkeys > 0))
        return true;
    subquery->jointree->quals = quals;
    return false;
}

static Node *
export_column(Node *node, int depth, void *subquery)
{
    return IsA(node, Var) && ((Var *) node)->varlevelsup == 0 ? (Node *) export_as(subquery, 1, node) : NULL;
}

List *
take_join_conditions(Query *subquery)
{
    List *conditions = NIL;

    return take_conditions(subquery, false, &conditions)
               ? (List *) replace_nodes((Node *) conditions, export_column, subquery)
               : NIL;
}

static Query *
copy_of_outer(const Parent *parent, List *fromlist, List *conditions)
{
    Query *copy = new_select();
    Bitmapset *entries = list_length(fromlist) == 1 && IsA(linitial(fromlist), RangeTblRef)
                             ? bms_make_singleton(linitial_node(RangeTblRef, fromlist)->rtindex)
                             : bms_add_range(NULL, 1, parent->nentries);

    copy->rtable = copy_entries(list_copy_head(parent->query->rtable, parent->nentries), entries);
    copy->jointree->fromlist = copyObject(fromlist);
    add_conditions(&copy->jointree->quals, copyObject(conditions));
    return copy;
}

bool
is_large_product(const Parent *parent, Query *subquery)
{
    Account account = parent->rewrite->statement->account;
    ListCell *cell;

    if (!has_outer_references((Node *) subquery))
        return false;
    foreach(cell, conditions_in(subquery->jointree->quals))
        if (own_operand(lfirst(cell)) >= 0 && has_outer_references(lfirst(cell)))
            return false;

    double outer_rows = largest_table_rows(account, copy_of_outer(parent, parent->fromlist, NIL));

    return outer_rows * selectivity(parent->conditions) * largest_table_rows(account, subquery) > MANY_PAIRS;
}

static SubLink *
make_in(const OpExpr *equality, Node *value, Query *members)
{
    SubLink *link = makeNode(SubLink);
    OpExpr *test = copyObject((OpExpr *) equality);

    test->args = list_make2(value, output_parameter(1, output_at(members, 1)));
    *link = (SubLink){{T_SubLink}, ANY_SUBLINK, 0, (Node *) test, NIL, (Node *) members, -1};
    return link;
}

/* If the outer key is of a table with few rows left, the subquery need only be computed for those. */
static bool
narrow_by_key(const Parent *parent, Query *subquery, const OpExpr *test, int side)
{
    Var *key = (Var *) moved_down(list_nth(test->args, !side), -1);
    List *conditions = NIL;
    ListCell *cell;

    if (!IsA(key, Var) || key->varno > parent->nentries ||
        !is_foreign_table((Node *) rt_fetch(key->varno, parent->query->rtable)))
        return false;
    foreach(cell, parent->conditions)
        if (bms_equal(entries_in(lfirst(cell)), bms_make_singleton(key->varno)))
            conditions = lappend(conditions, lfirst(cell));

    Account account = parent->rewrite->statement->account;
    Query *keys = copy_of_outer(parent, list_make1(reference_to(key->varno)), conditions);
    Node *own = copyObject(list_nth(test->args, side));

    if (conditions == NIL || !is_repeatable(account, (Node *) keys) ||
        table_rows(account, rt_fetch(key->varno, keys->rtable)->relid) * selectivity(conditions) >
            FEW_KEYS * largest_table_rows(account, subquery))
        return false;
    (void) add_output(keys, (Node *) key);

    SubLink *link = copyObject(linitial(conditions));

    if (list_length(conditions) == 1 && IsA(link, SubLink) && is_opclause(link->testexpr) &&
        equal(get_leftop(link->testexpr), key) && exprType(own) == key->vartype)
        linitial(((OpExpr *) link->testexpr)->args) = own; /* the same IN, without the outer table */
    else
        link = make_in(test, own, keys);
    add_conditions(&subquery->jointree->quals, list_make1(link));
    return true;
}

typedef struct Domain
{
    Query *values;
    int index; /* in the subquery */
} Domain;

static Node *
read_from_domain(Node *node, int depth, void *context)
{
    const Domain *domain = context;

    if (!IsA(node, Var) || (int) ((Var *) node)->varlevelsup <= depth)
        return NULL;

    Var *var = export_as(domain->values, domain->index, moved_down(node, -depth - 1));

    var->varlevelsup = depth;
    return (Node *) var;
}

/* Equal values of these types can look different, and so give different results. */
static bool
can_be_key(const Parent *parent, const Var *var)
{
    Family family = family_of(var->vartype);

    return var->varno <= parent->nentries && !(family & (FAMILY_FLOAT | FAMILY_INTERVAL)) &&
           (family != FAMILY_CHAR || var->vartypmod >= 0) &&
           (family != FAMILY_NUMERIC || is_foreign_table((Node *) rt_fetch(var->varno, parent->query->rtable)));
}

static Node *
is_not_distinct(Node *a, Node *b)
{
    Oid opno = lookup_type_cache(exprType(a), TYPECACHE_EQ_OPR)->eq_opr;
    Expr *test = make_opclause(opno, BOOLOID, false, (Expr *) a, (Expr *) b, InvalidOid, exprCollation(a));

    NodeSetTag(test, T_DistinctExpr);
    return (Node *) make_notclause(test);
}

static List *
join_outer_values(const Parent *parent, Query *subquery, List **keys)
{
    Domain domain = {copy_of_outer(parent, parent->fromlist, parent->conditions), list_length(subquery->rtable) + 1};
    List *conditions = NIL;
    ListCell *cell;

    if (parent->fromlist == NIL)
        decline(parent->rewrite, "a lateral subquery uses the outer row for more than equalities in WHERE");
    if (!is_repeatable(parent->rewrite->statement->account, (Node *) domain.values))
        decline(parent->rewrite, "the outer rows of a correlated subquery could be others each time they are read");
    (void) replace_nodes((Node *) subquery, read_from_domain, &domain);
    foreach(cell, list_copy(domain.values->targetList))
    {
        Node *outer = (Node *) lfirst_node(TargetEntry, cell)->expr;
        Node *key = (Node *) makeVarFromTargetEntry(domain.index, lfirst(cell));

        if (!can_be_key(parent, (Var *) outer) ||
            !OidIsValid(lookup_type_cache(exprType(key), TYPECACHE_EQ_OPR)->eq_opr))
        {
            decline(parent->rewrite, "a subquery is correlated by a float or a computed value, and not only by =");
            return NIL;
        }
        domain.values->groupClause = lappend(domain.values->groupClause, add_key(domain.values, outer));
        *keys = lappend(*keys, key);
        conditions = lappend(conditions, is_not_distinct((Node *) export_as(subquery, 1, key), moved_down(outer, 1)));
    }
    subquery->jointree->fromlist =
        lcons(reference_to(add_subquery(subquery, domain.values)), subquery->jointree->fromlist);
    return conditions;
}

/*
 * The subquery then computes its rows for all outer rows at once, and has *keys among its outputs. Its grouping and
 * later stages must still be made to keep those apart. Returns the conditions that pick the rows for one outer row.
 */
static List *
take_correlation(const Parent *parent, Query *subquery, List **keys)
{
    List *conditions = NIL;
    bool is_narrowed = false;
    ListCell *cell;

    if (!take_conditions(subquery, true, &conditions))
        return join_outer_values(parent, subquery, keys);
    foreach(cell, conditions)
    {
        OpExpr *test = lfirst(cell);
        int side = own_operand((Node *) test);

        is_narrowed = is_narrowed || narrow_by_key(parent, subquery, test, side);
        *keys = lappend(*keys, list_nth(test->args, side));
        lfirst(list_nth_cell(test->args, side)) = export_as(subquery, 1, llast(*keys));
    }
    return conditions;
}

static void
keep_apart(Query *query, Node *key)
{
    SortGroupClause *clause = add_key(query, key);
    ListCell *cell;

    if (query->groupClause != NIL)
        query->groupClause = lappend(query->groupClause, clause);
    if (query->distinctClause != NIL)
        query->distinctClause = lappend(query->distinctClause, clause);
    foreach(cell, query->windowClause)
        lfirst_node(WindowClause, cell)->partitionClause =
            lappend(lfirst_node(WindowClause, cell)->partitionClause, clause);
}

/* A NULL count is none. */
static int64
count_in(Rewrite *rewrite, const Node *count, int64 otherwise)
{
    if (count == NULL || (IsA(count, Const) && ((Const *) count)->constisnull))
        return otherwise;
    if (IsA(count, Const) && DatumGetInt64(((Const *) count)->constvalue) >= 0)
        return Min(DatumGetInt64(((Const *) count)->constvalue), PG_INT64_MAX / 2);
    decline(rewrite, "LIMIT or OFFSET is negative, or is not known when the scan starts");
    return otherwise;
}

static Query *
limit_each_key(Rewrite *rewrite, Query *query, List *keys)
{
    int64 skipped = count_in(rewrite, query->limitOffset, 0);
    int64 last = skipped + count_in(rewrite, query->limitCount, PG_INT64_MAX / 2);
    List *partition = NIL;
    ListCell *cell;

    query->limitCount = query->limitOffset = NULL;
    foreach(cell, keys)
        partition = lappend(partition, export_as(query, 1, lfirst(cell)));

    Query *numbered = select_from(query);

    inherit_order(numbered, 1, query);

    AttrNumber number = add_row_number(numbered, partition);
    Query *result = select_from(numbered);

    add_conditions(&result->jointree->quals,
                   list_make2(compare_bigints(copyObject(output_at(result, number)), ">", make_bigint(skipped)),
                              compare_bigints(copyObject(output_at(result, number)), "<=", make_bigint(last))));
    return result;
}

Query *
as_plain(const Parent *parent, Query *subquery)
{
    List *keys = NIL;
    ListCell *cell;

    drop_idle_order(subquery);
    if (is_plain(subquery) || !has_outer_references((Node *) subquery))
        return is_plain(subquery) ? subquery : select_from(subquery);
    if (is_one_group(subquery) || subquery->groupingSets != NIL || subquery->limitOption == LIMIT_OPTION_WITH_TIES)
        decline(parent->rewrite, "a correlated subquery has grouping sets, WITH TIES, or a limit on its only row");

    List *conditions = take_correlation(parent, subquery, &keys);

    foreach(cell, keys)
        keep_apart(subquery, lfirst(cell));

    Query *plain = select_from(has_limit(subquery) ? limit_each_key(parent->rewrite, subquery, keys) : subquery);

    add_conditions(&plain->jointree->quals, conditions);
    return plain;
}

typedef struct Aggregates
{
    Rewrite *rewrite;
    const Query *query;
} Aggregates;

/* An outer row without a match stands for an empty group. */
static Node *
or_of_no_rows(Node *node, int depth, void *context)
{
    const Aggregates *aggregates = context;

    if (!IsA(node, Var) || (int) ((Var *) node)->varlevelsup != depth)
        return NULL;

    Oid function = castNode(Aggref, output_at(aggregates->query, ((Var *) node)->varattno))->aggfnoid;

    if (!is_built_in(function))
        decline(aggregates->rewrite, "a correlated subquery has an aggregate that is not PostgreSQL's own");
    return function == F_COUNT_ || function == F_COUNT_ANY ? make_coalesce(node, make_bigint(0)) : node;
}

Query *
group_by_correlation(const Parent *parent, Query *one_row, List **conditions)
{
    Query *groups = split_query(one_row, STAGE_GROUP, false);
    List *keys = NIL;
    ListCell *cell;

    IncrementVarSublevelsUp((Node *) groups, -1, 2);
    *conditions = take_correlation(parent, groups, &keys);
    foreach(cell, keys)
        groups->groupClause = lappend(groups->groupClause, add_key(groups, lfirst(cell)));
    if (keys != NIL)
        one_row->targetList =
            (List *) replace_nodes((Node *) one_row->targetList, or_of_no_rows, &(Aggregates){parent->rewrite, groups});
    return groups;
}

static Node *
lift_var(Node *node, int depth, void *index)
{
    if (!IsA(node, Var) || (int) ((Var *) node)->varlevelsup < depth)
        return NULL;

    Var *var = copyObject((Var *) node);

    if ((int) var->varlevelsup == depth)
        var->varno = *(int *) index;
    else
        var->varlevelsup--;
    return (Node *) var;
}

Node *
moved_up(Node *expression, int index)
{
    return replace_nodes(expression, lift_var, &index);
}
