/*
 * check.h: chc_fdw_check.
 */
#ifndef CHC_EXEC_CHECK_H
#define CHC_EXEC_CHECK_H

#include "utils/relcache.h"

#include "remote/pool.h"

/* The Findings of how the foreign table differs from its remote one. */
List *find_differences(Account account, Relation table);

#endif
