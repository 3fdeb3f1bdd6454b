/*
 * destination.h: where a write goes, as things stood when it was made, and the statements that take it there.
 */
#ifndef CHC_REMOTE_DESTINATION_H
#define CHC_REMOTE_DESTINATION_H

#include "convert/writer.h"
#include "remote/catalog.h"

typedef struct Destination
{
    Login login;
    TableName name;
    const char *label; /* the foreign table's name */
    List *columns;     /* of WireColumn, for rows */
    bool keeps_order;  /* the table merges or replaces rows, so it matters which came last */
} Destination;

/* A DELETE, UPDATE or TRUNCATE. */
typedef struct Change
{
    Destination destination;
    const char *sql;
    const char *other_sql; /* NULL, or what to run if the table does not support that */
    bool is_mutation;      /* both end in a condition */
} Change;

/* In CurrentMemoryContext. */
Destination copy_destination(const Destination *destination);

/* Whether they have the same server and table, as named. */
bool is_same_table(const Destination *a, const Destination *b);

/* Whether one INSERT can take the rows of both. */
bool is_same_destination(const Destination *a, const Destination *b);

/* Starts an INSERT, and checks that the columns still have their types. */
RemoteQuery *start_insert(const Destination *destination, int patience_ms);

void run_change(const Change *change, int patience_ms);

#endif
