/*
 * left_out.c: a default that is always the same is filled in here if PostgreSQL has a use for it. Otherwise the column
 * is not sent.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "exec/left_out.h"
#include "plan/modify_plan.h"
#include "remote/defaults.h"
#include "rewrite/build.h"

static Form_pg_attribute
attribute_of(const WriteTarget *target, int attnum)
{
    return TupleDescAttr(RelationGetDescr(target->table), attnum - 1);
}

static void
give(LeftOut *left_out, int attnum)
{
    left_out->given = lappend_int(left_out->given, attnum);
    left_out->optional = list_delete_int(left_out->optional, attnum);
}

static void
fill_defaults(LeftOut *left_out, const WriteTarget *target, List *wanted)
{
    List *attnums = NIL, *columns = NIL, *values = NIL;
    ListCell *attnum, *value;

    foreach(attnum, list_intersection_int(left_out->optional, wanted))
    {
        RemoteColumn *column = find_target_column(target, (AttrNumber) lfirst_int(attnum));
        Form_pg_attribute attribute = attribute_of(target, lfirst_int(attnum));

        if (column == NULL || column->origin > ORIGIN_DEFAULT || column->is_shadowed || default_sql(column) == NULL)
            continue;
        if (defaults_to_null(column) && !attribute->attnotnull)
        {
            give(left_out, lfirst_int(attnum));
            continue;
        }
        attnums = lappend_int(attnums, lfirst_int(attnum));
        columns = lappend(columns, column);
        values = lappend(values, makeNullConst(attribute->atttypid, attribute->atttypmod, InvalidOid));
    }
    left_out->defaults = fetch_defaults(target->remote.account, columns, values);
    forboth(attnum, attnums, value, values)
    {
        if (!list_member_ptr(left_out->defaults, lfirst(value)))
            continue;
        left_out->filled = lappend_int(left_out->filled, lfirst_int(attnum));
        give(left_out, lfirst_int(attnum));
    }
}

static bool
has_row_trigger(const TriggerDesc *triggers)
{
    return triggers != NULL && (triggers->trig_insert_before_row || triggers->trig_insert_after_row);
}

/* A row has been put in its partition by the key as it is. And a NULL must not stay in a column declared NOT NULL. */
static bool
must_be_given(const WriteTarget *target, int attnum, List *partition_key)
{
    const RemoteColumn *column =
        attribute_of(target, attnum)->attnotnull ? find_target_column(target, (AttrNumber) attnum) : NULL;

    return list_member_int(partition_key, attnum) || (column != NULL && defaults_to_null(column));
}

LeftOut
find_left_out(const WriteTarget *target, ResultRelInfo *table, List *listed, List *checked, ValuesDefaults in_values)
{
    List *partition_key = columns_read((Node *) RelationGetPartitionQual(target->table), target->table);
    LeftOut left_out = {.in_values = in_values};

    for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(target->table); attnum++)
    {
        Form_pg_attribute attribute = attribute_of(target, attnum);
        const RemoteColumn *generated =
            attribute->attgenerated ? find_target_column(target, (AttrNumber) attnum) : NULL;

        if (!is_remote_column(attribute) || (attribute->attgenerated && (generated == NULL || is_computed(generated))))
            continue;
        if (attribute->attgenerated ||
            (list_member_int(listed, attnum) && !list_member_int(in_values.columns, attnum)) ||
            must_be_given(target, attnum, partition_key))
            left_out.given = lappend_int(left_out.given, attnum);
        else
            left_out.optional = lappend_int(left_out.optional, attnum);
    }
    left_out.returned =
        columns_read((Node *) list_make2(table->ri_returningList, table->ri_WithCheckOptions), target->table);

    /* A block needs a column. And one that is set only in some rows would split them into many INSERTs. */
    fill_defaults(&left_out, target,
                  left_out.given == NIL || has_row_trigger(table->ri_TrigDesc)
                      ? left_out.optional
                      : list_union_int(list_union_int(left_out.returned, checked), in_values.columns));
    return left_out;
}

List *
columns_to_write(const LeftOut *left_out, const WriteTarget *target, const bool *isnull, Bitmapset **unknown)
{
    List *attnums = list_copy(left_out->given);
    ListCell *cell;

    *unknown = NULL;
    foreach(cell, left_out->optional)
    {
        int attnum = lfirst_int(cell);

        if (!is_unset(left_out, attnum, isnull))
            attnums = lappend_int(attnums, attnum);
        else if (list_member_int(left_out->returned, attnum))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot return column \"%s\" of foreign table \"%s\"",
                           NameStr(attribute_of(target, attnum)->attname), target->destination.label),
                    errdetail("ClickHouse computes it only when it stores the row."),
                    errhint("Give it a value, or leave it out of RETURNING and of any view's check option."));
        else
            *unknown = bms_add_member(*unknown, attnum);
    }
    if (attnums == NIL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot insert a row without any value into foreign table \"%s\"", target->destination.label),
                errdetail("ClickHouse computes all of its columns."));
    list_sort(attnums, list_int_cmp);
    return attnums;
}
