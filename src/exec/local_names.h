/*
 * local_names.h: give remote objects PostgreSQL names, which are unique and at most 63 bytes long.
 */
#ifndef CHC_EXEC_LOCAL_NAMES_H
#define CHC_EXEC_LOCAL_NAMES_H

#include "nodes/pg_list.h"

/*
 * A local name for each of the distinct C strings in remote_names. A name that can stay as it is does. Others are cut
 * to fit, and numbered if need be. `reserved` may be NULL.
 */
List *choose_local_names(List *remote_names, bool (*reserved)(const char *name));

#endif
