/*
 * options.c: the table of options. The validator and the readers use the same parsers.
 */
#include "postgres.h"

#include "catalog/pg_attribute_d.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_foreign_table_d.h"
#include "catalog/pg_user_mapping_d.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "native/client.h"
#include "remote/endpoint.h"
#include "remote/option_values.h"
#include "remote/options.h"

#define CONNECT_TIMEOUT_MS 10000
#define CLOUD_CONNECT_TIMEOUT_MS 120000 /* an idle service holds the connection while it wakes */

static const Options defaults = {
    .secure = SECURE_AUTO,
    .compression = COMPRESSION_AUTO,
    .connect_timeout_ms = -1, /* by the host */
    .receive_timeout_ms = 300000,
    .commit_timeout_ms = 300000,
    .keepalives = {.are_on = true, .idle_ms = 60000, .interval_ms = 10000, .count = 6},
    .tls = {.key_password = "", .min_version = TLS_1_2},
    .send_keys = true,
    .updatable = true,
    .user = "default",
    .password = "",
    .password_required = true,
    .final = true,
};

typedef struct OptionSpec
{
    const char *name;
    Oid catalog;
    OptionParser *parse;
    size_t offset;
    const char *elsewhere; /* what other clients call it, for the hint */
} OptionSpec;

#define FIELD(name) offsetof(Options, name)

static const OptionSpec specs[] = {
    {"host", ForeignServerRelationId, parse_hosts, FIELD(endpoints), "hostname"},
    {"port", ForeignServerRelationId, parse_ports, FIELD(ports), NULL},
    {"secure", ForeignServerRelationId, parse_secure, FIELD(secure), "sslmode"},
    {"sslrootcert", ForeignServerRelationId, parse_root_file, FIELD(tls.root_file), "ca_cert"},
    {"min_tls_version", ForeignServerRelationId, parse_tls_version, FIELD(tls.min_version), "ssl_min_protocol_version"},
    {"dbname", ForeignServerRelationId, parse_name, FIELD(dbname), "database"},
    {"compression", ForeignServerRelationId, parse_compression, FIELD(compression), NULL},
    {"connect_timeout", ForeignServerRelationId, parse_timeout, FIELD(connect_timeout_ms), "timeout"},
    {"receive_timeout", ForeignServerRelationId, parse_timeout, FIELD(receive_timeout_ms), "read_timeout"},
    {"keepalives", ForeignServerRelationId, parse_boolean, FIELD(keepalives.are_on), NULL},
    {"keepalives_idle", ForeignServerRelationId, parse_keepalive_time, FIELD(keepalives.idle_ms), NULL},
    {"keepalives_interval", ForeignServerRelationId, parse_keepalive_time, FIELD(keepalives.interval_ms), NULL},
    {"keepalives_count", ForeignServerRelationId, parse_keepalive_count, FIELD(keepalives.count), NULL},
    {"commit_timeout", ForeignServerRelationId, parse_timeout, FIELD(commit_timeout_ms), NULL},
    {"updatable", ForeignServerRelationId, parse_boolean, FIELD(updatable), "writable"},
    {"write_mode", ForeignServerRelationId, parse_write_mode, FIELD(write_mode), NULL},
    {"send_keys", ForeignServerRelationId, parse_boolean, FIELD(send_keys), "key_shipping"},
    {"settings", ForeignServerRelationId, parse_settings, FIELD(settings), NULL},
    {"user", UserMappingRelationId, parse_name, FIELD(user), "username"},
    {"password", UserMappingRelationId, parse_verbatim, FIELD(password), NULL},
    {"password_required", UserMappingRelationId, parse_boolean, FIELD(password_required), NULL},
    {"sslcert", UserMappingRelationId, parse_file, FIELD(tls.cert_file), "client_cert"},
    {"sslkey", UserMappingRelationId, parse_file, FIELD(tls.key_file), "client_key"},
    {"sslpassword", UserMappingRelationId, parse_verbatim, FIELD(tls.key_password), NULL},
    {"dbname", ForeignTableRelationId, parse_name, FIELD(dbname), "database"},
    {"table_name", ForeignTableRelationId, parse_name, FIELD(table_name), "table"},
    {"query", ForeignTableRelationId, parse_query, FIELD(query), "sql"},
    {"final", ForeignTableRelationId, parse_boolean, FIELD(final), NULL},
    {"updatable", ForeignTableRelationId, parse_boolean, FIELD(updatable), "writable"},
    {"write_mode", ForeignTableRelationId, parse_write_mode, FIELD(write_mode), NULL},
    {"column_name", AttributeRelationId, parse_name, FIELD(column_name), "name"},
    {"parameter", AttributeRelationId, parse_boolean, FIELD(parameter), NULL},
};

