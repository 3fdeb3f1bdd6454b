/*
 * constraints.h: check written rows against a foreign table's own constraints. PostgreSQL does not, yet its planner
 * trusts them, so a row that broke one would give wrong answers.
 */
#ifndef CHC_EXEC_CONSTRAINTS_H
#define CHC_EXEC_CONSTRAINTS_H

#include "nodes/execnodes.h"

typedef struct Constraints
{
    ResultRelInfo *table;
    EState *estate;
    List *checks;
    List *partition_key; /* the attribute numbers that its bounds read, or NIL if those need no check */
} Constraints;

/* is_routed says that PostgreSQL has chosen the partition by the row as it is. */
Constraints table_constraints(ResultRelInfo *table, EState *estate, bool is_routed);

/* Keeps only those that read any of the attribute numbers. */
void narrow_constraints(Constraints *constraints, List *changed);

/* The attribute numbers that they read. */
List *constrained_columns(const Constraints *constraints);

/* Those that read a column in `unknown` are passed over. NOT NULL is left to the caller. */
void check_constraints(const Constraints *constraints, TupleTableSlot *row, const Bitmapset *unknown);

void raise_not_null(Relation table, AttrNumber attnum);

#endif
