/*
 * values_defaults.h: which cells of an INSERT's VALUES say DEFAULT.
 *
 * With several rows and no local default, the rewriter puts a NULL in such a cell, and the plan cannot tell that from
 * an expression that was folded to NULL. So the statement's text is parsed again.
 */
#ifndef CHC_EXEC_VALUES_DEFAULTS_H
#define CHC_EXEC_VALUES_DEFAULTS_H

#include "nodes/execnodes.h"

typedef struct ValuesDefaults
{
    const ValuesScanState *scan;
    List *rows;    /* for each, a Bitmapset of those attribute numbers; NIL if there are none at all */
    List *columns; /* the attribute numbers that any row has */
} ValuesDefaults;

ValuesDefaults find_values_defaults(ModifyTableState *insert, Relation table);

/* If both hold, a value in the plan may stand for DEFAULT. */
bool may_have_been_default(Node *value);
bool may_say_default(const EState *estate);

/* For the row that is being inserted. */
static inline const Bitmapset *
current_defaults(const ValuesDefaults *defaults)
{
    return defaults->rows != NIL ? list_nth(defaults->rows, defaults->scan->curr_idx) : NULL;
}

#endif
