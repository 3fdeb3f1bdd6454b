/*
 * fields.c: write the select list. A column is fetched as it is stored, and a computed value in a type that says what
 * its integer counts.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/date.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "deparse/aggregates.h"
#include "deparse/carry.h"
#include "deparse/derived.h"
#include "deparse/exact.h"
#include "deparse/expression.h"
#include "deparse/fields.h"
#include "deparse/select.h"
#include "deparse/source.h"
#include "deparse/subcolumns.h"
#include "deparse/time.h"
#include "deparse/unnest.h"
#include "remote/options.h"

static Datum
finish_date(const Datum *parts, bool *isnull)
{
    return DateADTGetDatum(DatumGetInt32(parts[0]) - EPOCH_DAYS);
}

static Datum
finish_difference(const Datum *parts, bool *isnull)
{
    return DirectFunctionCall2(timestamp_mi, parts[0], TimestampGetDatum(0));
}

static Datum
finish_numeric(const Datum *parts, bool *isnull)
{
    return DirectFunctionCall2(numeric_round, parts[0], parts[1]);
}

static Datum
finish_member(const Datum *parts, bool *isnull)
{
    *isnull = DatumGetBool(parts[1]);
    return DirectFunctionCall2(jsonb_array_element, parts[0], Int32GetDatum(0));
}

/* Inside a Tuple, a String is read as a JSON string and not as JSON text. A setting would name it after a column. */
static Value
json_member_parts(Value place)
{
    return finished(finish_member,
                    list_make2(copy_value(new_value(spell("tuple(identity($1))", place.sql), JSONBOID, false)),
                               copy_value(new_value(is_null(place), BOOLOID, false))));
}

/* If PostgreSQL has a step left to do, the value as its parts. */
static Value
in_parts(Scope *scope, Value value)
{
    if (value.finish != NULL || value.stored != NULL)
        return value;
    if (value.family == FAMILY_JSONB && value.remote != NULL && value.remote->kind != CHC_JSON)
        return json_member_parts(value);
    if (value.family == FAMILY_DATE)
        return finished(finish_date, list_make1(copy_value(exact_retyped(value, INT4OID, 0))));
    if (value.family == FAMILY_INTERVAL)
        return finished(finish_difference,
                        list_make1(copy_value(exact_retyped(exact_rescale(scope, value, MICRO_DIGITS), INT8OID, 0))));
    if (value.shown_scale != NULL)
        return finished(finish_numeric, list_make2(copy_value(exact_retyped(value, NUMERICOID, value.scale)),
                                                   copy_value(new_value(value.shown_scale, INT4OID, false))));
    return value;
}

const char *
fetchable_sql(Scope *scope, Value value)
{
    if (in_parts(scope, value).finish != NULL || value.is_only_cast || value.source != NULL || value.absent != NULL ||
        (value.family == FAMILY_CHAR && value.typmod < 0) ||
        (value.constant != NULL && !(value.family & (FAMILY_TEXT | FAMILY_FLOAT)) && value.digits == NULL))
        return refuse(scope, "ClickHouse has no type for a value in this place").sql;
    if (value.stored != NULL)
        return value.stored;
    if (value.family & FAMILIES_INSTANT)
        return psprintf("reinterpret(%s, 'DateTime64(%d)')", exact_in_bits(value, 64), value.scale);
    if (value.family != FAMILY_NUMERIC || value.scale == 0)
        return value.sql;

    int bits = Max(exact_bits(scope, value.low, value.high), value.scale > 38 ? 256 : value.scale > 18 ? 128 : 64);

    return psprintf("reinterpret(%s, 'Decimal%d(%d)')", exact_in_bits(value, bits), bits, value.scale);
}

/* A column of a subquery, which may itself be one. */
typedef struct Step
{
    Scope *scope;
    Source *source;
    const Var *var;
} Step;

static const Var *
first_var(Node *node)
{
    List *vars = pull_var_clause(node, PVC_RECURSE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_RECURSE_PLACEHOLDERS);

    return vars != NIL ? linitial(vars) : NULL;
}

/* Errors name the first column of a table that goes into it. */
static Field *
add_field(Scope *scope, const TargetEntry *entry)
{
    Field *field = palloc0(sizeof(*field));
    const Var *var = first_var((Node *) entry->expr);

    field->target = entry->resno - 1;
    scope->statement->fields = lappend(scope->statement->fields, field);
    while (var != NULL && scope != NULL && var->varattno > 0)
    {
        const Source *source = source_of(scope, var);

        if (source->table != NULL)
        {
            field->relid = source->table->relation.relid;
            field->attnum = var->varattno;
            break;
        }
        if (source->derived != NULL)
            scope = first_select(source);
        var = scope == NULL
                  ? NULL
                  : first_var(source->derived != NULL ? output_of(scope, var->varattno) : unnested_array(source));
    }
    return field;
}

static void
add_computed(Scope *scope, const TargetEntry *entry)
{
    Value value = deparse_result(scope, (Node *) entry->expr);
    ListCell *cell;

    if (scope->statement->doubts_results)
        value = with_checks(scope, value, take_as_doubts(scope));
    value = in_parts(scope, value);
    if (scope->faults != NIL && !scope->statement->checks_results)
        (void) refuse(scope, "a result could raise an error");
    foreach(cell, is_refused(scope) ? NIL : value.finish != NULL ? value.parts : list_make1(&value))
    {
        const Value *part = lfirst(cell);
        Field *field = add_field(scope, entry);

        field->sql = list_make1((char *) fetchable_sql(scope, *part));
        field->type = part->type;
        field->typmod = part->typmod;
        if (value.finish != NULL && part == llast(value.parts))
        {
            field->finish = value.finish;
            field->nparts = list_length(value.parts);
        }
    }
}

