/*
 * packet.c: read the packets that a server sends.
 */
#include "native/packet.h"

#include <inttypes.h>

#define MAX_PASSWORD_RULES 256 /* the server's own limit */
#define LOG_TEXT_COLUMN 7

/* Some older releases speak the protocol, but their FINAL can give rows that another partition has replaced. */
#define OLDEST_MAJOR 26
#define OLDEST_MINOR 3

/* Passes over the fields that a layout lists: s for a string, v for a varint, 1 or 8 for that many bytes. */
static int
skip_fields(chc_input *in, const char *layout, chc_error *err)
{
    chc_bytes string;
    uint64_t number;

    for (; *layout != '\0'; layout++)
    {
        if (*layout == 's')
            CHC_TRY(chc_take_string(in, &string, err));
        else if (*layout == 'v')
            CHC_TRY(chc_take_varint(in, &number, err));
        else
            CHC_TRY(chc_take(in, (uint64_t) (*layout - '0'), 1, NULL, err));
    }
    return CHC_OK;
}

static int
read_exception(chc_client *client, chc_error *err)
{
    uint8_t *code;

    CHC_TRY(chc_take(&client->wire, 1, sizeof(int32_t), &code, err));
    client->exception.code = (int32_t) chc_load32(code);
    CHC_TRY(skip_fields(&client->wire, "s", err)); /* class */
    CHC_TRY(chc_take_string(&client->wire, &client->exception.message, err));
    CHC_TRY(skip_fields(&client->wire, "s1", err)); /* stack trace; a flag that is always 0 */
    return chc_fail(err, CHC_ERR_SERVER, "server exception with code %d", client->exception.code);
}

/* Any reply may be an exception. */
static int
start_packet(chc_client *client, uint64_t *kind, chc_error *err)
{
    chc_input_release(&client->wire);
    chc_input_release(&client->unframed);
    chc_arena_reset(&client->block_arena);
    CHC_TRY(chc_take_varint(&client->wire, kind, err));
    return *kind == CHC_SERVER_EXCEPTION ? read_exception(client, err) : CHC_OK;
}

static int
unexpected(uint64_t kind, chc_error *err)
{
    return chc_fail(err, CHC_ERR_PROTOCOL, "unexpected packet of type %" PRIu64, kind);
}

static int
check_version(const chc_version *version, uint64_t revision, chc_error *err)
{
    if (version->major < OLDEST_MAJOR || (version->major == OLDEST_MAJOR && version->minor < OLDEST_MINOR))
        return chc_fail(err, CHC_ERR_UNSUPPORTED,
                        "ClickHouse %" PRIu64 ".%" PRIu64 " is too old: version %d.%d or later is needed",
                        version->major, version->minor, OLDEST_MAJOR, OLDEST_MINOR);
    if (revision < CHC_REVISION)
        return chc_fail(err, CHC_ERR_UNSUPPORTED, "the server speaks protocol revision %" PRIu64 ", and %d is needed",
                        revision, CHC_REVISION);
    return CHC_OK;
}

int
chc_receive_hello(chc_client *client, chc_error *err)
{
    chc_input *in = &client->wire;
    chc_version *version = &client->version;
    uint64_t kind, revision, nrules;

    CHC_TRY(start_packet(client, &kind, err));
    if (kind == 'H')
        return chc_fail(err, CHC_ERR_PROTOCOL, "the port speaks HTTP, not ClickHouse's native protocol");
    if (kind != CHC_SERVER_HELLO)
        return chc_fail(err, CHC_ERR_PROTOCOL, "the port does not speak ClickHouse's native protocol");
    CHC_TRY(skip_fields(in, "s", err)); /* name */
    CHC_TRY(chc_take_varint(in, &version->major, err));
    CHC_TRY(chc_take_varint(in, &version->minor, err));
    CHC_TRY(chc_take_varint(in, &revision, err));
    CHC_TRY(check_version(version, revision, err));
    CHC_TRY(skip_fields(in, "ss", err)); /* time zone, display name */
    CHC_TRY(chc_take_varint(in, &version->patch, err));
    CHC_TRY(chc_take_varint(in, &nrules, err));
    if (nrules > MAX_PASSWORD_RULES)
        return chc_fail(err, CHC_ERR_PROTOCOL, "too many password rules");
    for (uint64_t i = 0; i < nrules; i++)
        CHC_TRY(skip_fields(in, "ss", err)); /* pattern, message */
    return skip_fields(in, "8", err);        /* nonce */
}

int
chc_receive_pong(chc_client *client, chc_error *err)
{
    uint64_t kind;

    CHC_TRY(start_packet(client, &kind, err));
    return kind == CHC_SERVER_PONG ? CHC_OK : unexpected(kind, err);
}

/* Each packet holds what was added since the last one. */
static int
read_progress(chc_client *client, chc_error *err)
{
    chc_progress *sum = &client->progress;
    uint64_t *fields[] = {&sum->read_rows,    &sum->read_bytes,    &sum->total_rows, &sum->total_bytes,
                          &sum->written_rows, &sum->written_bytes, &sum->elapsed_ns};

    for (size_t i = 0; i < CHC_LENGTHOF(fields); i++)
    {
        uint64_t added;

        CHC_TRY(chc_take_varint(&client->wire, &added, err));
        *fields[i] += added;
    }
    return CHC_OK;
}

