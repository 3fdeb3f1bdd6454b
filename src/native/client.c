/*
 * client.c: the life of a session, and the packets that it sends. packet.c reads the replies.
 */
#include "native/client.h"

#include "native/packet.h"

/* With three words, the last a long one, a hello is a bad HTTP request. So an HTTP port answers instead of waiting. */
#define CLIENT_NAME "chc_fdw for PostgreSQL"

#define MAX_HELD_BYTES ((size_t) 64 * 1024)

enum
{
    VERSION_MAJOR = 0,
    VERSION_MINOR = 1,
    VERSION_PATCH = 0,
    QUERY_KIND_INITIAL = 1,
    INTERFACE_TCP = 1,
    STAGE_COMPLETE = 2,
};

void
chc_client_init(chc_client *client, const chc_allocator *allocator, chc_io io, const chc_codec *codec,
                chc_compression compression)
{
    *client = (chc_client){
        .io = io,
        .compression = compression,
        .frames = {.wire = &client->wire, .codec = codec},
        .wire = chc_input_from_io(allocator, &client->io),
        .unframed = chc_input_from_frames(allocator, &client->frames),
        .out = {.allocator = allocator},
        .block_out = {.allocator = allocator},
        .header_arena = {.allocator = allocator},
        .block_arena = {.allocator = allocator},
    };
}

static bool
larger_than(const chc_chunk *chunk, size_t bytes)
{
    return chunk != NULL && chunk->capacity > bytes;
}

void
chc_client_trim(chc_client *client, size_t keep_bytes)
{
    if (larger_than(client->wire.chunk, keep_bytes))
        chc_input_free(&client->wire);
    if (larger_than(client->unframed.chunk, keep_bytes))
        chc_input_free(&client->unframed);
    if (larger_than(client->out.chunk, keep_bytes))
        chc_output_free(&client->out);
    if (larger_than(client->block_out.chunk, keep_bytes))
        chc_output_free(&client->block_out);
    if (larger_than(client->header_arena.chunk, keep_bytes))
        chc_arena_free(&client->header_arena);
    if (larger_than(client->block_arena.chunk, keep_bytes))
        chc_arena_free(&client->block_arena);
}

void
chc_client_free(chc_client *client)
{
    chc_client_trim(client, 0);
}

static int
flush(chc_client *client, chc_error *err)
{
    CHC_TRY(chc_output_status(&client->out, err));
    CHC_TRY(client->io.write(client->io.ud, client->out.chunk->data, client->out.len, err));
    chc_output_clear(&client->out);
    return CHC_OK;
}

static int
send_bare_packet(chc_client *client, uint8_t kind, chc_error *err)
{
    return client->io.write(client->io.ud, &kind, 1, err);
}

static void
put_name_and_revision(chc_output *out)
{
    chc_put_string(out, CLIENT_NAME);
    chc_put_varint(out, VERSION_MAJOR);
    chc_put_varint(out, VERSION_MINOR);
    chc_put_varint(out, CHC_REVISION);
}

int
chc_client_login(chc_client *client, const chc_login *login, chc_error *err)
{
    chc_put_varint(&client->out, CHC_CLIENT_HELLO);
    put_name_and_revision(&client->out);
    chc_put_string(&client->out, login->database);
    chc_put_string(&client->out, login->user);
    chc_put_string(&client->out, login->password);
    CHC_TRY(flush(client, err));
    CHC_TRY(chc_receive_hello(client, err));

    chc_put_string(&client->out, ""); /* quota key */
    return flush(client, err);
}

int
chc_client_ping(chc_client *client, chc_error *err)
{
    CHC_TRY(send_bare_packet(client, CHC_CLIENT_PING, err));
    return chc_receive_pong(client, err);
}

int
chc_client_send_cancel(chc_client *client, chc_error *err)
{
    return send_bare_packet(client, CHC_CLIENT_CANCEL, err);
}

/* Mostly fields that servers fill when they forward a query to each other. */
static void
put_client_info(chc_output *out)
{
    const int64_t start_time = 0;

    chc_put_varint(out, QUERY_KIND_INITIAL);
    chc_put_string(out, "");          /* initial user */
    chc_put_string(out, "");          /* initial query id */
    chc_put_string(out, "0.0.0.0:0"); /* initial address */
    chc_put(out, &start_time, sizeof(start_time));
    chc_put_varint(out, INTERFACE_TCP);
    chc_put_string(out, ""); /* operating system user */
    chc_put_string(out, ""); /* host name */
    put_name_and_revision(out);
    chc_put_string(out, ""); /* quota key */
    chc_put_varint(out, 0);  /* distributed depth */
    chc_put_varint(out, VERSION_PATCH);
    chc_put_varint(out, 0); /* has a trace context */
    chc_put_varint(out, 0); /* collaborates with the initiator */
    chc_put_varint(out, 0); /* number of replicas */
    chc_put_varint(out, 0); /* number of this replica */
}

int
chc_client_send_block(chc_client *client, const char *table, chc_bytes frames, chc_error *err)
{
    chc_put_varint(&client->out, CHC_CLIENT_DATA);
    chc_put_string(&client->out, table);
    if (client->out.len + frames.len <= MAX_HELD_BYTES)
    {
        chc_put(&client->out, frames.data, frames.len);
        return CHC_OK;
    }
    CHC_TRY(flush(client, err));
    return client->io.write(client->io.ud, frames.data, frames.len, err);
}

int
chc_client_end_data(chc_client *client, chc_error *err)
{
    chc_put_varint(&client->out, CHC_CLIENT_DATA);
    chc_put_string(&client->out, ""); /* table name */
    chc_output_clear(&client->block_out);
    chc_put_block_start(&client->block_out, 0, 0);
    CHC_TRY(chc_output_status(&client->block_out, err));
    CHC_TRY(chc_write_frames(&client->out, client->frames.codec, client->compression, client->block_out.chunk->data,
                             client->block_out.len, err));
    return flush(client, err);
}

/* The server starts the query only once it knows that no more external tables follow. */
int
chc_client_send_query(chc_client *client, const chc_query *query, chc_error *err)
{
    chc_output *out = &client->out;

    client->progress = (chc_progress){};
    client->header = (chc_block){};
    client->rows_received = 0;
    client->rows_unconfirmed = !query->drops_rows;

    chc_put_varint(out, CHC_CLIENT_QUERY);
    chc_put_string(out, query->id);
    put_client_info(out);
    for (size_t i = 0; i < query->nsettings; i++)
    {
        chc_put_string(out, query->settings[i].name);
        chc_put_varint(out, query->settings[i].flags);
        chc_put_string(out, query->settings[i].value);
    }
    chc_put_string(out, ""); /* end of settings */
    chc_put_string(out, ""); /* interserver secret */
    chc_put_varint(out, STAGE_COMPLETE);
    chc_put_varint(out, 1); /* blocks are framed */
    chc_put_string(out, query->sql);
    chc_put_string(out, ""); /* end of parameters */
    return query->has_tables ? CHC_OK : chc_client_end_data(client, err);
}
