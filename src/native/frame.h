/*
 * frame.h: the checksummed, compressed frames that blocks travel in.
 *
 *   offset  bytes  field
 *        0     16  CityHash128 of the rest of the frame, low half first
 *       16      1  method: 0x82 LZ4, 0x90 ZSTD, 0x02 none
 *       17      4  size of the payload plus these 9 header bytes
 *       21      4  size once decompressed
 *       25         payload
 */
#ifndef CHC_NATIVE_FRAME_H
#define CHC_NATIVE_FRAME_H

#include "native/codec.h"
#include "native/input.h"
#include "native/output.h"

/* Outgoing data is cut into chunks of at most this size, a frame each. */
#define CHC_COMPRESS_MAX_CHUNK 65535

/* An incoming frame is refused if either of its sizes is over this. */
#define CHC_MAX_FRAME_BYTES ((size_t) 1 << 30)

/* Appends len bytes to out as frames. codec may be NULL for CHC_COMP_NONE. */
int chc_write_frames(chc_output *out, const chc_codec *codec, chc_compression compression, const void *data, size_t len,
                     chc_error *err);

typedef struct chc_frame_source
{
    chc_input *wire; /* reading a frame releases it */
    const chc_codec *codec;
} chc_frame_source;

/* A stream of the contents of the frames in source. Each frame names its own method. */
chc_input chc_input_from_frames(const chc_allocator *allocator, chc_frame_source *source);

#endif
