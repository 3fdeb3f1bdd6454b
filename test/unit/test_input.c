/*
 * test_input.c: varints, strings, and the promise that bytes stay where they were taken.
 */
#include "check.h"
#include "support.h"

static int
read_varint(const void *bytes, size_t len, uint64_t *value)
{
    Pipe pipe;

    pipe_open(&pipe, bytes, len, 1);

    int status = chc_take_varint(&pipe.wire, value, &err);

    pipe_close(&pipe);
    return status;
}

TEST(varints)
{
    uint64_t value;

    CHECK(read_varint("\xac\x02", 2, &value) == CHC_OK && value == 300);
    CHECK(read_varint("\xac", 1, &value) == CHC_ERR_IO);
    CHECK(read_varint("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10, &value) == CHC_OK && value == UINT64_MAX);
    CHECK(read_varint("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10, &value) == CHC_ERR_PROTOCOL);
    CHECK(read_varint("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00", 11, &value) == CHC_ERR_PROTOCOL);
    for (int bits = 0; bits < 64; bits++)
    {
        for (uint64_t written = (UINT64_C(1) << bits) - 1; written <= UINT64_C(1) << bits; written++)
        {
            chc_output out = new_output();

            chc_put_varint(&out, written);
            CHECK(read_varint(out.chunk->data, out.len, &value) == CHC_OK && value == written);
            chc_output_free(&out);
        }
    }
}

TEST(taken_bytes_stay_put_until_released)
{
    chc_output stream = new_output();
    Pipe pipe;
    size_t at = 0;

    put_random_bytes(&stream, 1000000);
    pipe_open(&pipe, stream.chunk->data, stream.len, 50000);
    for (int round = 0; round < 5; round++)
    {
        uint8_t *pieces[20];
        size_t lens[20];

        for (int i = 0; i < 20; i++)
        {
            lens[i] = 1 + random_below(10000);
            CHECK(chc_take(&pipe.wire, lens[i], 1, &pieces[i], &err) == CHC_OK);
        }
        for (int i = 0; i < 20; at += lens[i++])
            CHECK(memcmp(pieces[i], stream.chunk->data + at, lens[i]) == 0);
        chc_input_release(&pipe.wire);
    }
    pipe_close(&pipe);
    chc_output_free(&stream);
}

TEST(claimed_sizes_take_no_memory)
{
    Pipe pipe;
    chc_bytes string;

    pipe_open(&pipe, "\xff\xff\xff\x7f", 4, 4);
    CHECK(chc_take(&pipe.wire, UINT64_MAX, 8, NULL, &err) == CHC_ERR_LIMIT);
    CHECK(chc_take(&pipe.wire, UINT64_C(1) << 32, 1, NULL, &err) == CHC_ERR_LIMIT);
    CHECK(chc_take(&pipe.wire, UINT64_C(1) << 31, 1, NULL, &err) == CHC_ERR_IO);
    CHECK(chc_take_string(&pipe.wire, &string, &err) == CHC_ERR_LIMIT);
    CHECK(heap.largest < 100000);
    pipe_close(&pipe);
}

/* As when the server's log lines come faster than they are read, so that no read ends where a packet does. */
TEST(a_backlog_of_small_packets_does_not_grow_the_buffer)
{
    static const uint8_t stream[4000000];
    Pipe pipe;

    pipe_open(&pipe, stream, sizeof(stream), SIZE_MAX);
    for (size_t at = 0; at + 1001 <= sizeof(stream); at += 1001)
    {
        CHECK(chc_take(&pipe.wire, 1, 1, NULL, &err) == CHC_OK && chc_take(&pipe.wire, 1000, 1, NULL, &err) == CHC_OK);
        chc_input_release(&pipe.wire);
    }
    CHECK(heap.largest < 200000);
    pipe_close(&pipe);
}
