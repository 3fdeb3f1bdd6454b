/*
 * columns.h: the columns of a remote table.
 */
#ifndef CHC_REMOTE_COLUMNS_H
#define CHC_REMOTE_COLUMNS_H

#include "nodes/pg_list.h"

#include "native/type.h"

typedef struct RemoteName
{
    char *text;    /* in the database's encoding */
    bool is_exact; /* if false, that encoding cannot spell the name, and text is only fit for a message */
} RemoteName;

/* Where a column's value comes from. */
typedef enum Origin
{
    ORIGIN_INSERTED,
    ORIGIN_DEFAULT, /* inserted, or else computed */
    ORIGIN_EPHEMERAL,
    ORIGIN_MATERIALIZED,
    ORIGIN_ALIAS,
} Origin;

typedef struct RemoteColumn
{
    RemoteName name;
    chc_bytes type_name;
    char *comment;
    Origin origin;
    char *expression;      /* that computes it, or NULL if there is none that the database can spell */
    char *state_function;  /* of an AggregateFunction, with its parameters. type_name is then that of its result */
    List *members;         /* instead of a type, for a flattened Nested: the RemoteColumns that it is stored as */
    bool is_shadowed;      /* other columns have names such as its subcolumns have */
    bool differs_on_shard; /* of a Distributed table, which converts only what the shards have computed */
} RemoteColumn;

/* ClickHouse stores Nested(a T, b U) as the Arrays n.a and n.b. This puts each such set into one column. */
List *group_flattened_columns(List *columns);

/* Without its comment, in CurrentMemoryContext. */
RemoteColumn *copy_column(const RemoteColumn *column);
List *copy_columns(List *columns);

/* Their names, as C strings. */
List *column_names(List *columns);

/* A tree of the caller's own, in CurrentMemoryContext. It is of kind CHC_UNKNOWN if the name cannot be parsed. */
chc_type *column_type(const RemoteColumn *column);

/* Sets differs_on_shard, by the RemoteColumns of a shard's table. */
void compare_with_shard(List *columns, List *of_shard);

/* Its members, or else itself. */
List *stored_columns(const RemoteColumn *column);

#endif
