/*
 * left_out.h: the columns for which an INSERT or COPY gives no value. Each gets ClickHouse's default, in every row in
 * which no local default or trigger has set it.
 */
#ifndef CHC_EXEC_LEFT_OUT_H
#define CHC_EXEC_LEFT_OUT_H

#include "exec/values_defaults.h"
#include "remote/target.h"

typedef struct LeftOut
{
    ValuesDefaults in_values;

    /* Lists of attribute numbers */
    List *given;    /* always written */
    List *optional; /* written only where they are set */
    List *returned; /* those that PostgreSQL goes on to read */
    List *filled;   /* given ones that get a value from `defaults` where they are not set */

    List *defaults; /* of Const */
} LeftOut;

/* `listed` are the columns that the statement names, and `checked` those that constraints read. */
LeftOut find_left_out(const WriteTarget *target, ResultRelInfo *table, List *listed, List *checked,
                      ValuesDefaults in_values);

/* For an optional or filled column of the row that is being inserted. */
static inline bool
is_unset(const LeftOut *left_out, int attnum, const bool *isnull)
{
    return isnull[attnum - 1] &&
           (left_out->in_values.columns == NIL || !list_member_int(left_out->in_values.columns, attnum) ||
            bms_is_member(attnum, current_defaults(&left_out->in_values)));
}

/* The columns to write for that row. Sets *unknown to the others. */
List *columns_to_write(const LeftOut *left_out, const WriteTarget *target, const bool *isnull, Bitmapset **unknown);

#endif
