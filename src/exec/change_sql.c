/*
 * change_sql.c: decide whether the table's engine allows a change, and put its statement together.
 */
#include "postgres.h"

#include "convert/names.h"
#include "deparse/literal.h"
#include "deparse/mutation.h"
#include "exec/change_sql.h"
#include "remote/hidden_rows.h"
#include "remote/quote.h"

static void
refuse(const WriteTarget *target, const ChangePlan *plan, const char *why)
{
    refuse_change(plan->assigned != NIL ? CMD_UPDATE : CMD_DELETE, target->remote.relid, why);
}

/* A row that is read stands for all that are stored with its key, and a change has to reach all of those or none. */
static void
check_merging(const WriteTarget *target, const ChangePlan *plan)
{
    Engine engine = definition_engine(&target->remote);
    ListCell *cell;

    if (engine < ENGINE_REPLACING || !target->options.final)
        return;
    if (plan->assigned != NIL && engine > ENGINE_REPLACING)
        refuse(target, plan, "the table's engine computes each row from several stored ones");

    List *key = fetch_key_columns(target->remote.account, target->remote.name);
    List *steering = plan->assigned != NIL ? fetch_engine_columns(target->remote.account, target->remote.name) : NIL;

    foreach(cell, plan->assigned)
    {
        char *name = find_target_column(target, (AttrNumber) lfirst_int(cell))->name.text;

        if (list_member(steering, makeString(name)))
            refuse(target, plan, psprintf("the table's engine chooses among stored rows by column \"%s\"", name));
    }
    foreach(cell, columns_read(plan->query->jointree->quals, target->table))
    {
        const RemoteColumn *column = find_target_column(target, (AttrNumber) lfirst_int(cell));

        if (column != NULL && !list_member(key, makeString(column->name.text)))
            refuse(target, plan,
                   psprintf("the table's engine merges rows, and column \"%s\" is not a part of its sorting key",
                            column->name.text));
    }
}

/* A constant is encoded as for an INSERT, which also checks that it fits. */
static List *
assign_constant(const WriteTarget *target, ColumnWriter *column, const Const *constant, bool has_value)
{
    BlockWriter *writer = writer_new(target->destination.label, column, 1);
    List *values = NIL;

    column->index = 0;
    if (has_value)
        writer_add(writer, &constant->constvalue, &constant->constisnull);
    for (int i = 0; i < list_length(column->wire); i++)
        values = lappend(values, has_value ? (char *) lone_value_sql(writer_lone_value(writer, i)) : "...");
    return values;
}

static const char *
assignments(const WriteTarget *target, const ChangePlan *plan, List *remote, const Mutation *mutation, bool has_values)
{
    List *each = NIL;
    ListCell *stored, *value;

    for (int i = 0; i < list_length(plan->assigned); i++)
    {
        ColumnWriter column = target_column(target, (AttrNumber) list_nth_int(plan->assigned, i));
        const Expr *expression = list_nth_node(TargetEntry, plan->query->targetList, i)->expr;
        List *values = IsA(expression, Const) ? assign_constant(target, &column, (Const *) expression, has_values)
                                              : list_make1(list_nth(mutation->values, i));

        forboth(stored, stored_columns(list_nth(remote, i)), value, values)
            each = lappend(each,
                           spell("$1 = $2", quoted_name(((RemoteColumn *) lfirst(stored))->name.text), lfirst(value)));
    }
    return join_strings(each, ", ");
}

/* A lightweight DELETE only marks rows, but is not for every engine, nor for a table with projections. */
Change
write_change(const WriteTarget *target, const ChangePlan *plan, bool has_values)
{
    Statement statement = {.query = plan->query, .account = target->remote.account, .is_rehearsal = !has_values};
    const char *table = table_name_sql(target->remote.name);
    Change change = {.destination = target->destination, .is_mutation = true};
    List *columns = NIL;
    Mutation mutation;
    ListCell *cell;

    foreach(cell, plan->assigned)
    {
        if (target_column(target, (AttrNumber) lfirst_int(cell)).is_member)
            refuse(target, plan, "a Nested can be assigned only as one column");
        columns = lappend(columns, find_target_column(target, (AttrNumber) lfirst_int(cell)));
    }
    check_merging(target, plan);
    if (!deparse_mutation(&statement, columns, &mutation))
        refuse(target, plan, statement.refusal);
    if (has_values && has_row_policy(target->remote.account, target->remote.name))
        refuse(target, plan, "it would also reach the rows that a row policy hides from the ClickHouse user");
    if (plan->assigned != NIL)
        change.sql = spell("ALTER TABLE $1 UPDATE $2 WHERE $3", table,
                           assignments(target, plan, columns, &mutation, has_values), mutation.condition);
    else
    {
        change.sql = spell("DELETE FROM $1 WHERE $2", table, mutation.condition);
        change.other_sql = spell("ALTER TABLE $1 DELETE WHERE $2", table, mutation.condition);
    }
    if (strlen(change.sql) > MAX_SQL_BYTES)
        refuse(target, plan, "the SQL would be too long");
    return change;
}
