/*
 * key_source.h: the executor's side of plan/key_paths.h.
 */
#ifndef CHC_EXEC_KEY_SOURCE_H
#define CHC_EXEC_KEY_SOURCE_H

#include "nodes/execnodes.h"

void register_key_source(void);

typedef struct Keys
{
    int count;    /* negative if there are too many to send */
    List *arrays; /* one for each column */
} Keys;

/* From the source with that parameter, which reads its rows now if it has not yet. They last as long as the source. */
Keys keys_from(EState *estate, int parameter);

/* A copy of the query, with the keys in its key tests. */
Query *with_keys(Query *query, Keys keys);

#endif
