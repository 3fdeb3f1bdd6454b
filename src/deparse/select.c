/*
 * select.c: write the ClickHouse SQL for a scan.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "convert/names.h"
#include "deparse/select.h"
#include "native/parts.h"
#include "remote/options.h"
#include "remote/quote.h"

/* NULL if there is none. It may still be something that the server can select, such as a virtual column. */
static const RemoteColumn *
find_column(const char *name, List *columns, List *names)
{
    int index = find_name(name, names);

    return index >= 0 ? list_nth(columns, index) : NULL;
}

/* In `a`.`b`, ClickHouse may take a for the table or its database. */
static bool
can_split(const TableSelect *select, const char *column)
{
    bool may_combine = select->has_final && select->engine >= ENGINE_COMBINING;

    return !select->whole_only && !may_combine && strcmp(column, select->name.table) != 0 &&
           (select->name.database == NULL || strcmp(column, select->name.database) != 0);
}

static bool
append_columns(StringInfo sql, TableSelect *select, List *columns)
{
    List *names = column_names(columns);
    bool depends = false;
    ListCell *cell;

    foreach(cell, select->attnums)
    {
        int i = foreach_current_index(cell);
        Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(select->table), lfirst_int(cell) - 1);
        const char *name = column_options(RelationGetRelid(select->table), attribute->attnum).column_name;
        const RemoteColumn *column = find_column(name, columns, names);
        ColumnUse use = select->uses != NIL ? list_nth(select->uses, i) : NIL;
        chc_type *layout = NULL;

        if (column != NULL)
            layout = choose_subcolumns(column, can_split(select, column->name.text) ? attribute : NULL, use,
                                       select->engine == ENGINE_MEMORY);
        appendStringInfoString(sql, i > 0 ? ", " : "");
        if (layout != NULL)
            append_subcolumns(sql, column, layout);
        else
            append_identifier(sql, column != NULL ? column->name.text : name);
        select->layouts[i] = layout;
        select->ncolumns += chc_count_parts(layout);
        depends |= layout != NULL || (column != NULL && strcmp(name, column->name.text) != 0);
    }
    return depends;
}

bool
select_has_fields(const TableSelect *select)
{
    ListCell *cell;

    foreach(cell, select->attnums)
        if (type_has_fields(TupleDescAttr(RelationGetDescr(select->table), lfirst_int(cell) - 1)->atttypid))
            return true;
    return false;
}

bool
deparse_table_select(TableSelect *select, List *columns)
{
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfoString(&sql, select->attnums != NIL ? "SELECT " : "SELECT 1");
    select->layouts = palloc(list_length(select->attnums) * sizeof(chc_type *));
    select->ncolumns = select->attnums == NIL;

    bool depends = append_columns(&sql, select, columns);

    appendStringInfoString(&sql, " FROM ");
    append_table_name(&sql, select->name);
    if (select->has_final)
        appendStringInfoString(&sql, " FINAL");
    if (select->has_final && select->engine >= ENGINE_SUMMING) /* reads every column, and sends none */
        appendStringInfoString(&sql, " WHERE NOT ignore(COLUMNS(''))");
    select->sql = sql.data;
    return depends;
}
