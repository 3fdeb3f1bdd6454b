/*
 * monitor.h: chc_fdw_get_connections and chc_fdw_progress.
 */
#ifndef CHC_EXEC_MONITOR_H
#define CHC_EXEC_MONITOR_H

#include "fmgr.h"

Datum list_connections(FunctionCallInfo fcinfo);
Datum list_progress(FunctionCallInfo fcinfo);

#endif
