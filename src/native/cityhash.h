/*
 * cityhash.h: the checksum of a frame.
 */
#ifndef CHC_NATIVE_CITYHASH_H
#define CHC_NATIVE_CITYHASH_H

#include <stddef.h>
#include <stdint.h>

/* CityHash128, version 1.0.2. Later versions give other values, which ClickHouse rejects. */
void chc_cityhash128(const void *data, size_t len, uint64_t *lo, uint64_t *hi);

#endif
