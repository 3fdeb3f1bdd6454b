/*
 * findings.h: the rows of chc_fdw_check.
 */
#ifndef CHC_EXEC_FINDINGS_H
#define CHC_EXEC_FINDINGS_H

#include "fmgr.h"
#include "utils/relcache.h"

#include "remote/columns.h"

typedef enum Severity
{
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE,
} Severity;

typedef struct Finding
{
    Severity severity;
    const char *column; /* its local name, or NULL for the table */
    const char *problem;
    const char *action; /* what follows the table's name in ALTER FOREIGN TABLE, or NULL if none would help */

    /* At most one is set. The action then goes on with the imported type, or with the column's definition. */
    const chc_type *type;
    const RemoteColumn *added;
} Finding;

Datum return_findings(FunctionCallInfo fcinfo, Relation table, List *findings);

#endif
