/*
 * members.c: each column of a set has a remote type that holds every member that could match. An encoder takes only
 * what it stores exactly, so the members that it rejects are left out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "convert/allocator.h"
#include "convert/mapping.h"
#include "convert/writer.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/expression.h"
#include "deparse/members.h"
#include "deparse/stored.h"
#include "deparse/time.h"

#define MAX_LIST_LENGTH 500
#define NARROW_DIGITS 38 /* of a Decimal128 */
#define BLOCK_BYTES ((size_t) 1024 * 1024)

typedef struct Column
{
    Value value; /* what is tested against it */
    Oid collation;
    Oid type; /* of the members */
    Datum *members;
    bool *is_left_out;
    int count; /* 0 in a rehearsal */

    const chc_type *remote;
    Oid encoded_type;
} Column;

static bool
can_be_in_set(Value value, Oid type)
{
    return value.family == family_of(type) && (value.family & FAMILIES_SCALAR & ~FAMILY_INTERVAL) &&
           value.constant == NULL;
}

bool
is_long_array(const Scope *scope, Value value, const Const *array)
{
    const ArrayType *members = DatumGetArrayTypeP(array->constvalue);

    return ArrayGetNItems(ARR_NDIM(members), ARR_DIMS(members)) > MAX_LIST_LENGTH && !scope->statement->is_mutation &&
           can_be_in_set(value, ARR_ELEMTYPE(members));
}

static Column
open_column(Scope *scope, Value value, const Const *array, Oid collation)
{
    ArrayType *members = DatumGetArrayTypeP(array->constvalue);
    Column column = {value, collation, .type = getBaseType(ARR_ELEMTYPE(members))};
    Const member = *makeNullConst(column.type, -1, collation);
    int16 length;
    bool by_value;
    char alignment;

    get_typlenbyvalalign(column.type, &length, &by_value, &alignment);
    if (!scope->statement->is_rehearsal)
        deconstruct_array(members, ARR_ELEMTYPE(members), length, by_value, alignment, &column.members,
                          &column.is_left_out, &column.count);
    for (int i = 0; (value.family & FAMILIES_STRING) && !is_any_text_exact() && i < column.count; i++)
    {
        member.constvalue = column.members[i];
        member.constisnull = column.is_left_out[i];
        (void) constant_value(scope, &member);
    }
    return column;
}

static bool
is_everyday_member(const Column *column, int row)
{
    Datum member = column->members[row];

    return is_everyday(EPOCH_DAYS + (column->type == DATEOID ? (long double) DatumGetDateADT(member)
                                                             : (long double) DatumGetInt64(member) / USECS_PER_DAY));
}

