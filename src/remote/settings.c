/*
 * settings.c: undo the settings with which a profile could make an answer wrong.
 *
 * Every query sends ClickHouse's own defaults for them. The server ignores a setting that changes nothing, even from a
 * readonly=1 user, so such a user is refused only if the profile really has another value.
 */
#include "postgres.h"

#include "foreign/foreign.h"

#include "remote/exception.h"
#include "remote/quote.h"
#include "remote/settings.h"

static const FixedSetting required[] = {
    /* These drop rows without an error. */
    {"limit", "0"},
    {"offset", "0"},
    {"skip_unavailable_shards", "0"},
    {"ignore_cold_parts_seconds", "0"},
    {"query_plan_convert_join_to_in", "0"}, /* keeps only one of a row's matches */
    {"read_overflow_mode", "throw"},
    {"read_overflow_mode_leaf", "throw"},
    {"result_overflow_mode", "throw"},
    {"timeout_overflow_mode", "throw"},
    {"timeout_overflow_mode_leaf", "throw"},
    {"distinct_overflow_mode", "throw"},
    {"group_by_overflow_mode", "throw"},
    {"join_overflow_mode", "throw"},
    {"set_overflow_mode", "throw"},
    {"sort_overflow_mode", "throw"},
    {"transfer_overflow_mode", "throw"},

    /* These bring back rows that have been deleted or updated. */
    {"use_query_cache", "0"},
    {"apply_deleted_mask", "1"},
    {"apply_patch_parts", "1"},

    /* These change the language of the query or of the reply. */
    {"dialect", "clickhouse"},
    {"output_format_native_encode_types_in_binary_format", "0"},
};

/* Required of a query that aggregates. */
static const FixedSetting for_aggregates[] = {
    {"empty_result_for_aggregation_by_empty_set", "0"},
    {"empty_result_for_aggregation_by_constant_keys_on_empty_set", "1"},
    {"aggregate_functions_null_for_empty", "0"},
    {"distributed_group_by_no_merge", "0"},
    {"optimize_trivial_approximate_count_query", "0"},
};

/* The rows are stored by the time the server says so, and are sent in the table's own types. */
static const FixedSetting for_inserts[] = {
    {"async_insert", "0"},
    {"wait_for_async_insert", "1"}, /* a table's own async_insert wins over the query's */
    {"distributed_foreground_insert", "1"},
    {"low_cardinality_allow_in_native_format", "1"},
    {"input_format_native_decode_types_in_binary_format", "0"},

    /*
     * No block is dropped as a repeat. A fresh token would not do: views and Distributed tables pass it on, so a table
     * that the rows reach in two ways would keep only the first. Where the last setting exists, it replaces the others.
     */
    {"insert_deduplicate", "0"},
    {"async_insert_deduplicate", "0"},
    {"deduplicate_insert", "disable"},
};

/* The change is done on every replica by then. A constant may be sent as a subquery, which is nondeterministic. */
static const FixedSetting for_changes[] = {
    {"mutations_sync", "2"},
    {"lightweight_deletes_sync", "2"},
    {"alter_sync", "2"},
    {"allow_nondeterministic_mutations", "1"},
    {"mutations_execute_subqueries_on_initiator", "0"},
};

/* In the order of their bits. */
static const char *const optional[] = {
    "network_compression_method",
    "final",

    /* These would change how JSON and Dynamic are sent, which other tables do not mind. */
    "output_format_native_write_json_as_string",
    "output_format_native_use_flattened_dynamic_and_json_serialization",

    /* Counters that we drop cost a small query about a sixth of the backend's time. */
    "send_profile_events",

    "query_plan_optimize_join_order_limit",

    /* A Distributed table behind a view may have its own skip_unavailable_shards, which wins over our zero. */
    "max_skip_unavailable_shards_ratio",
};

static_assert(OPTIONAL_AGGREGATES == 1 << lengthof(optional), "the bit must follow those of the optional settings");

/*
 * Other values make FINAL bring back replaced rows, and `compatibility` sets some. They go with every read, since a
 * view may use FINAL too. Their bits come last.
 */
static const FixedSetting for_final[] = {
    {"do_not_merge_across_partitions_select_final", "0"},
    {"defer_partition_pruning_after_final", "1"},
    {"use_skip_indexes_if_final_exact_mode", "1"},
    {"apply_row_policy_after_final", "1"},
};

static unsigned
final_bit(size_t index)
{
    return OPTIONAL_AGGREGATES << (1U + index);
}

