/*
 * remote_rel.c: rehearse statements, divide conditions, and cost paths.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "plan/callbacks.h"
#include "plan/costs.h"
#include "plan/parts.h"
#include "plan/remote_rel.h"
#include "plan/seal.h"
#include "plan/targets.h"
#include "remote/options.h"
#include "rewrite/aliases.h"
#include "rewrite/build.h"
#include "rewrite/rewrite.h"

/* Each step that is sent must beat the same plan without it by more than the planner's tolerance. */
#define STEP_DISCOUNT 0.9

typedef enum Pushdown
{
    PUSHDOWN_OFF,
    PUSHDOWN_CERTAIN, /* only what ClickHouse can compute for every row */
    PUSHDOWN_ON,
} Pushdown;

static int pushdown = PUSHDOWN_ON;

void
define_pushdown_setting(void)
{
    static const struct config_enum_entry choices[] = {
        {"on", PUSHDOWN_ON, false},    {"certain", PUSHDOWN_CERTAIN, false},
        {"off", PUSHDOWN_OFF, false},  {"true", PUSHDOWN_ON, true},
        {"false", PUSHDOWN_OFF, true}, {"yes", PUSHDOWN_ON, true},
        {"no", PUSHDOWN_OFF, true},    {"1", PUSHDOWN_ON, true},
        {"0", PUSHDOWN_OFF, true},     {NULL, 0, false},
    };

    DefineCustomEnumVariable(PUSHDOWN_SETTING, "Whether to send conditions, joins and other clauses to ClickHouse.",
                             NULL, &pushdown, PUSHDOWN_ON, choices, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
}

bool
sends_only_certain(void)
{
    return pushdown == PUSHDOWN_CERTAIN;
}

PlannedStmt *
plan_with_pushdown(Query *query, const char *text, ParamListInfo values, const char *setting)
{
    int level = NewGUCNestLevel();

    (void) set_config_option(PUSHDOWN_SETTING, setting, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
    restore_group_keys(query);

    PlannedStmt *plan = standard_planner(query, text, 0, values);

    AtEOXact_GUC(true, level);
    return plan;
}

bool
sends_keys(const RemoteRel *remote)
{
    return server_options(remote->serverid).send_keys;
}

RemoteRel *
remote_rel_of(const RelOptInfo *rel)
{
    return rel->fdwroutine != NULL && is_own_routine(rel->fdwroutine) ? rel->fdw_private : NULL;
}

RemoteRel *
new_remote_rel(PlannerInfo *root, RelOptInfo *rel)
{
    RemoteRel *remote = rel->fdw_private = palloc(sizeof(*remote));

    *remote =
        (RemoteRel){.query = new_select(), .serverid = rel->serverid, .view_owner = rel->userid, .fetched_per_row = 1};
    remote->query->jointree->fromlist = list_make1(reference_to((int) rel->relid));
    if (WHY_NOT_WHOLE(planner_rt_fetch(rel->relid, root)) != NULL)
        add_note(remote, "Statement", WHY_NOT_WHOLE(planner_rt_fetch(rel->relid, root)));
    return remote;
}

RemoteRel *
remote_rel_where(const RemoteRel *input, List *conditions)
{
    RemoteRel *remote = memcpy(palloc(sizeof(*input)), input, sizeof(*input));

    remote->query = memcpy(palloc(sizeof(Query)), input->query, sizeof(Query));
    remote->query->targetList = list_copy(input->query->targetList);
    remote->local = list_copy(input->local);
    remote->notes = list_copy(input->notes);
    remote->good_tests = remote->bad_tests = NIL;
    if (conditions != NIL)
        remote->query->jointree = makeFromExpr(input->query->jointree->fromlist, input->query->jointree->quals);
    add_conditions(&remote->query->jointree->quals, conditions);
    return remote;
}

RemoteRel *
remote_rel_after(const RemoteRel *input)
{
    RemoteRel *remote = remote_rel_where(input, NIL);

    remote->steps++;
    remote->work = 0;
    return remote;
}

Rehearsal
rehearse_query(Query *query, Account account, bool evaluates)
{
    if (pushdown == PUSHDOWN_OFF)
        return (Rehearsal){.refusal = PUSHDOWN_SETTING " is off"};

    Statement statement = {.account = account, .is_rehearsal = true};
    Rewrite rewrite = {.statement = &statement, .knows_values = evaluates};
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw rehearsal", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);

    rewrite_query(&rewrite, query);
    if (deparse_statement(&statement) && statement.has_doubts && sends_only_certain())
        statement.refusal = "ClickHouse cannot compute it for every value";
    MemoryContextSwitchTo(caller);

    Rehearsal outcome = {statement.refusal != NULL ? pstrdup(statement.refusal) : NULL, statement.can_fail,
                         rewrite.has_product, rewrite.rows};

    MemoryContextDelete(scratch);
    return outcome;
}

/* A view's arguments are evaluated if they can be, since its columns are not known without them. */
Rehearsal
rehearse(PlannerInfo *root, const RemoteRel *remote, List *targets)
{
    if (remote->is_forbidden)
        return (Rehearsal){.refusal = "the user may not read the table, or has no user mapping"};

    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw sealed", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    List *parameters = NIL;
    Query *query = seal_query(root, remote, targets, &parameters,
                              remote->steps > 0 && !remote->has_arguments && !remote->has_subquery);

    MemoryContextSwitchTo(caller);

    Rehearsal outcome = rehearse_query(query, remote_account(remote), remote->has_arguments && parameters == NIL);

    MemoryContextDelete(scratch);
    return outcome;
}

/* The genetic optimizer tries joins in a context that it then deletes. */
void
add_note(RemoteRel *remote, const char *what, const char *why)
{
    String *note = makeString(psprintf("%s: %s", what, why));
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(remote));

    if (!list_member(remote->notes, note))
        remote->notes = lappend(remote->notes, copyObject(note));
    MemoryContextSwitchTo(caller);
}

static void
keep_local(PlannerInfo *root, RemoteRel *remote, Node *condition, const char *why)
{
    List *vars = pull_var_clause(condition, PVC_RECURSE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS);
    const Var *var = vars != NIL ? linitial(vars) : NULL;

    remote->local = lappend(remote->local, condition);
    if (var == NULL)
        add_note(remote, "Condition", why);
    else
        add_note(
            remote,
            psprintf("Condition on \"%s\"", get_rte_attribute_name(planner_rt_fetch(var->varno, root), var->varattno)),
            why);
}

static void
set_conditions(Node **quals, List *conditions)
{
    *quals = conditions != NIL ? (Node *) make_ands_explicit(conditions) : NULL;
}

/* A condition that stays may be what keeps another from an error, as in `is_valid(x) AND 1 / x > 0`. */
const char *
send_conditions(PlannerInfo *root, RemoteRel *remote, Node **quals, List *conditions, List *expressions)
{
    List *given = make_ands_implicit((Expr *) *quals);
    List *sent = NIL, *safe = NIL;
    ListCell *cell;

    set_conditions(quals, list_concat_copy(given, conditions));

    Rehearsal outcome = rehearse(root, remote, needed_targets(remote, expressions));

    if (conditions == NIL || (outcome.refusal == NULL && (remote->local == NIL || !outcome.can_fail)))
        return outcome.refusal;
    foreach(cell, conditions)
    {
        set_conditions(quals, lappend(list_copy(given), lfirst(cell)));
        outcome = rehearse(root, remote, NIL);
        if (outcome.refusal != NULL)
            keep_local(root, remote, lfirst(cell), outcome.refusal);
        else
        {
            sent = lappend(sent, lfirst(cell));
            safe = outcome.can_fail ? safe : lappend(safe, lfirst(cell));
        }
    }
    foreach(cell, remote->local != NIL ? list_difference_ptr(sent, safe) : NIL)
        keep_local(root, remote, lfirst(cell), "it could raise an error for a row that a local condition rejects");
    set_conditions(quals, list_concat_copy(given, remote->local != NIL ? safe : sent));
    remote->local = list_concat(list_difference_ptr(remote->local, conditions),
                                list_difference_ptr(conditions, remote->local != NIL ? safe : sent));
    if (remote->table != NULL) /* its own columns can always be fetched */
        return NULL;
    return rehearse(root, remote, needed_targets(remote, list_concat_copy(expressions, remote->local))).refusal;
}

void
send_restrictions(PlannerInfo *root, RelOptInfo *rel)
{
    RemoteRel *remote = rel->fdw_private;
    List *given = make_ands_implicit((Expr *) remote->query->jointree->quals);
    List *conditions = NIL;
    ListCell *cell;

    foreach(cell, rel->baserestrictinfo)
    {
        RestrictInfo *condition = lfirst(cell);

        if (list_member_ptr(given, condition->clause))
            continue;
        if (restriction_is_securely_promotable(condition, rel))
            conditions = lappend(conditions, condition->clause);
        else
            keep_local(root, remote, (Node *) condition->clause, "it is not leakproof, and row security comes first");
    }
    if (conditions != NIL)
        (void) send_conditions(root, remote, &remote->query->jointree->quals, conditions, NIL);
    set_baserel_size_estimates(root, rel);
    if (remote->local != NIL)
        remote->fetched_per_row =
            clamp_row_est(rel->tuples * clauselist_selectivity(root, conditions_in(remote->query->jointree->quals), 0,
                                                               JOIN_INNER, NULL)) /
            rel->rows;
}

/* PostgreSQL has added arguments to these functions. */
#if PG_VERSION_NUM >= 180000
#define PATH_ARGUMENTS(...) target, rows, 0, startup, total, pathkeys, __VA_ARGS__, NIL, NIL
#elif PG_VERSION_NUM >= 170000
#define PATH_ARGUMENTS(...) target, rows, startup, total, pathkeys, __VA_ARGS__, NIL, NIL
#else
#define PATH_ARGUMENTS(...) target, rows, startup, total, pathkeys, __VA_ARGS__, NIL
#endif

Path *
remote_path(PlannerInfo *root, RelOptInfo *rel, PathTarget *target, double rows, List *pathkeys)
{
    const RemoteRel *remote = rel->fdw_private;
    double discount = pow(STEP_DISCOUNT, remote->steps);
    double fetched = rows * remote->fetched_per_row;
    QualCost local;

    cost_qual_eval(&local, remote->local, root);

    bool is_lookup = depends_on_outer_row(root, (Node *) remote->query->jointree) && !remote->has_arguments;
    Cost startup = (is_lookup ? LOOKUP_COST : ROUND_TRIP_COST) * discount + local.startup;
    Cost total = startup + (remote->work + fetched * (FETCHED_ROW_COST + local.per_tuple)) * discount;

    if (IS_SIMPLE_REL(rel))
        return (Path *) create_foreignscan_path(root, rel, PATH_ARGUMENTS(rel->lateral_relids, NULL));
    if (IS_JOIN_REL(rel))
        return (Path *) create_foreign_join_path(root, rel, PATH_ARGUMENTS(NULL, NULL));
    return (Path *) create_foreign_upper_path(root, rel, PATH_ARGUMENTS(NULL));
}