/* Leaves out the members that do not fit, or returns false if a stored value could still equal one of them. */
static bool
try_type(Column *column, const chc_type *remote, Oid encoded_type, bool is_stored)
{
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw members", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Workspace workspace;
    bool is_good = true;

    workspace_init(&workspace, scratch);

    Encoder *encoder = make_encoder(&workspace, remote, encoded_type, -1);

    for (int row = 0; row < column->count && is_good; row++)
    {
        if (column->is_left_out[row])
            continue;

        const Unfit *unfit = encoder_add(encoder, column->members[row]);

        is_good = !is_stored || ((column->value.family & FAMILIES_TIME)
                                     ? is_everyday_member(column, row)
                                     : unfit == NULL || unfit->kind != UNFIT_RANGE || remote->kind != CHC_DECIMAL);
        column->is_left_out[row] = is_good && unfit != NULL;
        CHECK_FOR_INTERRUPTS();
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    column->remote = remote;
    column->encoded_type = encoded_type;
    return is_good;
}

static const char *
wide_type_name(Value value, Family family)
{
    bool is_huge = fmaxl(-value.low, value.high) >= 1e37L || value.scale > NARROW_DIGITS;

    if (family == FAMILY_NUMERIC && is_huge && value.scale == 0)
        return "Int256";
    if (family == FAMILY_NUMERIC)
        return psprintf("Decimal(%d, %d)", is_huge ? CHC_MAX_DECIMAL_DIGITS : NARROW_DIGITS, value.scale);
    if (family & FAMILIES_STRING)
        return value.bits > 0 ? psprintf("FixedString(%d)", value.bits / 8) : "String";
    if (family == FAMILY_INET)
        return value.bits == 32 ? "IPv4" : "IPv6";
    return family == FAMILY_FLOAT ? "Float64" : family == FAMILY_UUID ? "UUID" : "Int64";
}

/* A time goes as the integer that PostgreSQL has for it, since no type of ClickHouse has its range. */
static Value
wide_member(Scope *scope, Column *column, const char *name)
{
    Family family = family_of(column->type);
    chc_type *remote = palloc(sizeof(*remote));
    chc_error err;

    must_fit(chc_parse_type(chc_bytes_of(wide_type_name(column->value, family)), context_arena(), remote, &err), &err);
    (void) try_type(column, remote,
                    family == FAMILY_DATE       ? INT4OID
                    : family & FAMILIES_INSTANT ? INT8OID
                                                : column->type,
                    false);
    if (!(family & FAMILIES_TIME))
    {
        Value member = stored_value(scope, name, remote, false, column->type, -1);

        member.low = fmaxl(member.low, -0x1p254L); /* the widest integers are only compared, and never widened */
        member.high = fminl(member.high, 0x1p254L);
        return member;
    }

    Value epoch = exact_integer(family == FAMILY_DATE ? EPOCH_DAYS : EPOCH_MICROS);

    return exact_retyped(exact_add(scope, exact_of_type(name, column->encoded_type, false), epoch), column->type,
                         family == FAMILY_DATE ? 0 : MICRO_DIGITS);
}

/* Chooses the column's type: the stored one if possible, since ClickHouse prunes by no other. */
static Value
equality_with(Scope *scope, Column *column, const char *name)
{
    Value value = column->value;

    if (!can_be_in_set(value, column->type))
        return refuse(scope, "no rule tests this value against a set of type %s", format_type_be(column->type));

    bool is_stored =
        value.stored != NULL && value.remote->kind != CHC_ENUM && try_type(column, value.remote, column->type, true);
    Value member =
        is_stored ? stored_value(scope, name, value.remote, false, column->type, -1) : wide_member(scope, column, name);

    return compare(scope, value, IS_EQUAL, member, column->collation);
}

static char *
column_name(int index)
{
    return psprintf(NAME_PREFIX "m%d", index + 1);
}

static BlockWriter *
open_writer(const Column *columns, int ncolumns)
{
    ColumnWriter *writers = palloc(ncolumns * sizeof(ColumnWriter));

    for (int i = 0; i < ncolumns; i++)
    {
        WireColumn *wire = palloc(sizeof(*wire));

        *wire = (WireColumn){column_name(i), pnstrdup(columns[i].remote->name.data, columns[i].remote->name.len)};
        writers[i] =
            (ColumnWriter){i, wire->name, columns[i].encoded_type, -1, columns[i].remote, .wire = list_make1(wire)};
    }
    return writer_new("keys", writers, ncolumns);
}

static List *
add_block(List *blocks, BlockWriter *writer)
{
    chc_bytes block = writer_block(writer);

    blocks = lappend(blocks, cstring_to_text_with_len(block.data, (int) block.len));
    writer_clear(writer);
    return blocks;
}

/* The last block may have no rows. The server makes no table without one. */
static List *
encode_rows(const Column *columns, int ncolumns)
{
    BlockWriter *writer = open_writer(columns, ncolumns);
    Datum *values = palloc(ncolumns * sizeof(Datum));
    const bool *nulls = palloc0(ncolumns * sizeof(bool));
    List *blocks = NIL;

    for (int row = 0; row < columns->count; row++)
    {
        int i = 0;

        for (; i < ncolumns && !columns[i].is_left_out[row]; i++)
            values[i] = columns[i].members[row];
        if (i == ncolumns)
            writer_add(writer, values, nulls);
        if (writer_is_full(writer, BLOCK_BYTES))
            blocks = add_block(blocks, writer);
        CHECK_FOR_INTERRUPTS();
    }
    return add_block(blocks, writer);
}

/*
 * It is not true if a value is NULL. Only indexes are shown the bare test: to estimate its selectivity from statistics,
 * ClickHouse would take over a microsecond for each member.
 */
static Value
is_in_set(Scope *scope, Column *columns, int ncolumns)
{
    List *values = NIL, *members = NIL;

    for (int i = 0; i < ncolumns; i++)
    {
        Value equality = is_refused(scope) ? refused_value() : equality_with(scope, &columns[i], column_name(i));

        if (is_refused(scope))
            return equality;
        values = lappend(values, (char *) equality.operands[0]);
        members = lappend(members, (char *) equality.operands[1]);
    }

    External *set = palloc(sizeof(*set));

    *set = (External){.name = psprintf(NAME_PREFIX "set%d", list_length(scope->statement->externals) + 1),
                      .unframed = encode_rows(columns, ncolumns)};
    scope->statement->externals = lappend(scope->statement->externals, set);

    const char *found =
        spell("($1) IN (SELECT $2 FROM $3)", join_strings(values, ", "), join_strings(members, ", "), set->name);
    Value result = new_value(spell("identity($1)", found), BOOLOID, true);

    result.hint = spell("(indexHint($1) AND $2)", found, result.sql);
    result.hint_suffices = true;
    return result;
}

Value
is_in_long_array(Scope *scope, Value value, const Const *array, Oid collation)
{
    Column column = open_column(scope, value, array, collation);

    return with_nulls_of_any(is_in_set(scope, &column, 1), value,
                             array_contains_nulls(DatumGetArrayTypeP(array->constvalue)));
}

List *
gather_key_tests(List *conditions)
{
    List *others = NIL, *tests = NIL;
    ListCell *cell;

    foreach(cell, conditions)
    {
        List **list = key_test_column(lfirst(cell)) >= 0 ? &tests : &others;

        *list = lappend(*list, lfirst(cell));
    }
    return tests != NIL ? lcons(tests, others) : others;
}

/* The join does the test again, so it is left to PostgreSQL to raise any error. */
Value
deparse_key_tests(Scope *scope, List *tests)
{
    Column *columns = palloc(list_length(tests) * sizeof(Column));
    bool could_fail = scope->statement->can_fail;
    int first = list_length(scope->faults);
    ListCell *cell;

    foreach(cell, tests)
    {
        const ScalarArrayOpExpr *test = lfirst(cell);

        columns[foreach_current_index(cell)] =
            open_column(scope, deparse_expression(scope, linitial(test->args)), lsecond(test->args), test->inputcollid);
    }

    Value result = is_in_set(scope, columns, list_length(tests));

    make_doubts(list_copy_tail(scope->faults, first));
    scope->statement->can_fail = could_fail;
    return result;
}
