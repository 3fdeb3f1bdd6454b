/*
 * client.h: one session of the native protocol, over the caller's transport.
 *
 * After any failure, the session is good only for chc_client_free.
 */
#ifndef CHC_NATIVE_CLIENT_H
#define CHC_NATIVE_CLIENT_H

#include "native/block.h"
#include "native/frame.h"

/*
 * The one protocol revision spoken. The lower of the two sides' revisions applies, so newer servers speak it too.
 * Later revisions oblige a client to read sparse and replicated columns.
 */
#define CHC_REVISION 54464

typedef struct chc_version
{
    uint64_t major, minor, patch;
} chc_version;

typedef struct chc_login
{
    const char *database; /* empty for the user's default */
    const char *user;
    const char *password;
} chc_login;

/* Without either flag, a server ignores a setting that it does not know. */
enum
{
    CHC_SETTING_IMPORTANT = 1, /* an unknown name is an error */
    CHC_SETTING_CUSTOM = 2,    /* the name is the user's own, and the value has a type: 'text', UInt64_1 or Int64_-1 */
};

typedef struct chc_setting
{
    const char *name;
    const char *value;
    unsigned flags;
} chc_setting;

typedef struct chc_query
{
    const char *id; /* no running query may have the same. If it is empty, the server picks one */
    const char *sql;
    const chc_setting *settings;
    size_t nsettings;
    bool drops_rows; /* so it does not matter whether all arrive, as they do not under FORMAT Null */
    bool has_tables; /* the caller goes on to send external tables, and to end the data */
} chc_query;

typedef struct chc_exception
{
    int32_t code;
    chc_bytes message;
} chc_exception;

typedef struct chc_progress
{
    uint64_t read_rows;
    uint64_t read_bytes;
    uint64_t total_rows; /* the server's estimate of what it will read */
    uint64_t total_bytes;
    uint64_t written_rows;
    uint64_t written_bytes;
    uint64_t elapsed_ns;
} chc_progress;

typedef enum chc_packet_kind
{
    CHC_PACKET_HEADER,     /* the result's columns, with no rows */
    CHC_PACKET_ROWS,       /* at least one row */
    CHC_PACKET_LOG,        /* lines of the server's log, for chc_log_line */
    CHC_PACKET_PROGRESS,   /* client->progress has moved on */
    CHC_PACKET_WANTS_ROWS, /* the query is an INSERT that waits for data */
    CHC_PACKET_END,
    CHC_PACKET_OTHER, /* says nothing that a caller needs */
} chc_packet_kind;

typedef struct chc_packet
{
    chc_packet_kind kind;
    chc_block block; /* valid until the next call on the client; a header, until the next query */
} chc_packet;

typedef struct chc_client
{
    chc_compression compression;
    chc_version version;     /* of the server */
    chc_block header;        /* of the current query; no columns until it has arrived */
    chc_progress progress;   /* of the current query so far */
    uint64_t rows_received;  /* likewise */
    chc_exception exception; /* after CHC_ERR_SERVER */

    /* The rest is private. */
    chc_io io;
    chc_frame_source frames;
    chc_input wire;
    chc_input unframed;
    chc_output out;
    chc_output block_out;
    bool rows_unconfirmed;
    chc_arena header_arena;
    chc_arena block_arena;
} chc_client;

/*
 * The client must not move afterwards. compression is for the frames that it sends; the server chooses its own by the
 * setting network_compression_method. Blocks are framed even with CHC_COMP_NONE, for the sake of the checksum.
 */
void chc_client_init(chc_client *client, const chc_allocator *allocator, chc_io io, const chc_codec *codec,
                     chc_compression compression);
void chc_client_free(chc_client *client);

/* Between queries, frees each buffer that has grown past keep_bytes. */
void chc_client_trim(chc_client *client, size_t keep_bytes);

int chc_client_login(chc_client *client, const chc_login *login, chc_error *err);
int chc_client_ping(chc_client *client, chc_error *err);
int chc_client_send_query(chc_client *client, const chc_query *query, chc_error *err);

/*
 * Sends a block that is in frames already, or keeps it for the next call if it is small. `table` names an external
 * table, and is empty for the rows of an INSERT, which follow the header.
 */
int chc_client_send_block(chc_client *client, const char *table, chc_bytes frames, chc_error *err);
int chc_client_end_data(chc_client *client, chc_error *err);

/* Asks the server to stop the query. What remains of its result is then incomplete. Allocates nothing. */
int chc_client_send_cancel(chc_client *client, chc_error *err);

/* Waits for one packet, which may be CHC_PACKET_OTHER. */
int chc_client_receive(chc_client *client, chc_packet *packet, chc_error *err);

/* Whether bytes that the transport has delivered are still to be read. */
bool chc_client_has_input(const chc_client *client);

chc_bytes chc_log_line(const chc_block *log, size_t row);

#endif
