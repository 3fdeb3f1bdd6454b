/*
 * sample.h: read some of a table's rows, each with the same chance.
 */
#ifndef CHC_DEPARSE_SAMPLE_H
#define CHC_DEPARSE_SAMPLE_H

#include "deparse/statement.h"

/* As SQL. */
List *sample_conditions(Sample sample);

#endif
