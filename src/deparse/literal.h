/*
 * literal.h: an encoded value as SQL, so that an UPDATE stores exactly what an INSERT would.
 */
#ifndef CHC_DEPARSE_LITERAL_H
#define CHC_DEPARSE_LITERAL_H

#include "native/bytes.h"

/* From writer_lone_value. The result has to be cast to the value's type, as an assignment does. */
const char *lone_value_sql(chc_bytes block);

#endif
