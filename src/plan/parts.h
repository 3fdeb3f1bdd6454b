/*
 * parts.h: find the largest parts of a statement that one server can compute.
 *
 * Each is replaced by a range table entry that stands for its rows, and PostgreSQL plans the rest as usual. The entry
 * is a named tuplestore, which the planner has no need to look into. Its field `subquery` holds the part.
 */
#ifndef CHC_PLAN_PARTS_H
#define CHC_PLAN_PARTS_H

#include "nodes/parsenodes.h"

/* Quickly, for any statement. */
bool may_have_parts(Query *statement);

/* Changes the statement, as the planner may. */
void take_remote_parts(Query *statement);

/* The same for a correlated subquery whose tables are to be read once for all outer rows. */
void take_parts_of_lookup(Query *lookup);

static inline bool
is_remote_part(const RangeTblEntry *entry)
{
    return entry->rtekind == RTE_NAMEDTUPLESTORE && entry->subquery != NULL;
}

/* Of such an entry or a foreign table's: NULL, or why no larger part was taken. The planner copies it along. */
#define WHY_NOT_WHOLE(entry) ((entry)->enrname)

#endif
