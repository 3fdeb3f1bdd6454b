/*
 * test_frame.c: frames and their checksum.
 */
#include <stdlib.h>

#include "check.h"
#include "native/cityhash.h"
#include "support.h"

#define PAYLOAD_AT 25

/* Reads len bytes from frames, and checks them against `expected` unless that is NULL. */
static int
unframe(const uint8_t *frames, size_t frames_len, const void *expected, size_t len)
{
    Pipe pipe;
    uint8_t *got;

    pipe_open(&pipe, frames, frames_len, 1 + random_below(frames_len + 1));

    int status = chc_take(&pipe.unframed, len, 1, &got, &err);

    if (status == CHC_OK && expected != NULL)
        CHECK(memcmp(got, expected, len) == 0 && chc_input_available(&pipe.unframed) == 0);
    pipe_close(&pipe);
    return status;
}

static void
check_server_frame(const uint8_t *frame, size_t len)
{
    static uint8_t pattern[65535];
    size_t plain_len = chc_load32(frame + 21);
    uint64_t lo, hi;

    CHECK(plain_len <= sizeof(pattern));
    for (size_t i = 0; i < plain_len; i++)
        pattern[i] = (uint8_t) ((i * i * 7 + i + 3) % 251);
    chc_cityhash128(frame + 16, len - 16, &lo, &hi);
    CHECK(lo == chc_load64(frame) && hi == chc_load64(frame + 8));
    CHECK(unframe(frame, len, pattern, plain_len) == (codec.lz4.decompress != NULL ? CHC_OK : CHC_ERR_USAGE));
}

TEST(frames_from_the_server)
{
    CHECK(for_each_capture("server_frames.txt", check_server_frame) == 21);
}

TEST(hash_reads_every_byte_and_no_other)
{
    for (size_t len = 1; len < 300; len++)
    {
        uint8_t *bytes = calloc(len, 1);
        uint64_t lo, hi, other_lo, other_hi;

        chc_cityhash128(bytes, len, &lo, &hi);
        for (size_t at = 0; at < len; at++)
        {
            bytes[at] = 1;
            chc_cityhash128(bytes, len, &other_lo, &other_hi);
            bytes[at] = 0;
            CHECK(lo != other_lo && hi != other_hi);
        }
        free(bytes);
    }
}

TEST(data_is_cut_into_chunks_and_comes_back)
{
    static const uint8_t method_bytes[] = {0x02, 0x82, 0x90};
    static const size_t sizes[] = {1, 2, 1000, 65534, 65535, 65536, 131070, 131071, 200000};

    for (size_t round = 0; round < 5 * CHC_LENGTHOF(sizes); round++)
    {
        chc_output plain = new_output(), frames = new_output();
        chc_compression compression = random_compression();
        size_t len = sizes[round % CHC_LENGTHOF(sizes)];
        size_t at = 0;

        put_random_bytes(&plain, len);
        CHECK(chc_write_frames(&frames, &codec, compression, plain.chunk->data, len, &err) == CHC_OK);
        for (size_t left = len; left > 0; at += 16 + chc_load32(frames.chunk->data + at + 17))
        {
            size_t chunk = left < 65535 ? left : 65535;

            CHECK(frames.chunk->data[at + 16] == method_bytes[compression]);
            CHECK(chc_load32(frames.chunk->data + at + 21) == chunk);
            left -= chunk;
        }
        CHECK(at == frames.len);
        CHECK(unframe(frames.chunk->data, frames.len, plain.chunk->data, len) == CHC_OK);
        chc_output_free(&plain);
        chc_output_free(&frames);
    }
}

TEST(every_flipped_bit_and_every_cut_is_noticed)
{
    for (int round = 0; round < 6; round++)
    {
        chc_output plain = new_output(), frames = new_output();

        put_random_bytes(&plain, 100);
        CHECK(chc_write_frames(&frames, &codec, random_compression(), plain.chunk->data, 100, &err) == CHC_OK);
        for (size_t bit = 0; bit < 8 * frames.len; bit++)
        {
            frames.chunk->data[bit / 8] ^= 1 << bit % 8;

            int status = unframe(frames.chunk->data, frames.len, NULL, 100);

            CHECK(status == CHC_ERR_PROTOCOL || (status == CHC_ERR_IO && bit / 8 >= 17 && bit / 8 < 21));
            frames.chunk->data[bit / 8] ^= 1 << bit % 8;
            CHECK(unframe(frames.chunk->data, bit / 8, NULL, 100) == CHC_ERR_IO);
        }
        CHECK(heap.largest < 100000);
        chc_output_free(&plain);
        chc_output_free(&frames);
    }
}

/* A frame with a right checksum, whatever else it claims. */
static int
unframe_claim(uint8_t method, uint32_t frame_size, uint32_t plain_len)
{
    uint8_t frame[PAYLOAD_AT + 8] = {[16] = method};
    uint64_t hash[2];

    memcpy(frame + 17, &frame_size, 4);
    memcpy(frame + 21, &plain_len, 4);
    chc_cityhash128(frame + 16, sizeof(frame) - 16, &hash[0], &hash[1]);
    memcpy(frame, hash, 16);
    return unframe(frame, sizeof(frame), NULL, 1);
}

