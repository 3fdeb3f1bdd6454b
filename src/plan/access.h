/*
 * access.h: whether a user may read a table. The executor checks that, but planning asks the server things before.
 */
#ifndef CHC_PLAN_ACCESS_H
#define CHC_PLAN_ACCESS_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "remote/pool.h"

/* What carries an entry's privileges. From PostgreSQL 16 that is a node of its own, and NULL if there is none. */
#if PG_VERSION_NUM >= 160000
typedef RTEPermissionInfo Privileges;
#else
typedef RangeTblEntry Privileges;
#endif
Privileges *privileges_of(const Query *query, RangeTblEntry *entry);

/* The executor checks the privileges of entries that no join tree has, as for views. They also hold the locks. */
void move_privileges(Query *from, Query *to);

/* Privileges are those on the table that the query names, which may be a partitioned one. */
RangeTblEntry *named_table(const PlannerInfo *root, const RelOptInfo *rel);

/* Or an inheritance child. */
bool is_partition(const PlannerInfo *root, const RelOptInfo *rel);

bool may_read(const Query *query, RangeTblEntry *entry, Account account);

/* Whether the plan reads rows or columns that a view or row security may keep from the current user. */
bool reads_hidden_data(const PlannedStmt *plan);

#endif
