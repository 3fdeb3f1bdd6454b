/*
 * network.c: whether an address is in a network.
 */
#include "postgres.h"

#include <sys/socket.h>

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "utils/fmgrprotos.h"
#include "utils/inet.h"

#include "deparse/call.h"
#include "deparse/compare.h"
#include "deparse/constant.h"

static const char *
compare_with_end(Scope *scope, Value address, Comparison comparison, PGFunction end, const Const *network)
{
    Datum host =
        DirectFunctionCall2(inet_set_masklen, DirectFunctionCall1(end, network->constvalue), Int32GetDatum(-1));
    Value bound = constant_value(scope, makeConst(INETOID, -1, InvalidOid, -1, host, false, false));

    return compare(scope, address, comparison, bound, InvalidOid).sql;
}

Value
write_network_test(const Call *call)
{
    Value address = call->args[*call->name == '>'];
    const Const *network = call->args[*call->name != '>'].constant;

    if (network == NULL)
        return refuse(call->scope, "the network is not a constant");
    if (address.bits != ip_maxbits(DatumGetInetPP(network->constvalue)) && address.constant == NULL)
        return known_answer(false, address);
    return new_value(both(compare_with_end(call->scope, address, IS_AT_LEAST, network_network, network),
                          compare_with_end(call->scope, address, IS_AT_MOST, network_broadcast, network)),
                     BOOLOID, false);
}
