/*
 * remote_rel.h: a relation that one server can compute, as a Query that grows with each step of planning.
 *
 * Whether something can be sent is found by a rehearsal: the deparser writes the whole Query, and the SQL is dropped.
 */
#ifndef CHC_PLAN_REMOTE_REL_H
#define CHC_PLAN_REMOTE_REL_H

#include "miscadmin.h"
#include "nodes/pathnodes.h"

#include "deparse/statement.h"

#define PUSHDOWN_SETTING "chc_fdw.pushdown"

/* Kept in a RelOptInfo's fdw_private. */
typedef struct RemoteRel
{
    Query *query;      /* with the planner's own Vars. Its target list has only the keys to group and sort by */
    List *local;       /* conditions that PostgreSQL checks on the rows that arrive */
    List *notes;       /* Strings that say why each thing that is not sent is not */
    RelOptInfo *table; /* if the rows are those of one table */
    Oid serverid;
    Oid view_owner;               /* whose user mapping to use, or InvalidOid for the current user's */
    bool has_arguments;           /* it reads a parameterized view, so it may depend on the rows of an outer query */
    bool has_subquery;            /* it reads a part that the planner hook has taken */
    bool is_forbidden;            /* the server must not be asked anything for this user */
    bool is_concurrent;           /* it is a partition that may run beside others */
    bool has_statistics;          /* its size comes from ANALYZE */
    int steps;                    /* joins and clauses beyond WHERE */
    double fetched_per_row;       /* that passes the local conditions */
    Cost work;                    /* of its joins, on the server */
    List *good_tests, *bad_tests; /* the key tests that have been rehearsed */
} RemoteRel;

void define_pushdown_setting(void);
bool sends_only_certain(void);

/* Runs PostgreSQL's planner with that value of the setting. */
struct PlannedStmt *plan_with_pushdown(Query *query, const char *text, ParamListInfo values, const char *setting);

/* Whether values from the rows of tables may go to its server, as keys or as the results of subqueries. */
bool sends_keys(const RemoteRel *remote);

/* Whether the statement locks or changes rows, so that PostgreSQL may have to check one of each table again. */
static inline bool
may_recheck(const PlannerInfo *root)
{
    return root->rowMarks != NIL || (root->parse->commandType != CMD_SELECT && root->parse->commandType != CMD_INSERT);
}

/* For a base relation, whose fdw_private it becomes. */
RemoteRel *new_remote_rel(PlannerInfo *root, RelOptInfo *rel);

/* NULL unless the relation is one of ours. */
RemoteRel *remote_rel_of(const RelOptInfo *rel);

/* A copy with more conditions in WHERE. */
RemoteRel *remote_rel_where(const RemoteRel *input, List *conditions);

/* A copy to add a step to. */
RemoteRel *remote_rel_after(const RemoteRel *input);

static inline Account
remote_account(const RemoteRel *remote)
{
    return (Account) {remote->serverid, OidIsValid(remote->view_owner) ? remote->view_owner : GetUserId()};
}

typedef struct Rehearsal
{
    const char *refusal; /* NULL if it can be sent */
    bool can_fail;       /* as in a Statement */
    bool has_product;    /* as in a Rewrite */
    double rows;
} Rehearsal;

/* Of a Query that stands on its own. */
Rehearsal rehearse_query(Query *query, Account account, bool evaluates);

/* With these expressions as its result. */
Rehearsal rehearse(PlannerInfo *root, const RemoteRel *remote, List *targets);

/*
 * Adds those that can be sent to *quals, which is a part of its Query, and the others to its local conditions. Returns
 * NULL, or why it cannot be sent at all if PostgreSQL is to compute the expressions from it.
 */
const char *send_conditions(PlannerInfo *root, RemoteRel *remote, Node **quals, List *conditions, List *expressions);

/* The same for those of a base relation that its Query does not have yet. Sets its size from its tuples. */
void send_restrictions(PlannerInfo *root, RelOptInfo *rel);

void add_note(RemoteRel *remote, const char *what, const char *why);

/* A path that is cheaper than doing its last step in PostgreSQL. A NULL target is the relation's own. */
Path *remote_path(PlannerInfo *root, RelOptInfo *rel, PathTarget *target, double rows, List *pathkeys);

#endif
