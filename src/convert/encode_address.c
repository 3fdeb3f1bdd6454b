/*
 * encode_address.c: UUIDs and IP addresses. decode_address.c has their byte orders.
 */
#include "postgres.h"

#include <sys/socket.h>

#include "port/pg_bswap.h"
#include "utils/inet.h"
#include "utils/uuid.h"

#include "convert/encoder.h"
#include "convert/varlena.h"

static Unfit *
add_uuid(Encoder *self, Datum value)
{
    const uint8 *bytes = DatumGetUUIDP(value)->data;
    uint64 halves[] = {pg_bswap64(chc_load64(bytes)), pg_bswap64(chc_load64(bytes + sizeof(uint64)))};

    chc_put(&self->data, halves, sizeof(halves));
    return NULL;
}

Encoder *
uuid_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    return encoder_new(sizeof(Encoder), add_uuid, workspace, remote, type);
}

static Unfit *
add_inet(Encoder *self, Datum value)
{
    const inet *address = DatumGetInetPP(value);
    bool is_ipv4 = self->remote->kind == CHC_IPV4;

    if ((ip_family(address) == PGSQL_AF_INET) != is_ipv4)
        return unfit_hinted(unfit_value(self, UNFIT_RANGE, value),
                            is_ipv4 ? NULL : "Write an IPv4 address as in \"::ffff:192.0.2.1\".");
    if (ip_bits(address) != ip_maxbits(address))
        return unfit_hinted(unfit_value(self, UNFIT_RANGE, value), "ClickHouse stores no netmask.");
    if (is_ipv4)
        chc_put_integer(&self->data, pg_ntoh32(chc_load32(ip_addr(address))), sizeof(uint32));
    else
        chc_put(&self->data, ip_addr(address), self->remote->width);
    return NULL;
}

Encoder *
inet_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    return encoder_new(sizeof(Encoder), add_inet, workspace, remote, type);
}
