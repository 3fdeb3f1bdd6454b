/*
 * source.c: name a foreign table and its columns.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "convert/names.h"
#include "convert/shape.h"
#include "deparse/constant.h"
#include "deparse/derived.h"
#include "deparse/own_rows.h"
#include "deparse/rules.h"
#include "deparse/source.h"
#include "deparse/stored.h"
#include "deparse/subcolumns.h"
#include "deparse/unnest.h"
#include "remote/options.h"
#include "remote/quote.h"
#include "remote/settings.h"

List *
parameter_columns(Oid relid)
{
    Relation table = table_open(relid, NoLock);
    List *attnums = NIL;

    for (AttrNumber attnum = 1; attnum <= RelationGetNumberOfAttributes(table); attnum++)
        if (!TupleDescAttr(RelationGetDescr(table), attnum - 1)->attisdropped &&
            GetForeignColumnOptions(relid, attnum) != NIL && column_options(relid, attnum).parameter)
            attnums = lappend_int(attnums, attnum);
    table_close(table, NoLock);
    return attnums;
}

static bool
is_column(Node *node, Index varno, AttrNumber attnum)
{
    while (IsA(node, RelabelType))
        node = (Node *) ((RelabelType *) node)->arg;
    return IsA(node, Var) && (Index) ((Var *) node)->varno == varno && ((Var *) node)->varattno == attnum;
}

/* The planner turns a comparison with true or false into the column or its negation. */
Node *
argument_in(Node *condition, Index varno, AttrNumber attnum)
{
    OpExpr *test = (OpExpr *) condition;

    if (is_column(is_notclause(condition) ? (Node *) get_notclausearg(condition) : condition, varno, attnum))
        return makeBoolConst(!is_notclause(condition), false);
    if (!is_opclause(test) || list_length(test->args) != 2 || !is_built_in(test->opno) ||
        strcmp(get_opname(test->opno), "=") != 0)
        return NULL;
    for (int side = 0; side < 2; side++)
    {
        Node *other = list_nth(test->args, !side);

        if (is_column(list_nth(test->args, side), varno, attnum) && !contain_var_clause(other) &&
            !contain_volatile_functions(other))
            return other;
    }
    return NULL;
}

/* Takes its condition out of the list. */
static Const *
take_argument(Scope *scope, const Source *source, AttrNumber attnum, List **conditions)
{
    Oid type = getBaseType(get_atttype(source->table->relation.relid, attnum));
    ListCell *cell;

    foreach(cell, *conditions)
    {
        Node *given = argument_in(lfirst(cell), source->index, attnum);

        if (given == NULL || !IsA(given, Const) || ((Const *) given)->constisnull)
            continue;
        given = coerce_to_target_type(NULL, given, exprType(given), type, -1, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST,
                                      -1);
        given = given != NULL ? eval_const_expressions(NULL, given) : NULL;
        if (given == NULL || !IsA(given, Const))
            continue;
        if (exprType(argument_in(lfirst(cell), source->index, attnum)) == type) /* or else it may have been rounded */
            *conditions = foreach_delete_current(*conditions, cell);
        return (Const *) given;
    }
    (void) refuse(scope, "parameter \"%s\" has no value of its type",
                  get_attname(source->table->relation.relid, attnum, false));
    return makeNullConst(type, -1, InvalidOid);
}

static List *
call_view(Scope *scope, Source *source, List *conditions)
{
    RemoteRelation *relation = &source->table->relation;
    List *arguments = NIL;
    ListCell *cell;

    conditions = list_copy(conditions);
    foreach(cell, source->table->parameters)
    {
        Const *argument = take_argument(scope, source, lfirst_int(cell), &conditions);

        source->arguments = lappend(source->arguments, argument);
        arguments = lappend(arguments,
                            spell("$1 = $2", quoted_name(column_options(relation->relid, lfirst_int(cell)).column_name),
                                  argument_literal(scope, argument)));
    }
    relation->sql = spell("$1($2)", table_name_sql(relation->name), join_strings(arguments, ", "));
    return conditions;
}

/* A query may end in a comment. */
static RemoteRelation
relation_with(Account account, Oid relid, const Options *options)
{
    return (RemoteRelation){account,
                            relid,
                            {options->dbname, options->table_name},
                            options->query != NULL ? spell("($1\n)", options->query) : NULL};
}

RemoteRelation
remote_relation(Account account, Oid relid)
{
    Options options = table_options(relid);

    return relation_with(account, relid, &options);
}

