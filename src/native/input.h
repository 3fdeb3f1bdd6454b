/*
 * input.h: a stream of bytes that is parsed where it lies.
 *
 * Bytes that have been taken stay at their address, and may be written to, until chc_input_release. So the columns of
 * a block are pointers into the buffer that its frames were decompressed to.
 */
#ifndef CHC_NATIVE_INPUT_H
#define CHC_NATIVE_INPUT_H

#include <stdint.h>

#include "native/bytes.h"
#include "native/memory.h"

/* The most that may be held between two releases. This is the limit on a block. */
#define CHC_MAX_BLOCK_BYTES ((size_t) UINT32_MAX)

/* The transport. A callback may longjmp: native/ holds nothing but memory from the allocator. */
typedef struct chc_io
{
    /* Waits for at least one byte. The end of the stream is CHC_ERR_IO. */
    int (*read)(void *ud, void *into, size_t capacity, size_t *got, chc_error *err);

    /* Sends all len bytes. */
    int (*write)(void *ud, const void *data, size_t len, chc_error *err);
    void *ud;
} chc_io;

typedef struct chc_input chc_input;

/* Appends to the stream, by chc_input_reserve and moving end. The reader lacks `missing` bytes; fewer will do. */
typedef int (*chc_fill_fn)(chc_input *in, size_t missing, chc_error *err);

struct chc_input
{
    uint8_t *pos;    /* the next byte to take */
    uint8_t *end;    /* one past the last byte that has arrived */
    size_t taken;    /* since the last release */
    size_t unpacked; /* what the shared values among those bytes have grown to: see native/row_binary.h */
    chc_chunk *chunk;
    const chc_allocator *allocator;
    chc_fill_fn fill;
    void *source; /* for fill */
};

/* A stream of the bytes that io reads. */
chc_input chc_input_from_io(const chc_allocator *allocator, chc_io *io);

/* A stream of bytes that are all there. It is neither released nor freed. */
chc_input chc_input_from_bytes(chc_bytes bytes);

/* Makes room for len bytes at end. This may move the bytes not yet taken. */
int chc_input_reserve(chc_input *in, size_t len, chc_error *err);

/* Waits until len bytes lie together at pos. Memory grows as they arrive, never on the word of len alone. */
int chc_input_need(chc_input *in, size_t len, chc_error *err);

/* Gives up all bytes taken so far. This may move the others. */
void chc_input_release(chc_input *in);

/* Frees the buffer, and with it any unread bytes. The stream stays usable. */
void chc_input_free(chc_input *in);

static inline size_t
chc_input_available(const chc_input *in)
{
    return (size_t) (in->end - in->pos);
}

/* Takes count items of width bytes each. bytes may be NULL, to skip them. */
int chc_take(chc_input *in, uint64_t count, size_t width, uint8_t **bytes, chc_error *err);

/* Reads the varint that starts *offset bytes after pos, and moves *offset past it. */
int chc_peek_varint(chc_input *in, size_t *offset, uint64_t *value, chc_error *err);
int chc_take_varint(chc_input *in, uint64_t *value, chc_error *err);
int chc_take_u64(chc_input *in, uint64_t *value, chc_error *err);

/* Takes a string of the protocol itself, such as a name or a message. */
int chc_take_string(chc_input *in, chc_bytes *string, chc_error *err);

#endif
