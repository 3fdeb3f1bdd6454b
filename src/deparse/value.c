/*
 * value.c: families of types, and small pieces of SQL.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "lib/stringinfo.h"
#include "utils/lsyscache.h"

#include "deparse/value.h"

Family
family_of(Oid type)
{
    switch (type)
    {
        case BOOLOID:
            return FAMILY_BOOLEAN;
        case INT2OID:
        case INT4OID:
        case INT8OID:
            return FAMILY_INTEGER;
        case NUMERICOID:
            return FAMILY_NUMERIC;
        case DATEOID:
            return FAMILY_DATE;
        case TIMESTAMPOID:
            return FAMILY_TIMESTAMP;
        case TIMESTAMPTZOID:
            return FAMILY_TIMESTAMPTZ;
        case INTERVALOID:
            return FAMILY_INTERVAL;
        case FLOAT4OID:
        case FLOAT8OID:
            return FAMILY_FLOAT;
        case TEXTOID:
        case VARCHAROID:
            return FAMILY_TEXT;
        case BPCHAROID:
            return FAMILY_CHAR;
        case BYTEAOID:
            return FAMILY_BYTEA;
        case UUIDOID:
            return FAMILY_UUID;
        case INETOID:
        case CIDROID:
            return FAMILY_INET;
        case JSONBOID:
            return FAMILY_JSONB;
        default:
            break;
    }
    switch (get_typtype(type))
    {
        case TYPTYPE_DOMAIN:
            return family_of(getBaseType(type));
        case TYPTYPE_ENUM:
            return FAMILY_ENUM;
        case TYPTYPE_COMPOSITE:
            return FAMILY_COMPOSITE;
        default:
            return type_is_array(type) ? FAMILY_ARRAY : FAMILY_NONE;
    }
}

char *
family_names(Family families)
{
    static const char *const names[] = {"boolean",  "integer", "numeric", "date",      "timestamp", "timestamptz",
                                        "interval", "float",   "text",    "char",      "bytea",     "enum",
                                        "uuid",     "inet",    "array",   "composite", "jsonb"};
    List *chosen = NIL;

    if (families == FAMILIES_SCALAR)
        return "scalar";
    for (size_t i = 0; i < lengthof(names); i++)
        if (families >> i & 1)
            chosen = lappend(chosen, (char *) names[i]);
    return join_strings(chosen, "/");
}

char *
spell_from(const char *pattern, const char *const *arguments)
{
    size_t size = 1;

    for (const char *at = pattern; *at != '\0'; at++)
        size += *at == '$' ? strlen(arguments[*++at - '1']) : 1;

    char *sql = palloc(size);
    char *end = sql;

    for (const char *at = pattern; *at != '\0'; at++)
    {
        if (*at == '$')
            end = stpcpy(end, arguments[*++at - '1']);
        else
            *end++ = *at;
    }
    *end = '\0';
    return sql;
}

char *
join_strings(List *strings, const char *separator)
{
    StringInfoData text;
    ListCell *cell;

    initStringInfo(&text);
    foreach(cell, strings)
    {
        appendStringInfoString(&text, cell != list_head(strings) ? separator : "");
        appendStringInfoString(&text, lfirst(cell));
    }
    return text.data;
}

int
string_index(List **strings, const char *string)
{
    int i = 0;

    while (i < list_length(*strings) && strcmp(list_nth(*strings, i), string) != 0)
        i++;
    if (i == list_length(*strings))
        *strings = lappend(*strings, (char *) string);
    return i;
}

const char *
both(const char *a, const char *b)
{
    return a == NULL ? b : b == NULL ? a : spell("($1 AND $2)", a, b);
}

const char *
either(const char *a, const char *b)
{
    return a == NULL ? b : b == NULL ? a : spell("($1 OR $2)", a, b);
}

const char *
is_true(Value condition)
{
    return condition.nullable ? spell("ifNull($1, 0)", condition.sql) : condition.sql;
}

const char *
is_null(Value value)
{
    if (value.family & FAMILIES_CONTAINER)
        return value.absent != NULL ? value.absent : "0";
    return value.nullable ? spell("isNull($1)", value.stored != NULL ? value.stored : value.sql) : "0";
}

Value *
copy_value(Value value)
{
    return memcpy(palloc(sizeof(value)), &value, sizeof(value));
}

Value
new_value(const char *sql, Oid type, bool nullable)
{
    return (Value){.sql = sql,
                   .family = family_of(type),
                   .type = type,
                   .nullable = nullable,
                   .high = 1,
                   .bits = type == FLOAT4OID   ? 32
                           : type == FLOAT8OID ? 64
                                               : 0,
                   .typmod = -1};
}

Value
known_answer(bool answer, Value value)
{
    const char *sql = answer ? "1" : "0";

    return new_value(value.nullable ? spell("if($1, NULL, $2)", is_null(value), sql) : sql, BOOLOID, value.nullable);
}
