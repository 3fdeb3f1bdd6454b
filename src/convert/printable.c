/*
 * printable.c: values and bytes from the network, made fit for a message.
 *
 * Bytes are escaped rather than converted, since a failed conversion would replace the error that is being reported.
 */
#include "postgres.h"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/lsyscache.h"

#include "convert/printable.h"

char *
printable(chc_bytes bytes, size_t max_bytes)
{
    StringInfoData out;
    size_t at = 0;

    initStringInfo(&out);
    while (at < bytes.len && at < max_bytes)
    {
        int len = pg_encoding_verifymbchar(PG_UTF8, bytes.data + at, (int) Min(bytes.len - at, 4));

        if (len == 1 || (len > 1 && GetDatabaseEncoding() == PG_UTF8))
        {
            appendBinaryStringInfo(&out, bytes.data + at, len);
            at += len;
        }
        else
            appendStringInfo(&out, "\\x%02X", (uint8) bytes.data[at++]);
    }
    if (at < bytes.len)
        appendStringInfoString(&out, "...");
    return out.data;
}

char *
value_text(Oid type, Datum value)
{
    Oid output;
    bool is_varlena;

    getTypeOutputInfo(type, &output, &is_varlena);
    return OidOutputFunctionCall(output, value);
}
