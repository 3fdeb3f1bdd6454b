/*
 * options.c: the table of options. The validator and the readers use the same parsers.
 */
#include "postgres.h"

#include "catalog/pg_attribute_d.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_foreign_table_d.h"
#include "catalog/pg_user_mapping_d.h"
#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "native/codec.h"
#include "remote/options.h"
#include "remote/user_settings.h"

static const Options defaults = {
    .host = "localhost",
    .port = 9000,
    .compression = COMPRESSION_AUTO,
    .connect_timeout_ms = 10000,
    .commit_timeout_ms = 300000,
    .send_keys = true,
    .updatable = true,
    .user = "default",
    .password = "",
    .password_required = true,
    .final = true,
};

/* Stores the value in its field of Options. Returns NULL, or a hint if the value is bad. */
typedef const char *(*OptionParser)(const char *value, void *field);

static char *
trimmed(const char *value)
{
    size_t len = strlen(value);

    while (len > 0 && scanner_isspace(value[len - 1]))
        len--;
    for (; len > 0 && scanner_isspace(*value); len--)
        value++;
    return pnstrdup(value, len);
}

static char *
folded(const char *value)
{
    return trimmed(asc_tolower(value, strlen(value)));
}

static const char *
parse_verbatim(const char *value, void *field)
{
    *(const char **) field = value;
    return NULL;
}

/* ClickHouse names may hold anything, even spaces at their ends. */
static const char *
parse_name(const char *value, void *field)
{
    return *value == '\0' ? "A name cannot be empty." : parse_verbatim(value, field);
}

static const char *
parse_query(const char *value, void *field)
{
    char *sql = trimmed(value);

    for (size_t len = strlen(sql); len > 0 && (sql[len - 1] == ';' || scanner_isspace(sql[len - 1])); len--)
        sql[len - 1] = '\0';
    return *sql == '\0' ? "Give a SELECT in ClickHouse's SQL." : parse_verbatim(sql, field);
}

static const char *
parse_host(const char *value, void *field)
{
    char *host = trimmed(value);
    size_t len = strlen(host);

    if (len > 2 && host[0] == '[' && host[len - 1] == ']')
        host = pnstrdup(host + 1, len - 2);

    /* An IPv6 address has several colons. */
    const char *colon = strchr(host, ':');

    if (*host == '\0' || strpbrk(host, "/@,[] \t") != NULL || (colon != NULL && colon == strrchr(host, ':')))
        return "Give one host name or IP address, not a URL. The port has its own option.";
    return parse_verbatim(host, field);
}

static const char *
parse_port(const char *value, void *field)
{
    char *end;
    long port = strtol(trimmed(value), &end, 10);

    if (*end != '\0' || port < 1 || port > PG_UINT16_MAX)
        return "A port is a number from 1 to 65535. ClickHouse's native port is usually 9000.";
    *(int *) field = (int) port;
    return NULL;
}

static const char *
parse_timeout(const char *value, void *field)
{
    char *text = folded(value);
    bool has_unit = text[strspn(text, "0123456789.")] != '\0';

    if (!parse_int(has_unit ? text : psprintf("%ss", text), field, GUC_UNIT_MS, NULL) || *(int *) field < 0)
        return "Give a number of seconds, or a time with a unit such as \"500ms\". Zero means no limit.";
    return NULL;
}

static const char *
parse_boolean(const char *value, void *field)
{
    return parse_bool(trimmed(value), field) ? NULL : "Valid values are \"true\" and \"false\".";
}

static const char *
parse_choice(const char *value, int *field, const struct config_enum_entry *choices, size_t count)
{
    const char *name = folded(value);
    StringInfoData hint;

    for (size_t i = 0; i < count; i++)
    {
        if (strcmp(name, choices[i].name) == 0)
        {
            *field = choices[i].val;
            return NULL;
        }
    }
    initStringInfo(&hint);
    for (size_t i = 0; i < count; i++)
        appendStringInfo(&hint, "%s\"%s\"", i == 0 ? "Valid values are " : ", ", choices[i].name);
    return psprintf("%s.", hint.data);
}

static const char *
parse_compression(const char *value, void *field)
{
    static const struct config_enum_entry methods[] = {
        {"auto", COMPRESSION_AUTO, false},
#ifndef CHC_NO_LZ4
        {"lz4", CHC_COMP_LZ4, false},
#endif
#ifndef CHC_NO_ZSTD
        {"zstd", CHC_COMP_ZSTD, false},
#endif
        {"none", CHC_COMP_NONE, false},
    };

    return parse_choice(value, field, methods, lengthof(methods));
}

static const char *
parse_write_mode(const char *value, void *field)
{
    static const struct config_enum_entry modes[] = {
        {"deferred", WRITE_DEFERRED, false},
        {"immediate", WRITE_IMMEDIATE, false},
    };

    return parse_choice(value, field, modes, lengthof(modes));
}

static const char *
parse_settings(const char *value, void *field)
{
    return parse_server_settings(value, field);
}

typedef struct OptionSpec
{
    const char *name;
    Oid catalog;
    OptionParser parse;
    size_t offset;
    const char *elsewhere; /* what other clients call it, for the hint */
} OptionSpec;

#define FIELD(name) offsetof(Options, name)

static const OptionSpec specs[] = {
    {"host", ForeignServerRelationId, parse_host, FIELD(host), "hostname"},
    {"port", ForeignServerRelationId, parse_port, FIELD(port), NULL},
    {"dbname", ForeignServerRelationId, parse_name, FIELD(dbname), "database"},
    {"compression", ForeignServerRelationId, parse_compression, FIELD(compression), NULL},
    {"connect_timeout", ForeignServerRelationId, parse_timeout, FIELD(connect_timeout_ms), "timeout"},
    {"commit_timeout", ForeignServerRelationId, parse_timeout, FIELD(commit_timeout_ms), NULL},
    {"updatable", ForeignServerRelationId, parse_boolean, FIELD(updatable), "writable"},
    {"write_mode", ForeignServerRelationId, parse_write_mode, FIELD(write_mode), NULL},
    {"send_keys", ForeignServerRelationId, parse_boolean, FIELD(send_keys), "key_shipping"},
    {"settings", ForeignServerRelationId, parse_settings, FIELD(settings), NULL},
    {"user", UserMappingRelationId, parse_name, FIELD(user), "username"},
    {"password", UserMappingRelationId, parse_verbatim, FIELD(password), NULL},
    {"password_required", UserMappingRelationId, parse_boolean, FIELD(password_required), NULL},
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

void
validate_options(List *options, Oid catalog)
{
    Options parsed = defaults;

    apply_options(&parsed, options, catalog);
    if (parsed.query != NULL && parsed.table_name != NULL)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("options \"query\" and \"table_name\" cannot be used together"), hide_statement());
    if (!parsed.password_required && !superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("only a superuser may set option \"password_required\" to false"),
                errdetail("Nor may anyone else alter a user mapping that has it."), hide_statement());
}

Options
server_options(Oid serverid)
{
    Options options = defaults;

    apply_options(&options, GetForeignServer(serverid)->options, ForeignServerRelationId);
    return options;
}

Options
login_options(const ForeignServer *server, const UserMapping *mapping)
{
    Options options = defaults;

    apply_options(&options, server->options, ForeignServerRelationId);
    apply_options(&options, mapping->options, UserMappingRelationId);
    return options;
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
