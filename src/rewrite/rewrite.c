/*
 * rewrite.c: the steps, in order. Each goes through the whole statement: simplify, bind, lower.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "rewrite/bind.h"
#include "rewrite/build.h"
#include "rewrite/estimates.h"
#include "rewrite/functions.h"
#include "rewrite/joins.h"
#include "rewrite/laterals.h"
#include "rewrite/simplify.h"
#include "rewrite/split.h"
#include "rewrite/sublinks.h"

/* CTEs that use each other twice grow exponentially. */
#define MAX_SELECTS 2000

void
decline(Rewrite *rewrite, const char *why)
{
    if (!is_declined(rewrite))
        rewrite->statement->refusal = why;
}

bool
count_select(Rewrite *rewrite)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (++rewrite->nselects > MAX_SELECTS)
        decline(rewrite, "it has too many subqueries");
    return !is_declined(rewrite);
}

static bool
note_use(Node *node, int depth, void *context)
{
    Bitmapset **used = context;
    const Var *var = (Var *) node;

    if (IsA(node, Var) && (int) var->varlevelsup == depth && var->varattno > 0)
        used[var->varno] = bms_add_member(used[var->varno], var->varattno);
    return false;
}

/* As PostgreSQL does, so that they raise no error. */
static void
drop_unused_outputs(Query *query, const Bitmapset *used)
{
    ListCell *cell;

    foreach(cell, query->targetList)
    {
        TargetEntry *entry = lfirst(cell);

        if (!bms_is_member(entry->resno, used) && entry->ressortgroupref == 0 &&
            !expression_returns_set((Node *) entry->expr))
            entry->expr = (Expr *) null_like((Node *) entry->expr);
    }
}

static void
keep_only_existence(Query *query)
{
    query->limitCount = NULL;
    query->limitOption = LIMIT_OPTION_COUNT;
    query->distinctClause = query->sortClause = NIL;
    query->hasDistinctOn = false;
}

static void
bind_select(Rewrite *rewrite, Query *query, const Bitmapset *wanted)
{
    Bitmapset **used = palloc0((list_length(query->rtable) + 1) * sizeof(Bitmapset *));
    ListCell *cell;

    check_stack_depth();
    drop_unused_outputs(query, wanted);
    if (rewrite->knows_values)
        *query = *bind_values(query, rewrite->values);
    else
        *query = *bind_stand_ins(fold_constants(query), &rewrite->statement->has_stand_ins);
    (void) find_node((Node *) query, note_use, used);
    foreach(cell, query->rtable)
        if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY)
            bind_select(rewrite, lfirst_node(RangeTblEntry, cell)->subquery,
                        query->setOperations != NULL ? wanted : used[foreach_current_index(cell) + 1]);
    foreach(cell, sublinks_of(query))
    {
        Query *subquery = (Query *) lfirst_node(SubLink, cell)->subselect;
        bool is_exists = lfirst_node(SubLink, cell)->subLinkType == EXISTS_SUBLINK;

        bind_select(rewrite, subquery, is_exists ? NULL : outputs_of(subquery));
        if (is_exists && keeps_first_row(subquery))
            keep_only_existence(subquery);
    }
}

/* The part that is split off is lowered in its turn, as a subquery. */
static void
separate_stages(Query *query)
{
    if (query->distinctClause != NIL && (is_grouped(query) || query->hasWindowFuncs))
        (void) split_query(query, STAGE_WINDOW, false);
    else if (is_grouped(query) && joins_after_grouping(query))
        (void) split_query(query, STAGE_GROUP, false);
    else if (is_grouped(query) && query->hasWindowFuncs)
        (void) split_query(query, STAGE_HAVING, false);
}

double
lower_select(Rewrite *rewrite, Query *query, bool is_nested)
{
    double rows = 0;
    ListCell *cell;

    if (!count_select(rewrite))
        return 1;
    if (query->setOperations != NULL)
    {
        foreach(cell, query->rtable)
            rows += lower_select(rewrite, lfirst_node(RangeTblEntry, cell)->subquery, true);
        return rows;
    }
    if (has_outer_references((Node *) query))
    {
        decline(rewrite, "a subquery is correlated in a way that no join can replace");
        return 1;
    }
    if (is_nested)
        drop_idle_order(query);
    lower_laterals(rewrite, query);
    separate_stages(query);
    lower_functions(rewrite, query);
    lower_sublinks(rewrite, query);
    if (is_declined(rewrite))
        return 1;
    rows = arrange_joins(rewrite, query);
    foreach(cell, sublinks_of(query))
        (void) lower_select(rewrite, (Query *) lfirst_node(SubLink, cell)->subselect, true);
    return estimate_result(query, rows);
}

/* As the callbacks build it, for the many small queries that need no more than their values. */
static bool
is_of_one_table(const Query *query)
{
    return list_length(query->rtable) == 1 && linitial_node(RangeTblEntry, query->rtable)->rtekind == RTE_RELATION;
}

static bool
has_subquery(const Query *query)
{
    ListCell *cell;

    foreach(cell, query->rtable)
        if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY)
            return true;
    return false;
}

void
rewrite_query(Rewrite *rewrite, Query *query)
{
    Statement *statement = rewrite->statement;

    if (is_of_one_table(query))
    {
        if (!statement->is_rehearsal)
            look_up_tables(rewrite, query);
        statement->query = rewrite->knows_values ? bind_values(query, rewrite->values)
                                                 : bind_stand_ins(query, &statement->has_stand_ins);
        return;
    }
    statement->query = query = copyObject(query);
    statement->doubts_results = has_subquery(query);
    if (needs_its_plan((Node *) query))
        decline(rewrite, "it has a subquery, or depends on the row of an outer query");
    else if (contain_volatile_functions((Node *) query))
        decline(rewrite, "it has a volatile function");
    else
        look_up_tables(rewrite, query);
    simplify_statement(rewrite, query);
    if (!is_declined(rewrite))
        bind_select(rewrite, query, outputs_of(query));
    rewrite->rows = lower_select(rewrite, query, false);
}
