/*
 * aliases.c: the planner does the same, and does not mind if it is done, but for grouping sets.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parse_agg.h"

#include "deparse/walkers.h"
#include "rewrite/aliases.h"
#include "rewrite/build.h"

/* From PostgreSQL 18, what is above GROUP BY refers to its keys by Vars. */
static void
flatten_group_keys(Query *query)
{
#if PG_VERSION_NUM >= 180000
    ListCell *cell;

    if (!query->hasGroupRTE)
        return;
    query->targetList = (List *) flatten_group_exprs(NULL, query, (Node *) query->targetList);
    query->havingQual = flatten_group_exprs(NULL, query, query->havingQual);
    query->hasGroupRTE = false;
    foreach(cell, query->rtable)
        if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_GROUP)
            lfirst(cell) = unused_entry();
#endif
}

/* The parser's last step for a grouped query makes those Vars. */
static bool
restore_own_keys(Node *node, int depth, void *context)
{
#if PG_VERSION_NUM >= 180000
    Query *query = (Query *) node;

    if (!IsA(node, Query) || query->groupingSets == NIL || query->hasGroupRTE)
        return false;

    ParseState *parser = make_parsestate(NULL);

    parser->p_rtable = query->rtable;
    parseCheckAggregates(parser, query);
    free_parsestate(parser);
#endif
    return false;
}

void
restore_group_keys(Query *query)
{
    (void) find_node((Node *) query, restore_own_keys, NULL);
}

static Node *
flatten_aliases_in(Node *node, Query *query)
{
#if PG_VERSION_NUM >= 160000
    return flatten_join_alias_vars(NULL, query, node);
#else
    return flatten_join_alias_vars(query, node);
#endif
}

void
flatten_aliases(Query *query)
{
    bool has_joins = false;
    ListCell *cell;

    flatten_group_keys(query);
    foreach(cell, query->rtable)
        has_joins |= lfirst_node(RangeTblEntry, cell)->joinaliasvars != NIL;
    if (has_joins)
        (void) query_tree_mutator(query, flatten_aliases_in, query, QTW_DONT_COPY_QUERY | QTW_IGNORE_JOINALIASES);
}
