/*
 * chc_fdw.c: the functions that SQL calls. Nothing else is exported.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/reloptions.h"
#include "catalog/pg_foreign_server_d.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "deparse/rules.h"
#include "exec/callbacks.h"
#include "exec/check.h"
#include "exec/create_table.h"
#include "exec/findings.h"
#include "exec/key_source.h"
#include "exec/level_functions.h"
#include "exec/monitor.h"
#include "exec/verbatim.h"
#include "plan/callbacks.h"
#include "plan/hook.h"
#include "plan/remote_rel.h"
#include "remote/options.h"
#include "remote/query.h"
#include "remote/user_settings.h"

#if !defined(__clang__) && __GNUC__ < 16
#error "chc_fdw needs GCC 16 or later. Name it with make CC=..."
#endif

/* PostgreSQL 15 expects every symbol to be visible, and we hide ours: other extensions have chc_* symbols too. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(chc_fdw_handler);
PG_FUNCTION_INFO_V1(chc_fdw_validator);
PG_FUNCTION_INFO_V1(chc_fdw_exec);
PG_FUNCTION_INFO_V1(chc_fdw_create_remote_table);
PG_FUNCTION_INFO_V1(chc_fdw_query);
PG_FUNCTION_INFO_V1(chc_fdw_check);
PG_FUNCTION_INFO_V1(chc_fdw_get_connections);
PG_FUNCTION_INFO_V1(chc_fdw_disconnect);
PG_FUNCTION_INFO_V1(chc_fdw_progress);
PG_FUNCTION_INFO_V1(chc_fdw_shred);
PG_FUNCTION_INFO_V1(chc_fdw_assemble);
PG_FUNCTION_INFO_V1(chc_fdw_rules);
PG_FUNCTION_INFO_V1(chc_fdw_remote_only);

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,misc-use-internal-linkage): PostgreSQL looks it up */
PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
    define_pushdown_setting();
    install_planner_hooks();
    register_key_source();
    define_user_settings();
}

PGDLLEXPORT Datum
chc_fdw_handler(PG_FUNCTION_ARGS)
{
    FdwRoutine *routine = makeNode(FdwRoutine);

    add_table_callbacks(routine);
    add_join_callbacks(routine);
    add_upper_callbacks(routine);
    add_plan_callbacks(routine);
    add_modify_plan_callbacks(routine);
    add_scan_callbacks(routine);
    add_async_callbacks(routine);
    add_analyze_callbacks(routine);
    add_insert_callbacks(routine);
    add_change_callbacks(routine);
    add_explain_callbacks(routine);
    add_import_callbacks(routine);
    PG_RETURN_POINTER(routine);
}

PGDLLEXPORT Datum
chc_fdw_validator(PG_FUNCTION_ARGS)
{
    validate_options(untransformRelOptions(PG_GETARG_DATUM(0)), PG_GETARG_OID(1));
    PG_RETURN_VOID();
}

/* Another wrapper's user mapping holds credentials that were not meant for us. */
static Oid
usable_server(const char *name)
{
    ForeignServer *server = GetForeignServerByName(name, false);
#if PG_VERSION_NUM >= 160000
    AclResult access = object_aclcheck(ForeignServerRelationId, server->serverid, GetUserId(), ACL_USAGE);
#else
    AclResult access = pg_foreign_server_aclcheck(server->serverid, GetUserId(), ACL_USAGE);
#endif
    Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;
    FmgrInfo function = {};

    if (access != ACLCHECK_OK)
        aclcheck_error(access, OBJECT_FOREIGN_SERVER, name);
    if (OidIsValid(handler))
        fmgr_info(handler, &function);
    if (function.fn_addr != chc_fdw_handler)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("server \"%s\" is not a chc_fdw server", name));
    return server->serverid;
}

static void
execute(Oid serverid, const char *sql)
{
    definition_forget_all();
    query_execute((Account){serverid, GetUserId()}, sql);
}

