/*
 * pool.c: reuse connections, and decide who may have one.
 */
#include "postgres.h"

#include "catalog/pg_user_mapping_d.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "remote/failover.h"
#include "remote/pool.h"
#include "remote/user_settings.h"

#define MAX_IDLE 4
#define KEEP_BUFFER_BYTES ((size_t) 2 * 1024 * 1024)
#define PING_AFTER_MS 10000 /* firewalls drop idle connections without a word */

static HTAB *pools;

static Connection *
pop_idle(Pool *pool)
{
    pool->nidle--;
    return dlist_container(Connection, node, dlist_pop_head_node(&pool->idle));
}

static void
drop_idle(Pool *pool)
{
    while (pool->nidle > 0)
        connection_close(pop_idle(pool));
}

void
pool_note_loss(const Connection *conn)
{
    drop_idle(conn->pool);
    if (conn->socket.has_timed_out && conn->generation == conn->pool->generation)
        conn->pool->place = next_host(conn);
}

static void
void_pool(Pool *pool)
{
    pool->generation++;
    pool->has_options = false;
    pool->is_read_only = false;
    pool->checked = (Place){};
    pool->refused_settings = 0;
    drop_idle(pool);
}

int
pool_disconnect(Oid serverid)
{
    HASH_SEQ_STATUS scan;
    Pool *pool;
    int count = 0;

    if (pools == NULL)
        return 0;
    hash_seq_init(&scan, pools);
    while ((pool = hash_seq_search(&scan)) != NULL)
    {
        if (OidIsValid(serverid) && pool->owner.serverid != serverid)
            continue;
        count += pool->nidle;
        pool->place = (Place){};
        void_pool(pool);
    }
    return count;
}

static void
say_goodbye(int code, Datum arg)
{
    (void) pool_disconnect(InvalidOid);
}

static void
options_changed(Datum arg, int cache, uint32 hash)
{
    HASH_SEQ_STATUS scan;
    Pool *pool;

    hash_seq_init(&scan, pools);
    while ((pool = hash_seq_search(&scan)) != NULL)
    {
        /* A hash of 0 means that anything may have changed. */
        if (hash == 0 || hash == (cache == FOREIGNSERVEROID ? pool->server_hash : pool->mapping_hash))
            void_pool(pool);
    }
}

static Oid
mapping_of(Oid userid, Oid serverid)
{
    return GetSysCacheOid2(USERMAPPINGUSERSERVER, Anum_pg_user_mapping_oid, ObjectIdGetDatum(userid),
                           ObjectIdGetDatum(serverid));
}

/* GetUserMapping would unpack the options each time, so it is left to report that there is no mapping. */
static Oid
find_mapping(Account account)
{
    Oid mapping = mapping_of(account.userid, account.serverid);

    if (!OidIsValid(mapping))
        mapping = mapping_of(InvalidOid, account.serverid); /* PUBLIC */
    return OidIsValid(mapping) ? mapping : GetUserMapping(account.userid, account.serverid)->umid;
}

static Pool *
find_pool(Account account)
{
    Oid mapping = find_mapping(account);

    if (pools == NULL)
    {
        HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Pool)};

        pools = hash_create("chc_fdw pools", 8, &control, HASH_ELEM | HASH_BLOBS);
        CacheRegisterSyscacheCallback(FOREIGNSERVEROID, options_changed, 0);
        CacheRegisterSyscacheCallback(USERMAPPINGOID, options_changed, 0);
        on_proc_exit(say_goodbye, 0);
    }

    Pool *pool = hash_search(pools, &mapping, HASH_FIND, NULL);

    if (pool == NULL)
    {
        Pool fresh = {
            .mapping = mapping,
            .owner = {account.serverid,
                      mapping == mapping_of(InvalidOid, account.serverid) ? InvalidOid : account.userid},
            .mapping_hash = GetSysCacheHashValue1(USERMAPPINGOID, ObjectIdGetDatum(mapping)),
            .server_hash = GetSysCacheHashValue1(FOREIGNSERVEROID, ObjectIdGetDatum(account.serverid)),
        };

        pool = hash_search(pools, &mapping, HASH_ENTER, NULL);
        *pool = fresh;
        dlist_init(&pool->idle);
    }
    return pool;
}

/* Reading the catalogs can bring word of a change. The pool then still has no options, and must be found again. */
static void
read_options(Pool *pool, Account account)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw options", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    uint64 generation = pool->generation;
    ForeignServer *server = GetForeignServer(account.serverid);
    UserMapping *mapping = GetUserMapping(account.userid, account.serverid);
    Options options = login_options(server, mapping);

    MemoryContextSwitchTo(caller);
    if (mapping->umid != pool->mapping || pool->generation != generation)
    {
        MemoryContextDelete(context);
        return;
    }
    if (!are_same_endpoints(options.endpoints, pool->options.endpoints))
        pool->place = (Place){};
    if (pool->context != NULL)
        MemoryContextDelete(pool->context);
    MemoryContextSetParent(context, TopMemoryContext);
    pool->context = context;
    pool->server_name = server->servername;
    pool->options = options;
    pool->has_options = true;
}

