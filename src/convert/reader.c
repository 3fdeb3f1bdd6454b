/*
 * reader.c: run a column's decoder, and put what does not fit into words.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/mapping.h"
#include "convert/printable.h"
#include "convert/reader.h"
#include "convert/shape.h"
#include "convert/varlena.h"

#define MAX_VALUE_SHOWN 80

static int
hint_type(Oid type, int32 typmod)
{
    return errhint("Declare the column as %s.", format_type_with_typemod(type, typmod));
}

static void
raise_mismatch(const ColumnReader *reader, const chc_type *remote)
{
    const Declaration *declared = &reader->declared;
    Oid type;
    int32 typmod;

    if (!chc_type_is_readable(remote))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot read column \"%s\" of foreign table \"%s\"", declared->column, reader->declared.table),
                errdetail("The remote type %s is not supported.", printable_type(remote)));
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" of foreign table \"%s\" does not match its remote type", declared->column,
                   reader->declared.table),
            errdetail("%s", bind_shapes(remote, declared->type, declared->typmod)->mismatch),
            imported_type(remote, &type, &typmod)
                ? hint_type(type, typmod)
                : errhint("Declare the column as jsonb, or let IMPORT FOREIGN SCHEMA make a type for it."));
}

void
reader_init(ColumnReader *reader, const Declaration *declared, int index, const chc_type *remote, size_t capacity)
{
    *reader = (ColumnReader){
        .batch = batch_new(capacity),
        .index = index,
        .decoder = make_decoder(remote, declared->type, declared->typmod),
        .declared = *declared,
    };
    if (reader->decoder == NULL)
        raise_mismatch(reader, remote);
}

static void
name_the_column(void *arg)
{
    const ColumnReader *reader = arg;

    errcontext("column \"%s\" of foreign table \"%s\"", reader->declared.column, reader->declared.table);
}

static void
reject_nulls(Batch *batch)
{
    if (memchr(batch->states, ROW_NULL, batch->count) == NULL)
        return;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->states[i] == ROW_NULL)
            batch->states[i] = MISFIT_NULL;
    batch->has_misfits = true;
}

/* The errors of input functions and encoding conversions quote the value. This keeps only their SQLSTATE. */
static void
decode_secretly(ColumnReader *reader, const chc_column *column, size_t first)
{
    MemoryContext caller = CurrentMemoryContext;

    PG_TRY();
    {
        decoder_run(reader->decoder, column, first, &reader->batch);
    }
    PG_CATCH();
    {
        int sqlstate = geterrcode();
        int category = ERRCODE_TO_CATEGORY(sqlstate);

        if (category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_INSUFFICIENT_RESOURCES ||
            category == ERRCODE_TRANSACTION_ROLLBACK)
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
        ereport(ERROR, errcode(sqlstate), errmsg("a remote value does not fit its declared type"));
    }
    PG_END_TRY();
}

void
reader_fill(ColumnReader *reader, const chc_column *column, size_t first, size_t count)
{
    ErrorContextCallback context = {.previous = error_context_stack, .callback = name_the_column, .arg = reader};

    reader->batch.count = count;
    reader->batch.has_misfits = false;
    memset(reader->batch.states, ROW_VALUE, count);
    error_context_stack = &context;
    if (reader->declared.is_secret)
        decode_secretly(reader, column, first);
    else
        decoder_run(reader->decoder, column, first, &reader->batch);
    error_context_stack = context.previous;

    /* The planner trusts NOT NULL. */
    if (reader->declared.is_not_null)
        reject_nulls(&reader->batch);
}

/* A remote value for a message, read as the type that fits it best. NULL if even that does not hold it. */
static char *
show_value(const chc_column *column, size_t row, Oid type)
{
    Batch batch = batch_new(1);

    decoder_run(make_decoder(column->type, type == TEXTOID ? BYTEAOID : type, -1), column, row, &batch);
    if (batch.states[0] != ROW_VALUE)
        return NULL;
    if (type == TEXTOID)
    {
        bytea *bytes = (bytea *) DatumGetPointer(batch.values[0]);

        return psprintf("\"%s\"",
                        printable((chc_bytes){VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)}, MAX_VALUE_SHOWN));
    }
    return value_text(type, batch.values[0]);
}

