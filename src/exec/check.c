/*
 * check.c: compare a foreign table with the remote one.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "convert/mapping.h"
#include "convert/names.h"
#include "convert/printable.h"
#include "deparse/source.h"
#include "exec/check.h"
#include "exec/findings.h"
#include "exec/fit.h"
#include "exec/import_types.h"
#include "remote/exception.h"
#include "remote/quote.h"
#include "rewrite/build.h"

typedef struct Check
{
    Relation table;
    RemoteRelation remote;
    List *columns; /* the remote ones, and after each flattened Nested its members */
    List *names;   /* of those */
    Bitmapset *declared;
    List *local_names; /* of the columns that stay */
    List *findings;
} Check;

static Finding *
report(Check *check, Severity severity, const char *column, const char *problem, const char *action)
{
    Finding *finding = palloc(sizeof(*finding));

    *finding = (Finding){.severity = severity, .column = column, .problem = problem, .action = action};
    check->findings = lappend(check->findings, finding);
    return finding;
}

/* For one whose action changes a column itself. That fails in a child, and in a parent reaches its children's data. */
static Finding *
report_column(Check *check, Severity severity, const char *column, const char *problem, const char *action)
{
    Oid relid = RelationGetRelid(check->table);

    if (has_superclass(relid) || find_inheritance_children(relid, NoLock) != NIL)
        return report(check, severity, column, psprintf("%s A change would affect a parent or child table.", problem),
                      NULL);
    return report(check, severity, column, problem, action);
}

static char *
set_option(List *options, const char *name, const char *value)
{
    const char *verb = "ADD";
    ListCell *cell;

    foreach(cell, options)
        if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
            verb = "SET";
    return psprintf("%s %s %s", verb, name, quote_literal_cstr(value));
}

/* NULL if none is meant. */
static const char *
name_meant(const char *typed, List *names)
{
    int index = find_name(typed, names);

    return names != NIL && index >= 0 ? list_nth(names, index) : NULL;
}

/* Goes on with the table whose name differs only in letter case, if there is one. */
static bool
find_misspelled_table(Check *check)
{
    TableName *name = &check->remote.name;
    Account account = check->remote.account;
    const char *problem = psprintf("ClickHouse has no table %s, or the user may not see it.", table_name_sql(*name));
    const char *database = name->database != NULL ? name->database : fetch_default_database(account);
    List *options = GetForeignTable(check->remote.relid)->options, *tables = NIL;
    TableName found = {name_meant(database, fetch_databases_like(account, database)), NULL};
    ListCell *cell;

    foreach(cell,
            found.database != NULL ? fetch_tables(account, found.database, list_make1((char *) name->table)) : NIL)
        tables = lappend(tables, ((RemoteTable *) lfirst(cell))->name.text);
    found.table = name_meant(name->table, tables);
    if (found.table == NULL || same_table_name(found, (TableName){database, name->table}))
    {
        report(check, SEVERITY_ERROR, NULL,
               found.table == NULL ? problem : "ClickHouse lists no columns for the table.", NULL);
        return false;
    }
    report(check, SEVERITY_ERROR, NULL, problem,
           psprintf("OPTIONS (%s, %s)", set_option(options, "dbname", found.database),
                    set_option(options, "table_name", found.table)));
    *name = found;
    return true;
}

/* A parameterized view's columns depend on its arguments. Returns false if there is nothing to compare with. */
static bool
load_columns(Check *check)
{
    const RemoteRelation *remote = &check->remote;
    ListCell *cell;

    if (remote->sql == NULL && parameter_columns(remote->relid) != NIL && definition_exists(remote))
    {
        report(check, SEVERITY_NOTE, NULL, "The columns of a parameterized view cannot be checked.", NULL);
        return false;
    }

    List *columns = remote->sql != NULL ? describe_columns(remote->account, remote->sql)
                                        : fetch_columns(remote->account, remote->name);

    if (columns == NIL && !find_misspelled_table(check))
        return false;
    foreach(cell, columns != NIL ? columns : fetch_columns(remote->account, remote->name))
        check->columns = list_concat(lappend(check->columns, lfirst(cell)), ((RemoteColumn *) lfirst(cell))->members);
    check->names = column_names(check->columns);
    return true;
}

static bool
is_unknown_column(Request *request, const chc_exception *exception)
{
    return exception_sqlstate(exception) == ERRCODE_UNDEFINED_COLUMN;
}

/* A subcolumn or a virtual column is in no list. NULL if it is neither. */
static const chc_type *
probe_column(const Check *check, const char *name)
{
    const RemoteRelation *remote = &check->remote;
    Request request = {.account = remote->account,
                       .sql = psprintf("SELECT %s FROM %s LIMIT 0", quoted_name(name),
                                       remote->sql != NULL ? remote->sql : table_name_sql(remote->name)),
                       .ncolumns = 1,
                       .has_user_settings = true,
                       .withdraws = is_unknown_column};
    RemoteQuery *query = strchr(name, '.') != NULL || *name == '_' ? query_start(&request) : NULL;

    if (query == NULL)
        return NULL;

    chc_bytes found = query_header(query)->columns->type->name;
    RemoteColumn column = {.type_name = {pnstrdup(found.data, found.len), found.len}};

    query_end(query);
    return column_type(&column);
}

static bool
can_keep_default(Form_pg_attribute column, const chc_type *remote)
{
    Oid type;
    int32 typmod;

    return !column->atthasdef ||
           (imported_type(remote, &type, &typmod) && can_coerce_type(1, &column->atttypid, &type, COERCION_ASSIGNMENT));
}

