/*
 * test_client.c: the client against scripted replies. What it sends is judged by a real server, in test/integration.
 */
#include "check.h"
#include "model.h"
#include "native/packet.h"
#include "support.h"

static chc_output script, expected, got;
static chc_client client;
static Pipe connection;
static int log_lines;

static void
start(void)
{
    script = new_output();
    expected = new_output();
    got = new_output();
    put_hello(&script, 27, 1, CHC_REVISION + 20);
}

static void
finish(void)
{
    chc_client_free(&client);
    chc_output_free(&script);
    chc_output_free(&expected);
    chc_output_free(&got);
}

/* Frees the block. Frames end anywhere, and each has a method of its own. */
static void
put_framed(uint64_t kind, chc_output *block)
{
    chc_put_varint(&script, kind);
    chc_put_string(&script, "");
    for (size_t at = 0, len; at < block->len; at += len)
    {
        len = 1 + random_below(block->len - at);
        CHECK(chc_write_frames(&script, &codec, random_compression(), block->chunk->data + at, len, &err) == CHC_OK);
    }
    chc_output_free(block);
}

static void
put_rows(uint64_t kind, size_t nrows)
{
    chc_output block = new_output();

    put_random_block(&block, nrows, kind == CHC_SERVER_DATA ? &expected : &got);
    put_framed(kind, &block);
}

static void
put_result(size_t max_rows)
{
    chc_output empty = new_output();
    size_t total = 0;

    put_rows(CHC_SERVER_DATA, 0);
    for (int i = 0; i < 3; i++)
    {
        size_t nrows = 1 + random_below(max_rows);

        total += nrows;
        chc_put(&script, "\x03\x01\x02\x03\x04\x05\x06\x07", 8); /* progress */
        put_rows(CHC_SERVER_DATA, nrows);
        put_log(&script, "String");
    }
    put_rows(CHC_SERVER_TOTALS, 1);
    chc_put_varint(&script, CHC_SERVER_PROFILE_INFO);
    chc_put_varint(&script, total);
    chc_put(&script, "\x01\x01\x00\x01\x01", 5);
    chc_put_block_start(&empty, 0, 0);
    put_framed(CHC_SERVER_DATA, &empty);
    chc_put_varint(&script, CHC_SERVER_END_OF_STREAM);
}

static int
log_in(size_t len)
{
    chc_client_free(&client);
    pipe_open(&connection, script.chunk->data, len, (size_t) 1 << random_below(17));
    chc_client_init(&client, &allocator, connection.io, &codec, random_compression());
    return chc_client_login(&client, &(chc_login){"db", "user", "password"}, &err);
}

/* Plays the first len bytes of the script, and leaves the rows in `got`. */
static int
play(size_t len)
{
    chc_packet packet;

    chc_output_clear(&got);
    log_lines = 0;
    CHC_TRY(log_in(len));
    CHC_TRY(chc_client_send_query(&client, &(chc_query){.id = "", .sql = "SELECT"}, &err));
    do
    {
        CHC_TRY(chc_client_receive(&client, &packet, &err));
        if (packet.kind == CHC_PACKET_ROWS)
            list_values(&packet.block, &got);
        if (packet.kind == CHC_PACKET_LOG && packet.block.nrows > 0)
            log_lines += bytes_are(chc_log_line(&packet.block, 0), "hi!");
    } while (packet.kind != CHC_PACKET_END);
    return client.header.ncolumns > 0 ? CHC_OK : CHC_ERR_PROTOCOL; /* a SELECT's caller expects a header */
}

TEST(a_result_among_other_packets)
{
    for (int round = 0; round < 30; round++)
    {
        start();
        put_result(1000);
        CHECK(play(script.len) == CHC_OK && same_bytes(&got, &expected) && log_lines == 3);
        CHECK(client.progress.read_rows == 3 && client.progress.total_bytes == 12 && client.progress.elapsed_ns == 21);
        finish();
    }
}

TEST(a_cut_or_damaged_stream_gives_the_right_rows_or_an_error)
{
    start();
    put_result(2);
    for (size_t at = 0; at < script.len; at++)
    {
        uint8_t flip = 1 << random_below(8);

        CHECK(play(at) == CHC_ERR_IO);
        script.chunk->data[at] ^= flip;
        CHECK(play(script.len) != CHC_OK || same_bytes(&got, &expected));
        script.chunk->data[at] ^= flip;
    }
    finish();
}

