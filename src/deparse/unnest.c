/*
 * unnest.c: each column that is used is an array of its own, so that a Nested is read only in part.
 *
 * LEFT ARRAY JOIN gives an empty array a default element, so a side that can be missing has Nullable ones.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "deparse/arrays.h"
#include "deparse/exact.h"
#include "deparse/expression.h"
#include "deparse/source.h"
#include "deparse/stored.h"
#include "deparse/subcolumns.h"
#include "deparse/unnest.h"

typedef struct Unnest
{
    Node *array;
    int ncolumns; /* before the ordinality */

    /* Once it is used */
    const chc_type *element;
    int32 typmod;
    Source *table;
    const RemoteColumn *column; /* of that table, if it can be read by members */
    const char *whole;          /* or else */
} Unnest;

void
open_unnest(Source *source, const RangeTblEntry *entry)
{
    const RangeTblFunction *function = linitial(entry->functions);

    source->unnest = palloc(sizeof(Unnest));
    *source->unnest =
        (Unnest){.array = linitial(((FuncExpr *) function->funcexpr)->args), .ncolumns = function->funccolcount};
}

Node *
unnested_array(const Source *source)
{
    return source->unnest->array;
}

static bool
has_members(Scope *scope, Source *table, const RemoteColumn *column)
{
    const chc_type *type = column_type(column);

    return column->members != NIL ||
           (type->kind == CHC_ARRAY && type->children->kind == CHC_TUPLE && can_split_column(scope, table, column) &&
            field_subcolumn("", type->children, 0) != NULL);
}

/* The array is of the rows below the join. It can be seen from wherever its elements can. */
static void
find_array(Scope *scope, Unnest *unnest)
{
    const Var *var = (Var *) unnest->array;
    Source *table = source_of(scope, var);
    const RemoteColumn *column = table != NULL && table->table != NULL && !table->is_nulled && var->varattno > 0
                                     ? look_up_column(scope, table, var->varattno)
                                     : NULL;

    if (column != NULL && has_members(scope, table, column))
    {
        unnest->table = table;
        unnest->column = column;
        unnest->element = column_type(column)->children;
        return;
    }

    Value array = deparse_expression(scope, unnest->array);

    if (!check_stored_array(scope, array))
        return;
    unnest->whole = array.absent != NULL ? spell("if($1, [], $2)", array.absent, array.sql) : array.sql;
    unnest->element = array.remote->children;
    unnest->typmod = array.typmod;
}

static const char *
field_array(Scope *scope, const Unnest *unnest, size_t index)
{
    if (unnest->column == NULL)
        return psprintf("tupleElement(%s, %zu)", unnest->whole, index + 1);

    const RemoteColumn *stored =
        unnest->column->members != NIL ? list_nth(unnest->column->members, (int) index) : unnest->column;

    check_column_type(scope, unnest->table, stored, column_type(stored));
    return column_reference(scope, unnest->table,
                            stored != unnest->column ? column_sql(stored)
                                                     : field_subcolumn(column_sql(stored), unnest->element, index));
}

/* One that has the length of all. */
static const char *
any_array(Scope *scope, Unnest *unnest)
{
    if (unnest->element == NULL)
        find_array(scope, unnest);
    return is_refused(scope) ? "" : unnest->column != NULL ? field_array(scope, unnest, 0) : unnest->whole;
}

static const char *
element_of(Scope *scope, Source *source, const char *array)
{
    return column_reference(
        scope, source,
        spell(source->is_nulled ? "arrayMap(" NAME_PREFIX " -> toNullable(" NAME_PREFIX "), $1)" : "$1", array));
}

static Value
unnested_field(Scope *scope, Source *source, const Var *var, Oid row_type)
{
    const Unnest *unnest = source->unnest;
    int index = field_index(scope, unnest->element, row_type, var->varattno);

    if (index < 0)
        return refused_value();
    return stored_value(scope, element_of(scope, source, field_array(scope, unnest, index)),
                        &unnest->element->children[index], source->is_nulled, var->vartype, var->vartypmod);
}

Value
unnested_value(Scope *scope, Source *source, const Var *var)
{
    Unnest *unnest = source->unnest;
    Oid type = getBaseType(get_base_element_type(exprType(unnest->array)));

    if (unnest->element == NULL)
        find_array(scope, unnest);
    if (is_refused(scope) || unnest->element == NULL)
        return refused_value();
    if (var->varattno > unnest->ncolumns)
        return exact_value(element_of(scope, source, spell("arrayEnumerate($1)", any_array(scope, unnest))), 1,
                           PG_UINT32_MAX, source->is_nulled);
    if (family_of(type) == FAMILY_COMPOSITE)
        return unnested_field(scope, source, var, type);
    if (unnest->whole == NULL)
        return refuse(scope, "a Nested is not declared as an array of a composite type");
    return stored_value(scope, element_of(scope, source, unnest->whole), unnest->element, source->is_nulled,
                        var->vartype, unnest->typmod);
}

const char *
unnested_arrays(Scope *scope, Source *source)
{
    const Source *table = source->unnest->table;
    List *arrays = NIL;
    ListCell *cell;

    if (source->exports == NIL || (table != NULL && table->table->engine == ENGINE_MEMORY))
        (void) column_reference(scope, source, any_array(scope, source->unnest));
    foreach(cell, source->exports)
        arrays = lappend(arrays, spell("$1 AS $2", lfirst(cell), export_name(source, foreach_current_index(cell))));
    return join_strings(arrays, ", ");
}
