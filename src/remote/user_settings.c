/*
 * user_settings.c: which settings users may give, and which of them apply.
 */
#include "postgres.h"

#include <fnmatch.h>

#include "utils/guc.h"

#include "remote/exception.h"
#include "remote/setting_list.h"
#include "remote/settings.h"
#include "remote/user_settings.h"

/* A name with wildcards, and the one value that does no harm, or NULL. The settings of settings.c are refused too. */
static const FixedSetting refused[] = {
    /* These stand for other settings. */
    {"compatibility", ""},
    {"profile", NULL},

    /* These are SQL, which could read what PostgreSQL's privileges hide. */
    {"additional_*", NULL},
    {"implicit_table_at_top_level", ""},
    {"parallel_replicas_custom_key*", NULL},
    {"ast_fuzzer_*", "0"},

    /* These drop rows, or read a sample. */
    {"*_overflow_mode", "throw"},
    {"parallel_replicas_count", "0"},
    {"parallel_replica_offset", "0"},
    {"parallel_replicas_mode", "read_tasks"},
    {"allow_nondeterministic_optimize_skip_unused_shards", "0"},
    {"discard_query_data", "0"},
    {"partial_result_on_first_cancel", "0"},
    {"*_ignore_file_doesnt_exist", "0"},
    {"engine_file_empty_if_not_exists", "0"},
    {"input_format_allow_errors_*", "0"},

    /* This brings back rows that have been replaced. */
    {"query_cache_for_subqueries", "0"},

    /* These change what SQL means. */
    {"count_distinct_implementation", "uniqExact"},
    {"empty_result_for_aggregation_by_constant_keys_on_empty_set", "1"},
    {"join_default_strictness", "ALL"},
    {"any_join_distinct_right_table_keys", "0"},
    {"decimal_check_overflow", "1"},
    {"least_greatest_legacy_null_behavior", "0"},
    {"short_circuit_function_evaluation", "enable"},

    /* These change the reply. */
    {"output_format_native_*", "0"},
    {"describe_compact_output", "0"},
    {"describe_include_*", "0"},
    {"unknown_packet_in_send_data", "0"},
};

static const struct
{
    const char *name;
    const char *option;
} replaced[] = {
    {"final", "\"final\" of a foreign table"},
    {"network_compression_method", "\"compression\" of a server"},
};

/* Any user can SET, and that reaches the scans in other users' views. So these are left to the server's owner. */
static const char *const server_only[] = {
    /* These grant rights. */
    "readonly",
    "allow_ddl",
    "allow_distributed_ddl",
    "allow_introspection_functions",
    "*_credentials*",

    /* These choose the files or the versions that a table reads or writes, and how they are parsed. */
    "format_*",
    "input_format_*",
    "url_base",
    "rename_files_after_processing",
    "stream_like_engine_*",
    "*_snapshot_id",
    "delta_lake_snapshot_*",
    "iceberg_timestamp_ms",

    /* These are right only if the rows are spread over the shards in a certain way. */
    "optimize_skip_unused_shards",
    "distributed_product_mode",
};

static char *session_settings;

static bool
matches(const char *pattern, const chc_setting *setting)
{
    return fnmatch(pattern, setting->name, 0) == 0;
}

static bool
has_value(const chc_setting *setting, const char *value)
{
    const char *synonym = strcmp(value, "0") == 0 ? "false" : strcmp(value, "1") == 0 ? "true" : NULL;

    return strcmp(setting->value, value) == 0 || (synonym != NULL && pg_strcasecmp(setting->value, synonym) == 0);
}

/* Returns NULL, or why nobody may give the setting. */
static const char *
check_harmless(const chc_setting *setting)
{
    const FixedSetting *fixed = find_reset_setting(setting->name);

    for (size_t i = 0; i < lengthof(replaced); i++)
        if (strcmp(replaced[i].name, setting->name) == 0)
            return psprintf("Instead of setting \"%s\", use the option %s.", setting->name, replaced[i].option);
    for (size_t i = 0; fixed == NULL && i < lengthof(refused); i++)
        if (matches(refused[i].name, setting))
            fixed = &refused[i];
    if (fixed == NULL || (fixed->value != NULL && has_value(setting, fixed->value)))
        return NULL;
    if (fixed->value == NULL)
        return psprintf("Setting \"%s\" is not allowed, because it could make answers wrong.", setting->name);
    return psprintf("Setting \"%s\" can only be '%s', because another value could make answers wrong.", setting->name,
                    fixed->value);
}

/* Row policies may read a custom setting, to tell whose rows to show. */
static bool
is_server_only(const chc_setting *setting)
{
    for (size_t i = 0; i < lengthof(server_only); i++)
        if (matches(server_only[i], setting))
            return true;
    return setting->flags == CHC_SETTING_CUSTOM;
}

static const char *
parse_and_check(const char *text, bool is_of_server, List **settings)
{
    const char *problem = parse_setting_list(text, settings);

    for (int i = 0; problem == NULL && i < list_length(*settings); i++)
    {
        const chc_setting *setting = list_nth(*settings, i);

        if (setting->flags != CHC_SETTING_CUSTOM)
            problem = check_harmless(setting);
        if (problem == NULL && !is_of_server && is_server_only(setting))
            problem =
                psprintf("Setting \"%s\" can be given only in the option \"settings\" of a server.", setting->name);
    }
    return problem;
}

const char *
parse_server_settings(const char *text, List **settings)
{
    return parse_and_check(text, true, settings);
}

/* PostgreSQL also calls this for a value that was set before the library was loaded, and drops a bad one with a
 * warning. */
static bool
check_session_settings(char **text, void **extra, GucSource source)
{
    List *settings;
    const char *problem = parse_and_check(*text, false, &settings);

    if (problem != NULL)
        GUC_check_errdetail("%s", problem);
    return problem == NULL;
}

void
define_user_settings(void)
{
    DefineCustomStringVariable("chc_fdw.settings", "Sets the ClickHouse settings of remote queries.",
                               "A list of name = value, separated by commas.", &session_settings, "", PGC_USERSET, 0,
                               check_session_settings, NULL, NULL);
    MarkGUCPrefixReserved("chc_fdw");
}

List *
user_settings(const List *of_server)
{
    List *settings;
    ListCell *cell;

    (void) parse_setting_list(session_settings, &settings);
    foreach(cell, of_server)
    {
        chc_setting *setting = lfirst(cell);

        if (find_setting(settings, setting->name) == NULL)
            settings = lappend(settings, setting);
    }
    return settings;
}

void
explain_refused_user_setting(const chc_exception *exception, const List *settings, const char *server_name)
{
    ListCell *cell;

    foreach(cell, settings)
    {
        const chc_setting *setting = lfirst(cell);

        if (exception_refuses_setting(exception, setting->name))
            ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                    errmsg("permission denied to change ClickHouse setting \"%s\" on server \"%s\"", setting->name,
                           server_name),
                    errdetail("ClickHouse: %s", exception_message(exception)),
                    errhint("Remove it from chc_fdw.settings or from the server's option \"settings\", or allow it in "
                            "the ClickHouse user's profile, as readonly=2 does."));
    }
}
