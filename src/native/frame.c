/*
 * frame.c: make and open frames.
 */
#include "native/frame.h"

#include "native/cityhash.h"

enum
{
    CHECKSUM_BYTES = 16,
    METHOD_AT = 16,
    FRAME_SIZE_AT = 17,
    PLAIN_SIZE_AT = 21,
    PAYLOAD_AT = 25,
    HEADER_BYTES = PAYLOAD_AT - CHECKSUM_BYTES,
};

static const struct
{
    uint8_t byte;
    const char *name;
    size_t max_ratio; /* what one byte of the format can expand to */
} methods[] = {
    [CHC_COMP_NONE] = {0x02, "none", 1},
    [CHC_COMP_LZ4] = {0x82, "LZ4", 255},
    [CHC_COMP_ZSTD] = {0x90, "ZSTD", 32768},
};

static int
store(void *ud, const void *src, size_t src_len, void *dst, size_t dst_cap, size_t *dst_len, chc_error *err)
{
    memcpy(dst, src, src_len);
    *dst_len = src_len;
    return CHC_OK;
}

static int
unstore(void *ud, const void *src, size_t src_len, void *dst, size_t dst_len, chc_error *err)
{
    if (src_len != dst_len)
        return chc_fail(err, CHC_ERR_PROTOCOL, "uncompressed frame has %zu bytes, not the stated %zu", src_len,
                        dst_len);
    memcpy(dst, src, src_len);
    return CHC_OK;
}

static chc_codec_slots
slots_for(const chc_codec *codec, chc_compression compression)
{
    if (compression == CHC_COMP_NONE)
        return (chc_codec_slots){.compress = store, .decompress = unstore};
    if (codec == NULL)
        return (chc_codec_slots){};
    return compression == CHC_COMP_LZ4 ? codec->lz4 : codec->zstd;
}

static void
checksum(const uint8_t *frame, size_t payload_len, uint64_t hash[2])
{
    chc_cityhash128(frame + CHECKSUM_BYTES, HEADER_BYTES + payload_len, &hash[0], &hash[1]);
}

static int
write_frame(chc_output *out, const chc_codec *codec, chc_compression compression, const uint8_t *chunk, uint32_t len,
            chc_error *err)
{
    chc_codec_slots slots = slots_for(codec, compression);
    void *ud = codec != NULL ? codec->ud : NULL;

    if (slots.compress == NULL)
        return chc_fail(err, CHC_ERR_USAGE, "no codec for %s compression", methods[compression].name);

    size_t bound = slots.bound != NULL ? slots.bound(ud, len) : (size_t) len + 256 + len / 255;
    uint8_t *frame = bound <= CHC_MAX_FRAME_BYTES ? chc_output_reserve(out, PAYLOAD_AT + bound) : NULL;
    size_t payload_len;
    uint64_t hash[2];

    if (frame == NULL)
        return chc_fail(err, CHC_ERR_OOM, "out of memory for a frame of %zu bytes", bound);
    CHC_TRY(slots.compress(ud, chunk, len, frame + PAYLOAD_AT, bound, &payload_len, err));
    if (payload_len > bound)
        return chc_fail(err, CHC_ERR_OOM, "%s output does not fit in %zu bytes", methods[compression].name, bound);

    uint32_t frame_size = (uint32_t) (HEADER_BYTES + payload_len);

    frame[METHOD_AT] = methods[compression].byte;
    memcpy(frame + FRAME_SIZE_AT, &frame_size, sizeof(frame_size));
    memcpy(frame + PLAIN_SIZE_AT, &len, sizeof(len));
    checksum(frame, payload_len, hash);
    memcpy(frame, hash, CHECKSUM_BYTES);
    out->len += PAYLOAD_AT + payload_len;
    return CHC_OK;
}

int
chc_write_frames(chc_output *out, const chc_codec *codec, chc_compression compression, const void *data, size_t len,
                 chc_error *err)
{
    if ((size_t) compression >= CHC_LENGTHOF(methods))
        return chc_fail(err, CHC_ERR_USAGE, "unknown compression %d", (int) compression);
    for (size_t at = 0; at < len; at += CHC_COMPRESS_MAX_CHUNK)
    {
        size_t chunk_len = len - at < CHC_COMPRESS_MAX_CHUNK ? len - at : CHC_COMPRESS_MAX_CHUNK;

        CHC_TRY(write_frame(out, codec, compression, (const uint8_t *) data + at, (uint32_t) chunk_len, err));
    }
    return CHC_OK;
}

typedef struct frame_header
{
    chc_compression compression;
    size_t payload_len;
    size_t plain_len;
} frame_header;

/* Everything that can be checked before the payload is waited for, or memory is set aside. */
static int
parse_header(const uint8_t *frame, frame_header *header, chc_error *err)
{
    size_t method = 0;
    size_t frame_size = chc_load32(frame + FRAME_SIZE_AT);
    size_t plain_len = chc_load32(frame + PLAIN_SIZE_AT);

    while (method < CHC_LENGTHOF(methods) && methods[method].byte != frame[METHOD_AT])
        method++;
    if (method == CHC_LENGTHOF(methods))
        return chc_fail(err, CHC_ERR_PROTOCOL, "frame has unknown compression method 0x%02x", frame[METHOD_AT]);
    if (frame_size > CHC_MAX_FRAME_BYTES || plain_len > CHC_MAX_FRAME_BYTES)
        return chc_fail(err, CHC_ERR_PROTOCOL, "frame is larger than the limit of 1 GiB");
    if (frame_size < HEADER_BYTES || plain_len > (frame_size - HEADER_BYTES) * methods[method].max_ratio)
        return chc_fail(err, CHC_ERR_PROTOCOL, "frame of %zu bytes cannot hold the stated %zu", frame_size, plain_len);
    *header = (frame_header){(chc_compression) method, frame_size - HEADER_BYTES, plain_len};
    return CHC_OK;
}

static int
fill_from_frame(chc_input *in, size_t missing, chc_error *err)
{
    const chc_frame_source *source = in->source;
    frame_header header;
    uint8_t *frame;
    uint64_t hash[2];

    chc_input_release(source->wire);
    CHC_TRY(chc_input_need(source->wire, PAYLOAD_AT, err));
    CHC_TRY(parse_header(source->wire->pos, &header, err));
    CHC_TRY(chc_take(source->wire, PAYLOAD_AT + header.payload_len, 1, &frame, err));
    checksum(frame, header.payload_len, hash);
    if (memcmp(frame, hash, CHECKSUM_BYTES) != 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "frame checksum does not match");

    chc_codec_slots slots = slots_for(source->codec, header.compression);
    void *ud = source->codec != NULL ? source->codec->ud : NULL;

    if (slots.decompress == NULL)
        return chc_fail(err, CHC_ERR_USAGE, "no codec for %s compression", methods[header.compression].name);
    CHC_TRY(chc_input_reserve(in, header.plain_len, err));
    CHC_TRY(slots.decompress(ud, frame + PAYLOAD_AT, header.payload_len, in->end, header.plain_len, err));
    in->end += header.plain_len;
    return CHC_OK;
}

chc_input
chc_input_from_frames(const chc_allocator *allocator, chc_frame_source *source)
{
    return (chc_input){.allocator = allocator, .fill = fill_from_frame, .source = source};
}
