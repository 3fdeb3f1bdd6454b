/*
 * mutation.h: the condition and values of a DELETE or UPDATE, as SQL that never throws. A mutation that threw would
 * stay queued, and block all later ones. So it has no checks, and a scan of the same Query must have passed first.
 */
#ifndef CHC_DEPARSE_MUTATION_H
#define CHC_DEPARSE_MUTATION_H

#include "deparse/statement.h"

typedef struct Mutation
{
    const char *condition;
    List *values; /* for each target, SQL in the type of its column, or NULL if it is a Const */
} Mutation;

/* The Query is of one table. `columns` has the RemoteColumn that each of its first targets is assigned to. */
bool deparse_mutation(Statement *statement, List *columns, Mutation *mutation);

#endif
