/*
 * request.h: send the statement of a scan.
 */
#ifndef CHC_EXEC_REQUEST_H
#define CHC_EXEC_REQUEST_H

#include "deparse/statement.h"

typedef struct ScanRequest
{
    Request request;    /* first, for the callbacks */
    Statement given;    /* what to deparse */
    bool may_withdraw;  /* something is pushed down that PostgreSQL could do instead */
    bool may_drop_keys; /* it has key tests, and has given no row yet */
    bool is_secret;     /* as in a Request. So is any that uses the mapping of another's view or function */

    Statement statement; /* as last deparsed. Its refusal also says why a request was withdrawn */
    TimestampTz started_at;
    bool is_refreshed;
} ScanRequest;

/* NULL if the statement cannot be sent after all. The request must outlive the query. */
RemoteQuery *request_start(ScanRequest *scan);

#endif
