/*
 * pool.c: reuse connections, and decide who may have one.
 */
#include "postgres.h"

#include "catalog/pg_user_mapping_d.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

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
options_changed(Datum arg, int cache, uint32 hash)
{
    HASH_SEQ_STATUS scan;
    Pool *pool;

    hash_seq_init(&scan, pools);
    while ((pool = hash_seq_search(&scan)) != NULL)
    {
        /* A hash of 0 means that anything may have changed. */
        if (hash != 0 && hash != (cache == FOREIGNSERVEROID ? pool->server_hash : pool->mapping_hash))
            continue;
        pool->generation++;
        pool->has_options = false;
        pool->password_is_checked = false;
        pool->refused_settings = 0;
        while (pool->nidle > 0)
            connection_close(pop_idle(pool));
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
    }

    Pool *pool = hash_search(pools, &mapping, HASH_FIND, NULL);

    if (pool == NULL)
    {
        Pool fresh = {
            .mapping = mapping,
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

/*
 * Without this, any user could borrow the trust that ClickHouse puts in this host's address. Having a password is not
 * proof enough: an account without one accepts any, and the protocol does not say whether it was looked at.
 */
static void
require_password(Pool *pool, const char *server_name, const Options *options)
{
    if (*options->password == '\0')
        refuse_without_password(server_name, "A non-superuser must give a password in the user mapping.");
    if (!pool->password_is_checked && !connection_needs_password(server_name, options))
        refuse_without_password(server_name, "A non-superuser cannot use a ClickHouse account that has no password.");
    pool->password_is_checked = pool->has_options; /* which goes if they have changed meanwhile */
}

static bool
is_alive(Connection *conn, const Options *options)
{
    chc_error ignored;

    if (!socket_is_quiet(&conn->socket))
        return false;
    if (!TimestampDifferenceExceeds(conn->idle_since, GetCurrentTimestamp(), PING_AFTER_MS))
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

Connection *
pool_take_as(const Login *login)
{
    Pool *pool = login->pool;

    while (pool->generation == login->generation && pool->nidle > 0)
    {
        Connection *conn = pop_idle(pool);

        MemoryContextSetParent(conn->context, CurrentMemoryContext);
        if (is_alive(conn, &login->options))
            return conn;
        connection_close(conn);
    }

    Connection *conn = connection_open(login->server_name, &login->options);

    conn->pool = pool;
    conn->generation = login->generation;
    return conn;
}

/* It points into the pool, and so lasts until the next call. */
static Login
current_login(Account account)
{
    bool is_superuser = superuser_arg(account.userid);
    Pool *pool;

    while (!(pool = find_pool(account))->has_options)
        read_options(pool, account);

    Login login = {
        .pool = pool, .generation = pool->generation, .server_name = pool->server_name, .options = pool->options};

    if (pool->options.password_required && !is_superuser)
        require_password(pool, pool->server_name, &pool->options);
    return login;
}

Connection *
pool_take(Account account)
{
    Login login = current_login(account);

    return pool_take_as(&login);
}

Login
copy_login(const Login *login)
{
    Login copy = *login;
    ListCell *cell;

    copy.server_name = pstrdup(login->server_name);
    copy.options.host = pstrdup(login->options.host);
    copy.options.dbname = login->options.dbname != NULL ? pstrdup(login->options.dbname) : NULL;
    copy.options.user = pstrdup(login->options.user);
    copy.options.password = pstrdup(login->options.password);
    copy.options.settings = NIL;
    foreach(cell, login->options.settings)
    {
        const chc_setting *setting = lfirst(cell);
        chc_setting *kept = palloc(sizeof(*kept));

        *kept = (chc_setting){pstrdup(setting->name), pstrdup(setting->value), setting->flags};
        copy.options.settings = lappend(copy.options.settings, kept);
    }
    return copy;
}

Login
pool_login(Account account)
{
    Login login = current_login(account);
    Connection *conn = pool_take_as(&login);

    login.compression = conn->client.compression;
    login.options.settings = user_settings(login.options.settings);
    pool_give_back(conn);
    return copy_login(&login);
}

void
pool_give_back(Connection *conn)
{
    Pool *pool = conn->pool;

    if (conn->busy || conn->generation != pool->generation || pool->nidle == MAX_IDLE)
    {
        connection_close(conn);
        return;
    }
    chc_client_trim(&conn->client, KEEP_BUFFER_BYTES);
    socket_set_timeout(&conn->socket, 0);
    conn->socket.patience_ms = 0;
    conn->idle_since = GetCurrentTimestamp();
    MemoryContextSetParent(conn->context, TopMemoryContext);
    dlist_push_head(&pool->idle, &conn->node);
    pool->nidle++;
}
