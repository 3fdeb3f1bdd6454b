/*
 * own_rows.c: the blocks that wait for the commit are sent with the query, as external tables.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "deparse/own_rows.h"
#include "remote/defaults.h"
#include "remote/pending.h"
#include "remote/quote.h"

typedef struct OwnLoad
{
    const Load *load;
    const char *name;
} OwnLoad;

static void
refuse_scan(const Source *source, const char *why)
{
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot read foreign table \"%s\" with the rows that this transaction has inserted",
                   get_rel_name(source->table->relation.relid)),
            errdetail("%s", why), errhint("Commit first, or set the option write_mode to 'immediate'."));
}

static const char *
add_external(Statement *statement, const Load *load)
{
    ListCell *cell;

    foreach(cell, statement->externals)
        if (list_member_ptr(((External *) lfirst(cell))->blocks.ranges, linitial(load->segments)))
            return ((External *) lfirst(cell))->name;

    External *external = palloc(sizeof(*external));

    *external =
        (External){psprintf(NAME_PREFIX "rows%d", list_length(statement->externals) + 1), .blocks = blocks_of(load)};
    statement->externals = lappend(statement->externals, external);
    return external->name;
}

void
find_own_rows(Statement *statement, Source *source)
{
    const RemoteRelation *relation = &source->table->relation;
    ListCell *cell;

    foreach(cell, statement->is_rehearsal || relation->sql != NULL ? NIL : pending_loads(relation, statement->command))
    {
        const Load *load = lfirst(cell);
        OwnLoad *own = palloc(sizeof(*own));

        if (load->destination.keeps_order)
            refuse_scan(source, "Its engine may merge or drop them.");
        if (strcmp(load->destination.login.options.user, pool_login(relation->account).options.user) != 0)
            refuse_scan(source, "They were written as another ClickHouse user.");
        *own = (OwnLoad){load, add_external(statement, load)};
        source->own_loads = lappend(source->own_loads, own);
    }
}

static void
refuse_computed(const Source *source, const char *name)
{
    refuse_scan(source, psprintf("ClickHouse computes column \"%s\" only when it stores them.", name));
}

void
use_own_column(Source *source, AttrNumber attnum, const char *name)
{
    const RemoteColumn *column = definition_column_or_member(&source->table->relation, name);
    ListCell *cell, *known;

    if (column == NULL)
    {
        refuse_computed(source, get_attname(source->table->relation.relid, attnum, false));
        return;
    }
    foreach(cell, stored_columns(column))
    {
        bool is_new = true;

        foreach(known, source->own_columns)
            is_new &=
                strcmp(((RemoteColumn *) lfirst(known))->name.text, ((RemoteColumn *) lfirst(cell))->name.text) != 0;
        if (is_new)
            source->own_columns = lappend(source->own_columns, lfirst(cell));
    }
}

/* A member of a Nested that is left out takes its length from the others. */
static const char *
own_value(const Source *source, const Load *load, const RemoteColumn *column)
{
    const char *name = to_remote_encoding(column->name.text);
    bool has_siblings = false;
    ListCell *cell;

    foreach(cell, load->destination.columns)
    {
        const WireColumn *wire = lfirst(cell);

        has_siblings |= column->is_shadowed && strncmp(wire->name, name, strcspn(name, ".") + 1) == 0;
        if (strcmp(wire->name, name) != 0)
            continue;
        if (chc_compare_bytes(column->type_name, chc_bytes_of(wire->type)) != 0)
            refuse_scan(source, psprintf("Remote column \"%s\" has been altered since.", column->name.text));
        return quoted_name(column->name.text);
    }

    const char *sql = has_siblings ? NULL : default_sql(column);

    if (sql == NULL)
        refuse_computed(source, column->name.text);
    return sql;
}

/* load is NULL for the table itself. */
static char *
select_from(const Source *source, const Load *load, const char *table)
{
    List *values = NIL;
    ListCell *cell;

    foreach(cell, source->own_columns)
        values = lappend(values, load != NULL ? (char *) own_value(source, load, lfirst(cell))
                                              : quoted_name(((RemoteColumn *) lfirst(cell))->name.text));
    return spell("SELECT $1 FROM $2", values != NIL ? join_strings(values, ", ") : "1", table);
}

const char *
with_own_rows(const Source *source)
{
    List *selects = list_make1(select_from(source, NULL, table_name_sql(source->table->relation.name)));
    ListCell *cell;

    foreach(cell, source->own_loads)
        selects =
            lappend(selects, select_from(source, ((OwnLoad *) lfirst(cell))->load, ((OwnLoad *) lfirst(cell))->name));
    return spell("($1)", join_strings(selects, " UNION ALL "));
}
