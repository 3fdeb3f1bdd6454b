/*
 * create_table.c: write a CREATE TABLE from a foreign table's definition. The arguments are ClickHouse SQL.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "commands/comment.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/jsonb.h"
#include "utils/rel.h"

#include "deparse/value.h"
#include "exec/create_table.h"
#include "exec/remote_types.h"
#include "remote/catalog.h"
#include "remote/quote.h"
#include "rewrite/build.h"

enum
{
    ENGINE = 1,
    ORDER_BY,
    PARTITION_BY,
    TTL,
    SETTINGS,
    TYPES,
    IF_NOT_EXISTS,
};

/* NULL if it is NULL or blank. */
static char *
argument(FunctionCallInfo fcinfo, int position)
{
    char *sql =
        PG_ARGISNULL(position) ? "" : TextDatumGetCString(DirectFunctionCall1(btrim1, PG_GETARG_DATUM(position)));

    return *sql != '\0' ? sql : NULL;
}

static const char *
clause(const char *pattern, const char *sql)
{
    return sql != NULL ? spell(pattern, sql) : "";
}

static const char *
comment_on(Relation table, int attnum)
{
    const char *comment = GetComment(RelationGetRelid(table), RelationRelationId, attnum);

    return clause(" COMMENT $1", comment != NULL ? text_literal(comment) : NULL);
}

/* NOT NULL is written because a profile may make columns Nullable by default. */
static char *
column_definition(Relation table, Form_pg_attribute column, Jsonb *types, uint32 *ngiven)
{
    const char *name = NameStr(column->attname);
    const JsonbValue *given =
        types != NULL ? getKeyJsonValueFromContainer(&types->root, name, (int) strlen(name), NULL) : NULL;
    bool is_given = given != NULL && given->type == jbvString;
    const char *type = is_given ? pnstrdup(given->val.string.val, given->val.string.len) : remote_type_for(column);

    *ngiven += is_given;
    if (type == NULL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("no ClickHouse type holds the values of column \"%s\" of foreign table \"%s\"", name,
                       RelationGetRelationName(table)),
                errdetail("Its type is %s.", format_type_with_typemod(column->atttypid, column->atttypmod)),
                errhint("A numeric needs a precision of at most 76. The argument \"types\" can name a type, as in "
                        "'{\"price\": \"Decimal(18, 2)\"}'."));
    return spell("$1 $2$3$4", quoted_name(column_options(RelationGetRelid(table), column->attnum).column_name), type,
                 is_given || strncmp(type, "Nullable(", strlen("Nullable(")) == 0 ? "" : " NOT NULL",
                 comment_on(table, column->attnum));
}

static char *
column_definitions(Relation table, Jsonb *types)
{
    TupleDesc desc = RelationGetDescr(table);
    List *columns = NIL;
    uint32 ngiven = 0;

    for (int i = 0; i < desc->natts && (types == NULL || JB_ROOT_IS_OBJECT(types)); i++)
        if (is_remote_column(TupleDescAttr(desc, i)))
            columns = lappend(columns, column_definition(table, TupleDescAttr(desc, i), types, &ngiven));
    if (types != NULL && (!JB_ROOT_IS_OBJECT(types) || ngiven < JB_ROOT_COUNT(types)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid value for argument \"types\""),
                errhint("Give an object whose keys are columns of foreign table \"%s\", and whose values are strings.",
                        RelationGetRelationName(table)));
    if (columns == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("foreign table \"%s\" has no columns", RelationGetRelationName(table)));
    return join_strings(columns, ", ");
}

/* PostgreSQL's columns may be NULL unless they say otherwise, and ClickHouse wants to be told if a key may. */
static const char *
table_settings(const char *given, bool may_have_nullable_key)
{
    if (!may_have_nullable_key || (given != NULL && strstr(given, "allow_nullable_key") != NULL))
        return given;
    return spell("allow_nullable_key = 1$1", clause(", $1", given));
}

/* Keys are written as lists, with or without parentheses. */
char *
create_table_sql(Relation table, FunctionCallInfo fcinfo)
{
    Options options = table_options(RelationGetRelid(table));
    const char *engine = argument(fcinfo, ENGINE) != NULL ? argument(fcinfo, ENGINE) : "MergeTree";
    const char *order_by = argument(fcinfo, ORDER_BY), *partition_by = argument(fcinfo, PARTITION_BY);
    bool is_merge_tree = strstr(asc_tolower(engine, strcspn(engine, "(")), "mergetree") != NULL;
    const char *columns = column_definitions(table, PG_ARGISNULL(TYPES) ? NULL : PG_GETARG_JSONB_P(TYPES));
    bool has_key = is_merge_tree && (order_by != NULL || partition_by != NULL);

    if (options.query != NULL)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("foreign table \"%s\" is defined by a query", RelationGetRelationName(table)));
    return psprintf("CREATE TABLE %s%s (%s) ENGINE = %s%s%s%s%s%s",
                    !PG_ARGISNULL(IF_NOT_EXISTS) && PG_GETARG_BOOL(IF_NOT_EXISTS) ? "IF NOT EXISTS " : "",
                    table_name_sql((TableName){options.dbname, options.table_name}), columns, engine,
                    clause(" PARTITION BY ($1)", partition_by),
                    clause(" ORDER BY ($1)", order_by == NULL && is_merge_tree ? "" : order_by),
                    clause(" TTL $1", argument(fcinfo, TTL)),
                    clause(" SETTINGS $1",
                           table_settings(argument(fcinfo, SETTINGS), has_key && strstr(columns, "Nullable(") != NULL)),
                    comment_on(table, 0));
}
