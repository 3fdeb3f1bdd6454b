/*
 * definition.h: what this backend remembers of remote tables. Each part is fetched when it is first needed.
 *
 * A table can be altered or replaced at any time. What is remembered is checked once it is a second old, and whoever
 * could get a wrong answer from it before then calls definition_verify.
 */
#ifndef CHC_REMOTE_DEFINITION_H
#define CHC_REMOTE_DEFINITION_H

#include "remote/engine.h"

typedef struct Definition Definition;

/* For one use of the foreign table. It is valid until the next call. */
Definition *definition_of(Account account, Oid relid, TableName name);

/* Asks the server whether the table has changed, once per use. Returns whether it has, and voids the columns if so. */
bool definition_verify(Definition *definition);

/* That of the table at the end of any forwarding, as far as the server shows it. */
Engine definition_engine(Definition *definition);

/* Notes that the server has refused FINAL, so that the engine is plain whatever it seemed. */
void definition_refuses_final(Definition *definition);

bool definition_has_columns(const Definition *definition);

/* Its RemoteColumns. */
List *definition_columns(Definition *definition);

#endif
