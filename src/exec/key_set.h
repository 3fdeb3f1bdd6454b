/*
 * key_set.h: collect the distinct keys of a join.
 */
#ifndef CHC_EXEC_KEY_SET_H
#define CHC_EXEC_KEY_SET_H

#include "nodes/execnodes.h"

#define MAX_KEYS_SETTING "chc_fdw.max_keys"

typedef struct KeySet KeySet;

void define_max_keys_setting(void);

/* For keys of these ExprStates. It is all in a new child of CurrentMemoryContext. */
KeySet *key_set_new(List *columns);

/* Adds the key of the context's row, unless it has a NULL. False once there are too many. */
bool key_set_add(KeySet *set, ExprContext *context);

int key_set_count(const KeySet *set);

/* An array for each column, in CurrentMemoryContext. */
List *key_set_arrays(const KeySet *set);

void key_set_free(KeySet *set);

#endif
