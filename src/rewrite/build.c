/*
 * build.c: the nodes have what the deparser reads. Only subqueries and their outputs are complete enough for the
 * planner.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rewrite/build.h"

void
add_conditions(Node **quals, List *conditions)
{
    if (conditions != NIL)
        *quals = (Node *) make_ands_explicit(list_concat_copy(conditions_in(*quals), conditions));
}

Query *
new_select(void)
{
    Query *query = makeNode(Query);

    query->commandType = CMD_SELECT;
    query->canSetTag = true;
    query->jointree = makeFromExpr(NIL, NULL);
    return query;
}

Node *
reference_to(int index)
{
    RangeTblRef *reference = makeNode(RangeTblRef);

    reference->rtindex = index;
    return (Node *) reference;
}

Node *
column_of(int index, const FormData_pg_attribute *column)
{
    return (Node *) makeVar(index, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0);
}

RangeTblEntry *
unused_entry(void)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);

    entry->rtekind = RTE_RESULT;
    entry->eref = makeAlias("unused", NIL);
    return entry;
}

List *
copy_entries(List *rtable, const Bitmapset *kept)
{
    List *copy = NIL;
    ListCell *cell;

    foreach(cell, rtable)
        copy = lappend(copy, bms_is_member(foreach_current_index(cell) + 1, kept) ? copyObject(lfirst(cell))
                                                                                  : unused_entry());
    return copy;
}

int
add_subquery(Query *query, Query *subquery)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);
    ListCell *cell;

    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = subquery;
    entry->eref = makeAlias("remote", NIL);
    entry->inFromCl = true;
    foreach(cell, subquery->targetList)
    {
        const char *name = lfirst_node(TargetEntry, cell)->resname;

        entry->eref->colnames = lappend(entry->eref->colnames, makeString(pstrdup(name != NULL ? name : "value")));
    }
    query->rtable = lappend(query->rtable, entry);
    return list_length(query->rtable);
}

JoinExpr *
make_join(JoinType type, Node *left, Node *right, List *conditions)
{
    JoinExpr *join = makeNode(JoinExpr);

    join->jointype = type;
    join->larg = left;
    join->rarg = right;
    add_conditions(&join->quals, conditions);
    return join;
}

void
attach(Query *query, JoinType type, int index, List *conditions)
{
    Node *all = (Node *) makeFromExpr(query->jointree->fromlist, NULL);

    query->jointree->fromlist = list_make1(make_join(type, all, reference_to(index), conditions));
}

TargetEntry *
add_output(Query *query, Node *expression)
{
    TargetEntry *entry =
        makeTargetEntry((Expr *) expression, (AttrNumber) (list_length(query->targetList) + 1), NULL, false);

    query->targetList = lappend(query->targetList, entry);
    return entry;
}

void
put_first(Query *query, List *entries)
{
    ListCell *cell;

    foreach(cell, query->targetList)
    {
        TargetEntry *entry = lfirst(cell);

        entry->resjunk = true;
        if (entry->ressortgroupref != 0 || expression_returns_set((Node *) entry->expr))
            entries = lappend(entries, entry);
    }
    foreach(cell, entries)
        lfirst_node(TargetEntry, cell)->resno = (AttrNumber) (foreach_current_index(cell) + 1);
    query->targetList = entries;
}

Query *
select_from(Query *query)
{
    Query *outer = new_select();
    ListCell *cell;

    IncrementVarSublevelsUp((Node *) query, 1, 1);
    outer->jointree->fromlist = list_make1(reference_to(add_subquery(outer, query)));
    foreach(cell, query->targetList)
        add_output(outer, (Node *) makeVarFromTargetEntry(1, lfirst(cell)))->resjunk =
            lfirst_node(TargetEntry, cell)->resjunk;
    return outer;
}

Var *
export_as(Query *query, int index, Node *expression)
{
    ListCell *cell;

    foreach(cell, query->targetList)
        if (!lfirst_node(TargetEntry, cell)->resjunk && equal(lfirst_node(TargetEntry, cell)->expr, expression))
            return makeVarFromTargetEntry(index, lfirst(cell));
    return makeVarFromTargetEntry(index, add_output(query, copyObject(expression)));
}

SortGroupClause *
add_key(Query *query, Node *expression)
{
    SortGroupClause *key = makeNode(SortGroupClause);
    ListCell *cell;

    foreach(cell, query->targetList)
        key->tleSortGroupRef = Max(key->tleSortGroupRef, lfirst_node(TargetEntry, cell)->ressortgroupref);

    TargetEntry *entry = add_output(query, copyObject(expression));

    entry->resjunk = true;
    entry->ressortgroupref = ++key->tleSortGroupRef;
    return key;
}

void
drop_idle_order(Query *query)
{
    if (!has_limit(query) && !query->hasDistinctOn)
        query->sortClause = NIL;
}

void
inherit_order(Query *query, int index, Query *subquery)
{
    ListCell *cell;

    foreach(cell, subquery->sortClause)
    {
        SortGroupClause *key = copyObject(lfirst_node(SortGroupClause, cell));
        TargetEntry *output = get_sortgroupclause_tle(key, subquery->targetList);

        output->resjunk = false;
        key->tleSortGroupRef = add_key(query, (Node *) makeVarFromTargetEntry(index, output))->tleSortGroupRef;
        query->sortClause = lappend(query->sortClause, key);
    }
}

WindowClause *
add_window(Query *query)
{
    WindowClause *window = makeNode(WindowClause);

    window->frameOptions = FRAMEOPTION_DEFAULTS;
    window->winref = 1;
    query->windowClause = list_make1(window);
    query->hasWindowFuncs = true;
    return window;
}

AttrNumber
add_row_number(Query *query, List *keys)
{
    WindowClause *window = add_window(query);
    WindowFunc *call = makeNode(WindowFunc);
    ListCell *cell;

    foreach(cell, keys)
        window->partitionClause = lappend(window->partitionClause, add_key(query, lfirst(cell)));
    window->orderClause = query->sortClause;
    call->winref = window->winref;
    call->winfnoid = F_ROW_NUMBER;
    call->wintype = INT8OID;
    return add_output(query, (Node *) call)->resno;
}

Node *
make_aggregate(Oid function, Oid type, Node *argument)
{
    Aggref *call = makeNode(Aggref);

    call->aggfnoid = function;
    call->aggtype = type;
    call->aggkind = AGGKIND_NORMAL;
    call->aggno = call->aggtransno = call->location = -1;
    call->aggstar = argument == NULL;
    if (argument == NULL)
        return (Node *) call;
    call->args = list_make1(makeTargetEntry((Expr *) copyObject(argument), 1, NULL, false));
    call->aggargtypes = list_make1_oid(exprType(argument));
    call->inputcollid = exprCollation(argument);
    call->aggcollid = type == exprType(argument) ? call->inputcollid : InvalidOid;
    return (Node *) call;
}

Node *
output_parameter(int number, Node *output)
{
    Param *parameter = makeNode(Param);

    *parameter = (Param){{T_Param}, PARAM_SUBLINK, number, exprType(output), -1, exprCollation(output), -1};
    return (Node *) parameter;
}

Node *
make_bigint(int64 value)
{
    return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(value), Int64GetDatum(value), false, FLOAT8PASSBYVAL);
}

Node *
compare_bigints(Node *a, const char *name, Node *b)
{
    Oid opno = OpernameGetOprid(list_make2(makeString("pg_catalog"), makeString((char *) name)), INT8OID, INT8OID);
    Expr *test = make_opclause(opno, BOOLOID, false, (Expr *) a, (Expr *) b, InvalidOid, InvalidOid);

    set_opfuncid((OpExpr *) test);
    return (Node *) test;
}

Node *
make_case(Node *condition, Node *result, Node *otherwise)
{
    CaseExpr *choice = makeNode(CaseExpr);
    CaseWhen *branch = makeNode(CaseWhen);

    branch->expr = (Expr *) condition;
    branch->result = (Expr *) result;
    choice->casetype = exprType(result);
    choice->casecollid = exprCollation(result);
    choice->args = list_make1(branch);
    choice->defresult = (Expr *) otherwise;
    return (Node *) choice;
}

Node *
make_coalesce(Node *value, Node *otherwise)
{
    CoalesceExpr *choice = makeNode(CoalesceExpr);

    *choice = (CoalesceExpr){{T_CoalesceExpr}, exprType(value), exprCollation(value), list_make2(value, otherwise), -1};
    return (Node *) choice;
}

Node *
null_like(Node *expression)
{
    return (Node *) makeNullConst(exprType(expression), exprTypmod(expression), exprCollation(expression));
}
