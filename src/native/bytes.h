/*
 * bytes.h: unaligned little-endian loads. Values lie in a block at whatever offset the wire put them.
 */
#ifndef CHC_NATIVE_BYTES_H
#define CHC_NATIVE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "chc_fdw needs a 64-bit little-endian machine"
#endif

#define CHC_LENGTHOF(array) (sizeof(array) / sizeof((array)[0]))

/* Bytes that belong to someone else. They may hold NULs and need not end in one. */
typedef struct chc_bytes
{
    const char *data;
    size_t len;
} chc_bytes;

// clang-format off
#define CHC_BYTES(literal) {literal, sizeof(literal) - 1}
// clang-format on

static inline chc_bytes
chc_bytes_of(const char *string)
{
    return (chc_bytes) {string, strlen(string)};
}

/* Orders as ClickHouse orders names. */
static inline int
chc_compare_bytes(chc_bytes a, chc_bytes b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static inline uint16_t
chc_load16(const uint8_t *from)
{
    uint16_t value;

    memcpy(&value, from, sizeof(value));
    return value;
}

static inline uint32_t
chc_load32(const uint8_t *from)
{
    uint32_t value;

    memcpy(&value, from, sizeof(value));
    return value;
}

static inline uint64_t
chc_load64(const uint8_t *from)
{
    uint64_t value;

    memcpy(&value, from, sizeof(value));
    return value;
}

/* An unsigned value of 1, 2, 4 or 8 bytes. */
static inline uint64_t
chc_load(const uint8_t *from, size_t width)
{
    return width == 1 ? *from : width == 2 ? chc_load16(from) : width == 4 ? chc_load32(from) : chc_load64(from);
}

#endif
