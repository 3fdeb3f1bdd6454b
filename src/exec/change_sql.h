/*
 * change_sql.h: the ClickHouse statement for an UPDATE or DELETE.
 */
#ifndef CHC_EXEC_CHANGE_SQL_H
#define CHC_EXEC_CHANGE_SQL_H

#include "plan/modify_plan.h"
#include "remote/target.h"

/*
 * `plan` has its values bound. Raises an error if it cannot be sent exactly. Without has_values, constants that are
 * assigned are neither checked nor written out.
 */
Change write_change(const WriteTarget *target, const ChangePlan *plan, bool has_values);

#endif