TEST(false_sizes_are_refused_before_memory_is_taken)
{
    const uint32_t gib = 1 << 30;

    CHECK(unframe_claim(0x02, 17, 8) == CHC_OK);
    CHECK(unframe_claim(0x02, 17, 7) == CHC_ERR_PROTOCOL);
    CHECK(unframe_claim(0x02, 17, 9) == CHC_ERR_PROTOCOL);
    CHECK(unframe_claim(0x02, 8, 0) == CHC_ERR_PROTOCOL);
    CHECK(unframe_claim(0x03, 17, 8) == CHC_ERR_PROTOCOL && strstr(err.message, "0x03") != NULL);
    CHECK(unframe_claim(0x82, gib + 1, 8) == CHC_ERR_PROTOCOL && strstr(err.message, "1 GiB") != NULL);
    CHECK(unframe_claim(0x90, gib, gib + 1) == CHC_ERR_PROTOCOL && strstr(err.message, "1 GiB") != NULL);
    CHECK(unframe_claim(0x82, 17, gib) == CHC_ERR_PROTOCOL);
    CHECK(unframe_claim(0x90, 17, gib) == CHC_ERR_PROTOCOL);
    CHECK(unframe_claim(0x82, gib, gib) == CHC_ERR_IO);
    CHECK(heap.largest < 100000);
}

TEST(the_most_compressible_data_is_accepted)
{
    static const uint8_t zeros[65535];

    for (int round = 0; round < 12; round++)
    {
        chc_output frames = new_output();

        CHECK(chc_write_frames(&frames, &codec, random_compression(), zeros, sizeof(zeros), &err) == CHC_OK);
        CHECK(unframe(frames.chunk->data, frames.len, zeros, sizeof(zeros)) == CHC_OK);
        chc_output_free(&frames);
    }
}

/* A codec that inverts each byte, and notes the room that it was given. */
static int
invert_out(void *ud, const void *src, size_t src_len, void *dst, size_t dst_len, chc_error *error)
{
    CHECK(ud != NULL);
    for (size_t i = 0; i < src_len; i++)
        ((uint8_t *) dst)[i] = ~((const uint8_t *) src)[i];
    return CHC_OK;
}

static int
invert_in(void *ud, const void *src, size_t src_len, void *dst, size_t dst_cap, size_t *dst_len, chc_error *error)
{
    *(size_t *) ud = dst_cap;
    *dst_len = src_len;
    return invert_out(ud, src, src_len, dst, src_len, error);
}

static size_t
bound_of_twice(void *ud, size_t src_len)
{
    return 2 * src_len;
}

TEST(a_custom_codec)
{
    static const uint8_t plain[1000] = {1};
    chc_output frames = new_output();
    size_t room = 0;

    codec = (chc_codec){.ud = &room, .zstd = {.compress = invert_in, .decompress = invert_out}};
    CHECK(chc_write_frames(&frames, &codec, CHC_COMP_ZSTD, plain, 1000, &err) == CHC_OK);
    CHECK(room == 1000 + 256 + 1000 / 255 && frames.chunk->data[PAYLOAD_AT] == 0xfe);
    CHECK(unframe(frames.chunk->data, frames.len, plain, 1000) == CHC_OK);

    codec.zstd.bound = bound_of_twice;
    CHECK(chc_write_frames(&frames, &codec, CHC_COMP_ZSTD, plain, 1000, &err) == CHC_OK && room == 2000);

    CHECK(chc_write_frames(&frames, &codec, CHC_COMP_LZ4, plain, 1000, &err) == CHC_ERR_USAGE);
    CHECK(chc_write_frames(&frames, NULL, CHC_COMP_ZSTD, plain, 1000, &err) == CHC_ERR_USAGE);
    CHECK(chc_write_frames(&frames, NULL, CHC_COMP_NONE, plain, 1000, &err) == CHC_OK);
    chc_output_free(&frames);
}

TEST(buffers_are_reused)
{
    chc_output plain = new_output(), frames = new_output();
    Pipe pipe;
    long calls = 0;

    put_random_bytes(&plain, 150000);
    for (int block = 0; block < 20; block++)
        CHECK(chc_write_frames(&frames, &codec, random_compression(), plain.chunk->data, plain.len, &err) == CHC_OK);
    pipe_open(&pipe, frames.chunk->data, frames.len, 100000);
    for (int block = 0; block < 20; block++)
    {
        if (block == 10)
            calls = heap.calls;
        CHECK(chc_take(&pipe.unframed, plain.len, 1, NULL, &err) == CHC_OK);
        chc_input_release(&pipe.unframed);
    }
    CHECK(heap.calls == calls);
    pipe_close(&pipe);
    chc_output_free(&plain);
    chc_output_free(&frames);
}
