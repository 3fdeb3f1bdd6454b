/*
 * engine.h: what a table's engine means for reading it.
 */
#ifndef CHC_REMOTE_ENGINE_H
#define CHC_REMOTE_ENGINE_H

#include "remote/catalog.h"

/* Each of the last four needs the care of those before it, and more. */
typedef enum Engine
{
    ENGINE_PLAIN,
    ENGINE_MEMORY,    /* plain, but a member that was added to a Nested has the right length only beside an older one */
    ENGINE_KEYED,     /* plain, but an inserted row may replace another, or be dropped */
    ENGINE_VIEW,      /* says for itself whether to use FINAL */
    ENGINE_REPLACING, /* merges rows some time after they are inserted, by keeping some of them */
    ENGINE_COMBINING, /* or by computing new values, which FINAL gets wrong for subcolumns */
    ENGINE_SUMMING,   /* and FINAL drops a row if the sums that a query reads are all zero */
    ENGINE_FORWARDING, /* reads other tables, which could be any of these */
} Engine;

/* What a table forwards to. name.table is NULL if that is not known. */
typedef struct Target
{
    TableName name;
    bool is_pattern; /* name.table is a regular expression */
    bool is_shard;   /* it stands for the table of that name on each shard */
} Target;

/* From a CREATE statement. */
Engine parse_engine(chc_bytes statement, Target *target);

/* From its name in system.tables. */
Engine engine_named(const char *name);

#endif
