/*
 * check.h: chc_fdw_check.
 */
#ifndef CHC_EXEC_CHECK_H
#define CHC_EXEC_CHECK_H

#include "fmgr.h"
#include "utils/relcache.h"

#include "remote/pool.h"

/* Makes the differences between the foreign table and its remote one the function's result. */
Datum list_differences(FunctionCallInfo fcinfo, Account account, Relation table);

#endif
