/*
 * eager.c: find the facts, take them and their conditions out of the join tree, and judge the result.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "plan/access.h"
#include "plan/census.h"
#include "plan/eager.h"
#include "plan/partials.h"
#include "plan/sizes.h"
#include "rewrite/aliases.h"
#include "rewrite/build.h"
#include "rewrite/estimates.h"

#define MIN_ROWS_PER_GROUP 2
#define MAX_JOIN_GROWTH 4
#define VALUES_OF_COMPUTED_KEY 10

typedef struct Eager
{
    Facts facts;
    Query *query;
    List *keys; /* expressions of its GROUP BY that the subquery computes */
    bool is_joined;
} Eager;

/* As of a view. The query's own entries, which are then unused, still carry their privileges. */
static bool
merge_only_subquery(Query *query)
{
    int index;
    RangeTblEntry *entry = only_subquery(query, &index);
    Query *subquery = entry != NULL ? entry->subquery : NULL;

    if (subquery == NULL || entry->security_barrier || entry->securityQuals != NIL || !is_plain(subquery) ||
        subquery->cteList != NIL || subquery->rowMarks != NIL || sublinks_of(subquery->targetList) != NIL ||
        !IsA(linitial(query->jointree->fromlist), RangeTblRef))
        return false;
    flatten_aliases(subquery);
    IncrementVarSublevelsUp((Node *) subquery, -1, 1);
    move_privileges(query, subquery);
    query->rtable = NIL;
    (void) with_outputs((Node *) query, index, subquery);
    add_conditions(&subquery->jointree->quals, conditions_in(query->jointree->quals));
    query->jointree = subquery->jointree;
    query->rtable = subquery->rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = subquery->rteperminfos;
#endif
    query->hasSubLinks |= subquery->hasSubLinks;
    query->hasRowSecurity |= subquery->hasRowSecurity;
    return true;
}

static Query *
select_from_entries(const Query *query, const Bitmapset *entries)
{
    Query *select = new_select();

    select->rtable = copy_entries(query->rtable, entries);
#if PG_VERSION_NUM >= 160000
    select->rteperminfos = copyObject(query->rteperminfos);
#endif
    for (int index = -1; (index = bms_next_member(entries, index)) >= 0;)
        select->jointree->fromlist = lappend(select->jointree->fromlist, reference_to(index));
    return select;
}

static bool
is_remote(Query *query, Census *census)
{
    *census = take_census(query);
    return census->ntables > 0 && !census->has_other_tables && census->obstacle == NULL;
}

/* Tables and plain views, of the first account that there is. */
static bool
find_facts(Facts *facts, const Query *query)
{
    Bitmapset *entries = entries_under((Node *) query->jointree);
    Census census;

    for (int index = -1; (index = bms_next_member(entries, index)) >= 0;)
    {
        const RangeTblEntry *entry = rt_fetch(index, query->rtable);
        Bitmapset *more = bms_add_member(bms_copy(facts->entries), index);

        if (entry->lateral && entry->rtekind == RTE_SUBQUERY)
            return false;
        if (!is_foreign_table((Node *) entry) &&
            !(entry->rtekind == RTE_SUBQUERY && is_plain(entry->subquery) && query->cteList == NIL &&
              reads_foreign_table(entry->subquery) && !has_outer_references((Node *) entry->subquery)))
            continue;

        Query *groups = select_from_entries(query, more);

        if (is_remote(groups, &census))
            *facts = (Facts){more, census.account, groups, .index = bms_next_member(more, -1)};
    }
    return facts->entries != NULL;
}

static bool
has_only_remote_subqueries(const Eager *eager, Node *condition)
{
    Census census;
    ListCell *cell;

    foreach(cell, sublinks_of(condition))
        if (eager->query->cteList != NIL || !is_remote((Query *) lfirst_node(SubLink, cell)->subselect, &census))
            return false;
    return true;
}

/* Whether PostgreSQL makes a semi or anti join of it. */
static bool
is_join_with_subquery(const Node *condition)
{
    const SubLink *link = (SubLink *) (is_notclause(condition) ? (Node *) get_notclausearg(condition) : condition);

    return IsA(link, SubLink) && link->subLinkType != EXPR_SUBLINK;
}

