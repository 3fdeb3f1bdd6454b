/*
 * codec.h: the table of compression callbacks that frames are made and opened with.
 *
 * Start from a zeroed table and fill it with the adapters below, with callbacks of your own, or with both.
 */
#ifndef CHC_NATIVE_CODEC_H
#define CHC_NATIVE_CODEC_H

#include <stddef.h>

#include "native/error.h"

typedef enum chc_compression
{
    CHC_COMP_NONE = 0,
    CHC_COMP_LZ4 = 1,
    CHC_COMP_ZSTD = 2,
} chc_compression;

typedef struct chc_codec_slots
{
    /* CHC_ERR_USAGE for input the method cannot take; CHC_ERR_OOM if it fails or the output does not fit. */
    int (*compress)(void *ud, const void *src, size_t src_len, void *dst, size_t dst_cap, size_t *dst_len,
                    chc_error *err);

    /* Yields exactly dst_len bytes, or CHC_ERR_PROTOCOL. */
    int (*decompress)(void *ud, const void *src, size_t src_len, void *dst, size_t dst_len, chc_error *err);

    /* The most that src_len bytes can compress to. NULL means src_len + 256 + src_len / 255. */
    size_t (*bound)(void *ud, size_t src_len);
} chc_codec_slots;

typedef struct chc_codec
{
    void *ud; /* passed to every callback; the adapters neither set nor use it */
    chc_codec_slots lz4;
    chc_codec_slots zstd;
} chc_codec;

#ifndef CHC_NO_LZ4
void chc_lz4_codec_init(chc_codec *codec);
#endif

#ifndef CHC_NO_ZSTD
void chc_zstd_codec_init(chc_codec *codec);
#endif

#endif
