/*
 * table_query.c: send a scan's SQL, and write it again if the server's refusal shows that we knew too little.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "exec/table_query.h"
#include "remote/exception.h"
#include "remote/settings.h"

/* Loading a domain folds the constants in its constraints. A scan in there could free the definition that is in use. */
static bool is_deparsing;

static void
deparse(TableQuery *query)
{
    is_deparsing = true;
    PG_TRY();
    {
        deparse_table_select(&query->select, query->definition);
    }
    PG_FINALLY();
    {
        is_deparsing = false;
    }
    PG_END_TRY();
}

/* Returns whether the SQL has changed. */
static bool
write_request(TableQuery *query)
{
    FinalMethod method = query->wants_final ? definition_final_method(query->definition) : FINAL_NOT_NEEDED;
    const char *before = query->request.sql;

    query->select.has_final = method == FINAL_KEYWORD;
    deparse(query);
    query->request.sql = query->select.sql;
    query->request.ncolumns = query->select.ncolumns;
    query->request.final = !query->wants_final ? "0" : method == FINAL_SETTING ? "1" : NULL;
    return before == NULL || strcmp(before, query->request.sql) != 0;
}

/* Each remedy is tried once. Not every engine and version can select subcolumns, nor can every user. */
static bool
amend(Request *request, const chc_exception *exception)
{
    TableQuery *query = (TableQuery *) request;
    int sqlstate = exception_sqlstate(exception);

    if (refused_optional_setting(exception) == OPTIONAL_FINAL)
        return write_request(query);
    if (exception->code == ILLEGAL_FINAL && query->select.has_final)
    {
        definition_refuses_final(query->definition);
        return write_request(query);
    }
    if (sqlstate != ERRCODE_UNDEFINED_COLUMN && sqlstate != ERRCODE_INSUFFICIENT_PRIVILEGE &&
        sqlstate != ERRCODE_DATATYPE_MISMATCH)
        return false;
    if (definition_refresh_columns(query->definition) && write_request(query))
        return true;
    query->select.whole_only = true;
    return write_request(query);
}

TableQuery *
table_query_new(Account account, Relation table, List *attnums, List *uses)
{
    TableQuery *query = palloc(sizeof(*query));
    Options options = table_options(RelationGetRelid(table));
    TableName name = {options.dbname, options.table_name};

    if (is_deparsing)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot scan foreign table \"%s\" from the constraint of a domain that a scan uses",
                       RelationGetRelationName(table)));
    *query = (TableQuery){
        .request = {.account = account, .amend = amend},
        .select = {.table = table, .name = name, .attnums = attnums, .uses = uses},
        .wants_final = options.final,
        .definition = definition_of(account, RelationGetRelid(table), name),
    };
    (void) write_request(query);
    return query;
}
