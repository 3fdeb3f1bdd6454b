/*
 * test_codec.c: the LZ4 and ZSTD adapters, and their errors.
 */
#include "check.h"
#include "support.h"

#if !defined(CHC_NO_LZ4) || !defined(CHC_NO_ZSTD)
static void
check_adapter(const chc_codec_slots *slots)
{
    chc_output plain = new_output();
    uint8_t packed[4096], unpacked[2001];
    size_t len, ignored;

    put_random_bytes(&plain, 2000);
    CHECK(slots->bound(NULL, 2000) > 2000);
    CHECK(slots->compress(NULL, plain.chunk->data, 2000, packed, sizeof(packed), &len, &err) == CHC_OK);
    CHECK(len < 2000);
    CHECK(slots->decompress(NULL, packed, len, unpacked, 2000, &err) == CHC_OK);
    CHECK(memcmp(unpacked, plain.chunk->data, 2000) == 0);

    CHECK(slots->decompress(NULL, packed, len, unpacked, 1999, &err) == CHC_ERR_PROTOCOL);
    CHECK(slots->decompress(NULL, packed, len, unpacked, 2001, &err) == CHC_ERR_PROTOCOL);
    CHECK(slots->decompress(NULL, packed, len - 1, unpacked, 2000, &err) == CHC_ERR_PROTOCOL);
    CHECK(slots->decompress(NULL, packed, len, unpacked, 2000, &err) == CHC_OK); /* a failure spoils no context */
    CHECK(slots->compress(NULL, plain.chunk->data, 2000, packed, 20, &ignored, &err) == CHC_ERR_OOM);
    chc_output_free(&plain);
}
#endif

#ifndef CHC_NO_LZ4
TEST(lz4_adapter)
{
    uint8_t byte = 0;
    size_t len;

    check_adapter(&codec.lz4);
    CHECK(codec.lz4.compress(NULL, &byte, 0x7E000001, &byte, 1, &len, &err) == CHC_ERR_USAGE);
    CHECK(err.code == CHC_ERR_USAGE);
}
#endif

#ifndef CHC_NO_ZSTD
TEST(zstd_adapter)
{
    check_adapter(&codec.zstd);
    CHECK(strstr(err.message, "Destination buffer is too small") != NULL);
}
#endif

#if !defined(CHC_NO_LZ4) && !defined(CHC_NO_ZSTD)
TEST(each_adapter_fills_only_its_own_slots)
{
    const chc_codec_slots empty = {};
    chc_codec lz4_first = {.ud = &heap}, zstd_first = {.ud = &heap};

    chc_lz4_codec_init(&lz4_first);
    chc_zstd_codec_init(&zstd_first);
    CHECK(memcmp(&lz4_first.zstd, &empty, sizeof(empty)) == 0);
    CHECK(memcmp(&zstd_first.lz4, &empty, sizeof(empty)) == 0);
    chc_zstd_codec_init(&lz4_first);
    chc_lz4_codec_init(&zstd_first);
    CHECK(memcmp(&lz4_first, &zstd_first, sizeof(chc_codec)) == 0);
    CHECK(lz4_first.ud == &heap);
}
#endif
