/*
 * unfit.c: describe a value that does not fit its ClickHouse type, and put that into words.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "convert/encoder.h"
#include "convert/printable.h"

#define MAX_VALUE_SHOWN 100

Unfit *
unfit_thing(const chc_type *remote, UnfitKind kind, const char *what)
{
    Unfit *unfit = palloc(sizeof(*unfit));

    *unfit = (Unfit){.kind = kind, .remote = remote, .what = what, .path = ""};
    return unfit;
}

Unfit *
unfit_value(const Encoder *encoder, UnfitKind kind, Datum value)
{
    Unfit *unfit = unfit_thing(encoder->remote, kind, NULL);

    unfit->type = encoder->type == JSON_PART ? JSONBOID : encoder->type;
    unfit->value =
        encoder->type == JSON_PART ? JsonbPGetDatum(JsonbValueToJsonb((JsonbValue *) DatumGetPointer(value))) : value;
    return unfit;
}

Unfit *
unfit_json(const chc_type *remote, JsonbValue *part)
{
    return unfit_value(&(Encoder){.remote = remote, .type = JSON_PART}, UNFIT_STRUCTURE, PointerGetDatum(part));
}

Unfit *
unfit_hinted(Unfit *unfit, const char *hint)
{
    unfit->hint = hint;
    return unfit;
}

Unfit *
unfit_kept(Unfit *unfit)
{
    if (unfit->what == NULL)
        unfit->value = datumCopy(unfit->value, get_typbyval(unfit->type), get_typlen(unfit->type));
    return unfit;
}

Unfit *
unfit_under(Unfit *unfit, const char *path)
{
    if (unfit != NULL)
        unfit->path = psprintf("%s%s%s", path, *path != '\0' && *unfit->path != '\0' ? "." : "", unfit->path);
    return unfit;
}

static char *
describe(const Unfit *unfit)
{
    TYPCATEGORY category = TypeCategory(unfit->type);
    const char *quote = category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM ? "\"" : "";
    const char *text = value_text(unfit->type, unfit->value);
    int shown = pg_mbcliplen(text, (int) strlen(text), MAX_VALUE_SHOWN);

    return psprintf("%svalue %s%.*s%s%s", unfit->type == JSONBOID ? "JSON " : "", quote, shown, text,
                    text[shown] != '\0' ? "..." : "", quote);
}

static const struct
{
    int sqlstate;
    const char *summary;
    const char *verdict;
} kinds[] = {
    [UNFIT_RANGE] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range", "does not fit in"},
    [UNFIT_PRECISION] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "value too precise", "would be rounded in"},
    [UNFIT_LENGTH] = {ERRCODE_STRING_DATA_RIGHT_TRUNCATION, "value of the wrong length", "does not fit in"},
    [UNFIT_LABEL] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "unknown enum label", "matches no label of"},
    [UNFIT_NULL] = {ERRCODE_NOT_NULL_VIOLATION, "null value", "does not fit in"},
    [UNFIT_SYNTAX] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid value", "is not valid for"},
    [UNFIT_BOUNDS] = {ERRCODE_ARRAY_SUBSCRIPT_ERROR, "array with the wrong bounds", "does not fit in"},
    [UNFIT_STRUCTURE] = {ERRCODE_DATATYPE_MISMATCH, "value of the wrong kind", "does not fit in"},
    [UNFIT_FIELDS] = {ERRCODE_INVALID_PARAMETER_VALUE, "value with the wrong fields", "does not fit in"},
    [UNFIT_LIMIT] = {ERRCODE_PROGRAM_LIMIT_EXCEEDED, "value too complex", "does not fit in"},
};

void
unfit_raise(const Unfit *unfit, const char *column, const char *table)
{
    const char *what = unfit->what != NULL ? unfit->what : describe(unfit);
    const char *place = *unfit->path != '\0' ? psprintf(" in field \"%s\"", unfit->path) : "";
    const char *sentence =
        psprintf("%s%s %s ClickHouse type %s", what, place, kinds[unfit->kind].verdict, printable_type(unfit->remote));
    int sqlstate = kinds[unfit->kind].sqlstate;

    if (sqlstate == ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE && unfit->remote->kind >= CHC_DATE &&
        unfit->remote->kind <= CHC_INTERVAL_MONTHS)
        sqlstate = ERRCODE_DATETIME_VALUE_OUT_OF_RANGE;
    ereport(ERROR, errcode(sqlstate),
            column == NULL
                ? errmsg("%s", sentence)
                : errmsg("%s for column \"%s\" of foreign table \"%s\"", kinds[unfit->kind].summary, column, table),
            column != NULL ? errdetail("The %s.", sentence) : 0, unfit->hint != NULL ? errhint("%s", unfit->hint) : 0);
}
