/*
 * fuzz_frames.c: a stream of frames gives what the libraries alone make of it, and what is framed comes back.
 *
 * An input is a byte for the size of reads, a byte that says what to frame, and a stream. Its checksums are put right,
 * but for those that start with a zero.
 */
#include <lz4.h>
#include <zstd.h>

#include "harness.h"
#include "native/cityhash.h"

enum
{
    METHOD_AT = 16,
    FRAME_SIZE_AT = 17,
    PLAIN_SIZE_AT = 21,
    PAYLOAD_AT = 25,
};

/* A ZSTD block of 4 bytes can repeat a byte 128 Ki times. In LZ4, each further byte of a length adds 255. */
static size_t
largest_ratio(uint8_t method)
{
    return method == 0x90 ? 32768 : method == 0x82 ? 255 : 1;
}

static bool
decompress(const uint8_t *frame, size_t len, chc_output *plain)
{
    const char *payload = (const char *) frame + PAYLOAD_AT;
    size_t stated = chc_load32(frame + PLAIN_SIZE_AT);
    size_t made = SIZE_MAX;

    if (stated > len * largest_ratio(frame[METHOD_AT]))
        return false;

    char *into = (char *) chc_output_reserve(plain, stated);

    if (frame[METHOD_AT] == 0x90)
        made = ZSTD_decompress(into, stated, payload, len);
    if (frame[METHOD_AT] == 0x82)
        made = (size_t) LZ4_decompress_safe(payload, into, (int) len, (int) stated);
    if (frame[METHOD_AT] == 0x02 && len == stated)
        memcpy(into, payload, made = len);
    plain->len += made == stated ? made : 0;
    return made == stated;
}

/* Seals frames and adds their contents to plain, up to the first bad one. Returns the largest ratio of their methods.
 */
static size_t
seal_and_open(chc_output *wire, chc_output *plain)
{
    size_t ratio = 1;

    for (size_t at = 0, len; at + PAYLOAD_AT <= wire->len; at += len)
    {
        uint8_t *frame = wire->chunk->data + at;
        uint64_t hash[2];

        len = METHOD_AT + (size_t) chc_load32(frame + FRAME_SIZE_AT);
        if (len < PAYLOAD_AT || len > wire->len - at)
            break;
        chc_cityhash128(frame + METHOD_AT, len - METHOD_AT, &hash[0], &hash[1]);
        if (frame[0] != 0)
            memcpy(frame, hash, sizeof(hash));
        if (memcmp(frame, hash, sizeof(hash)) != 0)
            break;
        if (largest_ratio(frame[METHOD_AT]) > ratio)
            ratio = largest_ratio(frame[METHOD_AT]);
        if (!decompress(frame, len - PAYLOAD_AT, plain))
            break;
    }
    return ratio;
}

static void
check_next(chc_input *in, const uint8_t *expected, size_t len)
{
    uint8_t *got;

    CHECK(COUNTED(chc_take(in, len, 1, &got, &err)) == CHC_OK);
    CHECK(len == 0 || memcmp(got, expected, len) == 0);
}

/* The stream must give exactly these bytes, and then fail. Returns how. */
static int
check_stream(const chc_output *wire, size_t max_piece, size_t ratio, const chc_output *plain)
{
    size_t half = plain->len / 2;
    Pipe pipe;

    pipe_open(&pipe, wire->chunk->data, wire->len, max_piece);
    pipe.wire.allocator = pipe.unframed.allocator = &metered;
    start_meter((Budget){.memory = 4 * (ratio + 1), .calls = 16}, wire->len, &pipe);
    check_next(&pipe.unframed, plain->chunk->data, half);
    check_next(&pipe.unframed, plain->chunk->data + half, plain->len - half);

    int status = COUNTED(chc_input_need(&pipe.unframed, 1, &err));

    CHECK(status == CHC_ERR_IO || status == CHC_ERR_PROTOCOL);
    pipe_close(&pipe);
    stop_meter();
    return status;
}

/* A few values of `how` repeat the bytes until they need a second frame. */
static void
check_round_trip(chc_bytes bytes, uint8_t how)
{
    chc_output plain = new_output(), wire = new_output();

    do
        chc_put(&plain, bytes.data, bytes.len);
    while (how > 252 && bytes.len > 100 && plain.len <= CHC_COMPRESS_MAX_CHUNK);
    CHECK(chc_write_frames(&wire, &codec, (chc_compression) (how % 3), plain.chunk->data, plain.len, &err) == CHC_OK);
    CHECK(check_stream(&wire, SIZE_MAX, 1 + plain.len / (wire.len + 1), &plain) == CHC_ERR_IO);
    chc_output_free(&plain);
    chc_output_free(&wire);
}

void
run_target(chc_bytes input)
{
    size_t max_piece = 1 + take_option(&input);
    uint8_t how = take_option(&input);
    chc_output wire = new_output(), plain = new_output();

    chc_put(&wire, input.data, input.len);

    size_t ratio = seal_and_open(&wire, &plain);

    CHECK(check_stream(&wire, SIZE_MAX, ratio, &plain) == check_stream(&wire, max_piece, ratio, &plain));
    chc_output_free(&wire);
    chc_output_free(&plain);
    check_round_trip(input, how);
}

static void
save_frames(const uint8_t *frames, size_t len)
{
    save_seed((chc_bytes) CHC_BYTES("\x10\x01"), (chc_bytes){(const char *) frames, len});
}

void
make_seeds(void)
{
    for_each_capture("server_frames.txt", save_frames);
    for (int seed = 0; seed < 12; seed++)
    {
        chc_output plain = new_output(), wire = new_output();

        put_random_bytes(&plain, 1 + random_below(300));
        chc_put_zeros(&plain, seed % 4 == 0 ? 5000 : 0);
        for (int frames = 0; frames <= seed % 3; frames++)
            CHECK(chc_write_frames(&wire, &codec, random_compression(), plain.chunk->data, plain.len, &err) == CHC_OK);
        save_frames(wire.chunk->data, wire.len);
        chc_output_free(&plain);
        chc_output_free(&wire);
    }
}
