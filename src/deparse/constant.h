/*
 * constant.h: constants as ClickHouse literals. No setting of either server changes how they are written or read.
 */
#ifndef CHC_DEPARSE_CONSTANT_H
#define CHC_DEPARSE_CONSTANT_H

#include "deparse/scope.h"
#include "remote/quote.h"

Value constant_value(Scope *scope, const Const *constant);
Value null_value(Oid type);
const char *binary_literal(chc_bytes bytes);

static inline bool
is_null_constant(Value value)
{
    return value.constant != NULL && value.constant->constisnull;
}

/* A constant that is an interval, or is not finite. */
static inline bool
is_only_comparable(Value value)
{
    return value.constant != NULL && !is_null_constant(value) && (value.family & FAMILIES_EXACT) &&
           (value.family == FAMILY_INTERVAL || value.digits == NULL);
}

/* The elements of a constant array, as Consts. */
List *constant_elements(const Const *array);

/* These refuse a value that is not a constant, and say what it is for. */
char *constant_text(Scope *scope, Value value, const char *what);
int32 constant_int(Scope *scope, Value value, const char *what);

/* The bytes of a constant of a string family, as they are compared. */
chc_bytes constant_bytes(const Const *constant);
double constant_float(const Const *constant);

const char *float_literal(double number);

/* In the database's encoding. If not, a constant that is not ASCII is refused. */
bool is_any_text_exact(void);

/*
 * Of days since 1970. ClickHouse puts a constant through the functions of a table's key, such as toDate, and they wrap
 * for the others.
 */
bool is_everyday(long double days);

/*
 * The integer as a literal of a stored type, or NULL if that type has none. A bare literal takes its type from the
 * column, as in an IN list.
 */
const char *stored_literal(const chc_type *remote, Value integer, bool is_bare);

/* As the argument of a parameterized view, which parses it as the type that it declares. */
const char *argument_literal(Scope *scope, const Const *constant);

#endif
