/*
 * pool.h: the idle connections of this backend, a few per user mapping.
 */
#ifndef CHC_REMOTE_POOL_H
#define CHC_REMOTE_POOL_H

#include "remote/connection.h"

typedef struct Account
{
    Oid serverid;
    Oid userid; /* whose user mapping to use */
} Account;

typedef struct Pool
{
    Oid mapping; /* the hash key */
    uint32 mapping_hash, server_hash;
    Account owner; /* of the mapping, so its userid is InvalidOid for PUBLIC */

    /* As last read. They are replaced only by pool_peek, since word of a change can come while they are in use. */
    MemoryContext context;
    const char *server_name;
    Options options;
    Place place; /* where connections go, so that each sees the writes of the others */

    uint64 generation; /* moves on when the options change, which voids everything below */
    bool has_options;  /* those above are of this generation */
    dlist_head idle;
    int nidle;
    bool is_read_only;         /* the user has been seen to have readonly=1 */
    Place checked;             /* one that has been seen to refuse this user without a password */
    unsigned refused_settings; /* the optional ones that the server has not let this user change */
} Pool;

/* What an account stood for at one time. It stays good if the server or the user mapping is altered or dropped. */
typedef struct Login
{
    Pool *pool;
    uint64 generation;
    const char *server_name;
    Options options; /* its settings include the session's */
    chc_compression compression;
    bool needs_password; /* the user may not have a connection that the server would give without one */
} Login;

/* It points into the pool, and so lasts until the next call. It lacks the compression and the session's settings. */
Login pool_peek(Account account);

/* Checks the user's privileges, and connects if need be. */
Login pool_login(Account account);

/* In CurrentMemoryContext. */
Login copy_login(const Login *login);

/*
 * A connection whose context is now a child of CurrentMemoryContext. Checks the user's privileges. An idle one may
 * have died unnoticed, unless must_answer is set.
 */
Connection *pool_take(const Login *login, bool must_answer);

/* With a connect_timeout of at most patience_ms, unless that is 0. */
Login impatient_login(const Login *login, int patience_ms);

/* The idle connections have most likely died with this one. If it went silent, another host gets the next. */
void pool_note_loss(const Connection *conn);

/* Closes the server's idle connections, and the others once they are. InvalidOid means all. Returns their number. */
int pool_disconnect(Oid serverid);

unsigned pool_refused_settings(Account account);

/* Takes back a connection whose query has ended. One that is not given back is closed with its parent context. */
void pool_give_back(Connection *conn);

#endif
