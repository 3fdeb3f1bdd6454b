/*
 * fuzz_packets.c: a session of a login, and then queries and pings in turn. Its packets come in an order that callers
 * can rely on, and are the same whole and in pieces.
 *
 * An input is a byte for the size of reads, a byte for the allocation to fail, a byte that says how to frame, and what
 * the server sends. In that, whatever stands between two FRAME_MARKs is put in frames.
 */
#include "harness.h"
#include "model.h"
#include "native/packet.h"
#include "walk.h"

#define FRAME_MARK "|||"
#define MARK_LEN (sizeof(FRAME_MARK) - 1)

typedef struct Session
{
    Pipe pipe;
    chc_client client;
    uint64_t digest;
} Session;

static void
put_wire(chc_output *wire, chc_bytes script, uint8_t how)
{
    chc_compression compression = how % 2 == 0 ? CHC_COMP_NONE : CHC_COMP_LZ4;
    size_t frame_len = how < 128 ? CHC_COMPRESS_MAX_CHUNK : how - 120;
    const char *at = script.data, *end = at + script.len;

    for (bool is_framed = false; at < end; is_framed = !is_framed)
    {
        const char *mark = memmem(at, (size_t) (end - at), FRAME_MARK, MARK_LEN);

        for (size_t left = (size_t) ((mark != NULL ? mark : end) - at), len; left > 0; left -= len, at += len)
        {
            len = left < frame_len ? left : frame_len;
            if (is_framed)
                CHECK(chc_write_frames(wire, &codec, compression, at, len, &err) == CHC_OK);
            else
                chc_put(wire, at, len);
        }
        at += mark != NULL ? MARK_LEN : 0;
    }
}

static void
check_packet(Session *session, const chc_packet *packet)
{
    const chc_block *header = &session->client.header, *block = &packet->block;

    if (packet->kind == CHC_PACKET_HEADER || packet->kind == CHC_PACKET_ROWS)
    {
        CHECK((block->nrows > 0) == (packet->kind == CHC_PACKET_ROWS));
        CHECK(block->ncolumns > 0 && block->ncolumns == header->ncolumns);
        for (size_t i = 0; i < block->ncolumns; i++)
            CHECK(block->columns[i].type == header->columns[i].type);
    }
    if (packet->kind == CHC_PACKET_HEADER || packet->kind == CHC_PACKET_ROWS || packet->kind == CHC_PACKET_LOG)
        session->digest = digest_number(session->digest, walk_block(block));
    for (size_t row = 0; packet->kind == CHC_PACKET_LOG && row < block->nrows; row++)
        session->digest = digest_bytes(session->digest, chc_log_line(block, row));
    session->digest = digest_number(session->digest, packet->kind);
}

static int
run_query(Session *session)
{
    chc_client *client = &session->client;
    chc_query query = {.id = "", .sql = "SELECT", .settings = &(chc_setting){"a", "b", 0}, .nsettings = 1};
    chc_packet packet;
    uint64_t header = 0, nrows = 0;
    int nheaders = 0;

    session->pipe.nwritten = 0;
    CHC_TRY(COUNTED(chc_client_send_query(client, &query, &err)));
    do
    {
        CHC_TRY(COUNTED(chc_client_receive(client, &packet, &err)));
        check_packet(session, &packet);
        if (packet.kind == CHC_PACKET_HEADER)
        {
            CHECK(nheaders++ == 0);
            header = walk_block(&client->header);
        }
        nrows += packet.kind == CHC_PACKET_ROWS ? packet.block.nrows : 0;
    } while (packet.kind != CHC_PACKET_END);
    CHECK(nrows == client->rows_received);
    CHECK(nheaders == 0 || walk_block(&client->header) == header); /* it has outlived the buffer that it came in */
    session->digest = digest_bytes(session->digest, (chc_bytes){(char *) &client->progress, sizeof(chc_progress)});
    return CHC_OK;
}

/* Ends in a failure, if only that of the end of the stream. */
static int
converse(Session *session)
{
    CHC_TRY(COUNTED(chc_client_login(&session->client, &(chc_login){"db", "user", "password"}, &err)));
    for (;;)
    {
        CHC_TRY(run_query(session));
        if (!chc_client_has_input(&session->client))
            chc_client_trim(&session->client, 0);
        CHC_TRY(COUNTED(chc_client_ping(&session->client, &err)));
    }
}

