/*
 * output.h: a growing buffer of bytes to send.
 *
 * Running out of memory is sticky: the bytes are then void, and chc_output_status reports it once at the end.
 * Initialize with (chc_output) {.allocator = ...}.
 */
#ifndef CHC_NATIVE_OUTPUT_H
#define CHC_NATIVE_OUTPUT_H

#include "native/bytes.h"
#include "native/memory.h"

typedef struct chc_output
{
    const chc_allocator *allocator;
    chc_chunk *chunk; /* the bytes are chunk->data[0 .. len) */
    size_t len;
    bool failed;
} chc_output;

uint8_t *chc_output_grow(chc_output *out, size_t len);

/* Room for len more bytes, or NULL. The caller adds what it wrote there to out->len. */
static inline uint8_t *
chc_output_reserve(chc_output *out, size_t len)
{
    bool has_room = out->chunk != NULL && len <= out->chunk->capacity - out->len;

    return __builtin_expect(has_room, true) ? out->chunk->data + out->len : chc_output_grow(out, len);
}

int chc_output_status(const chc_output *out, chc_error *err);
void chc_output_clear(chc_output *out);
void chc_output_free(chc_output *out);

static inline void
chc_put(chc_output *out, const void *bytes, size_t len)
{
    uint8_t *into = chc_output_reserve(out, len);

    if (into == NULL || len == 0)
        return;
    memcpy(into, bytes, len);
    out->len += len;
}

/* The low `width` bytes of the value, of which there are at most 8. */
static inline void
chc_put_integer(chc_output *out, uint64_t value, size_t width)
{
    uint8_t *into = chc_output_reserve(out, sizeof(value));

    if (into == NULL)
        return;
    memcpy(into, &value, sizeof(value));
    out->len += width;
}

void chc_put_zeros(chc_output *out, size_t len);
void chc_put_output(chc_output *out, const chc_output *from);
void chc_put_varint(chc_output *out, uint64_t value);

/* These put the length first. */
void chc_put_bytes(chc_output *out, chc_bytes bytes);
void chc_put_string(chc_output *out, const char *string);

#endif
