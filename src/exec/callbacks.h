/*
 * callbacks.h: each file of exec/ that serves the FDW interface fills in its own part of it.
 */
#ifndef CHC_EXEC_CALLBACKS_H
#define CHC_EXEC_CALLBACKS_H

#include "foreign/fdwapi.h"

void add_scan_callbacks(FdwRoutine *routine);
void add_async_callbacks(FdwRoutine *routine);
void add_analyze_callbacks(FdwRoutine *routine);
void add_insert_callbacks(FdwRoutine *routine);
void add_change_callbacks(FdwRoutine *routine);
void add_explain_callbacks(FdwRoutine *routine);
void add_import_callbacks(FdwRoutine *routine);

/* Whose user mapping a statement writes to that table with. */
Oid writing_user(ResultRelInfo *table, EState *estate);

#endif
