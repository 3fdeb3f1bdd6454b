/*
 * sizes.c: row counts, and a guess where there are no statistics.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "plan/access.h"
#include "plan/parts.h"
#include "plan/sizes.h"
#include "rewrite/estimates.h"
#include "rewrite/tree.h"

/* A count can be a minute old, and a table that seems to have fewer rows may be filling. */
#define MIN_UNANALYZED_ROWS 1000

static get_relation_stats_hook_type next_statistics_hook;

/* The first table of an account that is planned asks for all. */
static void
count_tables_like(PlannerInfo *root, const RelOptInfo *rel, Account account)
{
    List *entries = NIL;

    for (int index = 1; index < root->simple_rel_array_size; index++)
    {
        const RelOptInfo *other = root->simple_rel_array[index];

        if (other == NULL || other->serverid != rel->serverid || other->userid != rel->userid)
            continue;
        if (other != rel && other->fdw_private != NULL)
            return;
        if (may_read(root->parse, named_table(root, other), account))
            entries = lappend(entries, planner_rt_fetch(index, root));
    }
    count_tables(account, entries);
}

void
set_table_size(PlannerInfo *root, RelOptInfo *rel)
{
    RemoteRel *remote = rel->fdw_private;

    count_tables_like(root, rel, remote_account(remote));
    remote->has_statistics = rel->tuples >= 0;
    rel->tuples = table_rows(remote_account(remote), planner_rt_fetch(rel->relid, root)->relid);
    if (!remote->has_statistics)
        rel->tuples = Max(rel->tuples, MIN_UNANALYZED_ROWS);
}

static bool
lacks_statistics(Node *node, int depth, void *context)
{
    return is_foreign_table(node) && analyzed_rows(((RangeTblEntry *) node)->relid) < 0;
}

bool
has_statistics(Query *query)
{
    return !find_node((Node *) query, lacks_statistics, NULL);
}

double
planned_rows(Query *query)
{
    return plan_with_pushdown(copyObject(query), NULL, NULL, "off")->planTree->plan_rows;
}

static bool
is_joined_to_larger(PlannerInfo *root, const RelOptInfo *rel, AttrNumber attnum)
{
    ListCell *cell, *member;

    foreach(cell, root->eq_classes)
    {
        const EquivalenceClass *class = lfirst(cell);
        bool has_column = false, has_larger = false;

        foreach(member, class->ec_has_const ? NIL : class->ec_members)
        {
            const Var *var = (Var *) strip_implicit_coercions((Node *) ((EquivalenceMember *) lfirst(member))->em_expr);
            const RelOptInfo *other = IsA(var, Var) ? root->simple_rel_array[var->varno] : NULL;

            has_column |= other == rel && var->varattno == attnum;
            has_larger |= other != NULL && other->tuples > rel->tuples;
        }
        if (has_column && has_larger)
            return true;
    }
    return false;
}

/* A part's column that is a table's has much the same values. */
static bool
borrow_statistics(const Query *part, AttrNumber attnum, VariableStatData *data)
{
    const Var *var = (Var *) output_at(part, attnum);
    const RangeTblEntry *table = IsA(var, Var) ? rt_fetch(var->varno, part->rtable) : NULL;

    if (table == NULL || !is_foreign_table((Node *) table))
        return false;
    data->statsTuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table->relid), Int16GetDatum(var->varattno),
                                       BoolGetDatum(false));
    data->freefunc = ReleaseSysCache;
    data->acl_ok = pg_class_aclcheck(table->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
    return data->statsTuple != NULL;
}

/* PostgreSQL would assume 200 distinct values, and so that a join of two large tables has billions of rows. */
static bool
find_statistics(PlannerInfo *root, RangeTblEntry *entry, AttrNumber attnum, VariableStatData *data)
{
    const RelOptInfo *rel = data->rel;
    const RemoteRel *remote = rel != NULL ? remote_rel_of(rel) : NULL;

    if (is_remote_part(entry) && attnum > 0 && borrow_statistics(entry->subquery, attnum, data))
        return true;
    if (remote != NULL && (!remote->has_statistics || remote->has_subquery) &&
        (int) rel->relid < root->simple_rel_array_size && root->simple_rte_array[rel->relid] == entry)
        data->isunique |= is_joined_to_larger(root, rel, attnum);
    return next_statistics_hook != NULL && next_statistics_hook(root, entry, attnum, data);
}

void
install_statistics_hook(void)
{
    next_statistics_hook = get_relation_stats_hook;
    get_relation_stats_hook = find_statistics;
}