static chc_setting *
add_fixed(chc_setting *next, const FixedSetting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *next++ = (chc_setting){.name = settings[i].name, .value = settings[i].value};
    return next;
}

void
choose_settings(chc_query *query, const SettingNeeds *needs, unsigned refused)
{
    static const char *const methods[] = {[CHC_COMP_NONE] = "NONE", [CHC_COMP_LZ4] = "LZ4", [CHC_COMP_ZSTD] = "ZSTD"};
    const char *sends_counters = refused == 0 ? "0" : NULL; /* not worth a second refusal */
    const char *values[lengthof(optional)] = {methods[needs->compression],
                                              needs->final,
                                              "0",
                                              "0",
                                              sends_counters,
                                              needs->keeps_join_order ? "0" : NULL,
                                              needs->reads_tables && refused == 0 ? "0.000001" : NULL};
    size_t most = list_length(needs->of_user) + lengthof(required) + lengthof(for_aggregates) + lengthof(for_inserts) +
                  lengthof(for_changes) + lengthof(optional) + lengthof(for_final);
    chc_setting *next = palloc(most * sizeof(*next));
    ListCell *cell;

    query->settings = next;

    /* The last value of a setting wins, so ours come after the user's. */
    foreach(cell, needs->of_user)
    {
        const chc_setting *setting = lfirst(cell);

        *next++ = (chc_setting){setting->name, to_remote_encoding(setting->value), setting->flags};
    }
    next = add_fixed(next, required, lengthof(required));
    if (needs->aggregates)
        next = add_fixed(next, for_aggregates, lengthof(for_aggregates));
    if (needs->purpose == PURPOSE_INSERT)
        next = add_fixed(next, for_inserts, lengthof(for_inserts));
    if (needs->purpose == PURPOSE_CHANGE)
        next = add_fixed(next, for_changes, lengthof(for_changes));
    for (size_t i = 0; i < lengthof(optional); i++)
        if (values[i] != NULL && !(refused >> i & 1))
            *next++ = (chc_setting){.name = optional[i], .value = values[i]};
    for (size_t i = 0; needs->purpose == PURPOSE_READ && i < lengthof(for_final); i++)
        if (!(refused & final_bit(i)))
            next = add_fixed(next, &for_final[i], 1);
    query->nsettings = next - query->settings;
}

static const FixedSetting *
find_named(const char *name, const FixedSetting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(settings[i].name, name) == 0)
            return &settings[i];
    return NULL;
}

const FixedSetting *
find_reset_setting(const char *name)
{
    const FixedSetting *setting = find_named(name, required, lengthof(required));

    if (setting == NULL)
        setting = find_named(name, for_final, lengthof(for_final));
    return setting != NULL ? setting : find_named(name, for_aggregates, lengthof(for_aggregates));
}

static const FixedSetting *
find_refused(const chc_exception *exception, const FixedSetting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (exception_refuses_setting(exception, settings[i].name))
            return &settings[i];
    return NULL;
}

unsigned
refused_optional_setting(const chc_exception *exception)
{
    for (size_t i = 0; i < lengthof(optional); i++)
        if (exception_refuses_setting(exception, optional[i]))
            return 1U << i;
    for (size_t i = 0; i < lengthof(for_final); i++)
        if (exception_refuses_setting(exception, for_final[i].name))
            return final_bit(i);
    return find_refused(exception, for_aggregates, lengthof(for_aggregates)) != NULL ? OPTIONAL_AGGREGATES : 0;
}

static void
raise_refused(const FixedSetting *setting, const char *server_name)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("ClickHouse setting \"%s\" could make answers from server \"%s\" wrong", setting->name, server_name),
            errdetail("The ClickHouse user's profile sets it, and the user may not change it."),
            errhint("Set it to %s in the profile, or give the user readonly=2.", setting->value));
}

void
check_final_settings(unsigned refused, Oid serverid)
{
    for (size_t i = 0; i < lengthof(for_final); i++)
        if (refused & final_bit(i))
            raise_refused(&for_final[i], GetForeignServer(serverid)->servername);
}

void
explain_refused_setting(const chc_exception *exception, const char *server_name)
{
    const FixedSetting *setting = find_refused(exception, required, lengthof(required));

    if (setting == NULL)
        setting = find_refused(exception, for_aggregates, lengthof(for_aggregates));
    if (setting != NULL)
        raise_refused(setting, server_name);
}
