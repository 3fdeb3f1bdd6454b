/*
 * parts.c: a SELECT is cut above the last stage that can be sent. If none can, its subqueries are tried.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "plan/access.h"
#include "plan/census.h"
#include "plan/eager.h"
#include "plan/parts.h"
#include "plan/remote_rel.h"
#include "rewrite/build.h"
#include "rewrite/ctes.h"
#include "rewrite/split.h"

/* A SELECT that is being tried. */
typedef struct Candidate
{
    Query *query;
    Account account;
    bool may_merge; /* the planner can merge it into the query around it, if it is plain */
    const char *refusal;
} Candidate;

/*
 * Joins alone are left to the callbacks if the planner is going to mix them with others. Groups are then taken, so that
 * they can get the keys of a join.
 */
static bool
is_worth_taking(const Census *census, const Query *query, bool may_merge)
{
    return census->ntables > 0 && !census->has_other_tables &&
           (census->needs_hook || (census->ntables > 1 && !(may_merge && is_plain(query))) ||
            (may_merge && (query->groupClause != NIL || query->distinctClause != NIL)));
}

static bool
note_column(Node *node, int depth, void *context)
{
    Query *probe = context;

    if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == depth)
        (void) export_as(probe, 0, moved_down(node, -depth));
    return false;
}

/* Of a query that has been split: whether ClickHouse can send what the upper half reads. */
static Rehearsal
rehearse_lower_half(const Query *upper, Account account)
{
    Query *probe = new_select();

    probe->rtable = upper->rtable;
    probe->jointree->fromlist = upper->jointree->fromlist;
    (void) find_node((Node *) list_make3(upper->targetList, upper->havingQual, upper->jointree), note_column, probe);
    return rehearse_query(probe, account, false);
}

static bool
move_privileges_up(Node *node, int depth, void *upper)
{
    if (IsA(node, Query))
        move_privileges((Query *) node, upper);
    return false;
}

static void
stand_for_lower_half(Query *upper, double rows, const char *refusal)
{
    RangeTblEntry *entry = linitial(upper->rtable);
    ListCell *cell;

    (void) find_node((Node *) entry->subquery, move_privileges_up, upper);
    entry->rtekind = RTE_NAMEDTUPLESTORE;
    entry->enrtuples = rows;
    WHY_NOT_WHOLE(entry) = (char *) refusal;
    foreach(cell, entry->subquery->targetList)
    {
        Node *value = (Node *) lfirst_node(TargetEntry, cell)->expr;

        entry->coltypes = lappend_oid(entry->coltypes, exprType(value));
        entry->coltypmods = lappend_int(entry->coltypmods, exprTypmod(value));
        entry->colcollations = lappend_oid(entry->colcollations, exprCollation(value));
    }
}

/* `upper` is a copy of the candidate that has been split. A product is worth sending only under a later stage. */
static bool
try_cut(Candidate *candidate, Query *upper, Query *lower, bool must_not_fail)
{
    Census census = take_census(lower);

    if (!is_worth_taking(&census, lower, candidate->may_merge && is_plain(upper)) ||
        (lower->cteList != NIL && sublinks_of(upper) != NIL))
        return false;

    Rehearsal outcome = rehearse_lower_half(upper, candidate->account);

    if (outcome.refusal == NULL && outcome.has_product && is_plain(lower))
        outcome.refusal = "some of its tables are joined by no condition that is sent";
    if (outcome.refusal == NULL && outcome.can_fail && must_not_fail)
        outcome.refusal = "a subquery could raise an error for a row that PostgreSQL leaves out";
    if (outcome.refusal != NULL)
    {
        candidate->refusal = outcome.refusal;
        return false;
    }
    stand_for_lower_half(upper, outcome.rows, candidate->refusal);
    *candidate->query = *upper;
    return true;
}

/* What the upper half computes must not come before the stage. */
static bool
try_stage(Candidate *candidate, Stage stage, bool takes_sublinks)
{
    Query *upper = copyObject(candidate->query);
    Query *lower = split_query(upper, stage, takes_sublinks);

    if ((stage >= STAGE_DISTINCT && upper->hasTargetSRFs) ||
        (lower->limitOffset != NULL && contain_volatile_functions((Node *) upper->targetList)))
        return false;

    bool drops_rows = upper->jointree->quals != NULL || upper->havingQual != NULL || upper->limitCount != NULL ||
                      upper->hasDistinctOn || (candidate->may_merge && is_plain(candidate->query));

    return try_cut(candidate, upper, lower, takes_sublinks && drops_rows);
}

