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

/* Returns whether a stale definition could give a wrong answer. */
static bool
append_columns(StringInfo sql, TableSelect *select, List *columns)
{
    List *names = NIL;
    bool needs_fresh = false;
    ListCell *cell;

    foreach(cell, columns)
        names = lappend(names, ((RemoteColumn *) lfirst(cell))->name.text);
    select->ncolumns = 0;
    foreach(cell, select->attnums)
    {
        int i = foreach_current_index(cell);
        Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(select->table), lfirst_int(cell) - 1);
        const char *name = column_options(RelationGetRelid(select->table), attribute->attnum).column_name;
        const RemoteColumn *column = find_column(name, columns, names);
        ColumnUse use = select->uses != NIL ? list_nth(select->uses, i) : NIL;
        chc_type *layout = NULL;

        /* In `a`.`b`, ClickHouse may take a for the table. */
        if (column != NULL)
            layout = choose_subcolumns(column, attribute, use,
                                       select->whole_only || strcmp(column->name.text, select->name.table) == 0,
                                       &needs_fresh);
        appendStringInfoString(sql, i > 0 ? ", " : "");
        if (layout != NULL)
            append_subcolumns(sql, column, layout);
        else
            append_identifier(sql, column != NULL ? column->name.text : name);
        select->layouts[i] = layout;
        select->ncolumns += layout != NULL ? chc_count_parts(layout) : 1;
    }
    return needs_fresh;
}

static bool
has_composites(const TableSelect *select)
{
    ListCell *cell;

    foreach(cell, select->attnums)
        if (type_has_fields(TupleDescAttr(RelationGetDescr(select->table), lfirst_int(cell) - 1)->atttypid))
            return true;
    return false;
}

/* Flat columns are asked for as they are declared, until the server has refused one. */
void
deparse_table_select(TableSelect *select, Definition *definition)
{
    bool uses_columns = definition_has_columns(definition) || has_composites(select);
    StringInfoData sql;

    initStringInfo(&sql);
    select->layouts = palloc(list_length(select->attnums) * sizeof(chc_type *));
    do
    {
        resetStringInfo(&sql);
        appendStringInfoString(&sql, select->attnums != NIL ? "SELECT " : "SELECT 1");
    } while (append_columns(&sql, select, uses_columns ? definition_columns(definition) : NIL) &&
             definition_refresh_columns(definition));
    appendStringInfoString(&sql, " FROM ");
    append_table_name(&sql, select->name);
    appendStringInfoString(&sql, select->has_final ? " FINAL" : "");
    select->sql = sql.data;
    select->ncolumns = Max(select->ncolumns, 1);
}
