/*
 * settings.h: the ClickHouse settings that go with each query.
 */
#ifndef CHC_REMOTE_SETTINGS_H
#define CHC_REMOTE_SETTINGS_H

#include "nodes/pg_list.h"

#include "native/client.h"

/* The settings that a user can do without, as bits. */
enum
{
    OPTIONAL_COMPRESSION = 1 << 0,
    OPTIONAL_FINAL = 1 << 1,
    OPTIONAL_AGGREGATES = 1 << 7, /* never left out of a query that aggregates: PostgreSQL must aggregate instead */
};

typedef struct FixedSetting
{
    const char *name;
    const char *value;
} FixedSetting;

typedef enum Purpose
{
    PURPOSE_READ,
    PURPOSE_INSERT,
    PURPOSE_CHANGE, /* DELETE, UPDATE or TRUNCATE */
} Purpose;

typedef struct SettingNeeds
{
    Purpose purpose;
    chc_compression compression;
    const char *final; /* the value of that setting, or NULL */
    bool aggregates;
    bool keeps_join_order;
    bool reads_tables;   /* and not just the catalog */
    const List *of_user; /* of chc_setting, in the database's encoding */
} SettingNeeds;

/* Leaves out the optional settings in `refused`. */
void choose_settings(chc_query *query, const SettingNeeds *needs, unsigned refused);

/* The value that right answers depend on, or NULL if that setting is not reset. */
const FixedSetting *find_reset_setting(const char *name);

/* The bit of the optional setting that the exception refuses, or 0. */
unsigned refused_optional_setting(const chc_exception *exception);

/* For a query with FINAL. Raises an error if `refused` has a setting that keeps FINAL exact. */
void check_final_settings(unsigned refused, Oid serverid);

/* Raises an error if the exception is the refusal of a setting that right answers depend on. */
void explain_refused_setting(const chc_exception *exception, const char *server_name);

#endif
