/*
 * verbatim.h: chc_fdw_query.
 */
#ifndef CHC_EXEC_VERBATIM_H
#define CHC_EXEC_VERBATIM_H

#include "fmgr.h"

#include "remote/pool.h"

/* Makes the rows of that ClickHouse SQL the function's result. */
Datum return_remote_rows(FunctionCallInfo fcinfo, Account account, const char *sql);

#endif
