/*
 * remote_rel.c: rehearse statements, divide conditions, and cost paths.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/guc.h"

#include "deparse/bind.h"
#include "plan/remote_rel.h"
#include "plan/seal.h"

#define ROUND_TRIP_COST 100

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

RemoteRel *
remote_rel_after(const RemoteRel *input)
{
    RemoteRel *remote = memcpy(palloc(sizeof(*input)), input, sizeof(*input));

    remote->query = memcpy(palloc(sizeof(Query)), input->query, sizeof(Query));
    remote->query->targetList = list_copy(input->query->targetList);
    remote->local = list_copy(input->local);
    remote->notes = list_copy(input->notes);
    remote->steps++;
    return remote;
}

bool
rehearse(PlannerInfo *root, const RemoteRel *remote, List *targets, Statement *outcome)
{
    List *parameters = NIL;

    *outcome = (Statement){
        .account = {remote->serverid, OidIsValid(remote->view_owner) ? remote->view_owner : GetUserId()},
        .is_rehearsal = true,
    };
    if (pushdown == PUSHDOWN_OFF)
        outcome->refusal = PUSHDOWN_SETTING " is off";
    else
    {
        outcome->query = bind_stand_ins(seal_query(root, remote, targets, &parameters), &outcome->has_stand_ins);
        if (deparse_statement(outcome) && outcome->has_doubts && pushdown == PUSHDOWN_CERTAIN)
            outcome->refusal = "ClickHouse cannot compute it for every value";
    }
    return outcome->refusal == NULL;
}

void
add_note(RemoteRel *remote, const char *what, const char *why)
{
    remote->notes = list_append_unique(remote->notes, makeString(psprintf("%s: %s", what, why)));
}

void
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
void
send_conditions(PlannerInfo *root, RemoteRel *remote, Node **quals, List *conditions)
{
    List *given = make_ands_implicit((Expr *) *quals);
    List *sent = NIL, *safe = NIL;
    Statement outcome;
    ListCell *cell;

    set_conditions(quals, list_concat_copy(given, conditions));
    if (conditions == NIL || (rehearse(root, remote, NIL, &outcome) && (remote->local == NIL || !outcome.can_fail)))
        return;
    foreach(cell, conditions)
    {
        set_conditions(quals, lappend(list_copy(given), lfirst(cell)));
        if (!rehearse(root, remote, NIL, &outcome))
            keep_local(root, remote, lfirst(cell), outcome.refusal);
        else
        {
            sent = lappend(sent, lfirst(cell));
            safe = outcome.can_fail ? safe : lappend(safe, lfirst(cell));
        }
    }
    if (remote->local != NIL)
    {
        foreach(cell, list_difference_ptr(sent, safe))
            keep_local(root, remote, lfirst(cell), "it could raise an error for a row that a local condition rejects");
        sent = safe;
    }
    set_conditions(quals, list_concat_copy(given, sent));

    /* Back in their own order, and ahead of any that had to wait for them. */
    remote->local = list_concat(list_difference_ptr(conditions, sent), list_difference_ptr(remote->local, conditions));
}

/* PostgreSQL has added arguments to these functions. */
#if PG_VERSION_NUM >= 180000
#define PATH_ARGUMENTS(...) target, rows, 0, startup, total, pathkeys, __VA_ARGS__, NIL, NIL
#elif PG_VERSION_NUM >= 170000
#define PATH_ARGUMENTS(...) target, rows, startup, total, pathkeys, __VA_ARGS__, NIL, NIL
#else
#define PATH_ARGUMENTS(...) target, rows, startup, total, pathkeys, __VA_ARGS__, NIL
#endif

void
add_remote_path(PlannerInfo *root, RelOptInfo *rel, PathTarget *target, double rows, List *pathkeys)
{
    const RemoteRel *remote = rel->fdw_private;
    double discount = pow(STEP_DISCOUNT, remote->steps);
    double fetched = clamp_row_est(
        rows / Max(clauselist_selectivity(root, remote->steps == 0 ? remote->local : NIL, 0, JOIN_INNER, NULL), 1e-9));
    QualCost local;

    cost_qual_eval(&local, remote->local, root);

    Cost startup = ROUND_TRIP_COST * discount + local.startup;
    Cost total = startup + fetched * (cpu_tuple_cost + local.per_tuple) * discount;

    if (IS_SIMPLE_REL(rel))
        add_path(rel, (Path *) create_foreignscan_path(root, rel, PATH_ARGUMENTS(rel->lateral_relids, NULL)));
    else if (IS_JOIN_REL(rel))
        add_path(rel, (Path *) create_foreign_join_path(root, rel, PATH_ARGUMENTS(NULL, NULL)));
    else
        add_path(rel, (Path *) create_foreign_upper_path(root, rel, PATH_ARGUMENTS(NULL)));
}
