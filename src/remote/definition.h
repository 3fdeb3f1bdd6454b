/*
 * definition.h: what this backend remembers of remote tables. Each part is fetched when it is first needed.
 *
 * A table can be altered or replaced at any time, and nothing here notices until it is told to look.
 */
#ifndef CHC_REMOTE_DEFINITION_H
#define CHC_REMOTE_DEFINITION_H

#include "datatype/timestamp.h"

#include "remote/engine.h"

typedef struct RemoteRelation
{
    Account account;
    Oid relid;
    TableName name;
    const char *sql; /* NULL, or what stands in FROM instead of the name: a subquery, or the call of a view */
} RemoteRelation;

/* Asks the server whether the table has changed, unless it has been asked since then. Returns whether it has. */
bool definition_verify(const RemoteRelation *relation, TimestampTz since);

/* That of the table at the end of any forwarding, as far as the server shows it. */
Engine definition_engine(const RemoteRelation *relation);

/* As far as the ClickHouse user can see. */
bool definition_exists(const RemoteRelation *relation);

/* Whether it is neither a view nor a table that forwards to others. */
bool definition_holds_rows(const RemoteRelation *relation);

/* Whether it, or a table that it forwards to, has had the setting skip_unavailable_shards. */
bool definition_may_skip_shards(const RemoteRelation *relation);

/*
 * Fetches the columns and sizes of these RemoteRelations of one account, unless that was done in the last minute.
 * With may_be_old, it is enough that it was done at all.
 */
void definition_fetch_all(List *relations, bool may_be_old);

/* As of then. Negative if it is not known. */
double definition_rows(const RemoteRelation *relation);

/* After a statement that may have altered any table. */
void definition_forget_all(void);

/* Notes that the server has refused FINAL, so that the engine is plain whatever it seemed. */
void definition_refuses_final(const RemoteRelation *relation);

bool definition_has_columns(const RemoteRelation *relation);
void definition_forget_columns(const RemoteRelation *relation);

/* A copy of the column with that name, or the one that differs only in letter case. NULL if there is none. */
RemoteColumn *definition_column(const RemoteRelation *relation, const char *name);

/* The same, but it may also be a member of a flattened Nested. */
RemoteColumn *definition_column_or_member(const RemoteRelation *relation, const char *name);

#endif
