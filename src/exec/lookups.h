/*
 * lookups.h: a scan that depends on the row of an outer query takes a round trip for each, but only for as long as that
 * has cost less than to fetch once what all of them need. No plan can know how many outer rows there will be.
 */
#ifndef CHC_EXEC_LOOKUPS_H
#define CHC_EXEC_LOOKUPS_H

#include "exec/run.h"

/* The parameters with these numbers have other values than in the last run. */
void note_changes(RemoteScan *scan, const Bitmapset *changed);

/* NULL if the scan's values are to go to the server. Otherwise a plan that is about to give their rows. */
QueryDesc *local_lookup(EState *estate, RemoteScan *scan);

void end_lookups(Lookups *lookups);

#endif
