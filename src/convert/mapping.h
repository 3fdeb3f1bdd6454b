/*
 * mapping.h: which PostgreSQL types a ClickHouse type can be read as.
 */
#ifndef CHC_CONVERT_MAPPING_H
#define CHC_CONVERT_MAPPING_H

#include "convert/decoder.h"

/* The type that IMPORT FOREIGN SCHEMA declares, which holds every value. False if there is none. */
bool imported_type(const chc_type *remote, Oid *type, int32 *typmod);

/* NULL if the two types can never match. */
Decoder *make_decoder(const chc_type *remote, Oid type, int32 typmod);

#endif
