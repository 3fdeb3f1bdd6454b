/*
 * fit.h: how well a declared type suits a remote one.
 */
#ifndef CHC_EXEC_FIT_H
#define CHC_EXEC_FIT_H

#include "native/type.h"

/* From best to worst. */
typedef enum Fit
{
    FIT_IMPORTED, /* as IMPORT FOREIGN SCHEMA would declare it, but for the names of types */
    FIT_OTHER,    /* holds every value */
    FIT_PARTIAL,  /* leaves out fields */
    FIT_NARROW,   /* some values may be errors */
    FIT_NONE,
} Fit;

Fit fit_of(const chc_type *remote, Oid type, int32 typmod);

#endif
