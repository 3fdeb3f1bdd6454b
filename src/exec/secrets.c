/*
 * secrets.c: a plan that is made again is never cached, so its flag dependsOnRole is free to say that it has some.
 */
#include "postgres.h"

#include "exec/replan.h"
#include "exec/secrets.h"
#include "plan/access.h"

bool
has_values_from_rows(const ForeignScanState *node)
{
    ListCell *cell;

    foreach(cell, ((ForeignScan *) node->ss.ps.plan)->fdw_exprs)
        if (!IsA(lfirst(cell), Param) || lfirst_node(Param, cell)->paramkind != PARAM_EXTERN)
            return true;
    return false;
}

static bool
has_secrets(const EState *estate)
{
    return replan_depth(estate) > 0 ? estate->es_plannedstmt->dependsOnRole : reads_hidden_data(estate->es_plannedstmt);
}

bool
may_send_hidden_values(const ForeignScanState *node)
{
    const EState *estate = node->ss.ps.state;

    return (replan_depth(estate) > 0 || has_values_from_rows(node)) && has_secrets(estate);
}

void
inherit_secrets(PlannedStmt *plan, const EState *outer)
{
    plan->dependsOnRole = has_secrets(outer);
}
