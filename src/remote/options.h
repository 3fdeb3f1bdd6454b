/*
 * options.h: the options of servers, user mappings, foreign tables and columns, parsed.
 */
#ifndef CHC_REMOTE_OPTIONS_H
#define CHC_REMOTE_OPTIONS_H

#include "foreign/foreign.h"

#include "remote/socket.h"

#define COMPRESSION_AUTO (-1)
#define SECURE_AUTO (-1)

typedef enum WriteMode
{
    WRITE_DEFERRED, /* at commit */
    WRITE_IMMEDIATE,
} WriteMode;

/* Strings are in the database's encoding. */
typedef struct Options
{
    /* server */
    List *endpoints; /* of Endpoint. login_options gives each its port */
    List *ports;
    const char *dbname; /* a table's overrides its server's; NULL means the ClickHouse user's default */
    List *settings;     /* of chc_setting */
    int secure;         /* a bool, or SECURE_AUTO until login_options decides */
    int compression;    /* a chc_compression, or COMPRESSION_AUTO */
    int connect_timeout_ms;
    int receive_timeout_ms;
    int commit_timeout_ms;
    Keepalives keepalives;
    bool send_keys;

    /* server and user mapping */
    TlsOptions tls;

    /* server or foreign table */
    int write_mode; /* a WriteMode */
    bool updatable;

    /* user mapping */
    bool password_required;
    const char *user;
    const char *password;

    /* foreign table */
    const char *table_name;
    const char *query; /* ClickHouse SQL that defines the table, or NULL. It may end in a comment */
    bool final;

    /* column */
    bool parameter;
    const char *column_name;
} Options;

Options server_options(Oid serverid);
Options login_options(const ForeignServer *server, const UserMapping *mapping);
Options table_options(Oid relid);
Options column_options(Oid relid, AttrNumber attnum);

/* Of a server and a user mapping, in CurrentMemoryContext. */
Options copy_login_options(const Options *options);

/* Raises an error unless every option belongs to objects of that catalog and has a good value. */
void validate_options(List *options, Oid catalog);

#endif
