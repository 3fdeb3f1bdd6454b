/*
 * option_values.c: read values as people type them. No hint quotes one, since it could be a misplaced password.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/guc.h"

#include "native/codec.h"
#include "remote/endpoint.h"
#include "remote/option_values.h"
#include "remote/options.h"
#include "remote/user_settings.h"

/* Linux's limits */
#define MAX_KEEPALIVE_MS 32767000
#define MAX_KEEPALIVE_COUNT 127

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

char *
folded(const char *value)
{
    return trimmed(asc_tolower(value, strlen(value)));
}

const char *
parse_verbatim(const char *value, void *field)
{
    *(const char **) field = value;
    return NULL;
}

/* ClickHouse names may hold anything, even spaces at their ends. */
const char *
parse_name(const char *value, void *field)
{
    return *value == '\0' ? "A name cannot be empty." : parse_verbatim(value, field);
}

const char *
parse_query(const char *value, void *field)
{
    char *sql = trimmed(value);

    for (size_t len = strlen(sql); len > 0 && (sql[len - 1] == ';' || scanner_isspace(sql[len - 1])); len--)
        sql[len - 1] = '\0';
    return *sql == '\0' ? "Give a SELECT in ClickHouse's SQL." : parse_verbatim(sql, field);
}

/* Between its commas. */
static List *
items_of(const char *value)
{
    char *rest = pstrdup(value);
    List *items = NIL;

    while (rest != NULL)
        items = lappend(items, trimmed(strsep(&rest, ",")));
    return items;
}

const char *
parse_hosts(const char *value, void *field)
{
    List *endpoints = NIL;
    ListCell *cell;

    foreach(cell, items_of(value))
        endpoints = lappend(endpoints, parse_endpoint(lfirst(cell)));
    *(List **) field = endpoints;
    if (strstr(value, "://") != NULL)
        return "Give the host name alone, not a URL. The port in an HTTP address is not the native one.";
    if (list_member_ptr(endpoints, NULL))
        return "Give a host name or IP address, or several with commas between. Each may end in :port.";
    return NULL;
}

const char *
parse_ports(const char *value, void *field)
{
    List *ports = NIL;
    ListCell *cell;

    foreach(cell, items_of(value))
        ports = lappend_int(ports, parse_port(lfirst(cell)));
    *(List **) field = ports;
    if (list_member_int(ports, 0))
        return "A port is a number from 1 to 65535. ClickHouse's native port is usually 9000, or 9440 with TLS.";
    return NULL;
}

const char *
parse_timeout(const char *value, void *field)
{
    char *text = folded(value);
    bool has_unit = text[strspn(text, "+0123456789.")] != '\0';

    if (!parse_int(has_unit ? text : psprintf("%ss", text), field, GUC_UNIT_MS, NULL) || *(int *) field < 0)
        return "Give a number of seconds, or a time with a unit such as \"500ms\". Zero means no limit.";
    return NULL;
}

const char *
parse_keepalive_time(const char *value, void *field)
{
    if (parse_timeout(value, field) != NULL || *(int *) field > MAX_KEEPALIVE_MS)
        return "Give a number of seconds up to 32767, or a time with a unit. Zero means the system's default.";
    return NULL;
}

const char *
parse_keepalive_count(const char *value, void *field)
{
    if (!parse_int(value, field, 0, NULL) || *(int *) field < 0 || *(int *) field > MAX_KEEPALIVE_COUNT)
        return "Give a number up to 127. Zero means the system's default.";
    return NULL;
}

const char *
parse_boolean(const char *value, void *field)
{
    return parse_bool(trimmed(value), field) ? NULL : "Valid values are \"true\" and \"false\".";
}

static const char *
parse_choice(const char *value, int *field, const struct config_enum_entry *choices, size_t count)
{
    const char *name = trimmed(value);
    StringInfoData hint;

    for (size_t i = 0; i < count; i++)
    {
        if (pg_strcasecmp(name, choices[i].name) == 0)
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

const char *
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

const char *
parse_write_mode(const char *value, void *field)
{
    static const struct config_enum_entry modes[] = {
        {"deferred", WRITE_DEFERRED, false},
        {"immediate", WRITE_IMMEDIATE, false},
    };

    return parse_choice(value, field, modes, lengthof(modes));
}

const char *
parse_settings(const char *value, void *field)
{
    return parse_server_settings(value, field);
}

const char *
parse_secure(const char *value, void *field)
{
    bool is_on;

    if (strcmp(folded(value), "auto") == 0)
        *(int *) field = SECURE_AUTO;
    else if (parse_boolean(value, &is_on) == NULL)
        *(int *) field = is_on;
    else
        return "Valid values are \"auto\", \"true\" and \"false\".";
    return NULL;
}

const char *
parse_tls_version(const char *value, void *field)
{
    static const struct config_enum_entry versions[] = {{"TLSv1.2", TLS_1_2, false}, {"TLSv1.3", TLS_1_3, false}};

    return parse_choice(value, field, versions, lengthof(versions));
}

const char *
parse_file(const char *value, void *field)
{
    const char *path = trimmed(value);

    return *path == '\0' ? "Give the path of a file on the PostgreSQL server." : parse_verbatim(path, field);
}

/* As in libpq. */
const char *
parse_root_file(const char *value, void *field)
{
    return strcmp(folded(value), "system") == 0 ? parse_verbatim(NULL, field) : parse_file(value, field);
}
