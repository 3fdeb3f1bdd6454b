/*
 * packet.h: what the sending and receiving halves of the client share.
 */
#ifndef CHC_NATIVE_PACKET_H
#define CHC_NATIVE_PACKET_H

#include "native/client.h"

enum
{
    CHC_CLIENT_HELLO = 0,
    CHC_CLIENT_QUERY = 1,
    CHC_CLIENT_DATA = 2,
    CHC_CLIENT_CANCEL = 3,
    CHC_CLIENT_PING = 4,
};

enum
{
    CHC_SERVER_HELLO = 0,
    CHC_SERVER_DATA = 1,
    CHC_SERVER_EXCEPTION = 2,
    CHC_SERVER_PROGRESS = 3,
    CHC_SERVER_PONG = 4,
    CHC_SERVER_END_OF_STREAM = 5,
    CHC_SERVER_PROFILE_INFO = 6,
    CHC_SERVER_TOTALS = 7,
    CHC_SERVER_EXTREMES = 8,
    CHC_SERVER_LOG = 10,
    CHC_SERVER_TABLE_COLUMNS = 11,
    CHC_SERVER_PROFILE_EVENTS = 14,
    CHC_SERVER_TIMEZONE_UPDATE = 17,
};

int chc_receive_hello(chc_client *client, chc_error *err);
int chc_receive_pong(chc_client *client, chc_error *err);

#endif
