/*
 * statement.h: write a Query as ClickHouse SQL that gives PostgreSQL's answer, or say why there is none.
 *
 * The Query is in the form that rewrite/rewrite.h describes.
 */
#ifndef CHC_DEPARSE_STATEMENT_H
#define CHC_DEPARSE_STATEMENT_H

#include "nodes/parsenodes.h"

#include "deparse/value.h"
#include "remote/definition.h"

/* ClickHouse's default max_query_size is 256 KiB. */
#define MAX_SQL_BYTES ((size_t) 255 * 1024)

/* What the server throws at a row that it cannot compute exactly. */
#define DOUBT "HVD00:doubt"
#define ERRCODE_DOUBT MAKE_SQLSTATE('H', 'V', 'D', '0', '0')

/* What one mention of a foreign table relies on. */
typedef struct TableUse
{
    RemoteRelation relation;
    List *parameters;  /* attribute numbers */
    bool is_final;     /* rows are to be read as they will be once merged */
    Engine engine;     /* ENGINE_PLAIN unless it matters */
    bool is_looked_up; /* the SQL was written from its cached definition */
    bool is_fragile;   /* and would not fail, but could be wrong, if its columns have changed */
} TableUse;

/* One value of a result row. */
typedef struct Field
{
    List *sql;        /* a column of the result, or the subcolumns that make it up */
    chc_type *layout; /* how those fit together, or NULL */
    Oid type;
    int32 typmod;
    int target;              /* its index in the target list */
    const chc_type *assumed; /* NULL, or the scalar type that it must arrive in for the SQL to be right */

    /* The column that errors name, if there is one */
    Oid relid;
    AttrNumber attnum;
    bool is_column;   /* it is that column's value */
    bool is_not_null; /* and declared so */

    /* If it is the last part of its target, and there is more to do */
    Finisher finish;
    int nparts;
} Field;

/* The shares of a table that are chosen at random. Zero stands for all. */
typedef struct Sample
{
    double of_rows;
    double of_granules; /* which the rows are among. Only a MergeTree has any */
} Sample;

typedef struct Statement
{
    /* Given */
    Query *query;
    Account account;
    List *uses;        /* a ColumnUse for each entry of the target list, or NIL if all are used whole */
    CommandId command; /* rows that earlier ones have inserted are seen */
    Sample sample;
    bool is_rehearsal;   /* only for planning: ask the server as little as possible */
    bool has_stand_ins;  /* some constants are not the real values */
    bool needs_columns;  /* do not fetch any column just by its declared name */
    bool whole_only;     /* the server has refused subcolumns */
    bool needs_width;    /* a number has been too large for the fast way to compute a sum */
    bool checks_in_sql;  /* leave no check of a type to the header of the result */
    bool checks_results; /* every row will be read, so a result may be one that could raise an error */
    bool doubts_errors;  /* PostgreSQL might leave any row out before it comes to an error */
    bool doubts_results; /* a result that could raise an error is a doubt, since it comes from a subquery */

    /* The outcome */
    const char *refusal; /* NULL, or why the rest is void */
    const char *sql;
    List *fields;
    List *constant_targets; /* TargetEntries of Consts, which have no field */
    size_t ncolumns;
    List *tables;    /* of TableUse */
    List *externals; /* of External */
    List *rules;     /* those applied */
    bool aggregates;
    bool can_fail; /* with an error that PostgreSQL would raise for some row */
    bool has_doubts;
    bool may_overflow; /* and must then be written again, with needs_width */
    bool keeps_join_order;

    /* Private */
    bool is_mutation; /* it has no faults, and no WITH */
    List *constants;
    List *scalars; /* the scalar subqueries so far */
    int nnames, nsources, depth;
    size_t spent_bytes;
} Statement;

/* Returns false if it is refused. It may ask the server about tables and time zones that are not cached. */
bool deparse_statement(Statement *statement);

#endif
