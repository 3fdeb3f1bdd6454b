/*
 * target.c: match the columns of a foreign table with those that ClickHouse stores.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "remote/quote.h"
#include "remote/target.h"

WriteTarget
open_target(Relation table, Oid userid, TimestampTz since)
{
    Oid relid = RelationGetRelid(table);
    Options options = table_options(relid);
    TableName name = {options.dbname, options.table_name};
    const char *label = RelationGetRelationName(table);
    WriteTarget target = {table, options, {{GetForeignTable(relid)->serverid, userid}, relid, name, NULL}, {}};

    (void) definition_verify(&target.remote, since);
    if (!definition_exists(&target.remote))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("remote table %s of foreign table \"%s\" does not exist", table_name_sql(name), label),
                errhint("The options \"dbname\" and \"table_name\" give its name, in which letter case matters. "
                        "chc_fdw_create_remote_table creates it."));

    Engine engine = definition_engine(&target.remote);

    if (engine == ENGINE_VIEW)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("cannot write to foreign table \"%s\"", label),
                errdetail("The remote table is a view."));
    target.destination = (Destination){.login = pool_login(target.remote.account),
                                       .name = name,
                                       .label = label,
                                       .keeps_order = engine >= ENGINE_KEYED};
    return target;
}

RemoteColumn *
find_target_column(const WriteTarget *target, AttrNumber attnum)
{
    return definition_column_or_member(&target->remote, column_options(target->remote.relid, attnum).column_name);
}

bool
is_computed(const RemoteColumn *column)
{
    ListCell *cell;

    foreach(cell, stored_columns(column))
        if (((RemoteColumn *) lfirst(cell))->origin >= ORIGIN_MATERIALIZED)
            return true;
    return false;
}

static void
check_writable(const WriteTarget *target, const char *name, const RemoteColumn *column)
{
    const char *table = target->destination.label;

    if (column == NULL)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("cannot write column \"%s\" of foreign table \"%s\"", name, table),
                errdetail("The remote table has no such column."),
                errhint("The option \"column_name\" of a column gives its remote name."));
    if (is_computed(column))
        ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
                errmsg("cannot write column \"%s\" of foreign table \"%s\"", name, table),
                errdetail("The remote column is %s, so ClickHouse computes it.",
                          column->origin == ORIGIN_ALIAS ? "an ALIAS" : "MATERIALIZED"),
                errhint("List the other columns in the statement."));
    if (column->state_function != NULL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot write column \"%s\" of foreign table \"%s\"", name, table),
                errdetail("The remote column holds states of the aggregate function %s, and not its results.",
                          column->state_function));
}

ColumnWriter
target_column(const WriteTarget *target, AttrNumber attnum)
{
    Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(target->table), attnum - 1);
    const RemoteColumn *column = find_target_column(target, attnum);
    ListCell *cell;

    check_writable(target, NameStr(attribute->attname), column);

    ColumnWriter writer = {.index = attnum - 1,
                           .name = NameStr(attribute->attname),
                           .type = attribute->atttypid,
                           .typmod = attribute->atttypmod,
                           .remote = column_type(column),
                           .is_flattened = column->members != NIL};

    writer.is_member =
        column->is_shadowed && writer.remote->kind == CHC_ARRAY && strchr(column->name.text, '.') != NULL;

    foreach(cell, stored_columns(column))
    {
        const RemoteColumn *stored = lfirst(cell);
        WireColumn *wire = palloc(sizeof(*wire));

        *wire = (WireColumn){to_remote_encoding(stored->name.text),
                             pnstrdup(stored->type_name.data, stored->type_name.len)};
        writer.wire = lappend(writer.wire, wire);
    }
    return writer;
}

BlockWriter *
target_writer(const WriteTarget *target, List *attnums)
{
    ColumnWriter *columns = palloc(list_length(attnums) * sizeof(ColumnWriter));
    ListCell *cell;

    foreach(cell, attnums)
        columns[foreach_current_index(cell)] = target_column(target, (AttrNumber) lfirst_int(cell));
    return writer_new(target->destination.label, columns, list_length(attnums));
}