List *
open_table(Scope *scope, Source *source, List *conditions)
{
    Oid relid = rt_fetch(source->index, scope->query->rtable)->relid;
    Options options = table_options(relid);
    TableUse *table = palloc(sizeof(*table));

    *table = (TableUse){.relation = relation_with(scope->statement->account, relid, &options),
                        .parameters = parameter_columns(relid),
                        .is_final = options.final};
    source->table = table;
    scope->statement->tables = lappend(scope->statement->tables, table);
    if (options.query == NULL && table->parameters != NIL)
        conditions = call_view(scope, source, conditions);
    find_own_rows(scope->statement, source);
    table->is_looked_up = table->is_final;
    if (table->is_final && !is_refused(scope))
        table->engine = definition_engine(&table->relation);
    return conditions;
}

const Const *
argument_for(const Source *source, AttrNumber attnum)
{
    ListCell *parameter, *argument;

    forboth(parameter, source->table != NULL ? source->table->parameters : NIL, argument, source->arguments)
        if (lfirst_int(parameter) == attnum)
            return lfirst(argument);
    return NULL;
}

/* A view may reject the arguments that stand in for the real ones. */
RemoteColumn *
look_up_column(Scope *scope, Source *source, AttrNumber attnum)
{
    TableUse *table = source->table;
    const char *name = column_options(table->relation.relid, attnum).column_name;

    if (is_refused(scope) ||
        (source->arguments != NIL && scope->statement->has_stand_ins && !definition_has_columns(&table->relation)))
        return NULL;

    RemoteColumn *column = definition_column(&table->relation, name);

    if (source->own_loads != NIL)
        use_own_column(source, attnum, name);
    table->engine = definition_engine(&table->relation);
    table->is_looked_up = true;
    table->is_fragile |= column != NULL && strcmp(name, column->name.text) != 0;
    return column;
}

const char *
column_sql(const RemoteColumn *column)
{
    return spell(column->state_function != NULL ? "finalizeAggregation($1)" : "$1", quoted_name(column->name.text));
}

static char *
without_spaces(const char *text)
{
    char *result = palloc0(strlen(text) + 1);

    for (char *end = result; *text != '\0'; text++)
        if (*text != ' ' && *text != '\n')
            *end++ = *text;
    return result;
}

/*
 * The header of the result shows the type for nothing, if the column is fetched. toTypeName may print a Tuple on
 * several lines.
 */
void
check_column_type(Scope *scope, Source *source, const RemoteColumn *column, const chc_type *remote)
{
    const char *type_name = local_spelling(column->type_name);
    const char *sql = column_sql(column);
    ListCell *cell;

    if (column->differs_on_shard)
        (void) refuse(scope, "column \"%s\" has another type on the shards", column->name.text);
    foreach(cell, chc_type_is_scalar(remote) ? source->fetched : NIL)
    {
        Field *field = lfirst(cell);

        if (strcmp(linitial(field->sql), sql) == 0)
        {
            field->assumed = remote;
            return;
        }
    }
    if (type_name == NULL)
        source->table->is_fragile = true;
    else if (strstr(type_name, "Tuple(") != NULL || strstr(type_name, "Nested(") != NULL)
        (void) string_index(&source->checks, spell("replaceRegexpAll(toTypeName($1), '[ \\n]', '') = $2", sql,
                                                   text_literal(without_spaces(type_name))));
    else
        (void) string_index(&source->checks, spell("toTypeName($1) = $2", sql, text_literal(type_name)));
}

/* In `a`.`b`, ClickHouse may take a for the table or its database. */
bool
can_split_column(const Scope *scope, const Source *source, const RemoteColumn *column)
{
    const TableUse *table = source->table;
    TableName name = table->relation.name;

    return !scope->statement->whole_only && source->own_loads == NIL &&
           !(table->is_final && table->engine >= ENGINE_COMBINING) && !column->is_shadowed &&
           column->state_function == NULL && strcmp(column->name.text, name.table) != 0 &&
           (name.database == NULL || strcmp(column->name.text, name.database) != 0);
}

const char *
export_name(const Source *source, int position)
{
    if (exports_own_names(source))
        return list_nth(source->exports, position);
    return psprintf(NAME_PREFIX "%d_%d", source->number, position + 1);
}

const char *
column_reference(Scope *scope, Source *source, const char *sql)
{
    if (!bms_is_member((int) source->index, scope->visible))
        (void) refuse(scope, "it needs a column from the inner side of a semi or anti join");
    if (strstr(sql, "`" NAME_PREFIX) != NULL)
        (void) refuse(scope, "a column's name starts with " NAME_PREFIX ", as aliases do");
    return scope->is_in_table ? sql : export_name(source, string_index(&source->exports, sql));
}

