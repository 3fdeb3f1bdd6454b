/*
 * settings.h: the ClickHouse settings that go with each query.
 */
#ifndef CHC_REMOTE_SETTINGS_H
#define CHC_REMOTE_SETTINGS_H

#include "native/client.h"

/* The settings that a user can do without, as bits. */
enum
{
    OPTIONAL_COMPRESSION = 1 << 0,
    OPTIONAL_FINAL = 1 << 1,
    OPTIONAL_AGGREGATES = 1 << 4, /* never left out of a query that aggregates: PostgreSQL must aggregate instead */
};

/* Leaves out the optional settings in `refused`. final is NULL or the value of that setting. */
void choose_settings(chc_query *query, chc_compression compression, const char *final, bool aggregates,
                     unsigned refused);

/* The bit of the optional setting that the exception refuses, or 0. */
unsigned refused_optional_setting(const chc_exception *exception);

/* Raises an error if the exception is the refusal of a setting that right answers depend on. */
void explain_refused_setting(const chc_exception *exception, const char *server_name);

#endif
