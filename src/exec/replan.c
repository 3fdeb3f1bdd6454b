/*
 * replan.c: plan and run a sealed Query.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteManip.h"

#include "exec/replan.h"
#include "exec/secrets.h"
#include "plan/access.h"
#include "plan/parts.h"
#include "plan/remote_rel.h"
#include "rewrite/bind.h"
#include "rewrite/build.h"

typedef struct Attempt
{
    char text[24]; /* a run is known by its source text */
    const char *pushdown;
} Attempt;

static const Attempt attempts[] = {{"chc_fdw second plan", "certain"}, {"chc_fdw third plan", "off"}};

int
replan_depth(const EState *estate)
{
    for (size_t i = 0; i < lengthof(attempts); i++)
        if (estate->es_sourceText == attempts[i].text)
            return (int) i + 1;
    return 0;
}

/* The last is never planned again. */
static const Attempt *
next_attempt(const EState *outer)
{
    return &attempts[replan_depth(outer) > 0];
}

/* The outer joins in a part of the join tree. */
typedef struct Joins
{
    Bitmapset *tables;
    List *outer; /* of OuterJoin */
} Joins;

typedef struct OuterJoin
{
    Bitmapset *nulled;
    int index;
} OuterJoin;

/* From PostgreSQL 16, a Var says which joins below it can make it NULL. */
static Node *
mark_nulled(Node *expression, List *joins)
{
#if PG_VERSION_NUM >= 160000
    ListCell *cell;

    foreach(cell, joins)
        expression = add_nulling_relids(expression, ((OuterJoin *) lfirst(cell))->nulled,
                                        bms_make_singleton(((OuterJoin *) lfirst(cell))->index));
#endif
    return expression;
}

/* The planner needs a range table entry for each outer or anti join. Like its own semi joins, ours have none. */
static Joins
complete_joins(Query *query, FromExpr *from)
{
    JoinExpr *join = linitial(from->fromlist);

    if (IsA(join, RangeTblRef))
        return (Joins){bms_make_singleton(((RangeTblRef *) join)->rtindex), NIL};

    Joins left = complete_joins(query, (FromExpr *) join->larg);
    Joins right = complete_joins(query, (FromExpr *) join->rarg);
    Joins all = {bms_union(left.tables, right.tables), list_concat(left.outer, right.outer)};

    join->quals = mark_nulled(join->quals, all.outer);
    if (IS_OUTER_JOIN(join->jointype))
    {
        RangeTblEntry *entry = makeNode(RangeTblEntry);
        OuterJoin *outer = palloc(sizeof(*outer));

        entry->rtekind = RTE_JOIN;
        entry->jointype = join->jointype;
        entry->eref = makeAlias("unnamed_join", NIL);
        query->rtable = lappend(query->rtable, entry);
        join->rtindex = list_length(query->rtable);
        *outer = (OuterJoin){join->jointype == JOIN_FULL ? all.tables : right.tables, join->rtindex};
        all.outer = lappend(all.outer, outer);
    }
    from->quals = mark_nulled(from->quals, all.outer);
    return all;
}

static bool
act_as(Node *node, int depth, void *userid)
{
    Query *query = (Query *) node;
    ListCell *cell;

    foreach(cell, IsA(node, Query) ? query->rtable : NIL)
    {
        if (!is_foreign_table(lfirst(cell)))
            continue;
#if PG_VERSION_NUM >= 160000
        if (privileges_of(query, lfirst(cell)) == NULL)
            (void) addRTEPermissionInfo(&query->rteperminfos, lfirst(cell));
#endif
        privileges_of(query, lfirst(cell))->checkAsUser = *(Oid *) userid;
    }
    return false;
}

/* The outer statement has checked the privileges, which may be a view owner's or a partitioned table's. */
static void
drop_privilege_checks(PlannedStmt *plan)
{
#if PG_VERSION_NUM >= 160000
    ListCell *cell;

    plan->permInfos = NIL;
    foreach(cell, plan->rtable)
        lfirst_node(RangeTblEntry, cell)->perminfoindex = 0;
#endif
}

typedef struct Varying
{
    const Bitmapset *numbers;
    Query *values; /* a SELECT of those parameters */
} Varying;

static Node *
read_from_outer_row(Node *node, int depth, void *context)
{
    const Varying *varying = context;

    if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXTERN ||
        !bms_is_member(((Param *) node)->paramid, varying->numbers))
        return NULL;

    Var *var = export_as(varying->values, 1, node);

    var->varlevelsup = depth + 1;
    return (Node *) var;
}

/*
 * SELECT * FROM (values) v, LATERAL (lookup). Its nested loop tells the nodes inside what has changed each time that
 * the plan is rewound. OFFSET 0 keeps the planner from merging the two.
 */
static Query *
in_loop(Query *lookup, Query *values)
{
    Query *loop = new_select();
    ListCell *cell;

    take_parts_of_lookup(lookup);
    values->limitOffset = make_bigint(0);
    if (lookup->limitOffset == NULL)
        lookup->limitOffset = make_bigint(0);
    loop->jointree->fromlist = list_make1(reference_to(add_subquery(loop, values)));
    loop->jointree->fromlist = lappend(loop->jointree->fromlist, reference_to(add_subquery(loop, lookup)));
    llast_node(RangeTblEntry, loop->rtable)->lateral = true;
    foreach(cell, lookup->targetList)
        if (!lfirst_node(TargetEntry, cell)->resjunk)
            (void) add_output(loop, (Node *) makeVarFromTargetEntry(2, lfirst(cell)));
    return loop;
}

PlannedStmt *
replan(const EState *outer, Query *sealed, ParamListInfo values, const Bitmapset *varying, Account account)
{
    Varying outside = {varying, new_select()};
    Query *query = (Query *) replace_nodes((Node *) copyObject(sealed), read_from_outer_row, &outside);

    query = copyObject(bind_values(query, values));
    (void) find_node((Node *) query, act_as, &account.userid);

    List *joins = complete_joins(query, query->jointree).outer;

    query->targetList = (List *) mark_nulled((Node *) query->targetList, joins);
    query->havingQual = mark_nulled(query->havingQual, joins);
    if (varying != NULL)
        query = in_loop(query, outside.values);

    const Attempt *attempt = next_attempt(outer);
    PlannedStmt *plan = plan_with_pushdown(query, attempt->text, varying != NULL ? NULL : values, attempt->pushdown);

    drop_privilege_checks(plan);
    return plan;
}

QueryDesc *
replan_start(const EState *outer, PlannedStmt *plan, ParamListInfo values)
{
    QueryDesc *run = CreateQueryDesc(plan, next_attempt(outer)->text, outer->es_snapshot, InvalidSnapshot,
                                     None_Receiver, values, NULL, 0);

    inherit_secrets(plan, outer);
    standard_ExecutorStart(run, EXEC_FLAG_SKIP_TRIGGERS);
    return run;
}

TupleTableSlot *
replan_next(QueryDesc *run)
{
    MemoryContext caller = MemoryContextSwitchTo(run->estate->es_query_cxt);

    ResetPerTupleExprContext(run->estate);

    TupleTableSlot *slot = ExecProcNode(run->planstate);

    MemoryContextSwitchTo(caller);
    return TupIsNull(slot) ? NULL : slot;
}

void
replan_end(QueryDesc *run)
{
    standard_ExecutorFinish(run);
    standard_ExecutorEnd(run);
    FreeQueryDesc(run);
}
