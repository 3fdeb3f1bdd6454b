/*
 * json.c: the jsonb operators on Map and JSON columns. A jsonb value is never built: it is a place in a stored value,
 * from which a scalar or a truth is read in the end.
 *
 * A place is either typed, with `remote` its type, or a path in a JSON column that has no declared type. Such a path
 * may hold a Dynamic value, or lead to further paths.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/jsonb.h"

#include "deparse/call.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/json.h"
#include "deparse/logic.h"
#include "deparse/source.h"
#include "deparse/stored.h"
#include "native/lexer.h"
#include "remote/quote.h"

static bool
is_untyped(Value place)
{
    return place.remote->kind == CHC_JSON;
}

static Value
typed_place(const char *sql, const chc_type *remote, const char *absent)
{
    Value place = new_value(sql, JSONBOID, false);

    place.remote = remote;
    place.absent = absent;
    return place;
}

/* The subcolumn for the place's path. With "^" as its prefix, it is the object of the paths under that. */
static const char *
subcolumn(Scope *scope, Value place, const char *prefix)
{
    StringInfoData sql;
    ListCell *cell;

    initStringInfo(&sql);
    appendStringInfoString(&sql, place.stored);
    foreach(cell, place.path)
    {
        appendStringInfo(&sql, ".%s", cell == list_head(place.path) ? prefix : "");
        append_identifier(&sql, lfirst(cell));
    }
    return column_reference(scope, place.source, sql.data);
}

static const char *
has_value(Scope *scope, Value place)
{
    return spell("isNotNull($1)", subcolumn(scope, place, ""));
}

static const char *
has_paths_below(Scope *scope, Value place)
{
    return spell("notEmpty($1)", subcolumn(scope, place, "^"));
}

/* A value hides the paths that go on from its own. Dots and these first characters mean more to ClickHouse. */
static Value
untyped_member(Scope *scope, Value place, const char *key)
{
    if (place.source == NULL || *key == '\0' || strchr(key, '.') != NULL || strchr("^:@", *key) != NULL ||
        strpbrk(key, "`[") != NULL)
        return refuse(scope, "the JSON path cannot be read as a subcolumn");
    if (place.path != NIL)
        place.absent = either(place.absent, has_value(scope, place));
    place.path = lappend(list_copy(place.path), (char *) key);

    const char *path = join_strings(place.path, ".");
    const chc_type *typed = chc_typed_path(place.remote, chc_bytes_of(path));

    return typed != NULL ? typed_place(subcolumn(scope, place, ""), typed, place.absent) : place;
}

/* mapContains does not find the empty string among LowCardinality keys. */
static const char *
lacks_key(const char *map, const char *key)
{
    return spell(*key != '\0' ? "NOT mapContains($1, $2)"
                              : "arrayAll(" NAME_PREFIX " -> notEmpty(" NAME_PREFIX "), mapKeys($1))",
                 map, text_literal(key));
}

static Value
member_of(Scope *scope, Value place, const char *key)
{
    const chc_type *remote = place.remote;

    if (is_refused(scope) || remote == NULL)
        return refuse(scope, "the jsonb value is not a stored one");
    if (is_untyped(place))
        return untyped_member(scope, place, key);
    if (remote->kind == CHC_MAP && chc_type_unwrap(remote->children->children)->kind == CHC_STRING)
        return typed_place(spell("$1[$2]", place.sql, text_literal(key)), &remote->children->children[1],
                           either(place.absent, lacks_key(place.sql, key)));
    for (size_t i = 0; remote->kind == CHC_TUPLE && chc_type_has_names(remote) && i < remote->nchildren; i++)
        if (chc_word_is(remote->children[i].field, key))
            return typed_place(psprintf("tupleElement(%s, %zu)", place.sql, i + 1), &remote->children[i], place.absent);
    return refuse(scope, "the jsonb value is not a Map of strings, a JSON, or a Tuple with that field");
}

/* The condition for SQL's NULL, which `absent` leaves incomplete for an untyped path. */
static const char *
is_missing(Scope *scope, Value place)
{
    if (!is_untyped(place) || place.path == NIL)
        return place.absent;
    return either(place.absent, spell("NOT ($1 OR $2)", has_value(scope, place), has_paths_below(scope, place)));
}

const char *
json_is_null(Scope *scope, Value place)
{
    const char *missing = place.remote != NULL ? is_missing(scope, place) : place.absent;

    return missing != NULL ? spell("($1)", missing) : "0";
}

static Oid
scalar_type(const chc_type *remote)
{
    remote = chc_type_unwrap(remote);
    if (remote->kind == CHC_BOOL)
        return BOOLOID;
    if (is_integer_type(remote) || remote->kind == CHC_DECIMAL)
        return NUMERICOID;
    return (remote->kind >= CHC_STRING && remote->kind <= CHC_ENUM) || remote->kind == CHC_UUID ? TEXTOID : InvalidOid;
}

