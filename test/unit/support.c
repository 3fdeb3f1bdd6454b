/*
 * support.c: what the unit tests run native/ on.
 */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

#include "check.h"

Heap heap;
chc_codec codec;
chc_error err;
static uint64_t random_state;

static void *
reallocate(void *ud, void *memory, size_t size)
{
    if (++heap.calls == heap.fail_at)
        return NULL;
    if (size > heap.largest)
        heap.largest = size;
    heap.live += memory == NULL;
    return realloc(memory, size);
}

static void
release(void *ud, void *memory)
{
    heap.live--;
    free(memory);
}

const chc_allocator allocator = {.reallocate = reallocate, .release = release};

void
reset_support(void)
{
    heap = (Heap){};
    err = (chc_error){};
    codec = (chc_codec){};
    random_state = 1;
#ifndef CHC_NO_LZ4
    chc_lz4_codec_init(&codec);
#endif
#ifndef CHC_NO_ZSTD
    chc_zstd_codec_init(&codec);
#endif
}

uint64_t
random_below(uint64_t limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (random_state >> 24) % limit;
}

chc_compression
random_compression(void)
{
    chc_compression pick = (chc_compression) random_below(3);
    const chc_codec_slots *slots = pick == CHC_COMP_LZ4 ? &codec.lz4 : &codec.zstd;

    return slots->compress != NULL ? pick : CHC_COMP_NONE;
}

/* Runs of a byte among noise, so that there is something to compress. */
void
put_random_bytes(chc_output *out, size_t len)
{
    uint8_t byte = 0;

    for (size_t i = 0; i < len; i++)
    {
        if (random_below(4) == 0)
            byte = (uint8_t) random_below(256);
        chc_put(out, &byte, 1);
    }
}

void
put_u64(chc_output *out, uint64_t value)
{
    chc_put(out, &value, sizeof(value));
}

chc_bytes
bytes_of(const char *text)
{
    return (chc_bytes){text, strlen(text)};
}

bool
bytes_are(chc_bytes bytes, const char *text)
{
    return bytes.data != NULL && bytes.len == strlen(text) && memcmp(bytes.data, text, bytes.len) == 0;
}

chc_bytes
contents(const chc_output *out)
{
    return (chc_bytes){(const char *) out->chunk->data, out->len};
}

int
for_each_capture(const char *path, void (*visit)(const uint8_t *bytes, size_t len))
{
    FILE *file = fopen(path, "r");
    char line[4096];
    int count = 0;

    CHECK(file != NULL);
    while (fgets(line, sizeof(line), file) != NULL)
    {
        const char *space = strchr(line, ' ');
        uint8_t bytes[sizeof(line) / 2];
        size_t len = 0;

        if (line[0] == '#')
            continue;
        for (const char *hex = space != NULL ? space + 1 : line; hex[0] != '\n'; hex += 2)
            bytes[len++] = (uint8_t) strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        visit(bytes, len);
        count++;
    }
    CHECK(fclose(file) == 0);
    return count;
}

chc_output
new_output(void)
{
    chc_output out = {.allocator = &allocator};

    CHECK(chc_output_reserve(&out, 1) != NULL);
    return out;
}

static int
pipe_read(void *ud, void *into, size_t capacity, size_t *got, chc_error *error)
{
    Pipe *pipe = ud;
    size_t piece = 1 + random_below(pipe->max_piece);

    if (pipe->len == 0)
        return chc_fail(error, CHC_ERR_IO, "end of stream");
    piece = piece < capacity ? piece : capacity;
    *got = piece < pipe->len ? piece : pipe->len;
    memcpy(into, pipe->data, *got);
    pipe->data += *got;
    pipe->len -= *got;
    return CHC_OK;
}

static int
pipe_write(void *ud, const void *data, size_t len, chc_error *error)
{
    Pipe *pipe = ud;

    CHECK(len <= sizeof(pipe->written) - pipe->nwritten);
    memcpy(pipe->written + pipe->nwritten, data, len);
    pipe->nwritten += len;
    return CHC_OK;
}

void
pipe_open(Pipe *pipe, const void *data, size_t len, size_t max_piece)
{
    *pipe = (Pipe){.data = data, .len = len, .max_piece = max_piece, .io = {pipe_read, pipe_write, pipe}};
    pipe->wire = chc_input_from_io(&allocator, &pipe->io);
    pipe->frames = (chc_frame_source){&pipe->wire, &codec};
    pipe->unframed = chc_input_from_frames(&allocator, &pipe->frames);
}

void
pipe_close(Pipe *pipe)
{
    chc_input_free(&pipe->wire);
    chc_input_free(&pipe->unframed);
}
