/*
 * estimates.c: sizes and selectivities.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "deparse/compare.h"
#include "deparse/source.h"
#include "rewrite/estimates.h"
#include "rewrite/tree.h"

/* ClickHouse tables are seldom small, and a plan made for too few rows fails far worse than one made for too many. */
#define UNKNOWN_ROWS 1e6
#define ROWS_PER_GROUP 10

#define OF_EQUALITY 0.05
#define OF_RANGE 0.4
#define OF_OTHERS 0.1

/* Its name is of no use if it has a query or arguments. */
static bool
is_named(Account account, Oid relid, RemoteRelation *relation)
{
    *relation = remote_relation(account, relid);
    return relation->sql == NULL && parameter_columns(relid) == NIL;
}

typedef struct Tables
{
    Account account;
    List *relids, *relations;
    double most_rows;
} Tables;

static bool
add_relation(Node *node, int depth, void *context)
{
    Tables *tables = context;
    RemoteRelation relation;

    if (!is_foreign_table(node) || list_member_oid(tables->relids, ((RangeTblEntry *) node)->relid))
        return false;
    tables->relids = lappend_oid(tables->relids, ((RangeTblEntry *) node)->relid);
    if (is_named(tables->account, llast_oid(tables->relids), &relation))
        tables->relations = lappend(tables->relations, memcpy(palloc(sizeof(relation)), &relation, sizeof(relation)));
    return false;
}

void
count_tables(Account account, List *entries)
{
    Tables tables = {.account = account};
    ListCell *cell;

    foreach(cell, entries)
        (void) add_relation(lfirst(cell), 0, &tables);
    definition_fetch_all(tables.relations, true);
}

void
look_up_tables(Rewrite *rewrite, Query *query)
{
    Tables tables = {.account = rewrite->statement->account};

    (void) find_node((Node *) query, add_relation, &tables);
    definition_fetch_all(tables.relations, rewrite->statement->is_rehearsal);
}

bool
is_remote_view(Account account, Oid relid)
{
    RemoteRelation relation;

    return !is_named(account, relid, &relation) || definition_engine(&relation) == ENGINE_VIEW;
}

double
analyzed_rows(Oid relid)
{
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

    return ((Form_pg_class) GETSTRUCT(tuple))->reltuples;
}

/* Nothing analyzes a foreign table as it grows, and a Distributed table counts as one of its shards. */
double
table_rows(Account account, Oid relid)
{
    RemoteRelation relation;
    double rows = fmax(is_named(account, relid, &relation) ? definition_rows(&relation) : -1, analyzed_rows(relid));

    return rows >= 0 ? Max(rows, 1) : UNKNOWN_ROWS;
}

static bool
note_rows(Node *node, int depth, void *context)
{
    Tables *tables = context;

    if (is_foreign_table(node))
        tables->most_rows = fmax(tables->most_rows, table_rows(tables->account, ((RangeTblEntry *) node)->relid));
    return false;
}

double
largest_table_rows(Account account, Query *query)
{
    Tables tables = {.account = account};

    (void) find_node((Node *) query, note_rows, &tables);
    return tables.most_rows;
}

static double
of_operator(Oid opno, int nvalues)
{
    Comparison comparison = comparison_of(opno);
    const char *name = get_opname(opno);

    if (comparison == IS_UNEQUAL || (name != NULL && *name == '!'))
        return 1 - OF_EQUALITY;
    return comparison == IS_EQUAL || comparison == NO_COMPARISON ? Min(OF_EQUALITY * nvalues, 0.5) : OF_RANGE;
}

static double
of_condition(Node *node)
{
    double missed = 1;
    ListCell *cell;

    if (is_andclause(node))
        return selectivity(((BoolExpr *) node)->args);
    if (is_notclause(node))
        return 1 - of_condition((Node *) get_notclausearg(node));
    if (is_opclause(node))
        return of_operator(((OpExpr *) node)->opno, 1);
    if (IsA(node, ScalarArrayOpExpr))
    {
        const Const *array = lsecond(((ScalarArrayOpExpr *) node)->args);
        const ArrayType *values =
            IsA(array, Const) && !array->constisnull ? DatumGetArrayTypeP(array->constvalue) : NULL;

        return of_operator(((ScalarArrayOpExpr *) node)->opno,
                           values != NULL ? ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values)) : 1);
    }
    if (IsA(node, NullTest) && ((NullTest *) node)->nulltesttype == IS_NOT_NULL)
        return 1 - OF_OTHERS;
    if (!is_orclause(node))
        return OF_OTHERS;
    foreach(cell, ((BoolExpr *) node)->args)
        missed *= 1 - of_condition(lfirst(cell));
    return 1 - missed;
}

double
selectivity(List *conditions)
{
    double share = 1;
    ListCell *cell;

    foreach(cell, conditions)
        share *= of_condition(lfirst(cell));
    return share;
}

double
estimate_result(const Query *query, double rows)
{
    const Const *limit = (Const *) query->limitCount;

    if (is_grouped(query) || query->distinctClause != NIL)
        rows = is_one_group(query) ? 1 : rows / ROWS_PER_GROUP * selectivity(conditions_in(query->havingQual));
    if (limit != NULL && IsA(limit, Const) && !limit->constisnull)
        rows = fmin(rows, (double) DatumGetInt64(limit->constvalue));
    return clamp_row_est(rows);
}
