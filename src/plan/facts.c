/*
 * facts.c: move expressions into the subquery.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "plan/facts.h"
#include "plan/remote_rel.h"
#include "rewrite/build.h"

bool
is_of_facts(const Facts *facts, Node *expression)
{
    Bitmapset *entries = entries_in(expression);

    return entries != NULL && bms_is_subset(entries, facts->entries) && !has_outer_references(expression);
}

/* From PostgreSQL 16, a Var says which joins below it can make it NULL. */
static Node *
below_joins(const Facts *facts, Node *expression)
{
#if PG_VERSION_NUM >= 160000
    return remove_nulling_relids(expression, facts->nulled_by, NULL);
#else
    return expression;
#endif
}

/* A view's column is an expression too. */
static bool
is_safe_as(const Facts *facts, Oid aggregate, Node *expression)
{
    if (IsA(expression, Var) && is_foreign_table((Node *) rt_fetch(((Var *) expression)->varno, facts->groups->rtable)))
        return true;

    Query *probe = new_select();

    probe->rtable = facts->groups->rtable;
    probe->jointree->fromlist = facts->groups->jointree->fromlist;
    probe->hasAggs = true;
    (void) add_output(probe, make_aggregate(aggregate, get_func_rettype(aggregate), below_joins(facts, expression)));

    Rehearsal outcome = rehearse_query(probe, facts->account, false);

    return outcome.refusal == NULL && !outcome.can_fail;
}

bool
can_compute_early(const Facts *facts, Node *expression)
{
    return is_of_facts(facts, expression) && sublinks_of(expression) == NIL &&
           (facts->nulled_by == NULL || !contain_nonstrict_functions(expression)) &&
           is_safe_as(facts, F_COUNT_ANY, expression);
}

/* Equal floats can look different. So can numerics, and min is then refused. */
static bool
can_be_key(const Facts *facts, Node *expression)
{
    Family family = family_of(exprType(expression));

    return (family & FAMILIES_SCALAR & ~FAMILY_FLOAT) &&
           is_safe_as(facts, family == FAMILY_NUMERIC ? F_MIN_NUMERIC : F_COUNT_ANY, expression);
}

Var *
export_fact(Facts *facts, Node *expression)
{
    Var *var = export_as(facts->groups, facts->index, below_joins(facts, expression));

#if PG_VERSION_NUM >= 160000
    var->varnullingrels = facts->nulled_by;
#endif
    return var;
}

Var *
export_key(Facts *facts, Node *expression, int depth)
{
    Var *var = export_fact(facts, moved_down(expression, -depth));
    TargetEntry *output = list_nth(facts->groups->targetList, var->varattno - 1);

    facts->is_declined |= output->ressortgroupref == 0 && !can_be_key(facts, (Node *) output->expr);
    if (output->ressortgroupref == 0 && !facts->is_declined)
    {
        SortGroupClause *key = makeNode(SortGroupClause);

        key->tleSortGroupRef = output->ressortgroupref = output->resno;
        get_sort_group_operators(var->vartype, false, true, false, &key->sortop, &key->eqop, NULL, &key->hashable);
        facts->groups->groupClause = lappend(facts->groups->groupClause, key);
    }
#if PG_VERSION_NUM >= 160000
    if (IsA(expression, Var))
        var->varnullingrels = ((Var *) expression)->varnullingrels;
#endif
    var->varlevelsup = depth;
    return var;
}