Source *
source_of(const Scope *scope, const Var *var)
{
    return IsA(var, Var) && var->varlevelsup == 0 ? scope->sources[var->varno] : NULL;
}

Value
column_value(Scope *scope, const Var *var)
{
    Source *source = source_of(scope, var);

    if (source == NULL)
        return refuse(scope, "it depends on the row of an outer query");

    bool is_nulled = source->is_nulled && !scope->is_in_table;

    if (var->varattno <= 0 || scope->is_grouped)
        return refuse(scope, "it needs a whole row, a system column, or a column that is not grouped by");
    if (source->derived != NULL)
        return derived_value(scope, source, var);
    if (source->unnest != NULL)
        return unnested_value(scope, source, var);
    if (argument_for(source, var->varattno) != NULL && !is_nulled)
        return constant_value(scope, argument_for(source, var->varattno));

    const RemoteColumn *column = look_up_column(scope, source, var->varattno);

    if (column == NULL || column->members != NIL)
        return refuse(scope, "column \"%s\" is not known as one column of the remote table",
                      get_attname(source->table->relation.relid, var->varattno, false));

    const chc_type *remote = column_type(column);
    bool is_split = (remote->kind == CHC_JSON || remote->kind == CHC_TUPLE) && can_split_column(scope, source, column);
    Value value =
        stored_value(scope, is_split ? column_sql(column) : column_reference(scope, source, column_sql(column)), remote,
                     is_nulled, var->vartype, var->vartypmod);

    check_column_type(scope, source, column, remote);
    value.source = is_split ? source : NULL;
    if (column->state_function != NULL && scope->is_in_table)
    {
        State state = {quoted_name(column->name.text), column->state_function, remote};

        value.state = memcpy(palloc(sizeof(state)), &state, sizeof(state));
    }
    return value;
}

int
field_index(Scope *scope, const chc_type *tuple, Oid type, AttrNumber attnum)
{
    char *mismatch;
    int *attributes =
        tuple->kind == CHC_TUPLE ? match_fields(tuple, lookup_rowtype_tupdesc_copy(type, -1), &mismatch) : NULL;

    for (size_t i = 0; attributes != NULL && i < tuple->nchildren; i++)
        if (attributes[i] == attnum - 1)
            return (int) i;
    (void) refuse(scope, "the composite type does not match its Tuple");
    return -1;
}

Value
field_value(Scope *scope, Value row, size_t index, Oid type, int32 typmod)
{
    const chc_type *remote = &row.remote->children[index];
    const char *subcolumn = row.source != NULL ? field_subcolumn(row.stored, row.remote, index) : NULL;
    bool is_split = subcolumn != NULL && remote->kind == CHC_TUPLE;
    const char *sql = is_split ? subcolumn
                      : row.source == NULL
                          ? row.sql
                          : column_reference(scope, row.source, subcolumn != NULL ? subcolumn : row.stored);
    Value value = part_value(scope, subcolumn != NULL ? sql : psprintf("tupleElement(%s, %zu)", sql, index + 1), remote,
                             row.absent, type, typmod);

    value.source = is_split ? row.source : NULL;
    return value;
}

/*
 * The server folds the checks away as it plans, so they fail even if there is no row. Around a condition they leave no
 * trace, while beside it they would add a step to the plan. Under FINAL, a SummingMergeTree drops a row if the sums
 * that are read are zero, so all columns are read.
 */
const char *
table_sql(const Source *source, List **conditions)
{
    const TableUse *table = source->table;
    bool has_final = table->is_final && table->engine >= ENGINE_REPLACING;

    if (has_final)
        check_final_settings(pool_refused_settings(table->relation.account), table->relation.account.serverid);
    if (source->checks != NIL)
        *conditions = list_make1(spell(*conditions != NIL ? "if(intDiv(1, $1), $2, 0)" : "intDiv(1, $1)",
                                       join_strings(source->checks, " AND "), join_strings(*conditions, " AND ")));
    if (has_final && table->engine >= ENGINE_SUMMING)
        *conditions = lappend(*conditions, "NOT ignore(COLUMNS(''))");
    if (table->relation.sql != NULL)
        return table->relation.sql;
    if (source->own_loads != NIL)
        return with_own_rows(source);
    return spell(has_final ? "$1 FINAL" : "$1", table_name_sql(table->relation.name));
}
