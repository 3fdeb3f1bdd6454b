/*
 * left_out.h: the columns for which an INSERT or COPY gives no value. Each gets ClickHouse's default, in every row in
 * which no local default or trigger has set it.
 */
#ifndef CHC_EXEC_LEFT_OUT_H
#define CHC_EXEC_LEFT_OUT_H

#include "nodes/execnodes.h"

#include "remote/target.h"

/* Lists of attribute numbers. */
typedef struct LeftOut
{
    List *given;     /* always written, even if NULL */
    List *optional;  /* written unless they are NULL */
    List *returned;  /* those of them that PostgreSQL goes on to read */
    List *filled;    /* given columns that get a value from `defaults` in place of NULL */
    List *defaults;  /* of Const */
} LeftOut;

/* `listed` are those that the statement has values for. */
LeftOut find_left_out(const WriteTarget *target, ResultRelInfo *table, List *listed);

/* Raises an error if the statement may have DEFAULT for one of these columns in some rows, and that would matter. */
void check_maybe_left(const WriteTarget *target, List *maybe_left, const char *statement);

/* The columns to write for such a row. Sets *unknown to the others. */
List *columns_to_write(const LeftOut *left_out, const WriteTarget *target, const bool *isnull, Bitmapset **unknown);

#endif
