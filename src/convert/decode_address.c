/*
 * decode_address.c: UUIDs and IP addresses, which differ from PostgreSQL's mainly in byte order.
 */
#include "postgres.h"

#include <sys/socket.h>

#include "port/pg_bswap.h"
#include "utils/inet.h"
#include "utils/uuid.h"

#include "convert/decoder.h"
#include "convert/varlena.h"

/* A UUID is two little-endian halves, the high one first. */
static void
decode_uuid(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    const uint8 *from = column->data + first * UUID_LEN;
    uint64 *halves = palloc_extended(batch->count * UUID_LEN, MCXT_ALLOC_HUGE);

    for (size_t i = 0; i < batch->count; i++, from += UUID_LEN, halves += 2)
    {
        halves[0] = pg_bswap64(chc_load64(from));
        halves[1] = pg_bswap64(chc_load64(from + sizeof(uint64)));
        batch->values[i] = PointerGetDatum(halves);
    }
}

Decoder *
uuid_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    return decoder_new(sizeof(Decoder), decode_uuid, type, typmod);
}

/* An IPv4 is a little-endian number; an IPv6 is in network order already. */
static void
decode_inet(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    size_t width = column->width;
    size_t size = VARHDRSZ + offsetof(inet_struct, ipaddr) + width;
    const uint8 *from = column->data + first * width;
    char *into = palloc_extended(batch->count * INTALIGN(sizeof(inet)), MCXT_ALLOC_HUGE);

    for (size_t i = 0; i < batch->count; i++, from += width, into += INTALIGN(sizeof(inet)))
    {
        inet_struct *address = &((inet *) into)->inet_data;

        SET_VARSIZE(into, size);
        address->bits = 8 * width;
        if (column->type->kind == CHC_IPV4)
        {
            uint32 network_order = pg_hton32(chc_load32(from));

            address->family = PGSQL_AF_INET;
            memcpy(address->ipaddr, &network_order, sizeof(network_order));
        }
        else
        {
            address->family = PGSQL_AF_INET6;
            memcpy(address->ipaddr, from, sizeof(address->ipaddr));
        }
        batch->values[i] = PointerGetDatum(into);
    }
}

Decoder *
inet_decoder(const chc_type *remote, Oid type, int32 typmod)
{
    return decoder_new(sizeof(Decoder), decode_inet, type, typmod);
}
