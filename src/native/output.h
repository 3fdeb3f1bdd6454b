/*
 * output.h: a growing buffer of bytes to send.
 *
 * Running out of memory is sticky: later puts do nothing, and chc_output_status reports it once at the end.
 * Initialize with (chc_output) {.allocator = ...}.
 */
#ifndef CHC_NATIVE_OUTPUT_H
#define CHC_NATIVE_OUTPUT_H

#include <stdint.h>

#include "native/memory.h"

typedef struct chc_output
{
    const chc_allocator *allocator;
    chc_chunk *chunk; /* the bytes are chunk->data[0 .. len) */
    size_t len;
    bool failed;
} chc_output;

/* Room for len more bytes, or NULL. The caller adds what it wrote there to out->len. */
uint8_t *chc_output_reserve(chc_output *out, size_t len);
int chc_output_status(const chc_output *out, chc_error *err);
void chc_output_clear(chc_output *out);
void chc_output_free(chc_output *out);

void chc_put(chc_output *out, const void *bytes, size_t len);
void chc_put_varint(chc_output *out, uint64_t value);
void chc_put_string(chc_output *out, const char *string);

#endif
