/*
 * varlena.h: PostgreSQL's varlena macros, which moved out of postgres.h in version 16.
 */
#ifndef CHC_CONVERT_VARLENA_H
#define CHC_CONVERT_VARLENA_H

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#endif