PGDLLEXPORT Datum
chc_fdw_exec(PG_FUNCTION_ARGS)
{
    Oid serverid = usable_server(text_to_cstring(PG_GETARG_TEXT_PP(0)));

    PreventCommandIfReadOnly("chc_fdw_exec()");
    execute(serverid, text_to_cstring(PG_GETARG_TEXT_PP(1)));
    PG_RETURN_VOID();
}

static Relation
open_foreign_table(Oid relid)
{
    Relation table = relation_open(relid, AccessShareLock);

    if (table->rd_rel->relkind != RELKIND_FOREIGN_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a foreign table", RelationGetRelationName(table)));
    return table;
}

static Oid
usable_server_of(Relation table)
{
    return usable_server(GetForeignServer(GetForeignTable(RelationGetRelid(table))->serverid)->servername);
}

PGDLLEXPORT Datum
chc_fdw_create_remote_table(PG_FUNCTION_ARGS)
{
    if (PG_ARGISNULL(0))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the foreign table must not be null"));

    Relation table = open_foreign_table(PG_GETARG_OID(0));

    if (!has_privs_of_role(GetUserId(), table->rd_rel->relowner))
        aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_FOREIGN_TABLE, RelationGetRelationName(table));

    Oid serverid = usable_server_of(table);
    const char *sql = create_table_sql(table, fcinfo);

    PreventCommandIfReadOnly("chc_fdw_create_remote_table()");
    execute(serverid, sql);
    relation_close(table, NoLock);
    PG_RETURN_TEXT_P(cstring_to_text(sql));
}

PGDLLEXPORT Datum
chc_fdw_query(PG_FUNCTION_ARGS)
{
    Account account = {usable_server(text_to_cstring(PG_GETARG_TEXT_PP(0))), GetUserId()};

    return return_remote_rows(fcinfo, account, text_to_cstring(PG_GETARG_TEXT_PP(1)));
}

/* With USAGE on the server, the caller could import the table and see as much. */
PGDLLEXPORT Datum
chc_fdw_check(PG_FUNCTION_ARGS)
{
    Relation table = open_foreign_table(PG_GETARG_OID(0));
    Datum result =
        return_findings(fcinfo, table, find_differences((Account){usable_server_of(table), GetUserId()}, table));

    relation_close(table, AccessShareLock);
    return result;
}

PGDLLEXPORT Datum
chc_fdw_get_connections(PG_FUNCTION_ARGS)
{
    return list_connections(fcinfo);
}

/* Without an argument, it is chc_fdw_disconnect_all. */
PGDLLEXPORT Datum
chc_fdw_disconnect(PG_FUNCTION_ARGS)
{
    Oid serverid = PG_NARGS() > 0 ? get_foreign_server_oid(text_to_cstring(PG_GETARG_TEXT_PP(0)), false) : InvalidOid;

    PG_RETURN_INT32(pool_disconnect(serverid));
}

PGDLLEXPORT Datum
chc_fdw_progress(PG_FUNCTION_ARGS)
{
    return list_progress(fcinfo);
}

PGDLLEXPORT Datum
chc_fdw_shred(PG_FUNCTION_ARGS)
{
    return shred_to_rows(fcinfo);
}

PGDLLEXPORT Datum
chc_fdw_assemble(PG_FUNCTION_ARGS)
{
    return assemble_from_rows(fcinfo);
}

PGDLLEXPORT Datum
chc_fdw_rules(PG_FUNCTION_ARGS)
{
    return list_rules(fcinfo);
}

/* The transition function of ClickHouse's own aggregates. */
PGDLLEXPORT Datum
chc_fdw_remote_only(PG_FUNCTION_ARGS)
{
    const Aggref *aggregate = AggGetAggref(fcinfo);

    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("%s can run only on ClickHouse",
                   aggregate != NULL ? get_func_name(aggregate->aggfnoid) : "this function"),
            errdetail("Its query's tables, conditions and grouping must all be sent to one server."),
            errhint("EXPLAIN (VERBOSE) says what is not sent, and why."));
}
