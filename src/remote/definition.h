/*
 * definition.h: what this backend remembers of remote tables. Each part is fetched when it is first needed.
 *
 * A table can be altered or replaced at any time. So a user of these must get a right answer or an error from a stale
 * definition too, or else ask for a fresh one.
 */
#ifndef CHC_REMOTE_DEFINITION_H
#define CHC_REMOTE_DEFINITION_H

#include "remote/catalog.h"

typedef struct Definition Definition;

/* How to ask for rows as they will be once merged. */
typedef enum FinalMethod
{
    FINAL_NOT_NEEDED,
    FINAL_KEYWORD,
    FINAL_SETTING, /* which the server applies only where it can */
} FinalMethod;

/* For one use of the foreign table. It is valid until the next call. */
Definition *definition_of(Account account, Oid relid, TableName name);

/* Right even if the table has been replaced, except that the server may refuse the keyword. */
FinalMethod definition_final_method(Definition *definition);

/* Notes that the server has done so. */
void definition_refuses_final(Definition *definition);

bool definition_has_columns(const Definition *definition);

/* Its RemoteColumns, valid until definition_refresh_columns. */
List *definition_columns(Definition *definition);

/* Returns false, and does nothing, if they have been fetched since definition_of. */
bool definition_refresh_columns(Definition *definition);

#endif
