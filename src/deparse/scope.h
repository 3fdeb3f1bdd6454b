/*
 * scope.h: the state of deparsing one statement, and of one SELECT in it.
 *
 * Refusal is sticky: whatever cannot be sent exactly records why, and returns a harmless value. So helpers need not
 * check each step, and the SQL is thrown away at the end.
 */
#ifndef CHC_DEPARSE_SCOPE_H
#define CHC_DEPARSE_SCOPE_H

#include "deparse/statement.h"
#include "deparse/value.h"

/* An entry of the range table. */
typedef struct Source
{
    Index index;
    int number;     /* among all in the statement */
    bool is_nulled; /* it is on the nullable side of a join */
    List *exports;  /* SQL in its own terms, which the SELECTs above it know by an alias */

    /* It is one of these */
    TableUse *table;
    struct Derived *derived;
    struct Unnest *unnest;

    /* Of a table */
    List *arguments;   /* a Const for each of table->parameters */
    List *fetched;     /* the Fields that are its columns as they are stored */
    List *checks;      /* SQL: the stored types are still those that were assumed */
    List *own_loads;   /* see deparse/own_rows.h */
    List *own_columns; /* the stored RemoteColumns that are read, if there are any such */
} Source;

/* An AggregateFunction column, whose value is its state's result. */
typedef struct State
{
    const char *sql;
    const char *function; /* with its parameters */
    const chc_type *result;
} State;

typedef struct Fault
{
    const char *when;  /* a condition */
    const char *error; /* "SQLSTATE:message", or DOUBT */
} Fault;

/* A grouping key, as it is known once rows are grouped. */
typedef struct Key
{
    Node *expression;
    Index reference;
    const char *sql; /* in GROUP BY */
    Value value;
} Key;

typedef struct Scope
{
    Statement *statement;
    Query *query;
    Source **sources; /* by index in the range table */
    struct Level *level;
    const char *group_by;
    bool is_nested; /* PostgreSQL might never compute a row of a subquery, so all its faults are doubts */

    /* Where in the query the expression is */
    bool is_in_table;   /* the SELECT is from one table, and not from subqueries */
    Bitmapset *visible; /* sources */
    bool is_grouped;
    List *keys;
    const Value *case_operand;

    List *faults;     /* of the expressions so far, which their clause must check */
    List *row_faults; /* of grouping keys and aggregates' arguments */
} Scope;

#define DIVISION_BY_ZERO "22012:division by zero"

Value refuse(Scope *scope, const char *format, ...) pg_attribute_printf(2, 3);

/* What to return once the statement is refused. */
Value refused_value(void);

/* Refuses SQL that is too long. Returns false if the statement is refused, for this reason or another. */
bool check_size(Scope *scope, const char *sql);

/* Appends a copy of the Value to a list. Refuses a statement whose lists take too much in all. */
List *add_term(Scope *scope, List *terms, Value term);

static inline bool
is_refused(const Scope *scope)
{
    return scope->statement->refusal != NULL;
}

/* With DOUBT, it is left to PostgreSQL whether there is an error. */
void fail_if(Scope *scope, const char *when, const char *error);

/* If the condition holds for any row, the statement is run again in PostgreSQL, which raises no error for it. */
void doubt_if(Scope *scope, const char *when);

/* These Faults become doubts. */
void make_doubts(List *faults);

/* The faults from that position on count only where the condition, which may be NULL for none, holds. */
void guard_faults(Scope *scope, int first, const char *condition);

/* For operands that are evaluated in turn: the faults that follow count only where the condition holds. */
List *add_gate(const Scope *scope, List *gates, const char *condition);
void close_gates(Scope *scope, List *gates);

/* SQL that throws on a fault and is otherwise 0, or NULL if there are none. Empties the list. */
const char *take_checks(Scope *scope, List **faults);

/* The same for the scope's own, where PostgreSQL might not have come to them. */
const char *take_as_doubts(Scope *scope);

/* A name that no column has, for an alias or a lambda's parameter. */
#define NAME_PREFIX "_pg"
const char *fresh_name(Scope *scope);

/* A name for a long constant or a scalar subquery, which is then written only once. */
const char *named_constant(Scope *scope, const char *sql);

#endif
