/*
 * cityhash.c: CityHash128 1.0.2, the algorithm by Geoff Pike and Jyrki Alakuijala.
 *
 * The first 16 bytes seed the state. What follows is mixed 16 bytes at a time if it is short, else 64 at a time.
 */
#include "native/cityhash.h"

#include "native/bytes.h"

#define K0 UINT64_C(0xc3a5c85c97cb3127)
#define K1 UINT64_C(0xb492b66fbe98f273)
#define K2 UINT64_C(0x9ae16a3b2f90404f)
#define K3 UINT64_C(0xc949d7c7509e6557)
#define K_FOLD UINT64_C(0x9ddfea08eb382d69)

typedef struct pair
{
    uint64_t lo, hi;
} pair;

typedef struct long_state
{
    uint64_t x, y, z;
    pair v, w;
} long_state;

/* bits is 1 to 63. */
static inline uint64_t
rotate(uint64_t value, size_t bits)
{
    return (value >> bits) | (value << (64 - bits));
}

static inline uint64_t
spread(uint64_t value)
{
    return value ^ (value >> 47);
}

/* Two words to one. */
static inline uint64_t
fold(uint64_t lo, uint64_t hi)
{
    return spread((hi ^ spread((lo ^ hi) * K_FOLD)) * K_FOLD) * K_FOLD;
}

static inline uint64_t
scramble(uint64_t value)
{
    return spread(value * K1) * K1;
}

static uint64_t
hash_up_to_16(const uint8_t *bytes, size_t len)
{
    if (len > 8)
    {
        uint64_t last = chc_load64(bytes + len - 8);

        return fold(chc_load64(bytes), rotate(last + len, len)) ^ last;
    }
    if (len >= 4)
        return fold(len + ((uint64_t) chc_load32(bytes) << 3), chc_load32(bytes + len - 4));
    if (len == 0)
        return K2;

    uint64_t front = bytes[0] + ((uint64_t) bytes[len / 2] << 8);
    uint64_t back = len + ((uint64_t) bytes[len - 1] << 2);

    return spread((front * K2) ^ (back * K3)) * K2;
}

static pair
hash_short(const uint8_t *bytes, size_t len, pair seed)
{
    pair even = seed;
    pair odd;

    if (len <= 16)
    {
        even.lo = scramble(seed.lo);
        odd.lo = seed.hi * K1 + hash_up_to_16(bytes, len);
        odd.hi = spread(even.lo + (len >= 8 ? chc_load64(bytes) : odd.lo));
    }
    else
    {
        odd.lo = fold(chc_load64(bytes + len - 8) + K1, seed.lo);
        odd.hi = fold(seed.hi + len, odd.lo + chc_load64(bytes + len - 16));
        even.lo += odd.hi;
        for (size_t at = 0; at + 16 < len; at += 16)
        {
            even.lo = (even.lo ^ scramble(chc_load64(bytes + at))) * K1;
            even.hi ^= even.lo;
            odd.lo = (odd.lo ^ scramble(chc_load64(bytes + at + 8))) * K1;
            odd.hi ^= odd.lo;
        }
    }

    uint64_t first = fold(even.lo, odd.lo);
    uint64_t second = fold(odd.hi, even.hi);

    return (pair){first ^ second, fold(second, first)};
}

static inline pair
absorb_32(const uint8_t *bytes, uint64_t seed_lo, uint64_t seed_hi)
{
    uint64_t head = seed_lo + chc_load64(bytes);
    uint64_t body = head + chc_load64(bytes + 8) + chc_load64(bytes + 16);
    uint64_t tail = chc_load64(bytes + 24);

    return (pair){body + tail, rotate(seed_hi + head + tail, 21) + rotate(body, 44) + head};
}

[[gnu::always_inline]] static inline void
absorb_64(long_state *s, const uint8_t *bytes)
{
    uint64_t x = (rotate(s->x + s->y + s->v.lo + chc_load64(bytes + 16), 37) * K1) ^ s->w.hi;
    uint64_t y = (rotate(s->y + s->v.hi + chc_load64(bytes + 48), 42) * K1) ^ s->v.lo;
    uint64_t z = rotate(s->z ^ s->w.lo, 33);

    s->v = absorb_32(bytes, s->v.hi * K1, x + s->w.lo);
    s->w = absorb_32(bytes + 32, z + s->w.hi, y);
    s->x = z;
    s->y = y;
    s->z = x;
}

static pair
hash_long(const uint8_t *bytes, size_t len, pair seed)
{
    const uint8_t *end = bytes + len;
    long_state s = {.x = seed.lo, .y = seed.hi, .z = len * K1};

    s.v.lo = rotate(s.y ^ K1, 49) * K1 + chc_load64(bytes);
    s.v.hi = rotate(s.v.lo, 42) * K1 + chc_load64(bytes + 8);
    s.w.lo = rotate(s.y + s.z, 35) * K1 + s.x;
    s.w.hi = rotate(s.x + chc_load64(bytes + 88), 53) * K1;
    for (; end - bytes >= 128; bytes += 128)
    {
        absorb_64(&s, bytes);
        absorb_64(&s, bytes + 64);
    }
    s.y += rotate(s.w.lo, 37) * K0 + s.z;
    s.x += rotate(s.v.lo + s.z, 49) * K0;

    /* The remainder is taken from the end backwards, and may overlap bytes already absorbed. */
    while (end > bytes)
    {
        end -= 32;
        s.y = rotate(s.y - s.x, 42) * K0 + s.v.hi;
        s.w.lo += chc_load64(end + 16);
        s.x = rotate(s.x, 49) * K0 + s.w.lo;
        s.w.lo += s.v.lo;
        s.v = absorb_32(end, s.v.lo, s.v.hi);
    }
    s.x = fold(s.x, s.v.lo);
    s.y = fold(s.y, s.w.lo);
    return (pair){fold(s.x + s.v.hi, s.w.hi) + s.y, fold(s.x + s.w.hi, s.y + s.v.hi)};
}

void
chc_cityhash128(const void *data, size_t len, uint64_t *lo, uint64_t *hi)
{
    const uint8_t *bytes = data;
    pair seed = {K0, K1};

    if (len >= 16)
    {
        seed = (pair){chc_load64(bytes) ^ K3, chc_load64(bytes + 8)};
        bytes += 16;
        len -= 16;
    }
    else if (len >= 8)
    {
        seed = (pair){chc_load64(bytes) ^ (len * K0), chc_load64(bytes + len - 8) ^ K1};
        len = 0;
    }

    pair hash = len < 128 ? hash_short(bytes, len, seed) : hash_long(bytes, len, seed);

    *lo = hash.lo;
    *hi = hash.hi;
}
