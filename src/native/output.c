/*
 * output.c: build bytes to send.
 */
#include "native/output.h"

#include <stdckdint.h>
#include <string.h>

uint8_t *
chc_output_grow(chc_output *out, size_t len)
{
    chc_error ignored;
    size_t total;

    if (out->failed || ckd_add(&total, out->len, len))
        out->failed = true;
    else
        out->failed = chc_chunk_grow(out->allocator, &out->chunk, total, &ignored) != CHC_OK;
    return out->failed ? NULL : out->chunk->data + out->len;
}

int
chc_output_status(const chc_output *out, chc_error *err)
{
    return out->failed ? chc_fail(err, CHC_ERR_OOM, "out of memory for data to send") : CHC_OK;
}

void
chc_output_clear(chc_output *out)
{
    out->len = 0;
    out->failed = false;
}

void
chc_output_free(chc_output *out)
{
    chc_chunk_free(out->allocator, &out->chunk);
    chc_output_clear(out);
}

void
chc_put_zeros(chc_output *out, size_t len)
{
    uint8_t *into = chc_output_reserve(out, len);

    if (into == NULL)
        return;
    memset(into, 0, len);
    out->len += len;
}

void
chc_put_output(chc_output *out, const chc_output *from)
{
    out->failed |= from->failed;
    if (from->len > 0)
        chc_put(out, from->chunk->data, from->len);
}

void
chc_put_varint(chc_output *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t len = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[len++] = (uint8_t) (value | 0x80);
    bytes[len++] = (uint8_t) value;
    chc_put(out, bytes, len);
}

void
chc_put_bytes(chc_output *out, chc_bytes bytes)
{
    chc_put_varint(out, bytes.len);
    chc_put(out, bytes.data, bytes.len);
}

void
chc_put_string(chc_output *out, const char *string)
{
    chc_put_bytes(out, chc_bytes_of(string));
}
