/*
 * monitor.c: connections and running queries, as rows.
 */
#include "postgres.h"

#include <inttypes.h>

#include "catalog/pg_authid_d.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "convert/printable.h"
#include "exec/monitor.h"
#include "remote/pool.h"
#include "remote/progress.h"

typedef struct ConnectionRow
{
    Oid userid;
    Datum values[8];
    bool nulls[8];
} ConnectionRow;

enum
{
    USER_NAME_COLUMN = 1,
    TLS_COLUMN = 4,
};

static ConnectionRow *
describe_connection(const Connection *conn)
{
    ConnectionRow *row = palloc(sizeof(*row));
    const chc_version *version = &conn->client.version;
    const Tls *tls = conn->socket.tls;

    *row = (ConnectionRow){
        conn->pool->owner.userid,
        {CStringGetTextDatum(conn->server_name), 0, CStringGetTextDatum(connection_endpoint(conn)->host),
         Int32GetDatum(connection_endpoint(conn)->port), tls != NULL ? CStringGetTextDatum(tls_version(tls)) : 0,
         CStringGetTextDatum(
             psprintf("%" PRIu64 ".%" PRIu64 ".%" PRIu64, version->major, version->minor, version->patch)),
         BoolGetDatum(conn->idle_since == 0), BoolGetDatum(conn->generation == conn->pool->generation)},
        {[TLS_COLUMN] = tls == NULL}};
    return row;
}

/* Reading the catalogs can close connections, so the names of roles come afterwards. */
Datum
list_connections(FunctionCallInfo fcinfo)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    List *rows = NIL;
    dlist_iter each;
    ListCell *cell;

    InitMaterializedSRF(fcinfo, 0);
    dlist_foreach(each, &all_connections)
    {
        const Connection *conn = dlist_container(Connection, link, each.cur);

        if (conn->pool != NULL)
            rows = lappend(rows, describe_connection(conn));
    }
    foreach(cell, rows)
    {
        ConnectionRow *row = lfirst(cell);
        const char *name = OidIsValid(row->userid) ? GetUserNameFromId(row->userid, true) : "public";

        row->nulls[USER_NAME_COLUMN] = name == NULL;
        row->values[USER_NAME_COLUMN] = name != NULL ? CStringGetTextDatum(name) : 0;
        tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
    }
    return (Datum) 0;
}

/* Another database may have another encoding. */
static Datum
server_name_of(const Progress *progress)
{
    const char *name = NameStr(progress->server_name);

    return CStringGetTextDatum(
        pg_verifymbstr(name, (int) strlen(name), true) ? name : printable(chc_bytes_of(name), NAMEDATALEN));
}

/* As in pg_stat_activity, a user sees the work of the roles that they have. */
Datum
list_progress(FunctionCallInfo fcinfo)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
    ListCell *cell;

    InitMaterializedSRF(fcinfo, 0);
    foreach(cell, progress_of_all())
    {
        const Progress *progress = lfirst(cell);
        Datum values[] = {Int32GetDatum(progress->pid),
                          server_name_of(progress),
                          CStringGetTextDatum(progress->query_id),
                          TimestampTzGetDatum(progress->started_at),
                          UInt64GetDatum(progress->read_rows),
                          UInt64GetDatum(progress->total_rows),
                          UInt64GetDatum(progress->read_bytes),
                          UInt64GetDatum(progress->received_rows),
                          UInt64GetDatum(progress->received_bytes),
                          UInt64GetDatum(progress->sent_bytes)};
        bool nulls[lengthof(values)] = {};

        if (sees_all || has_privs_of_role(GetUserId(), progress->userid))
            tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
    }
    return (Datum) 0;
}
