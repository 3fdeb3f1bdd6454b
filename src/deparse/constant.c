/*
 * constant.c: write constants.
 */
#include "postgres.h"

#include <math.h>
#include <sys/socket.h>

#include "catalog/pg_type_d.h"
#include "common/shortest_dec.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/inet.h"
#include "utils/lsyscache.h"

#include "convert/printable.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/time.h"
#include "remote/quote.h"

static char *
printed(const Const *constant)
{
    return value_text(constant->consttype, constant->constvalue);
}

const char *
float_literal(double number)
{
    if (!isfinite(number))
        return isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";

    char *digits = double_to_shortest_decimal(number);

    return strpbrk(digits, ".e") != NULL ? digits : spell("$1.", digits);
}

double
constant_float(const Const *constant)
{
    return constant->constlen == sizeof(float4) ? DatumGetFloat4(constant->constvalue)
                                                : DatumGetFloat8(constant->constvalue);
}

chc_bytes
constant_bytes(const Const *constant)
{
    Family family = family_of(constant->consttype);
    bytea *bytes = family == FAMILY_ENUM ? cstring_to_text(printed(constant)) : DatumGetByteaPP(constant->constvalue);
    int length = VARSIZE_ANY_EXHDR(bytes);

    return (chc_bytes){VARDATA_ANY(bytes), family == FAMILY_CHAR ? bpchartruelen(VARDATA_ANY(bytes), length) : length};
}

/* Other encodings have characters that UTF-8 lacks, or several codes for one. */
bool
is_any_text_exact(void)
{
    return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_LATIN1;
}

const char *
binary_literal(chc_bytes bytes)
{
    char *hex = palloc0(2 * bytes.len + 1);

    (void) hex_encode(bytes.data, bytes.len, hex);
    return spell("unhex('$1')", hex);
}

static Value
string_value(Scope *scope, const Const *constant, Oid type)
{
    chc_bytes bytes = constant_bytes(constant);

    if (type == BYTEAOID)
        return new_value(binary_literal(bytes), type, false);

    char *text = pnstrdup(bytes.data, bytes.len);

    if (!is_any_text_exact() && !pg_is_ascii(text))
        return refuse(scope, "a constant is not ASCII, and the database's encoding is not UTF8");
    return new_value(text_literal(text), type, false);
}

/* It compares as it should, and arithmetic refuses it. */
static Value
unbounded(bool is_negative)
{
    long double infinity = is_negative ? -INFINITY : INFINITY;

    return exact_value("NULL", infinity, infinity, false);
}

static Value
numeric_value(const Const *constant)
{
    char *text = printed(constant);
    char *point = strchr(text, '.');
    int scale = point != NULL ? (int) strlen(point + 1) : 0;

    if (strpbrk(text, "NI") != NULL)
        return unbounded(*text == '-');
    if (point != NULL)
        memmove(point, point + 1, scale + 1);

    char *digits = text + (*text == '-');
    size_t zeros = Min(strspn(digits, "0"), strlen(digits) - 1);

    memmove(digits, digits + zeros, strlen(digits + zeros) + 1);
    return exact_digits(text, scale);
}

/* In whole seconds if it can be, so that arithmetic with a DateTime stays in those. */
static Value
micros_value(int64 seconds, int64 micros)
{
    long double total = (long double) seconds * USECS_PER_SEC + micros;

    if (micros % USECS_PER_SEC == 0)
        return exact_integer(seconds + micros / USECS_PER_SEC);
    if (fabsl(total) >= 0x1p63L)
        return unbounded(total < 0);
    return exact_digits(psprintf(INT64_FORMAT, (int64) total), MICRO_DIGITS);
}

