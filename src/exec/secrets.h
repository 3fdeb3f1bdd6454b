/*
 * secrets.h: whether a scan's SQL may hold values that a view or row security keeps from the user.
 */
#ifndef CHC_EXEC_SECRETS_H
#define CHC_EXEC_SECRETS_H

#include "nodes/execnodes.h"

/* As opposed to the statement's parameters. */
bool has_values_from_rows(const ForeignScanState *node);

bool may_send_hidden_values(const ForeignScanState *node);

/* For a plan that is made again, with the values of a scan of `outer` as its constants. */
void inherit_secrets(PlannedStmt *plan, const EState *outer);

#endif
