/*
 * literal.c: build a value from the bytes of its scalars. Where that cannot be done, the server decodes the whole block
 * with a table function, which needs the privilege CREATE TEMPORARY TABLE.
 */
#include "postgres.h"

#include "convert/allocator.h"
#include "convert/encoder.h"
#include "convert/names.h"
#include "deparse/constant.h"
#include "deparse/literal.h"
#include "deparse/scope.h"
#include "native/column.h"
#include "remote/quote.h"

#define MAX_MEMBERS 1000 /* keeps the statement within the server's max_ast_elements */

/* What is too long for any statement is cut, and the caller refuses it. */
static const char *
bytes_sql(chc_bytes bytes)
{
    return binary_literal((chc_bytes){bytes.data, Min(bytes.len, MAX_SQL_BYTES)});
}

static const char *
fixed_width_sql(const chc_type *type, chc_bytes value)
{
    const char *bytes = bytes_sql(value);
    const char *name = local_spelling(type->name);

    if (name == NULL || (type->kind >= CHC_TIME && type->kind <= CHC_INTERVAL_MONTHS))
        return NULL;
    name = text_literal(name);
    switch (type->kind)
    {
        case CHC_FIXED_STRING:
        case CHC_IPV6:
            return psprintf("CAST(toFixedString(%s, %zu), %s)", bytes, type->width, name);
        case CHC_ENUM:
            return psprintf("CAST(reinterpretAsInt%zu(%s), %s)", 8 * type->width, bytes, name);
        case CHC_IPV4:
            return spell("CAST(reinterpretAsUInt32($1), $2)", bytes, name);
        case CHC_DATE32:
            return spell("(toDate32('1970-01-01') + reinterpretAsInt32($1))", bytes);
        default:
            return spell("reinterpret($1, $2)", bytes, name);
    }
}

static const char *value_sql(const chc_column *column, size_t row, int *budget);

/* The arguments are those rows of those columns, row by row. */
static const char *
call_sql(const char *function, const chc_column *columns, size_t ncolumns, size_t from, size_t until, int *budget)
{
    List *arguments = NIL;

    for (size_t row = from; row < until; row++)
    {
        for (size_t i = 0; i < ncolumns; i++)
        {
            const char *sql = --*budget >= 0 ? value_sql(&columns[i], row, budget) : NULL;

            if (sql == NULL)
                return NULL;
            arguments = lappend(arguments, (char *) sql);
        }
    }
    return spell("$1($2)", function, join_strings(arguments, ", "));
}

/* NULL if there is none. */
static const char *
value_sql(const chc_column *column, size_t row, int *budget)
{
    const chc_type *type = column->type;
    const chc_column *inner = column->children;

    switch (type->kind)
    {
        case CHC_STRING:
            return bytes_sql(chc_column_string(column, row));
        case CHC_NULLABLE:
        case CHC_LOW_CARDINALITY:
            if (!chc_type_is_scalar(type))
                return NULL;
            if (chc_type_is_nullable(type) && chc_column_is_null(column, row))
                return "NULL";
            return value_sql(inner, type->kind == CHC_NULLABLE ? row : chc_column_index(column, row), budget);
        case CHC_ARRAY:
            return call_sql("array", inner, 1, chc_column_start(column, row), chc_column_start(column, row + 1),
                            budget);
        case CHC_MAP:
            return call_sql("map", inner->children, 2, chc_column_start(column, row), chc_column_start(column, row + 1),
                            budget);
        case CHC_TUPLE:
            return call_sql("tuple", inner, column->nchildren, row, row + 1, budget);
        default:
            if (!chc_type_is_scalar(type))
                return NULL;
            return fixed_width_sql(type, (chc_bytes){(const char *) column->data + row * type->width, type->width});
    }
}

/* The reader does not take JSON and Dynamic in the form in which they are written. */
const char *
lone_value_sql(chc_bytes block)
{
    chc_input in = chc_input_from_bytes(block);
    chc_arena *arena = context_arena();
    int budget = MAX_MEMBERS;
    const char *sql = NULL;
    chc_column column;
    chc_type type;
    chc_error ignored;

    (void) take_count(&in); /* columns */
    (void) take_count(&in); /* rows */
    (void) take_name(&in);
    if (chc_parse_type(take_name(&in), arena, &type, &ignored) == CHC_OK &&
        chc_read_column(&in, &type, 1, arena, &column, &ignored) == CHC_OK)
        sql = value_sql(&column, 0, &budget);
    if (sql != NULL && (budget == MAX_MEMBERS || strlen(sql) < MAX_SQL_BYTES / 2))
        return sql;
    return spell("(SELECT v FROM format(Native, $1))", bytes_sql(block));
}