static void
refuse_without_password(const char *server_name, const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_S_R_E_PROHIBITED_SQL_STATEMENT_ATTEMPTED),
            errmsg("password is required to use server \"%s\"", server_name), errdetail("%s", detail),
            errhint("A superuser can lift this rule with the user mapping option \"password_required\"."));
}

static bool
is_at(const Connection *conn, const Place *place)
{
    return conn->generation == conn->pool->generation && conn->place.host == place->host &&
           is_same_address(&conn->place.address, &place->address);
}

/*
 * Without this, any user could borrow the trust that ClickHouse puts in this host's address. Having a password is not
 * proof enough: an account without one accepts any, and the protocol does not say whether it was looked at. Each host
 * has accounts of its own.
 */
static void
require_password(const Connection *conn)
{
    Pool *pool = conn->pool;

    if (is_at(conn, &pool->checked))
        return;
    if (!connection_needs_password(conn))
        refuse_without_password(conn->server_name,
                                "A non-superuser cannot use a ClickHouse account that has no password.");
    if (conn->generation == pool->generation)
        pool->checked = conn->place;
}

static bool
is_alive(Connection *conn, const Options *options, bool must_answer)
{
    chc_error ignored;

    if (!socket_is_quiet(&conn->socket))
        return false;
    if (!must_answer && !TimestampDifferenceExceeds(conn->idle_since, GetCurrentTimestamp(), PING_AFTER_MS))
        return true;
    socket_set_timeout(&conn->socket, options->connect_timeout_ms);
    if (chc_client_ping(&conn->client, &ignored) != CHC_OK)
        return false;
    socket_set_timeout(&conn->socket, 0);
    return true;
}

unsigned
pool_refused_settings(Account account)
{
    return find_pool(account)->refused_settings;
}

static Connection *
reuse_or_connect(const Login *login, bool must_answer)
{
    Pool *pool = login->pool;

    if (pool->generation == login->generation && pool->nidle > 0)
    {
        Connection *conn = pop_idle(pool);

        MemoryContextSetParent(conn->context, CurrentMemoryContext);
        if (is_alive(conn, &login->options, must_answer))
        {
            conn->idle_since = 0;
            return conn;
        }
        drop_idle(pool);
        connection_close(conn);
    }

    Connection *conn = connect_to_any(login->server_name, &login->options,
                                      pool->generation == login->generation ? &pool->place : &(Place){});

    conn->pool = pool;
    conn->generation = login->generation;
    return conn;
}

Connection *
pool_take(const Login *login, bool must_answer)
{
    if (login->needs_password && *login->options.password == '\0')
        refuse_without_password(login->server_name, "A non-superuser must give a password in the user mapping.");

    Connection *conn = reuse_or_connect(login, must_answer);

    if (login->needs_password)
        require_password(conn);
    return conn;
}

Login
pool_peek(Account account)
{
    bool is_superuser = superuser_arg(account.userid);
    Pool *pool;

    while (!(pool = find_pool(account))->has_options)
        read_options(pool, account);
    return (Login){.pool = pool,
                   .generation = pool->generation,
                   .server_name = pool->server_name,
                   .options = pool->options,
                   .needs_password = pool->options.password_required && !is_superuser};
}

Login
copy_login(const Login *login)
{
    Login copy = *login;

    copy.server_name = pstrdup(login->server_name);
    copy.options = copy_login_options(&login->options);
    return copy;
}

Login
impatient_login(const Login *login, int patience_ms)
{
    Login copy = *login;

    copy.options.connect_timeout_ms = shorter_timeout(patience_ms, login->options.connect_timeout_ms);
    return copy;
}

Login
pool_login(Account account)
{
    Login login = pool_peek(account);
    Connection *conn = pool_take(&login, false);

    login.compression = conn->client.compression;
    login.options.settings = user_settings(login.options.settings);
    pool_give_back(conn);
    return copy_login(&login);
}

void
pool_give_back(Connection *conn)
{
    Pool *pool = conn->pool;

    if (conn->busy || !is_at(conn, &pool->place) || pool->nidle == MAX_IDLE)
    {
        connection_close(conn);
        return;
    }
    chc_client_trim(&conn->client, KEEP_BUFFER_BYTES);
    socket_set_timeout(&conn->socket, 0);
    connection_set_patience(conn, 0, false);
    conn->idle_since = GetCurrentTimestamp();
    MemoryContextSetParent(conn->context, TopMemoryContext);
    dlist_push_head(&pool->idle, &conn->node);
    pool->nidle++;
}
