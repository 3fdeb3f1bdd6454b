/*
 * pending.h: the writes that wait for this transaction to commit.
 */
#ifndef CHC_REMOTE_PENDING_H
#define CHC_REMOTE_PENDING_H

#include "remote/commit.h"
#include "remote/definition.h"

/* For a statement that starts. Raises an error if the transaction could not keep its promise. */
Stamp pending_stamp(const char *label);

void pending_add_block(const Destination *destination, Stamp stamp, chc_bytes block);
void pending_add_change(const Change *change, Stamp stamp);

/* A running statement, which holds rows that it has not yet added. */
typedef struct Feeder
{
    const char *table; /* its remote name */
    Stamp stamp;
    void (*flush)(struct Feeder *feeder);
    MemoryContextCallback cleanup;
} Feeder;

/* It is forgotten when CurrentMemoryContext goes. */
void pending_add_feeder(Feeder *feeder);

/*
 * The Loads for that table, as copies with only the segments of commands before the given one. Raises an error if a
 * change from such a command waits.
 */
List *pending_loads(const RemoteRelation *relation, CommandId command);

/* Whether a change to the table waits, from any command. */
bool pending_has_change(const RemoteRelation *relation);

/* Gets the rows of earlier commands in order, before a statement adds its own. Raises the same error. */
void pending_catch_up(const RemoteRelation *relation, CommandId command);

#endif