static bool
is_declared_not_null(Oid relid, AttrNumber attnum)
{
    Relation table = table_open(relid, NoLock);
#if PG_VERSION_NUM >= 180000 /* NOT VALID leaves it open */
    bool is_not_null = TupleDescCompactAttr(RelationGetDescr(table), attnum - 1)->attnullability == ATTNULLABLE_VALID;
#else
    bool is_not_null = TupleDescAttr(RelationGetDescr(table), attnum - 1)->attnotnull;
#endif

    table_close(table, NoLock);
    return is_not_null;
}

/* From the scope down to a table, if the expression is a column that no step changes. NIL otherwise. */
static List *
trace_column(Scope *scope, const Var *var)
{
    Step step = {scope, source_of(scope, var), var};

    if (step.source == NULL || var->varattno <= 0 || scope->is_grouped || argument_for(step.source, var->varattno) ||
        (step.source->table == NULL && !is_single_select(step.source)))
        return NIL;

    Scope *select = first_select(step.source);
    List *below = select != NULL ? trace_column(select, (Var *) output_of(select, var->varattno)) : NIL;

    return select != NULL && below == NIL ? NIL : lappend(below, memcpy(palloc(sizeof(step)), &step, sizeof(step)));
}

static const char *
traced_reference(List *steps, const char *sql)
{
    ListCell *cell;

    foreach(cell, steps)
    {
        const Step *step = lfirst(cell);

        if (step->source->table == NULL)
            sql = derived_reference(step->scope, step->source, sql);
        else if (!step->scope->is_in_table || step->scope->is_nested)
            sql = column_reference(step->scope, step->source, sql);
    }
    return sql;
}

static bool
is_ever_nulled(List *steps)
{
    ListCell *cell;

    foreach(cell, steps)
        if (((Step *) lfirst(cell))->source->is_nulled)
            return true;
    return false;
}

/* A flat column is asked for by its declared name until there is a reason to look it up. That saves a round trip. */
static void
add_column(Scope *scope, const TargetEntry *entry, List *steps, ColumnUse use)
{
    const Var *var = ((Step *) linitial(steps))->var;
    Source *source = ((Step *) linitial(steps))->source;
    TableUse *table = source->table;
    Field *field = add_field(scope, entry);
    bool is_nulled = is_ever_nulled(steps);
    bool needs_type = scope->statement->needs_columns || is_nulled || source->arguments != NIL ||
                      source->own_loads != NIL || type_has_fields(var->vartype) || table->engine >= ENGINE_COMBINING ||
                      definition_has_columns(&table->relation);
    const RemoteColumn *column = needs_type ? look_up_column(scope, source, var->varattno) : NULL;
    RemoteColumn declared = {.name = {(char *) column_options(field->relid, var->varattno).column_name, true}};
    ListCell *cell;

    field->type = var->vartype;
    field->typmod = var->vartypmod;
    field->is_column = true;
    field->is_not_null = !is_nulled && is_declared_not_null(field->relid, var->varattno);
    if (column != NULL)
        field->layout = choose_subcolumns(column, can_split_column(scope, source, column) ? var : NULL, use,
                                          table->engine == ENGINE_MEMORY);
    table->is_fragile |= field->layout != NULL;
    if (is_nulled && (column == NULL || !chc_type_is_scalar(column_type(column))))
        (void) refuse(scope, "an outer join would have to make column \"%s\" NULL, which its type cannot be",
                      declared.name.text);
    field->sql = field->layout != NULL ? subcolumn_names(column, field->layout)
                                       : list_make1((char *) column_sql(column != NULL ? column : &declared));
    if (scope->is_in_table && list_length(steps) == 1 && field->layout == NULL && !scope->statement->checks_in_sql)
        source->fetched = lappend(source->fetched, field);
    foreach(cell, field->sql)
        lfirst(cell) = (char *) traced_reference(steps, lfirst(cell));
}

static void
add_target(Scope *scope, const TargetEntry *entry, ColumnUse use)
{
    const Var *var = (Var *) entry->expr;
    const Source *source = source_of(scope, var);
    const Const *argument = source != NULL ? argument_for(source, var->varattno) : NULL;
    List *steps = trace_column(scope, var);

    if (argument != NULL && !source->is_nulled)
        scope->statement->constant_targets =
            lappend(scope->statement->constant_targets, makeTargetEntry((Expr *) argument, entry->resno, NULL, false));
    else if (steps != NIL)
        add_column(scope, entry, steps, use);
    else
        add_computed(scope, entry);
}

const char *
deparse_fields(Scope *scope)
{
    Statement *statement = scope->statement;
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, scope->query->targetList)
    {
        const TargetEntry *entry = lfirst(cell);

        if (!entry->resjunk && !is_refused(scope))
            add_target(scope, entry, statement->uses != NIL ? list_nth(statement->uses, entry->resno - 1) : NIL);
    }
    foreach(cell, statement->fields)
        columns = list_concat(columns, ((Field *) lfirst(cell))->sql);
    if (statement->checks_results && scope->faults != NIL) /* it follows the fields, and is not read */
        columns = lappend(columns, (char *) take_checks(scope, &scope->faults));
    statement->ncolumns = Max(list_length(columns), 1);
    return join_strings(columns, ", ");
}
