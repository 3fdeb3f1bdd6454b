/*
 * constraints.c: CHECK constraints and partition bounds. ExecConstraints cannot pass over what the server computes.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "rewrite/rewriteHandler.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "exec/constraints.h"
#include "plan/modify_plan.h"

typedef struct Check
{
    const char *name;
    AttrNumber not_null; /* instead of a name, for a virtual generated column */
    List *columns;
    ExprState *state;
} Check;

static void
add_check(Constraints *constraints, Check check, Node *expression)
{
    check.columns = columns_read(expression, constraints->table->ri_RelationDesc);
    check.state = ExecPrepareExpr((Expr *) expression, constraints->estate);
    constraints->checks = lappend(constraints->checks, memcpy(palloc(sizeof(check)), &check, sizeof(check)));
}

/* A row has no values for virtual generated columns, so their expressions are tested. */
static void
add_virtual_not_nulls(Constraints *constraints)
{
#if PG_VERSION_NUM >= 180000
    Relation table = constraints->table->ri_RelationDesc;

    for (AttrNumber attnum = 1; attnum <= RelationGetNumberOfAttributes(table); attnum++)
    {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), attnum - 1);

        if (column->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL || !column->attnotnull)
            continue;

        NullTest *test = makeNode(NullTest);

        *test = (NullTest){{T_NullTest}, (Expr *) build_generation_expression(table, attnum), IS_NOT_NULL, false, -1};
        add_check(constraints, (Check){.not_null = attnum}, (Node *) test);
    }
#endif
}

Constraints
table_constraints(ResultRelInfo *table, EState *estate, bool is_routed)
{
    Relation relation = table->ri_RelationDesc;
    const TupleConstr *declared = RelationGetDescr(relation)->constr;
    Constraints constraints = {.table = table, .estate = estate};

    add_virtual_not_nulls(&constraints);
    for (int i = 0; declared != NULL && i < declared->num_check; i++)
    {
        Node *expression = stringToNode(declared->check[i].ccbin);

#if PG_VERSION_NUM >= 180000
        if (!declared->check[i].ccenforced)
            continue;
        expression = expand_generated_columns_in_expr(expression, relation, 1);
#endif
        add_check(&constraints, (Check){.name = pstrdup(declared->check[i].ccname)}, expression);
    }
    if (!is_routed)
        constraints.partition_key = columns_read((Node *) RelationGetPartitionQual(relation), relation);
    return constraints;
}

void
narrow_constraints(Constraints *constraints, List *changed)
{
    ListCell *cell;

    if (list_intersection_int(constraints->partition_key, changed) == NIL)
        constraints->partition_key = NIL;
    foreach(cell, constraints->checks)
        if (list_intersection_int(((Check *) lfirst(cell))->columns, changed) == NIL)
            constraints->checks = foreach_delete_current(constraints->checks, cell);
}

List *
constrained_columns(const Constraints *constraints)
{
    List *read = list_copy(constraints->partition_key);
    ListCell *cell;

    foreach(cell, constraints->checks)
        read = list_concat_unique_int(read, ((Check *) lfirst(cell))->columns);
    return read;
}

static bool
reads_any(const Check *check, const Bitmapset *columns)
{
    return columns != NULL && bms_overlap_list(columns, check->columns);
}

void
check_constraints(const Constraints *constraints, TupleTableSlot *row, const Bitmapset *unknown)
{
    Relation table = constraints->table->ri_RelationDesc;
    ExprContext *context = GetPerTupleExprContext(constraints->estate);
    ListCell *cell;

    context->ecxt_scantuple = row;
    row->tts_tableOid = RelationGetRelid(table);
    foreach(cell, constraints->checks)
    {
        const Check *check = lfirst(cell);

        if (reads_any(check, unknown) || ExecCheck(check->state, context))
            continue;
        if (check->name == NULL)
            raise_not_null(table, check->not_null);
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("new row for relation \"%s\" violates check constraint \"%s\"", RelationGetRelationName(table),
                       check->name),
                errtableconstraint(table, check->name));
    }
    if (constraints->partition_key != NIL && !ExecPartitionCheck(constraints->table, row, constraints->estate, false))
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("new row for relation \"%s\" violates partition constraint", RelationGetRelationName(table)),
                errtable(table));
}

void
raise_not_null(Relation table, AttrNumber attnum)
{
    ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
            errmsg("null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                   NameStr(TupleDescAttr(RelationGetDescr(table), attnum - 1)->attname),
                   RelationGetRelationName(table)),
            errtablecol(table, attnum));
}
