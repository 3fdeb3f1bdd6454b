/*
 * input.c: buffering, and the primitive values of the wire format.
 */
#include "native/input.h"

#include <stdckdint.h>

#define MIN_READ ((size_t) 32 * 1024)
#define MAX_STRING ((uint64_t) 64 * 1024 * 1024) /* the name of a large Enum16 is the longest real one */

static int
fill_from_io(chc_input *in, size_t missing, chc_error *err)
{
    const chc_io *io = in->source;
    size_t have = chc_input_available(in);
    size_t room = in->chunk != NULL ? (size_t) (in->chunk->data + in->chunk->capacity - in->end) : 0;
    size_t got;

    /* Ask for what is missing, but grow by no more than has arrived: the size may be a lie. */
    size_t trusted = have > room ? have : room;
    size_t len = (missing < trusted ? missing : trusted);

    if (len < MIN_READ)
        len = MIN_READ;
    CHC_TRY(chc_input_reserve(in, len, err));
    CHC_TRY(io->read(io->ud, in->end, len, &got, err));
    in->end += got;
    return CHC_OK;
}

chc_input
chc_input_from_io(const chc_allocator *allocator, chc_io *io)
{
    return (chc_input){.allocator = allocator, .fill = fill_from_io, .source = io};
}

int
chc_input_reserve(chc_input *in, size_t len, chc_error *err)
{
    size_t have = chc_input_available(in);
    size_t offset = in->chunk != NULL ? (size_t) (in->pos - in->chunk->data) : 0;

    if (in->chunk != NULL && offset + have + len <= in->chunk->capacity)
        return CHC_OK;
    if (in->taken > 0 && offset > 0) /* there are pointers into this chunk */
    {
        CHC_TRY(chc_chunk_push(in->allocator, &in->chunk, have + len, err));
        memcpy(in->chunk->data, in->pos, have);
    }
    else
    {
        if (in->chunk == NULL || have + len > in->chunk->capacity)
            CHC_TRY(chc_chunk_grow(in->allocator, &in->chunk, have + len, err));
        if (offset > 0)
            memmove(in->chunk->data, in->chunk->data + offset, have);
    }
    in->pos = in->chunk->data;
    in->end = in->pos + have;
    return CHC_OK;
}

static int
too_large(chc_error *err)
{
    return chc_fail(err, CHC_ERR_LIMIT, "block is larger than the limit of 4 GiB");
}

int
chc_input_need(chc_input *in, size_t len, chc_error *err)
{
    if (len > CHC_MAX_BLOCK_BYTES - in->taken)
        return too_large(err);
    while (chc_input_available(in) < len)
        CHC_TRY(in->fill(in, len - chc_input_available(in), err));
    return CHC_OK;
}

void
chc_input_release(chc_input *in)
{
    size_t have = chc_input_available(in);

    in->taken = in->unpacked = 0;
    if (in->chunk == NULL)
        return;
    chc_chunk_free(in->allocator, &in->chunk->older);

    /* Nothing can move once a byte is taken. A packet that met the end of the chunk would double it, however small. */
    if (have == 0 || (size_t) (in->pos - in->chunk->data) > in->chunk->capacity / 2)
    {
        in->pos = memmove(in->chunk->data, in->pos, have);
        in->end = in->pos + have;
    }
}

void
chc_input_free(chc_input *in)
{
    chc_chunk_free(in->allocator, &in->chunk);
    in->pos = in->end = NULL;
    in->taken = in->unpacked = 0;
}

int
chc_take(chc_input *in, uint64_t count, size_t width, uint8_t **bytes, chc_error *err)
{
    size_t len;

    if (ckd_mul(&len, count, width))
        return too_large(err);
    CHC_TRY(chc_input_need(in, len, err));
    if (bytes != NULL)
        *bytes = in->pos;
    if (len > 0)
        in->pos += len;
    in->taken += len;
    return CHC_OK;
}

int
chc_peek_varint(chc_input *in, size_t *offset, uint64_t *value, chc_error *err)
{
    *value = 0;
    for (int shift = 0; shift < 64; shift += 7)
    {
        CHC_TRY(chc_input_need(in, *offset + 1, err));

        uint8_t byte = in->pos[(*offset)++];

        if (shift == 63 && byte > 1)
            break;
        *value |= (uint64_t) (byte & 0x7f) << shift;
        if (byte < 0x80)
            return CHC_OK;
    }
    return chc_fail(err, CHC_ERR_PROTOCOL, "varint has more than 64 bits");
}

int
chc_take_varint(chc_input *in, uint64_t *value, chc_error *err)
{
    size_t len = 0;

    CHC_TRY(chc_peek_varint(in, &len, value, err));
    return chc_take(in, len, 1, NULL, err);
}

int
chc_take_u64(chc_input *in, uint64_t *value, chc_error *err)
{
    uint8_t *bytes;

    CHC_TRY(chc_take(in, 1, sizeof(*value), &bytes, err));
    *value = chc_load64(bytes);
    return CHC_OK;
}

int
chc_take_string(chc_input *in, chc_bytes *string, chc_error *err)
{
    uint64_t len;
    uint8_t *bytes;

    CHC_TRY(chc_take_varint(in, &len, err));
    if (len > MAX_STRING)
        return chc_fail(err, CHC_ERR_LIMIT, "name or message is longer than the limit of 64 MiB");
    CHC_TRY(chc_take(in, len, 1, &bytes, err));
    *string = (chc_bytes){(const char *) bytes, len};
    return CHC_OK;
}

static int
refuse_more(chc_input *in, size_t missing, chc_error *err)
{
    return chc_fail(err, CHC_ERR_PROTOCOL, "value ends early");
}

chc_input
chc_input_from_bytes(chc_bytes bytes)
{
    return (chc_input){.pos = (uint8_t *) bytes.data, .end = (uint8_t *) bytes.data + bytes.len, .fill = refuse_more};
}