static void
check_type(Check *check, Form_pg_attribute column, const chc_type *remote)
{
    static const struct
    {
        Severity severity;
        const char *verdict;
    } fits[] = {
        [FIT_OTHER] = {SEVERITY_NOTE, "is not the imported type for"},
        [FIT_PARTIAL] = {SEVERITY_WARNING, "leaves out fields of"},
        [FIT_NARROW] = {SEVERITY_WARNING, "may not hold every value of"},
        [FIT_NONE] = {SEVERITY_ERROR, "cannot be read from"},
    };
    const char *name = NameStr(column->attname);
    const char *alter = psprintf("ALTER COLUMN %s", quote_identifier(name));
    const char *obstacle = type_obstacle(remote);
    Fit fit = fit_of(remote, column->atttypid, column->atttypmod);

    if (fit == FIT_NONE && obstacle != NULL)
    {
        report_column(check, SEVERITY_ERROR, name, obstacle, psprintf("DROP COLUMN %s", quote_identifier(name)));
        return;
    }
    if (fit != FIT_IMPORTED && obstacle == NULL)
    {
        const char *problem =
            psprintf("Type %s %s ClickHouse type %s.", format_type_with_typemod(column->atttypid, column->atttypmod),
                     fits[fit].verdict, printable_type(remote));
        const char *first = can_keep_default(column, remote) ? "" : psprintf("%s DROP DEFAULT, ", alter);

        report_column(check, fits[fit].severity, name, problem, psprintf("%s%s TYPE", first, alter))->type = remote;
    }
    if (column->attnotnull && chc_type_is_nullable(remote))
        report_column(check, SEVERITY_WARNING, name, "The remote column can be NULL.",
                      psprintf("%s DROP NOT NULL", alter));
    else if (!column->attnotnull && !chc_type_is_nullable(remote))
        report_column(check, SEVERITY_NOTE, name, "The remote column cannot be NULL.",
                      psprintf("%s SET NOT NULL", alter));
}

static void
check_local_column(Check *check, Form_pg_attribute column)
{
    Oid relid = check->remote.relid;
    char *name = NameStr(column->attname);
    const char *remote_name = column_options(relid, column->attnum).column_name;
    int index = find_name(remote_name, check->names);
    const RemoteColumn *remote = check->columns != NIL && index >= 0 ? list_nth(check->columns, index) : NULL;
    const chc_type *type = remote != NULL ? column_type(remote) : probe_column(check, remote_name);

    if (type == NULL)
    {
        report_column(check, SEVERITY_ERROR, name,
                      psprintf(index == NAME_AMBIGUOUS
                                   ? "Several remote columns differ from \"%s\" only in letter case."
                                   : "ClickHouse has no column \"%s\", or the user may not see it.",
                               remote_name),
                      psprintf("DROP COLUMN %s", quote_identifier(name)));
        return;
    }
    check->local_names = lappend(check->local_names, name);
    check_type(check, column, type);
    if (remote == NULL)
        return;
    check->declared = bms_add_member(check->declared, index);
    if (remote->origin == ORIGIN_EPHEMERAL)
        report(check, SEVERITY_WARNING, name, "The remote column is EPHEMERAL, so it can only be written.", NULL);
    if (strcmp(remote->name.text, remote_name) != 0)
        report(check, SEVERITY_NOTE, name, psprintf("ClickHouse spells the name \"%s\".", remote->name.text),
               psprintf("ALTER COLUMN %s OPTIONS (%s)", quote_identifier(name),
                        set_option(GetForeignColumnOptions(relid, column->attnum), "column_name", remote->name.text)));
}

/* A flattened Nested is missing as a whole, unless some of its members are declared. */
static List *
undeclared_columns(const Check *check)
{
    List *missing = NIL;

    for (int i = 0; i < list_length(check->columns); i++)
    {
        RemoteColumn *column = list_nth(check->columns, i);
        int nmembers = list_length(column->members);
        int next = bms_next_member(check->declared, i - 1);
        bool is_by_member = next > i && next <= i + nmembers;

        if (next != i && !is_by_member && column->origin != ORIGIN_EPHEMERAL)
            missing = lappend(missing, column);
        i += is_by_member ? 0 : nmembers;
    }
    return missing;
}

static char *
free_name(Check *check, const char *remote_name)
{
    for (int number = 0;; number++)
    {
        char *name = name_with_suffix(remote_name, number > 0 ? psprintf("_%d", number) : "");
        const char *similar = name_meant(name, check->local_names);

        if (!is_system_column(name) && (similar == NULL || strcmp(similar, name) != 0))
            return llast(check->local_names = lappend(check->local_names, name));
    }
}

static void
report_undeclared(Check *check, const RemoteColumn *column)
{
    const char *obstacle = column_obstacle(column);
    const char *problem = psprintf("ClickHouse has a column \"%s\" of type %s that is not declared.", column->name.text,
                                   printable_type(column_type(column)));

    if (obstacle != NULL)
        report(check, SEVERITY_NOTE, column->name.text, psprintf("%s %s", problem, obstacle), NULL);
    else
        report_column(check, SEVERITY_WARNING, free_name(check, column->name.text), problem, "ADD COLUMN")->added =
            column;
}

List *
find_differences(Account account, Relation table)
{
    Check check = {.table = table, .remote = remote_relation(account, RelationGetRelid(table))};
    ListCell *cell;

    (void) definition_verify(&check.remote, GetCurrentTimestamp());
    if (!load_columns(&check))
        return check.findings;
    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
        if (is_remote_column(TupleDescAttr(RelationGetDescr(table), i)))
            check_local_column(&check, TupleDescAttr(RelationGetDescr(table), i));
    foreach(cell, undeclared_columns(&check))
        report_undeclared(&check, lfirst(cell));
    return check.findings;
}