/* NULL stands for JSON's null too. */
static Value
scalar_at(Scope *scope, Value place)
{
    Oid type = place.remote->kind == CHC_FLOAT64 ? FLOAT8OID : scalar_type(place.remote);

    if (!OidIsValid(type))
        return refuse(scope, "no rule reads this type in a jsonb value");

    Value scalar = part_value(scope, place.sql, place.remote, place.absent, type, -1);

    if (place.absent != NULL && chc_type_unwrap(place.remote)->kind == CHC_STRING)
        scalar.placeholder = place.sql;
    return scalar;
}

/*
 * ClickHouse prints these types as PostgreSQL prints their JSON. But a float may get an exponent, and settings choose
 * the words for a Bool.
 */
static Value
dynamic_text(Scope *scope, Value place)
{
    const char *value = subcolumn(scope, place, "");
    const char *is_alike =
        spell("(dynamicType($1) IN ('String', 'Int64', 'UInt64', 'Bool', 'Date') OR (dynamicType($1) = "
              "'Float64' AND NOT match(toString($1), '[a-z]|^-0$2')))",
              value, "$");
    int first = list_length(scope->faults);

    doubt_if(scope, spell("if(isNull($1), $2, NOT $3)", value, has_paths_below(scope, place), is_alike));
    guard_faults(scope, first, place.absent != NULL ? spell("NOT ($1)", place.absent) : NULL);
    return new_value(spell("multiIf($1, NULL, dynamicType($2) != 'Bool', toString($2), dynamicElement($2, 'Bool'), "
                           "'true', 'false')",
                           either(place.absent, spell("isNull($1)", value)), value),
                     TEXTOID, true);
}

static Value
text_at(Scope *scope, Value place)
{
    if (is_refused(scope))
        return place;
    if (is_untyped(place) && place.path != NIL)
        return dynamic_text(scope, place);

    Value scalar = scalar_at(scope, place);
    Value text = new_value("NULL", TEXTOID, true);

    if (scalar.family == FAMILY_TEXT)
        return scalar;
    text.printed = copy_value(scalar);
    if (scalar.family == FAMILY_BOOLEAN)
        text.sql = spell("multiIf($1, 'true', NOT $1, 'false', NULL)", scalar.sql);
    else if (scalar.family == FAMILY_NUMERIC && scalar.scale == 0)
        text.sql = spell("toString($1)", scalar.sql);
    else
        text.is_only_cast = true;
    return text;
}

static Value
result_at(const Call *call, Value place)
{
    return call->type == TEXTOID ? text_at(call->scope, place) : place;
}

Value
write_json_member(const Call *call)
{
    return result_at(call, member_of(call->scope, call->args[0], constant_text(call->scope, call->args[1], "the key")));
}

static List *
constant_keys(Scope *scope, Value array)
{
    List *keys = NIL;
    ListCell *cell;

    if (array.constant == NULL)
        (void) refuse(scope, "the keys are not constants");
    foreach(cell, array.constant != NULL ? constant_elements(array.constant) : NIL)
        keys = lappend(keys, constant_text(scope, constant_value(scope, lfirst(cell)), "a key"));
    return keys;
}

/* In a path, a number may also be the index of an array. */
Value
write_json_path(const Call *call)
{
    Value place = call->args[0];
    List *keys = constant_keys(call->scope, call->args[1]);
    ListCell *cell;

    foreach(cell, keys)
    {
        const char *key = lfirst(cell);

        if (key[strspn(key, "+- \t\n\r\f\v0123456789")] == '\0')
            return refuse(call->scope, "the path has a number in it");
        place = member_of(call->scope, place, key);
    }
    return keys != NIL ? result_at(call, place) : refuse(call->scope, "the path is empty");
}

/* The place must be an object if it is there at all. */
static Value
about_object(Scope *scope, Value place, Value condition)
{
    const char *missing = is_refused(scope) ? NULL : is_missing(scope, place);

    if (!is_refused(scope) && is_untyped(place) && place.path != NIL)
        doubt_if(scope, has_value(scope, place));
    return missing != NULL ? new_value(spell("if($1, NULL, $2)", missing, condition.sql), BOOLOID, true) : condition;
}

static Value
has_key(Scope *scope, Value place, const char *key)
{
    Value member = member_of(scope, place, key);

    return negation(new_value(json_is_null(scope, member), BOOLOID, false));
}

Value
write_json_exists(const Call *call)
{
    Scope *scope = call->scope;
    List *keys = call->args[1].family == FAMILY_TEXT ? list_make1(constant_text(scope, call->args[1], "the key"))
                                                     : constant_keys(scope, call->args[1]);
    List *terms = NIL;
    ListCell *cell;

    if (call->args[0].remote == NULL)
        return refuse(scope, "the jsonb value is not a stored one");
    foreach(cell, keys)
        terms = add_term(scope, terms, has_key(scope, call->args[0], lfirst(cell)));
    return about_object(scope, call->args[0], connect_conditions(terms, call->name[1] == '&' ? AND_EXPR : OR_EXPR));
}

