/*
 * printable.h: values and bytes from the network, made fit for a message.
 */
#ifndef CHC_CONVERT_PRINTABLE_H
#define CHC_CONVERT_PRINTABLE_H

#include "native/bytes.h"

/* Valid in the database's encoding, with \xNN for each byte that would not be. Past max_bytes it ends in "...". */
char *printable(chc_bytes bytes, size_t max_bytes);

/* A ClickHouse type's name, shortened if need be. */
#define printable_type(type) printable((type)->name, 200)

/* What the type's output function gives. */
char *value_text(Oid type, Datum value);

#endif