static const struct
{
    int sqlstate;
    const char *summary;
    const char *explanation;
} misfits[] = {
    [MISFIT_RANGE] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range", "does not fit in"},
    [MISFIT_PRECISION] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "value too precise", "would be rounded in"},
    [MISFIT_LENGTH] = {ERRCODE_STRING_DATA_RIGHT_TRUNCATION, "value too long", "does not fit in"},
    [MISFIT_ENCODING] = {ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "invalid text",
                         "has a NUL or is not UTF-8, so it does not fit in"},
    [MISFIT_LABEL] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "unknown enum label", "matches no label of"},
    [MISFIT_NULL] = {ERRCODE_NOT_NULL_VIOLATION, NULL, NULL},
    [MISFIT_RAGGED] = {ERRCODE_ARRAY_SUBSCRIPT_ERROR, "ragged array",
                       "has inner arrays that are empty or differ in length, so it does not fit in"},
};

static int
hint_better_type(const Misfit *misfit, Oid type, int32 typmod)
{
    if (misfit->state == MISFIT_RAGGED)
        return errhint("Declare it as jsonb, or as an array of a domain over an array.");
    if (misfit->state == MISFIT_ENCODING)
        type = BYTEAOID;
    if (type == getBaseType(misfit->type) && typmod == misfit->typmod) /* a Decimal can exceed its own precision */
        typmod = -1;
    if (misfit->path == NULL)
        return hint_type(type, typmod);
    if (misfit->type == JSONBOID || misfit->column == NULL)
        return 0;
    return errhint("Declare the %s as %s.", *misfit->path != '\0' ? "field" : "elements",
                   format_type_with_typemod(type, typmod));
}

void
reader_raise(const ColumnReader *reader, const chc_column *column, size_t first, size_t i)
{
    const Declaration *declared = &reader->declared;
    const char *name = declared->column;
    Misfit *misfit = batch_misfit(&reader->batch, i, column, first, declared->type, declared->typmod);
    int sqlstate = misfits[misfit->state].sqlstate;
    Oid type = InvalidOid;
    int32 typmod = -1;

    if (misfit->state == MISFIT_NULL)
        ereport(ERROR, errcode(sqlstate),
                errmsg("null value for column \"%s\" of foreign table \"%s\"", name, reader->declared.table),
                errdetail("The column is declared NOT NULL, but the remote value is NULL."));
    if (reader->batch.states[i] != MISFIT_INSIDE)
        misfit->path = NULL;
    (void) imported_type(misfit->remote, &type, &typmod);
    if (sqlstate == ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE && TypeCategory(type) != TYPCATEGORY_NUMERIC)
        sqlstate = ERRCODE_DATETIME_VALUE_OUT_OF_RANGE;

    char *value =
        reader->declared.is_secret || misfit->column == NULL ? NULL : show_value(misfit->column, misfit->row, type);
    bool has_path =
        !reader->declared.is_secret && misfit->path != NULL && *misfit->path != '\0'; /* JSON's paths are data */
    char *place = has_path ? psprintf(" in field \"%s\"", misfit->path) : "";

    ereport(ERROR, errcode(sqlstate),
            errmsg("%s for column \"%s\" of foreign table \"%s\"", misfits[misfit->state].summary, name,
                   reader->declared.table),
            errdetail("The remote %s value%s%s%s %s type %s.", printable_type(misfit->remote), value != NULL ? " " : "",
                      value != NULL ? value : "", place, misfits[misfit->state].explanation,
                      format_type_with_typemod(misfit->type, misfit->typmod)),
            value != NULL || misfit->state == MISFIT_RAGGED ? hint_better_type(misfit, type, typmod) : 0);
}
