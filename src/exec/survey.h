/*
 * survey.h: before an UPDATE or DELETE is sent, scan the rows that it will change. That counts them, shows that
 * ClickHouse can compute PostgreSQL's answer for each, checks the new values, and gives RETURNING its rows.
 */
#ifndef CHC_EXEC_SURVEY_H
#define CHC_EXEC_SURVEY_H

#include "nodes/execnodes.h"
#include "utils/tuplestore.h"

#include "plan/modify_plan.h"
#include "remote/target.h"

/* `plan` has its values bound. Returns the number of rows, which go to `returned` unless that is NULL. */
uint64 survey_rows(ForeignScanState *node, const WriteTarget *target, const ChangePlan *plan,
                   Tuplestorestate *returned);

#endif
