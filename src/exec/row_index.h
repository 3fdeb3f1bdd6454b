/*
 * row_index.h: find the rows of a repeated scan that can match the current row of an outer query.
 */
#ifndef CHC_EXEC_ROW_INDEX_H
#define CHC_EXEC_ROW_INDEX_H

#include "nodes/execnodes.h"

typedef struct RowIndex RowIndex;

/* Whether the scan's filter equates columns with values from outside. It must still test the rows that are found. */
bool can_index_rows(const Plan *scan);

RowIndex *row_index_new(ScanState *scan);

/* To fill it. It takes about work_mem, and a temporary file. */
void row_index_add(RowIndex *index, TupleTableSlot *row);

/* Starts on the rows for the current values. No more can be added. */
void row_index_seek(RowIndex *index);

/* Into a slot for minimal tuples, in the order in which they were added. The slot is empty after the last. */
TupleTableSlot *row_index_next(RowIndex *index, TupleTableSlot *slot);

void row_index_clear(RowIndex *index);

#endif