/* Moves those of the facts into the subquery, and returns the others. A filter that stayed would make for many keys. */
static Node *
divide_conditions(Eager *eager, List *conditions)
{
    Facts *facts = &eager->facts;
    Node *others = NULL;
    ListCell *cell;

    foreach(cell,
            conditions != NIL ? conditions_in((Node *) canonicalize_qual(make_ands_explicit(conditions), false)) : NIL)
    {
        Node *condition = lfirst(cell);
        bool is_filter = is_of_facts(facts, condition);
        bool moves = is_filter && facts->nulled_by == NULL && has_only_remote_subqueries(eager, condition);

        add_conditions(moves ? &facts->groups->jointree->quals : &others, list_make1(condition));
        facts->is_declined |= is_filter && !moves && !is_join_with_subquery(condition);
        eager->is_joined |= !moves && bms_overlap(entries_in(condition), facts->entries);
    }
    return others;
}

static Node *without_facts(Eager *eager, Node *node, List **conditions);

/* All the facts must be on one side. */
static Node *
outer_join_without_facts(Eager *eager, JoinExpr *join, List **conditions)
{
    Facts *facts = &eager->facts;
    Node **side = bms_is_member(facts->index, entries_under(join->larg)) ? &join->larg : &join->rarg;
    List *below = NIL;

    eager->is_joined = true;
    facts->is_declined |= (join->jointype != JOIN_LEFT && join->jointype != JOIN_RIGHT) ||
                          !bms_is_subset(facts->entries, entries_under(*side));
    if (facts->is_declined)
        return (Node *) join;
    if ((side == &join->larg) == (join->jointype == JOIN_LEFT))
    {
        *side = without_facts(eager, *side, conditions);
        return (Node *) join;
    }
    *side = without_facts(eager, *side, &below);
    *side = (Node *) makeFromExpr(list_make1(*side), divide_conditions(eager, below));
    join->quals = divide_conditions(eager, conditions_in(join->quals));
    facts->nulled_by = bms_add_member(facts->nulled_by, join->rtindex);
    return (Node *) join;
}

/* Leaves the entry for the subquery, and returns NULL if nothing is left. Takes the conditions of inner joins. */
static Node *
without_facts(Eager *eager, Node *node, List **conditions)
{
    JoinExpr *join = (JoinExpr *) node;
    List *left = NIL;
    ListCell *cell;

    if (!bms_overlap(entries_under(node), eager->facts.entries))
        return node;
    if (IsA(node, RangeTblRef))
        return ((RangeTblRef *) node)->rtindex == eager->facts.index ? node : NULL;
    if (IsA(node, JoinExpr) && join->jointype != JOIN_INNER)
        return outer_join_without_facts(eager, join, conditions);

    FromExpr *from =
        IsA(node, JoinExpr) ? makeFromExpr(list_make2(join->larg, join->rarg), join->quals) : (FromExpr *) node;

    foreach(cell, from->fromlist)
        left = lappend(left, without_facts(eager, lfirst(cell), conditions));
    left = list_difference_ptr(left, list_make1(NULL));
    *conditions = list_concat(*conditions, conditions_in(from->quals));
    return left != NIL ? (Node *) makeFromExpr(left, NULL) : NULL;
}

static Node *
read_from_groups(Node *node, int depth, void *context)
{
    Eager *eager = context;
    Facts *facts = &eager->facts;
    const Var *var = (Var *) node;

    if (IsA(node, Aggref) && (int) ((Aggref *) node)->agglevelsup == depth)
    {
        facts->is_declined |= depth > 0;
        return facts->is_declined ? node : split_aggregate(facts, (Aggref *) node);
    }
    if ((depth == 0 && list_member(eager->keys, node)) ||
        (IsA(node, Var) && (int) var->varlevelsup == depth && bms_is_member(var->varno, facts->entries)))
        return (Node *) export_key(facts, node, depth);
    return NULL;
}

