/*
 * remote_types.h: the ClickHouse type in which to keep a column of a foreign table.
 */
#ifndef CHC_EXEC_REMOTE_TYPES_H
#define CHC_EXEC_REMOTE_TYPES_H

#include "catalog/pg_attribute.h"

/* In the database's encoding. NULL if none holds its values. */
char *remote_type_for(Form_pg_attribute column);

#endif
