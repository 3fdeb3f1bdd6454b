/*
 * codec_lz4.c: the adapter for liblz4's block format.
 */
#include "native/codec.h"

#ifndef CHC_NO_LZ4

#include <limits.h>
#include <lz4.h>

static int
lz4_compress(void *ud, const void *src, size_t src_len, void *dst, size_t dst_cap, size_t *dst_len, chc_error *err)
{
    if (src_len > LZ4_MAX_INPUT_SIZE)
        return chc_fail(err, CHC_ERR_USAGE, "%zu bytes are more than LZ4 can compress at once", src_len);

    int made = LZ4_compress_default(src, dst, (int) src_len, dst_cap > INT_MAX ? INT_MAX : (int) dst_cap);

    if (made <= 0)
        return chc_fail(err, CHC_ERR_OOM, "LZ4 output does not fit in %zu bytes", dst_cap);
    *dst_len = (size_t) made;
    return CHC_OK;
}

static int
lz4_decompress(void *ud, const void *src, size_t src_len, void *dst, size_t dst_len, chc_error *err)
{
    if (src_len > INT_MAX || dst_len > LZ4_MAX_INPUT_SIZE)
        return chc_fail(err, CHC_ERR_USAGE, "input is more than LZ4 can decompress at once");

    int made = LZ4_decompress_safe(src, dst, (int) src_len, (int) dst_len);

    if (made < 0)
        return chc_fail(err, CHC_ERR_PROTOCOL, "LZ4 data is corrupt or longer than the stated %zu bytes", dst_len);
    if ((size_t) made != dst_len)
        return chc_fail(err, CHC_ERR_PROTOCOL, "LZ4 data has %d bytes, not the stated %zu", made, dst_len);
    return CHC_OK;
}

static size_t
lz4_bound(void *ud, size_t src_len)
{
    return src_len > LZ4_MAX_INPUT_SIZE ? 0 : (size_t) LZ4_compressBound((int) src_len);
}

void
chc_lz4_codec_init(chc_codec *codec)
{
    codec->lz4 = (chc_codec_slots){.compress = lz4_compress, .decompress = lz4_decompress, .bound = lz4_bound};
}

#endif