/* ClickHouse would print a number without trailing zeros. */
static Const *
scalar_constant(const JsonbValue *wanted)
{
    if (wanted->type == jbvBool)
        return (Const *) makeBoolConst(wanted->val.boolean, false);
    if (wanted->type == jbvNumeric)
        return makeConst(NUMERICOID, -1, InvalidOid, -1,
                         DirectFunctionCall1(numeric_trim_scale, NumericGetDatum(wanted->val.numeric)), false, false);
    return makeConst(TEXTOID, -1, InvalidOid, -1,
                     PointerGetDatum(cstring_to_text_with_len(wanted->val.string.val, wanted->val.string.len)), false,
                     false);
}

static Value
dynamic_equals(Scope *scope, Value place, const Const *wanted)
{
    Oid type = wanted->consttype;
    const char *types = type == TEXTOID   ? "'String', 'Date'"
                        : type == BOOLOID ? "'Bool'"
                                          : "'Int64', 'UInt64', 'Float64'";
    const char *shown = type == TEXTOID   ? TextDatumGetCString(wanted->constvalue)
                        : type == BOOLOID ? (DatumGetBool(wanted->constvalue) ? "true" : "false")
                                          : DatumGetCString(DirectFunctionCall1(numeric_out, wanted->constvalue));

    return new_value(spell("ifNull($1 = $2 AND dynamicType($3) IN ($4), 0)", dynamic_text(scope, place).sql,
                           text_literal(shown), subcolumn(scope, place, ""), types),
                     BOOLOID, false);
}

static Value contains_object(Scope *scope, Value place, JsonbContainer *object);

/* Never NULL. */
static Value
member_matches(Scope *scope, Value place, const JsonbValue *wanted)
{
    if (is_refused(scope))
        return place;
    if (wanted->type == jbvBinary)
        return new_value(both(spell("NOT $1", json_is_null(scope, place)),
                              contains_object(scope, place, wanted->val.binary.data).sql),
                         BOOLOID, false);
    if (wanted->type == jbvNull)
        return refuse(scope, "no rule looks for a JSON null");

    Const *constant = scalar_constant(wanted);

    if (is_untyped(place))
        return dynamic_equals(scope, place, constant);
    if (!OidIsValid(scalar_type(place.remote)))
        return refuse(scope, "no rule compares this type in a jsonb value");
    if (scalar_type(place.remote) != constant->consttype)
        return new_value("0", BOOLOID, false);

    Value is_equal =
        compare(scope, scalar_at(scope, place), IS_EQUAL, constant_value(scope, constant), C_COLLATION_OID);

    is_equal.sql = is_true(is_equal);
    is_equal.nullable = false;
    return is_equal;
}

static Value
contains_object(Scope *scope, Value place, JsonbContainer *object)
{
    JsonbIterator *iterator = JsonbIteratorInit(object);
    JsonbValue key, wanted;
    List *terms = NIL;

    check_stack_depth();
    if (JsonbIteratorNext(&iterator, &key, true) != WJB_BEGIN_OBJECT || JsonContainerSize(object) == 0)
        return refuse(scope, "only objects with members are looked for");
    while (!is_refused(scope) && JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
    {
        Value member = member_of(scope, place, pnstrdup(key.val.string.val, key.val.string.len));

        (void) JsonbIteratorNext(&iterator, &wanted, true);
        terms = add_term(scope, terms, member_matches(scope, member, &wanted));
    }
    return connect_conditions(terms, AND_EXPR);
}

Value
write_json_contains(const Call *call)
{
    Value place = call->args[*call->name == '<'];
    const Const *wanted = call->args[*call->name != '<'].constant;

    if (wanted == NULL)
        return refuse(call->scope, "what is looked for is not a constant");
    return about_object(call->scope, place,
                        contains_object(call->scope, place, &DatumGetJsonbP(wanted->constvalue)->root));
}

/* Text does not give a fraction to an integer type, and has no negative zero. */
Value
cast_json_scalar(Scope *scope, Value scalar, Oid type)
{
    Family family = family_of(type);

    if (scalar.family == FAMILY_FLOAT && type == FLOAT8OID)
        return new_value(spell("($1 + 0.)", scalar.sql), type, scalar.nullable);
    if (scalar.family == FAMILY_NUMERIC && family == FAMILY_FLOAT)
        return exact_to_float(scope, scalar, type);
    if (scalar.family == FAMILY_NUMERIC && family == FAMILY_INTEGER && scalar.scale == 0)
        return exact_checked(scope, scalar, type);
    if (scalar.family != family)
        return refuse(scope, "no rule casts this jsonb value to %s", format_type_be(type));
    return scalar;
}

/* PostgreSQL raises an error for a JSON null, or in some versions gives NULL, and for the string "NaN". */
Value
write_json_cast(const Call *call)
{
    Value place = call->args[0];

    if (place.remote == NULL || chc_type_is_nullable(place.remote))
        return refuse(call->scope, "the jsonb value may be null");

    Value scalar = scalar_at(call->scope, place);

    if (scalar.family == FAMILY_FLOAT)
        fail_if(call->scope, spell("NOT isFinite($1)", scalar.sql), DOUBT);
    return cast_json_scalar(call->scope, scalar, call->type);
}
