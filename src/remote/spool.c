/*
 * spool.c: each block follows a word of its length and form. A BufFile would take a system call for every 8 kB.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#include "convert/allocator.h"
#include "remote/connection.h"
#include "remote/spool.h"

#define MAX_IN_MEMORY ((size_t) 256 * 1024)
#define MAX_UNFRAMED ((size_t) 64 * 1024)
#define IS_FRAMED ((size_t) 1 << 63)
#define MAX_TRANSFER ((size_t) 64 * 1024 * 1024)

static struct Spool
{
    chc_allocator allocator;
    File file;       /* 0 until it is needed */
    size_t written;  /* to the file. No block lies partly there */
    chc_output tail; /* what follows that */
    chc_output read;
} spool;

static void
open_file(void)
{
    ResourceOwner caller = CurrentResourceOwner;

    PrepareTempTablespaces();
    CurrentResourceOwner = TopTransactionResourceOwner;
    spool.file = OpenTemporaryFile(false);
    CurrentResourceOwner = caller;
}

static void
transfer(char *bytes, size_t len, size_t offset, bool is_write)
{
    for (size_t done = 0; done < len;)
    {
        int piece = (int) Min(len - done, MAX_TRANSFER);
        off_t at = (off_t) (offset + done);

        CHECK_FOR_INTERRUPTS();
        errno = 0;

        ssize_t moved = is_write ? FileWrite(spool.file, bytes + done, piece, at, WAIT_EVENT_BUFFILE_WRITE)
                                 : FileRead(spool.file, bytes + done, piece, at, WAIT_EVENT_BUFFILE_READ);

        if (moved <= 0)
            ereport(ERROR, errcode_for_file_access(),
                    errmsg("could not %s the temporary file of rows for ClickHouse: %m", is_write ? "write" : "read"),
                    is_write ? errhint("With the option write_mode 'immediate', rows need no such file.") : 0);
        done += moved;
    }
}

SpoolRange
spool_add(chc_bytes block, chc_compression compression)
{
    chc_output *tail = &spool.tail;
    size_t at = tail->len;

    if (tail->allocator == NULL)
    {
        spool.allocator = context_allocator(TopTransactionContext);
        tail->allocator = spool.read.allocator = &spool.allocator;
    }
    chc_put_integer(tail, 0, sizeof(size_t));
    if (block.len > MAX_UNFRAMED)
        (void) frame_block(tail, block, compression);
    else
        chc_put(tail, block.data, block.len);

    size_t word = (tail->len - at - sizeof(word)) | (block.len > MAX_UNFRAMED ? IS_FRAMED : 0);

    memcpy(tail->chunk->data + at, &word, sizeof(word));

    SpoolRange range = {spool.written + at, spool.written + tail->len};

    if (tail->len > MAX_IN_MEMORY)
    {
        if (spool.file == 0)
            open_file();
        transfer((char *) tail->chunk->data, tail->len, spool.written, true);
        spool.written += tail->len;
        tail->len = 0;
    }
    return range;
}

static const char *
take(SpoolRange *range, size_t len)
{
    size_t start = range->start;

    range->start += len;
    if (start >= spool.written)
        return (const char *) spool.tail.chunk->data + (start - spool.written);

    char *bytes = (char *) chc_output_reserve(&spool.read, len);

    if (bytes == NULL || len > range->end - start)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("the temporary file of rows for ClickHouse is damaged"));
    transfer(bytes, len, start, false);
    return bytes;
}

Spooled
spool_next(SpoolRange *range)
{
    size_t word = chc_load64((const uint8 *) take(range, sizeof(word)));

    return (Spooled){{take(range, word & ~IS_FRAMED), word & ~IS_FRAMED}, (word & IS_FRAMED) != 0};
}

void
spool_cut(size_t end)
{
    spool.written = Min(spool.written, end);
    spool.tail.len = end - spool.written;
}

void
spool_close(void)
{
    if (spool.file != 0)
        FileClose(spool.file);
    spool.file = 0;
}

void
spool_forget(void)
{
    spool = (struct Spool){};
}