static int
read_framed_block(chc_client *client, const chc_block *header, chc_arena *arena, chc_block *block, chc_error *err)
{
    CHC_TRY(skip_fields(&client->wire, "s", err)); /* table name */
    CHC_TRY(chc_read_block(&client->unframed, header, arena, block, err));
    if (chc_input_available(&client->unframed) > 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "frame goes on after the end of its block");
    return CHC_OK;
}

/* Logs and counters are sent without frames. */
static int
read_bare_block(chc_client *client, chc_block *block, chc_error *err)
{
    CHC_TRY(skip_fields(&client->wire, "s", err)); /* table name */
    return chc_read_block(&client->wire, NULL, &client->block_arena, block, err);
}

static int
read_header(chc_client *client, chc_block *block, chc_error *err)
{
    chc_arena_reset(&client->header_arena);
    CHC_TRY(read_framed_block(client, NULL, &client->header_arena, block, err));
    if (block->nrows > 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "rows arrived before their header");
    client->header = *block;
    return CHC_OK;
}

static int
read_log(chc_client *client, chc_block *block, chc_error *err)
{
    CHC_TRY(read_bare_block(client, block, err));
    if (block->ncolumns <= LOG_TEXT_COLUMN || block->columns[LOG_TEXT_COLUMN].type->kind != CHC_STRING)
        return chc_fail(err, CHC_ERR_PROTOCOL, "log packet has no text");
    return CHC_OK;
}

chc_bytes
chc_log_line(const chc_block *log, size_t row)
{
    return chc_column_string(&log->columns[LOG_TEXT_COLUMN], row);
}

/* The last block is empty. */
static int
read_data(chc_client *client, chc_packet *packet, chc_error *err)
{
    if (client->header.ncolumns == 0)
    {
        CHC_TRY(read_header(client, &packet->block, err));
        packet->kind = packet->block.ncolumns > 0 ? CHC_PACKET_HEADER : CHC_PACKET_OTHER;
        return CHC_OK;
    }
    CHC_TRY(read_framed_block(client, &client->header, &client->block_arena, &packet->block, err));
    client->rows_received += packet->block.nrows;
    packet->kind = packet->block.nrows > 0 ? CHC_PACKET_ROWS : CHC_PACKET_OTHER;
    return CHC_OK;
}

/*
 * No checksum covers a packet's type, and one flipped bit makes rows look like the end of the stream. So a result is
 * whole only if the server's own count of its rows, which it sends after them, agrees with ours.
 */
static int
read_profile_info(chc_client *client, chc_error *err)
{
    uint64_t rows_sent;

    CHC_TRY(chc_take_varint(&client->wire, &rows_sent, err));
    if (rows_sent == client->rows_received)
        client->rows_unconfirmed = false;
    return skip_fields(&client->wire, "vv1v1", err); /* blocks, bytes, and what LIMIT did */
}

static int
check_complete(const chc_client *client, chc_error *err)
{
    if (client->header.ncolumns > 0 && client->rows_unconfirmed)
        return chc_fail(err, CHC_ERR_PROTOCOL, "result ended early, after %" PRIu64 " rows", client->rows_received);
    return CHC_OK;
}

static int
read_minor_packet(chc_client *client, uint64_t kind, chc_error *err)
{
    chc_block ignored;

    switch (kind)
    {
        case CHC_SERVER_TOTALS:
        case CHC_SERVER_EXTREMES:
            return read_framed_block(client, NULL, &client->block_arena, &ignored, err);
        case CHC_SERVER_PROFILE_EVENTS:
            return read_bare_block(client, &ignored, err);
        case CHC_SERVER_PROFILE_INFO:
            return read_profile_info(client, err);
        case CHC_SERVER_TIMEZONE_UPDATE:
            return skip_fields(&client->wire, "s", err);
        default:
            return unexpected(kind, err);
    }
}

int
chc_client_receive(chc_client *client, chc_packet *packet, chc_error *err)
{
    uint64_t kind;

    CHC_TRY(start_packet(client, &kind, err));
    switch (kind)
    {
        case CHC_SERVER_DATA:
            return read_data(client, packet, err);
        case CHC_SERVER_PROGRESS:
            packet->kind = CHC_PACKET_PROGRESS;
            return read_progress(client, err);
        case CHC_SERVER_LOG:
            packet->kind = CHC_PACKET_LOG;
            return read_log(client, &packet->block, err);
        case CHC_SERVER_TABLE_COLUMNS:
            packet->kind = CHC_PACKET_WANTS_ROWS;
            return skip_fields(&client->wire, "ss", err);
        case CHC_SERVER_END_OF_STREAM:
            packet->kind = CHC_PACKET_END;
            return check_complete(client, err);
        default:
            packet->kind = CHC_PACKET_OTHER;
            return read_minor_packet(client, kind, err);
    }
}

bool
chc_client_has_input(const chc_client *client)
{
    return chc_input_available(&client->wire) > 0;
}
