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

static bool
deparse(TableSelect *select, List *columns)
{
    volatile bool depends_on_columns;

    is_deparsing = true;
    PG_TRY();
    {
        depends_on_columns = deparse_table_select(select, columns);
    }
    PG_FINALLY();
    {
        is_deparsing = false;
    }
    PG_END_TRY();
    return depends_on_columns;
}

/*
 * A table without FINAL may just have been exchanged for one that needs it. The setting `final`, which the server
 * applies only where it can, covers that at no cost. But a read-only user cannot send it, and it would reach into a
 * view, as the keyword does on some servers. Returns whether the engine must be verified instead.
 */
static bool
choose_final(TableQuery *query)
{
    TableSelect *select = &query->select;
    bool has_setting = !(pool_refused_settings(query->request.account) & OPTIONAL_FINAL);

    select->has_final = query->is_final && select->engine >= ENGINE_REPLACING;
    query->request.is_refused_late = select->has_final;
    query->request.final = !query->is_final ? "0" : select->has_final || select->engine == ENGINE_VIEW ? NULL : "1";
    return query->is_final && !select->has_final && (select->engine == ENGINE_VIEW || !has_setting);
}

/* Returns whether the SQL has changed. */
static bool
write_request(TableQuery *query)
{
    const char *before = query->request.sql;
    bool must_verify;

    do
    {
        List *columns = query->needs_columns ? definition_columns(query->definition) : NIL;

        if (query->is_final || query->needs_columns)
            query->select.engine = definition_engine(query->definition);
        must_verify = choose_final(query);
        must_verify |= deparse(&query->select, columns);
    } while (must_verify && definition_verify(query->definition));
    query->request.sql = query->select.sql;
    query->request.ncolumns = query->select.ncolumns;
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
    (void) definition_verify(query->definition);
    query->needs_columns = true;
    if (write_request(query))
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
        .request = {.account = account, .has_user_settings = true, .amend = amend},
        .select = {.table = table, .name = name, .attnums = attnums, .uses = uses},
        .is_final = options.final,
        .definition = definition_of(account, RelationGetRelid(table), name),
    };
    query->needs_columns = definition_has_columns(query->definition) || select_has_fields(&query->select);
    (void) write_request(query);
    return query;
}