static Value
exact_constant(const Const *constant, Oid type)
{
    Datum datum = constant->constvalue;

    switch (type)
    {
        case BOOLOID:
            return exact_integer(DatumGetBool(datum));
        case INT2OID:
            return exact_integer(DatumGetInt16(datum));
        case INT4OID:
            return exact_integer(DatumGetInt32(datum));
        case INT8OID:
            return exact_integer(DatumGetInt64(datum));
        case NUMERICOID:
            return numeric_value(constant);
        case DATEOID:
            return DATE_NOT_FINITE(DatumGetDateADT(datum)) ? unbounded(DATE_IS_NOBEGIN(DatumGetDateADT(datum)))
                                                           : exact_integer((int64) DatumGetDateADT(datum) + EPOCH_DAYS);
        case INTERVALOID:
        {
            const Interval *interval = DatumGetIntervalP(datum);

            return micros_value(((int64) interval->month * DAYS_PER_MONTH + interval->day) * SECS_PER_DAY,
                                interval->time);
        }
        default:
            return TIMESTAMP_NOT_FINITE(DatumGetTimestamp(datum))
                       ? unbounded(TIMESTAMP_IS_NOBEGIN(DatumGetTimestamp(datum)))
                       : micros_value((int64) EPOCH_DAYS * SECS_PER_DAY, DatumGetTimestamp(datum));
    }
}

/* A network has no bits, so that only the rules for networks take it. */
static Value
address_value(const Const *constant, Oid type)
{
    const inet *address = DatumGetInetPP(constant->constvalue);
    char *host = TextDatumGetCString(DirectFunctionCall1(network_host, constant->constvalue));
    Value value = new_value(spell(ip_maxbits(address) == 32 ? "toIPv4('$1')" : "toIPv6('$1')", host), type, false);

    value.bits = ip_bits(address) == ip_maxbits(address) ? ip_bits(address) : 0;
    return value;
}

Value
null_value(Oid type)
{
    Value value = new_value("NULL", type, true);
    const char *name = value.family & FAMILIES_STRING ? "String"
                       : value.family == FAMILY_FLOAT ? psprintf("Float%d", value.bits)
                       : value.family == FAMILY_UUID  ? "UUID"
                                                      : "UInt8";

    value.sql = spell("CAST(NULL, 'Nullable($1)')", name);
    value.absent = "1";
    value.constant = makeNullConst(type, -1, InvalidOid);
    return value;
}

Value
constant_value(Scope *scope, const Const *constant)
{
    if (constant->consttype == UNKNOWNOID && !constant->constisnull) /* as an argument of concat */
        constant = makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(DatumGetCString(constant->constvalue)),
                             false, false);

    Oid type = getBaseType(constant->consttype);
    Family family = family_of(type);
    Value value = new_value("NULL", type, false);

    if (family == FAMILY_NONE)
        return refuse(scope, "no rule takes type %s", format_type_be(type));
    if (constant->constisnull)
        return null_value(type);
    if (family & FAMILIES_EXACT)
    {
        value = exact_constant(constant, type);
        value = exact_retyped(value, type, value.scale);
        if (value.digits != NULL &&
            (value.scale > CHC_MAX_DECIMAL_DIGITS || strlen(value.digits) > CHC_MAX_DECIMAL_DIGITS))
            return refuse(scope, "a constant has more than %d digits", CHC_MAX_DECIMAL_DIGITS);
    }
    else if (family & FAMILIES_STRING)
        value = string_value(scope, constant, type);
    else if (family == FAMILY_FLOAT)
        value.sql = spell(type == FLOAT4OID ? "toFloat32($1)" : "$1", float_literal(constant_float(constant)));
    else if (family == FAMILY_UUID)
        value.sql = spell("toUUID('$1')", printed(constant));
    else if (family == FAMILY_INET)
        value = address_value(constant, type);
    value.constant = constant;
    return value;
}

List *
constant_elements(const Const *array)
{
    ArrayType *values = DatumGetArrayTypeP(array->constvalue);
    Const element = *makeNullConst(ARR_ELEMTYPE(values), -1, array->constcollid);
    ArrayIterator iterator = array_create_iterator(values, 0, NULL);
    List *elements = NIL;

    while (array_iterate(iterator, &element.constvalue, &element.constisnull))
        elements = lappend(elements, memcpy(palloc(sizeof(element)), &element, sizeof(element)));
    return elements;
}