/* Gives a digest of the session, or false if an allocation was made to fail. */
static bool
play(chc_bytes script, const chc_output *wire, size_t max_piece, size_t failing, uint64_t *digest)
{
    /* Without ZSTD, whose ratio would swamp the budget. fuzz_frames.c covers it. */
    const chc_codec lz4_only = {.lz4 = codec.lz4};
    Session session = {};

    pipe_open(&session.pipe, wire->chunk->data, wire->len, max_piece);
    start_meter(budget_for_blocks(script), script.len, NULL);
    fail_allocation(failing);
    chc_client_init(&session.client, &metered, session.pipe.io, &lz4_only, CHC_COMP_NONE);

    int status = converse(&session);

    *digest = digest_bytes(digest_number(session.digest, (uint64_t) status), bytes_of(err.message));
    if (status == CHC_ERR_SERVER)
        *digest = digest_bytes(*digest, session.client.exception.message);
    chc_client_free(&session.client);
    return !stop_meter();
}

void
run_target(chc_bytes input)
{
    size_t max_piece = 1 + take_option(&input);
    size_t failing = take_option(&input);
    uint8_t how = take_option(&input);
    chc_output wire = new_output();
    uint64_t whole, split;

    put_wire(&wire, input, how);
    CHECK(play(input, &wire, SIZE_MAX, 0, &whole));
    CHECK(!play(input, &wire, max_piece, failing, &split) || split == whole);
    chc_output_free(&wire);
}

static void
put_framed(chc_output *script, uint8_t kind, const chc_output *block)
{
    chc_put(script, (uint8_t[]){kind, 0}, 2);
    chc_put(script, FRAME_MARK, MARK_LEN);
    chc_put_output(script, block);
    chc_put(script, FRAME_MARK, MARK_LEN);
}

/* A whole result with these rows, a ping, and a query that fails. */
static void
save_session(const uint8_t *rows, size_t len)
{
    static const chc_bytes others = CHC_BYTES("\x03\1\2\3\4\5\6\7\x11\3UTC\x0b\0\1c\x0e\0\0\0\0");
    static const chc_bytes ending = CHC_BYTES("\1\1\0\1\1\x05\x04\x02\xf1\0\0\0\1E\2no\0\0");
    chc_output script = new_output(), header = new_output(), data = new_output();
    chc_input in = chc_input_from_bytes((chc_bytes){(const char *) rows, len});
    chc_arena arena = {.allocator = &allocator};
    chc_block block;

    CHECK(chc_read_block(&in, NULL, &arena, &block, &err) == CHC_OK);
    chc_put(&data, rows, len);
    put_block_head(&header, block.ncolumns, 0);
    for (size_t i = 0; i < block.ncolumns; i++)
        chc_put_column_start(&header, bytes_of("c"), block.columns[i].type->name);
    put_hello(&script, 26, 3, CHC_REVISION);
    put_framed(&script, CHC_SERVER_DATA, &header);
    chc_put(&script, others.data, others.len);
    put_framed(&script, CHC_SERVER_DATA, &data);
    put_log(&script, "String");
    put_framed(&script, CHC_SERVER_TOTALS, &header);
    chc_put_varint(&script, CHC_SERVER_PROFILE_INFO);
    chc_put_varint(&script, block.nrows);
    chc_put(&script, ending.data, ending.len);
    save_seed((chc_bytes) CHC_BYTES("\x10\0\1"), contents(&script));
    chc_arena_free(&arena);
    chc_output_free(&script);
    chc_output_free(&header);
    chc_output_free(&data);
}

static void
save_log(const char *type)
{
    chc_output script = new_output();

    put_hello(&script, 26, 3, CHC_REVISION);
    put_log(&script, type);
    save_seed((chc_bytes) CHC_BYTES("\x10\0\1"), contents(&script));
    chc_output_free(&script);
}

void
make_seeds(void)
{
    static const uint8_t smallest[] = "\0\1\1\1c\4Int8\0\7";

    save_log("String");
    save_log("UInt32");
    save_session(smallest, sizeof(smallest) - 1);
    for_each_capture("server_blocks.txt", save_session);
}