/* A condition that stays may be what keeps another from an error, so those that can fail stay too. */
static bool
try_some_conditions(Candidate *candidate)
{
    List *conditions = conditions_in(candidate->query->jointree->quals);
    List *sent = NIL, *kept = NIL;
    ListCell *cell;

    foreach(cell, list_length(conditions) > 1 ? conditions : NIL)
    {
        Query *probe = copyObject(candidate->query);

        probe->jointree->quals = copyObject(lfirst(cell));
        probe->targetList = probe->windowClause = NIL;
        probe->havingQual = NULL;
        (void) split_query(probe, STAGE_FROM, false);

        Rehearsal outcome = rehearse_lower_half(probe, candidate->account);
        List **list = outcome.refusal == NULL && !outcome.can_fail ? &sent : &kept;

        *list = lappend(*list, copyObject(lfirst(cell)));
    }
    if (kept == NIL)
        return false;

    Query *upper = copyObject(candidate->query);

    upper->jointree->quals = NULL;
    add_conditions(&upper->jointree->quals, sent);
    return try_cut(candidate, upper, split_below(upper, kept), false);
}

/* From PostgreSQL 18, the planner needs the keys of grouping sets as the parser left them, so they cannot stay. */
static bool
try_candidate(Candidate *candidate, bool needs_hook)
{
    const Query *query = candidate->query;
    bool has_sublinks = sublinks_of(list_make2(query->targetList, query->havingQual)) != NIL;
    Stage lowest = PG_VERSION_NUM >= 180000 && query->groupingSets != NIL ? STAGE_GROUP : STAGE_FROM;

    for (int stage = STAGE_LIMIT; stage >= (int) lowest; stage--)
        if (has_stage(query, stage) &&
            ((has_sublinks && try_stage(candidate, stage, true)) || try_stage(candidate, stage, false)))
            return true;
    return needs_hook && lowest == STAGE_FROM && try_some_conditions(candidate);
}

static bool
leave_note(Node *node, int depth, void *refusal)
{
    if (is_foreign_table(node))
        WHY_NOT_WHOLE((RangeTblEntry *) node) = refusal;
    return false;
}

/* Those that the planner would inline. A part can then have them in it. */
static void
inline_single_ctes(Query *query)
{
    ListCell *cell;

    foreach(cell, query->hasRecursive ? NIL : list_copy(query->cteList))
    {
        CommonTableExpr *cte = lfirst(cell);
        Census census = take_census((Query *) cte->ctequery);

        if (cte->cterefcount == 1 && cte->ctematerialized != CTEMaterializeAlways && census.ntables > 0 &&
            !census.has_other_tables && census.obstacle == NULL && !contain_volatile_functions(cte->ctequery))
            inline_cte(query, cte);
    }
}

/*
 * Where rows may be checked again after a concurrent update, the planner asks each relation for its whole row, and may
 * not run a scan like ours. OFFSET 0 keeps a subquery between the two.
 */
static void
visit(Query *query, bool may_merge, bool rechecks)
{
    Census census = query->commandType == CMD_SELECT ? take_census(query) : (Census){};
    Candidate candidate = {query, census.account, may_merge, census.obstacle};
    ListCell *cell;

    check_stack_depth();
    if (is_worth_taking(&census, query, may_merge) && !has_outer_references((Node *) query))
    {
        if (census.obstacle != NULL || !try_candidate(&candidate, census.needs_hook))
            (void) find_node((Node *) query, leave_note, census.needs_hook ? (char *) candidate.refusal : NULL);
        else if (rechecks && query->limitOffset == NULL)
            query->limitOffset = make_bigint(0);
    }
    rechecks |= query->rowMarks != NIL || (query->commandType != CMD_SELECT && query->commandType != CMD_INSERT);
    if (!rechecks)
        inline_single_ctes(query);
    aggregate_early(query, false);
    foreach(cell, query->cteList)
        visit((Query *) lfirst_node(CommonTableExpr, cell)->ctequery, false, rechecks);
    foreach(cell, query->rtable)
        if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY)
            visit(lfirst_node(RangeTblEntry, cell)->subquery, query->commandType != CMD_INSERT, rechecks);
    foreach(cell, query->hasSubLinks ? sublinks_of(query) : NIL)
        visit((Query *) lfirst_node(SubLink, cell)->subselect, true, rechecks);
}

bool
may_have_parts(Query *statement)
{
    bool is_of_one_table = list_length(statement->rtable) == 1 && is_foreign_table(linitial(statement->rtable));

    return is_of_one_table ? has_clause_for_hook(statement) : reads_foreign_table(statement);
}

void
take_remote_parts(Query *statement)
{
    drop_unused_ctes(statement);
    visit(statement, false, false);
}

void
take_parts_of_lookup(Query *lookup)
{
    aggregate_early(lookup, true);
    visit(lookup, true, false);
}