/* No checksum covers a packet's type, and one flipped bit turns rows into the end of the stream. */
TEST(rows_cannot_be_lost_to_a_damaged_packet_type)
{
    start();
    put_result(2);
    for (size_t at = 0; at < script.len; at++)
    {
        if (script.chunk->data[at] != CHC_SERVER_DATA)
            continue;
        for (int kind = 2; kind <= CHC_SERVER_TIMEZONE_UPDATE; kind++)
        {
            script.chunk->data[at] = (uint8_t) kind;
            CHECK(play(script.len) != CHC_OK || same_bytes(&got, &expected));
        }
        script.chunk->data[at] = CHC_SERVER_DATA;
    }
    finish();
}

TEST(each_allocation_may_fail)
{
    start();
    put_result(1000);
    CHECK(play(script.len) == CHC_OK); /* grows `got`, which shares the allocator */

    long failures = 0;

    for (;; failures++)
    {
        heap.fail_at = heap.calls + failures + 1;

        int status = play(script.len);

        if (heap.calls < heap.fail_at)
            break;
        CHECK(status == CHC_ERR_OOM);
    }
    CHECK(failures > 5 && same_bytes(&got, &expected));
    finish();
}

TEST(an_exception_ends_the_result)
{
    start();
    put_rows(CHC_SERVER_DATA, 0);
    put_rows(CHC_SERVER_DATA, 5);
    chc_put(&script, "\x02\xf1\x00\x00\x00", 5);
    chc_put_string(&script, "DB::Exception");
    chc_put_string(&script, "out of memory");
    chc_put(&script, "\x00\x00", 2);
    CHECK(play(script.len) == CHC_ERR_SERVER);
    CHECK(client.exception.code == 241 && bytes_are(client.exception.message, "out of memory"));
    finish();
}

static void
put_one_column(const char *type, size_t nrows, const char *data)
{
    chc_output block = new_output();

    put_block_head(&block, 1, nrows);
    put_column_head(&block, type);
    chc_put(&block, data, strlen(data));
    put_framed(CHC_SERVER_DATA, &block);
}

static void
check_refused(const char *message)
{
    CHECK(play(script.len) == CHC_ERR_PROTOCOL && strstr(err.message, message) != NULL);
    finish();
}

TEST(blocks_must_agree_with_their_header)
{
    start();
    put_one_column("Int8", 1, "a");
    check_refused("before their header");

    start();
    put_one_column("Int16", 0, "");
    put_one_column("Int8", 1, "a");
    check_refused("changes its type");

    start();
    put_rows(CHC_SERVER_DATA, 0);
    put_one_column("Int16", 1, "ab");
    check_refused("1 columns, not 8");
}

TEST(a_log_must_have_text)
{
    start();
    put_log(&script, "UInt32");
    check_refused("no text");
}

TEST(other_servers_are_named)
{
    start();
    chc_output_clear(&script);
    put_hello(&script, 18, 16, 54412);
    CHECK(log_in(script.len) == CHC_ERR_UNSUPPORTED && strstr(err.message, "18.16 is too old") != NULL);
    chc_output_clear(&script);
    put_hello(&script, 26, 2, CHC_REVISION);
    CHECK(log_in(script.len) == CHC_ERR_UNSUPPORTED && strstr(err.message, "26.3 or later") != NULL);
    chc_output_clear(&script);
    put_hello(&script, 26, 3, CHC_REVISION - 1);
    CHECK(log_in(script.len) == CHC_ERR_UNSUPPORTED && strstr(err.message, "revision 54463") != NULL);
    chc_output_clear(&script);
    put_hello(&script, 26, 3, CHC_REVISION);
    CHECK(log_in(script.len) == CHC_OK);
    chc_output_clear(&script);
    chc_put(&script, "HTTP/1.1 400", 12);
    check_refused("speaks HTTP");
}

TEST(ping_and_cancel)
{
    start();
    chc_put_varint(&script, CHC_SERVER_PONG);
    chc_put_varint(&script, CHC_SERVER_END_OF_STREAM);
    CHECK(log_in(script.len) == CHC_OK);
    connection.nwritten = 0;
    CHECK(chc_client_ping(&client, &err) == CHC_OK);
    CHECK(chc_client_ping(&client, &err) == CHC_ERR_PROTOCOL);
    CHECK(chc_client_send_cancel(&client, &err) == CHC_OK);
    CHECK(connection.nwritten == 3 && memcmp(connection.written, "\x04\x04\x03", 3) == 0);
    finish();
}