static const char *
object_kind(Oid catalog)
{
    switch (catalog)
    {
        case ForeignServerRelationId:
            return "server";
        case UserMappingRelationId:
            return "user mapping";
        case ForeignTableRelationId:
            return "foreign table";
        case AttributeRelationId:
            return "column";
        default:
            return "foreign-data wrapper";
    }
}

/* What users of other clients give, and no option here stands for. */
static const char *
explain_foreign_option(const char *name)
{
    if (strcmp(name, "driver") == 0)
        return "Leave it out. chc_fdw always speaks the native protocol.";
    if (strcmp(name, "engine") == 0)
        return "Leave it out. chc_fdw asks ClickHouse for a table's engine.";
    if (strcmp(name, "ssl") == 0 || strcmp(name, "tls") == 0)
        return "The option \"secure\" of the server turns TLS on.";
    return NULL;
}

static int
edit_distance(const char *a, const char *b)
{
    return b == NULL ? PG_INT32_MAX : varstr_levenshtein(a, (int) strlen(a), b, (int) strlen(b), 1, 1, 1, true);
}

/* An option of another kind of object wins only with its exact name. */
static const char *
suggest_option(const char *typed, Oid catalog)
{
    const char *name = folded(typed);
    const OptionSpec *nearest = NULL;
    int nearest_distance = PG_INT32_MAX;
    const char *explanation = explain_foreign_option(name);

    if (explanation != NULL)
        return explanation;
    for (const OptionSpec *spec = specs; spec < specs + lengthof(specs); spec++)
    {
        int distance = Min(edit_distance(name, spec->name), edit_distance(name, spec->elsewhere));

        if (spec->catalog == catalog ? distance < nearest_distance || distance == 0
                                     : distance == 0 && nearest_distance > 0)
        {
            nearest = spec;
            nearest_distance = distance;
        }
    }
    if (nearest == NULL)
        return psprintf("A %s has no options.", object_kind(catalog));
    if (nearest->catalog != catalog)
        return psprintf("The option \"%s\" belongs to the %s.", nearest->name, object_kind(nearest->catalog));
    return psprintf("Perhaps you meant the option \"%s\".", nearest->name);
}

/*
 * A statement with a bad option may hold a password, even a misplaced or misspelled one. So these errors quote no
 * value, and keep the statement out of the log, where inside a function it would be part of the context.
 */
static int
hide_statement(void)
{
    errhidestmt(true);
    return errhidecontext(true);
}

static void
apply_options(Options *into, List *options, Oid catalog)
{
    ListCell *cell;

    foreach(cell, options)
    {
        DefElem *option = lfirst_node(DefElem, cell);
        const OptionSpec *spec = specs;

        while (spec < specs + lengthof(specs) && (spec->catalog != catalog || strcmp(spec->name, option->defname) != 0))
            spec++;
        if (spec == specs + lengthof(specs))
            ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                    errmsg("invalid option \"%s\" for a %s", option->defname, object_kind(catalog)),
                    errhint("%s", suggest_option(option->defname, catalog)), hide_statement());

        const char *hint = spec->parse(defGetString(option), (char *) into + spec->offset);

        if (hint != NULL)
            ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
                    errmsg("invalid value for option \"%s\"", spec->name), errhint("%s", hint), hide_statement());
    }
}

static void
require_superuser(bool is_needed, const char *what, Oid catalog)
{
    if (is_needed && !superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("only a superuser may set option %s", what),
                errdetail("Nor may anyone else alter a %s and keep it.", object_kind(catalog)), hide_statement());
}

static void
refuse_combination(bool is_present, const char *message)
{
    if (is_present)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("%s", message), hide_statement());
}

