/*
 * mapping.h: which PostgreSQL types a ClickHouse type can be read and written as.
 */
#ifndef CHC_CONVERT_MAPPING_H
#define CHC_CONVERT_MAPPING_H

#include "convert/decoder.h"
#include "convert/encoder.h"

/*
 * The type that IMPORT FOREIGN SCHEMA declares, which holds every value. False if there is none, or if it takes a
 * composite type or a domain.
 */
bool imported_type(const chc_type *remote, Oid *type, int32 *typmod);

/* NULL if the two types can never match. */
Decoder *make_decoder(const chc_type *remote, Oid type, int32 typmod);

/* Whether JSON has a scalar as a boolean, numeric or text. An Interval is the number of its units. */
Oid json_scalar_type(const chc_type *remote);

/* Makes the JSON form of any value, in which a String is a JSON string. NULL if the type cannot be read. */
Decoder *make_json_decoder(const chc_type *remote);

/* The reverse of these two, for the same pairs of types. The second takes a JSON_PART. */
Encoder *make_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod);
Encoder *make_json_encoder(Workspace *workspace, const chc_type *remote);

#endif
