/*
 * codec_zstd.c: the adapter for libzstd.
 */
#include "native/codec.h"

#ifndef CHC_NO_ZSTD

#include <zstd.h>

#define LEVEL 1 /* as ClickHouse's network_zstd_compression_level */

/*
 * A context costs more to make than a small frame costs to compress, and holds nothing between frames. So each thread
 * makes one on first use and keeps it. They cannot live in the table: its user pointer is the caller's.
 */
static _Thread_local ZSTD_CCtx *compressor;
static _Thread_local ZSTD_DCtx *decompressor;

static int
zstd_compress(void *ud, const void *src, size_t src_len, void *dst, size_t dst_cap, size_t *dst_len, chc_error *err)
{
    if (compressor == NULL)
        compressor = ZSTD_createCCtx();
    if (compressor == NULL)
        return chc_fail(err, CHC_ERR_OOM, "out of memory for a ZSTD context");

    size_t made = ZSTD_compressCCtx(compressor, dst, dst_cap, src, src_len, LEVEL);

    if (ZSTD_isError(made))
        return chc_fail(err, CHC_ERR_OOM, "ZSTD compression failed: %s", ZSTD_getErrorName(made));
    *dst_len = made;
    return CHC_OK;
}

static int
zstd_decompress(void *ud, const void *src, size_t src_len, void *dst, size_t dst_len, chc_error *err)
{
    if (decompressor == NULL)
        decompressor = ZSTD_createDCtx();
    if (decompressor == NULL)
        return chc_fail(err, CHC_ERR_OOM, "out of memory for a ZSTD context");

    size_t made = ZSTD_decompressDCtx(decompressor, dst, dst_len, src, src_len);

    if (ZSTD_isError(made))
        return chc_fail(err, CHC_ERR_PROTOCOL, "ZSTD decompression failed: %s", ZSTD_getErrorName(made));
    if (made != dst_len)
        return chc_fail(err, CHC_ERR_PROTOCOL, "ZSTD data has %zu bytes, not the stated %zu", made, dst_len);
    return CHC_OK;
}

static size_t
zstd_bound(void *ud, size_t src_len)
{
    return ZSTD_compressBound(src_len);
}

void
chc_zstd_codec_init(chc_codec *codec)
{
    codec->zstd = (chc_codec_slots){.compress = zstd_compress, .decompress = zstd_decompress, .bound = zstd_bound};
}

#endif
