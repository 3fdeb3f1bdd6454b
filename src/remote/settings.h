/*
 * settings.h: the ClickHouse settings that go with each query.
 */
#ifndef CHC_REMOTE_SETTINGS_H
#define CHC_REMOTE_SETTINGS_H

#include "native/client.h"

#define COMPRESSION_SETTING "network_compression_method"

/* compression is NULL to leave the choice to the server. */
void choose_settings(chc_query *query, const chc_compression *compression);

/* Raises an error if the exception is the refusal of a setting that right answers depend on. */
void explain_refused_setting(const chc_exception *exception, const char *server_name);

#endif
