/*
 * target.h: a foreign table that a statement writes to, and its columns as the remote table now has them.
 */
#ifndef CHC_REMOTE_TARGET_H
#define CHC_REMOTE_TARGET_H

#include "utils/relcache.h"

#include "remote/definition.h"
#include "remote/destination.h"

typedef struct WriteTarget
{
    Relation table;
    Options options;
    RemoteRelation remote;
    Destination destination; /* without columns */
} WriteTarget;

/* Asks the server for the table's definition unless it has since that time. Raises an error if it takes no writes. */
WriteTarget open_target(Relation table, Oid userid, TimestampTz since);

/* NULL if the remote table has none. */
RemoteColumn *find_target_column(const WriteTarget *target, AttrNumber attnum);

/* Whether only the server gives the column its values. */
bool is_computed(const RemoteColumn *column);

/* These raise an error if a column cannot be written. */
ColumnWriter target_column(const WriteTarget *target, AttrNumber attnum);
BlockWriter *target_writer(const WriteTarget *target, List *attnums);

#endif