static void
take_facts(Eager *eager)
{
    Facts *facts = &eager->facts;
    Query *query = eager->query;
    Bitmapset *others = bms_del_members(bms_add_range(NULL, 1, list_length(query->rtable)), facts->entries);
    List *conditions = NIL;
    ListCell *cell;

    query->jointree = (FromExpr *) without_facts(eager, (Node *) query->jointree, &conditions);
    query->jointree->quals = divide_conditions(eager, conditions);
    query->rtable = copy_entries(query->rtable, others);
    foreach(cell, query->rtable)
        lfirst_node(RangeTblEntry, cell)->joinaliasvars = NIL;
    foreach(cell, facts->nulled_by == NULL ? get_sortgrouplist_exprs(query->groupClause, query->targetList) : NIL)
        if (can_compute_early(facts, lfirst(cell)))
            eager->keys = lappend(eager->keys, lfirst(cell));
    (void) replace_nodes((Node *) query, read_from_groups, eager);
    facts->groups->hasAggs = list_length(facts->groups->targetList) > list_length(facts->groups->groupClause);
    facts->groups->hasSubLinks = sublinks_of(facts->groups) != NIL;
}

static double
planned_groups(const Query *groups, List *keys)
{
    Query *probe = memcpy(palloc(sizeof(Query)), groups, sizeof(Query));
    ListCell *cell;

    probe->hasAggs = false;
    probe->groupClause = keys;
    probe->targetList = NIL;
    foreach(cell, keys)
        add_output(probe, get_sortgroupclause_expr(lfirst(cell), groups->targetList))->ressortgroupref =
            lfirst_node(SortGroupClause, cell)->tleSortGroupRef;
    return planned_rows(probe);
}

/*
 * A join that multiplies its rows may be cheap only once the local rows have narrowed it.
 *
 * PostgreSQL takes a computed key to have as many values as its column, though most are coarse, as the day of a time
 * is. Without statistics, only times are known to be mostly distinct.
 */
static bool
saves_rows(const Facts *facts, bool is_join)
{
    Query *groups = facts->groups;
    bool is_analyzed = has_statistics(groups);
    double rows = is_join || is_analyzed ? planned_groups(groups, NIL) : 0;
    List *columns = NIL;
    double factor = MIN_ROWS_PER_GROUP;
    bool has_time = false;
    ListCell *cell;

    foreach(cell, groups->groupClause)
    {
        Node *key = get_sortgroupclause_expr(lfirst(cell), groups->targetList);

        columns = IsA(key, Var) ? lappend(columns, lfirst(cell)) : columns;
        factor *= IsA(key, Var) ? 1 : VALUES_OF_COMPUTED_KEY;
        has_time |= IsA(key, Var) && (family_of(exprType(key)) & FAMILIES_INSTANT);
    }
    if (is_join && rows > largest_table_rows(facts->account, groups) * MAX_JOIN_GROWTH)
        return false;
    if (!is_analyzed)
        return !has_time;
    return (columns != NIL ? planned_groups(groups, columns) : 1) * factor <= rows;
}

/* A condition on the outer row may be what keeps another from an error. */
static bool
is_worth_sending(const Facts *facts, bool by_outer_row)
{
    Census census;

    if (facts->is_declined || facts->groups->groupClause == NIL || !is_remote(facts->groups, &census))
        return false;

    Rehearsal outcome = rehearse_query(facts->groups, facts->account, false);
    bool has_conditions = facts->groups->jointree->quals != NULL;

    return outcome.refusal == NULL && !outcome.has_product && !(by_outer_row && has_conditions && outcome.can_fail) &&
           saves_rows(facts, census.ntables > 1);
}

void
aggregate_early(Query *original, bool by_outer_row)
{
    if (!original->hasAggs || original->groupingSets != NIL || !reads_foreign_table(original) ||
        has_outer_references((Node *) original) != by_outer_row || contain_volatile_functions((Node *) original) ||
        has_whole_row(original))
        return;

    Eager eager = {.query = copyObject(original)};
    Query *query = eager.query;

    do
        flatten_aliases(query);
    while (merge_only_subquery(query));
    if (!find_facts(&eager.facts, query))
        return;
    take_facts(&eager);
    if (!eager.is_joined || !is_worth_sending(&eager.facts, by_outer_row))
        return;
    (void) add_subquery(query, eager.facts.groups);
    lfirst(list_nth_cell(query->rtable, eager.facts.index - 1)) = llast(query->rtable);
    query->rtable = list_delete_last(query->rtable);
    *original = *query;
}
