/*
 * outcome.h: make the error of a write that fails say what ClickHouse has stored.
 */
#ifndef CHC_REMOTE_OUTCOME_H
#define CHC_REMOTE_OUTCOME_H

#include "nodes/pg_list.h"

/* In terms of the names of foreign tables. */
typedef struct Outcome
{
    List *stored;         /* those whose writes are done */
    const char *in_doubt; /* NULL, or the one whose write has been sent, wholly or in part */
    bool is_change;       /* that is no INSERT, so a plain refusal means that none of it is done */
    bool has_more;        /* there are writes that have not been sent */
} Outcome;

/* For PG_CATCH. It first switches to the context, which must not be ErrorContext. */
void rethrow_with_outcome(const Outcome *outcome, MemoryContext context);

/* As a sentence. */
char *describe_stored(List *stored);

#endif
