/*
 * level_functions.h: chc_fdw_shred and chc_fdw_assemble. docs/levels.md describes them.
 */
#ifndef CHC_EXEC_LEVEL_FUNCTIONS_H
#define CHC_EXEC_LEVEL_FUNCTIONS_H

#include "fmgr.h"

Datum shred_to_rows(FunctionCallInfo fcinfo);
Datum assemble_from_rows(FunctionCallInfo fcinfo);

#endif