static bool
check_constant(Scope *scope, Value value, const char *what)
{
    if (value.constant == NULL || value.constant->constisnull)
        (void) refuse(scope, "%s is not a constant", what);
    return !is_refused(scope);
}

char *
constant_text(Scope *scope, Value value, const char *what)
{
    return check_constant(scope, value, what) ? TextDatumGetCString(value.constant->constvalue) : pstrdup("");
}

int32
constant_int(Scope *scope, Value value, const char *what)
{
    return check_constant(scope, value, what) ? (int32) value.low : 0;
}

static char *
with_point(const char *digits, int scale, int min_digits)
{
    bool is_negative = *digits == '-';
    int length = (int) strlen(digits) - is_negative;
    int zeros = Max(scale + min_digits - length, 0);
    char *padded = palloc(zeros + length + 1);

    strlcpy((char *) memset(padded, '0', zeros) + zeros, digits + is_negative, length + 1);
    return psprintf("%s%.*s%s%s", is_negative ? "-" : "", zeros + length - scale, padded, scale > 0 ? "." : "",
                    padded + zeros + length - scale);
}

static char *
iso_date(int64 days)
{
    int year, month, day;

    j2date((int) (days + UNIX_EPOCH_JDATE), &year, &month, &day);
    return psprintf("'%04d-%02d-%02d'", year, month, day);
}

bool
is_everyday(long double days)
{
    return days >= date2j(1971, 1, 1) - UNIX_EPOCH_JDATE && days < date2j(2105, 1, 1) - UNIX_EPOCH_JDATE;
}

const char *
stored_literal(const chc_type *remote, Value integer, bool is_bare)
{
    const char *text;

    if (remote->kind >= CHC_DATE && remote->kind <= CHC_DATETIME64 &&
        !is_everyday(remote->kind <= CHC_DATE32 ? integer.low : integer.low / powl(10, remote->scale) / SECS_PER_DAY))
        return NULL;
    switch (remote->kind)
    {
        case CHC_DECIMAL:
            if (strlen(integer.digits) - (integer.low < 0) > (size_t) remote->precision)
                return NULL;
            text = spell("'$1'", with_point(integer.digits, remote->scale, 1));
            return is_bare ? text : psprintf("toDecimal%zu(%s, %d)", 8 * remote->width, text, remote->scale);
        case CHC_DATE:
        case CHC_DATE32:
            text = iso_date((int64) integer.low);
            return is_bare ? text : spell(remote->kind == CHC_DATE ? "toDate($1, 'UTC')" : "toDate32($1, 'UTC')", text);
        case CHC_DATETIME:
            return is_bare ? integer.sql : spell("toDateTime($1, 'UTC')", integer.sql);
        case CHC_DATETIME64:
            return psprintf("reinterpret(toInt64(%s), 'DateTime64(%d)')", integer.sql, remote->scale);
        default:
            return integer.sql;
    }
}

/* The view reads a DateTime in a zone of its own, unless it is in seconds since 1970, which take ten digits. */
const char *
argument_literal(Scope *scope, const Const *constant)
{
    Value value = constant_value(scope, constant);
    List *elements = NIL;
    ListCell *cell;

    if (constant->constisnull)
        return "NULL";
    if (value.family == FAMILY_ARRAY)
    {
        foreach(cell, constant_elements(constant))
            elements = lappend(elements, (char *) argument_literal(scope, lfirst(cell)));
        return spell("[$1]", join_strings(elements, ", "));
    }
    if ((value.family & FAMILIES_EXACT) && value.digits == NULL)
        return refuse(scope, "an argument of a view is not finite").sql;
    if (value.family == FAMILY_DATE)
        return iso_date((int64) value.low);
    if (value.family & FAMILIES_INSTANT)
        return spell("'$1'", with_point(value.digits, value.scale, 10));
    if (value.family == FAMILY_FLOAT)
        return float_literal(constant_float(constant));
    if (value.family & (FAMILY_BOOLEAN | FAMILY_INTEGER | FAMILIES_STRING))
        return value.sql;
    return text_literal(printed(constant));
}
