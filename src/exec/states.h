/*
 * states.h: make the transition states that plan/states.h describes.
 */
#ifndef CHC_EXEC_STATES_H
#define CHC_EXEC_STATES_H

#include "executor/tuptable.h"

/* Turns the sums in a virtual slot into states, which are in CurrentMemoryContext. */
void put_states(List *states, TupleTableSlot *slot);

#endif
