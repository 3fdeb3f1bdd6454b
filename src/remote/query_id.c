/*
 * query_id.c: a backend draws one random number, and counts up from it, so that an id costs no system call.
 */
#include "postgres.h"

#include "remote/query_id.h"

void
next_query_id(char id[QUERY_ID_SIZE])
{
    static const char layout[QUERY_ID_SIZE] = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
    static uint64 number[2];
    static bool is_drawn;
    int shift = 0;

    if (!is_drawn && !pg_strong_random(number, sizeof(number)))
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate a random query id"));
    is_drawn = true;
    number[0]++;
    memcpy(id, layout, QUERY_ID_SIZE);
    for (int at = QUERY_ID_SIZE - 1; at >= 0; at--)
    {
        if (layout[at] != 'x')
            continue;
        id[at] = "0123456789abcdef"[number[shift / 64] >> shift % 64 & 15];
        shift += 4;
    }
}