void
validate_options(List *options, Oid catalog)
{
    Options parsed = defaults;

    apply_options(&parsed, options, catalog);
    require_superuser(!parsed.password_required, "\"password_required\" to false", catalog);
    require_superuser(parsed.tls.root_file != NULL, "\"sslrootcert\"", catalog);
    require_superuser(parsed.tls.cert_file != NULL, "\"sslcert\"", catalog);
    require_superuser(parsed.tls.key_file != NULL, "\"sslkey\"", catalog);
    refuse_combination(parsed.query != NULL && parsed.table_name != NULL,
                       "options \"query\" and \"table_name\" cannot be used together");
    refuse_combination(parsed.tls.key_file != NULL && parsed.tls.cert_file == NULL,
                       "option \"sslkey\" needs option \"sslcert\"");
    refuse_combination(list_length(parsed.ports) > 1 && list_length(parsed.ports) != list_length(parsed.endpoints),
                       "option \"port\" must give one port, or one for each host");
}

Options
server_options(Oid serverid)
{
    Options options = defaults;

    apply_options(&options, GetForeignServer(serverid)->options, ForeignServerRelationId);
    return options;
}

static bool
mentions_tls(List *options)
{
    ListCell *cell;

    foreach(cell, options)
    {
        const char *name = lfirst_node(DefElem, cell)->defname;

        if (strncmp(name, "ssl", 3) == 0 || strcmp(name, "min_tls_version") == 0)
            return true;
    }
    return false;
}

/* One host that suggests TLS is enough for all, so that no failover is to plain text. */
static void
complete_endpoints(Options *options, bool is_tls_meant)
{
    bool has_cloud_host = false;
    ListCell *cell;

    if (options->endpoints == NIL)
        options->endpoints = list_make1(parse_endpoint("localhost"));
    foreach(cell, options->endpoints)
    {
        Endpoint *endpoint = lfirst(cell);

        if (endpoint->port == 0 && options->ports != NIL)
            endpoint->port = list_nth_int(options->ports, foreach_current_index(cell) % list_length(options->ports));
        has_cloud_host |= is_in_cloud(endpoint);
        is_tls_meant |= endpoint->port == SECURE_PORT;
    }
    if (options->connect_timeout_ms < 0)
        options->connect_timeout_ms = has_cloud_host ? CLOUD_CONNECT_TIMEOUT_MS : CONNECT_TIMEOUT_MS;
    if (options->secure == SECURE_AUTO)
        options->secure = is_tls_meant || has_cloud_host;
    foreach(cell, options->endpoints)
        if (((Endpoint *) lfirst(cell))->port == 0)
            ((Endpoint *) lfirst(cell))->port = options->secure ? SECURE_PORT : PLAIN_PORT;
    options->ports = NIL;
}

Options
login_options(const ForeignServer *server, const UserMapping *mapping)
{
    Options options = defaults;

    apply_options(&options, server->options, ForeignServerRelationId);
    apply_options(&options, mapping->options, UserMappingRelationId);
    complete_endpoints(&options, mentions_tls(server->options) || mentions_tls(mapping->options));
    return options;
}

Options
copy_login_options(const Options *options)
{
    Options copy = *options;
    const char **strings[] = {&copy.dbname,        &copy.user,         &copy.password,        &copy.tls.root_file,
                              &copy.tls.cert_file, &copy.tls.key_file, &copy.tls.key_password};
    ListCell *cell;

    for (size_t i = 0; i < lengthof(strings); i++)
        *strings[i] = *strings[i] != NULL ? pstrdup(*strings[i]) : NULL;
    copy.endpoints = copy.settings = NIL;
    foreach(cell, options->endpoints)
    {
        const Endpoint *endpoint = lfirst(cell);
        Endpoint *kept = palloc(sizeof(*kept));

        *kept = (Endpoint){pstrdup(endpoint->host), endpoint->port};
        copy.endpoints = lappend(copy.endpoints, kept);
    }
    foreach(cell, options->settings)
    {
        const chc_setting *setting = lfirst(cell);
        chc_setting *kept = palloc(sizeof(*kept));

        *kept = (chc_setting){pstrdup(setting->name), pstrdup(setting->value), setting->flags};
        copy.settings = lappend(copy.settings, kept);
    }
    return copy;
}

Options
table_options(Oid relid)
{
    ForeignTable *table = GetForeignTable(relid);
    Options options = server_options(table->serverid);

    options.table_name = get_rel_name(relid);
    apply_options(&options, table->options, ForeignTableRelationId);
    return options;
}

Options
column_options(Oid relid, AttrNumber attnum)
{
    Options options = defaults;

    options.column_name = get_attname(relid, attnum, false);
    apply_options(&options, GetForeignColumnOptions(relid, attnum), AttributeRelationId);
    return options;
}
