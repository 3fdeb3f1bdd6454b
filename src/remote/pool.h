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

    /* As last read. They are replaced only by pool_take, since word of a change can come while they are in use. */
    MemoryContext context;
    const char *server_name;
    Options options;

    uint64 generation; /* moves on when the options change, which voids everything below */
    bool has_options;  /* those above are of this generation */
    dlist_head idle;
    int nidle;
    bool password_is_checked;  /* the server has been seen to refuse this user without one */
    unsigned refused_settings; /* the optional ones that the server has not let this user change */
} Pool;

/* A connection for that user, whose context is now a child of CurrentMemoryContext. Checks the user's privileges. */
Connection *pool_take(Account account);

/* What an account stood for at one time. It stays good if the server or the user mapping is altered or dropped. */
typedef struct Login
{
    Pool *pool;
    uint64 generation;
    const char *server_name;
    Options options; /* its settings include the session's */
    chc_compression compression;
} Login;

/* Checks the user's privileges, and connects if need be. */
Login pool_login(Account account);

/* In CurrentMemoryContext. */
Login copy_login(const Login *login);

/* As pool_take. */
Connection *pool_take_as(const Login *login);

unsigned pool_refused_settings(Account account);

/* Takes back a connection whose query has ended. One that is not given back is closed with its parent context. */
void pool_give_back(Connection *conn);

#endif
