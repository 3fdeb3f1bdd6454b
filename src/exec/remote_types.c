/*
 * remote_types.c: the reverse of an import. Whatever PostgreSQL lets be NULL is Nullable, but for arrays and tuples.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "convert/epoch.h"
#include "convert/mapping.h"
#include "convert/number.h"
#include "convert/shape.h"
#include "deparse/value.h"
#include "exec/remote_types.h"
#include "remote/quote.h"

/* A jsonb object stays one. An inet may have a netmask and be of either family, so it is kept as text. */
static const struct
{
    Oid type;
    const char *remote; /* $1 is the digits of a second */
} plain_types[] = {
    {BOOLOID, "Bool"},
    {INT2OID, "Int16"},
    {INT4OID, "Int32"},
    {INT8OID, "Int64"},
    {FLOAT4OID, "Float32"},
    {FLOAT8OID, "Float64"},
    {DATEOID, "Date32"},
    {TIMESTAMPOID, "DateTime64($1, 'UTC')"},
    {TIMESTAMPTZOID, "DateTime64($1, 'UTC')"},
    {TIMEOID, "Time64($1)"},
    {INTERVALOID, "Time64(6)"},
    {UUIDOID, "UUID"},
    {JSONBOID, "JSON"},
};

static char *
decimal_type(int32 typmod)
{
    int scale = declared_scale(typmod);
    int precision = Max(declared_precision(typmod) - Min(scale, 0), scale);

    return typmod >= VARHDRSZ && precision <= CHC_MAX_DECIMAL_DIGITS
               ? psprintf("Decimal(%d, %d)", precision, Max(scale, 0))
               : NULL;
}

static int
compare_members(const ListCell *a, const ListCell *b)
{
    return ((Form_pg_enum) lfirst(a))->enumsortorder < ((Form_pg_enum) lfirst(b))->enumsortorder ? -1 : 1;
}

/* The labels are numbered in their order. */
static char *
enum_type(Oid type)
{
    CatCList *found = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
    List *members = NIL, *labels = NIL;
    ListCell *cell;

    for (int i = 0; i < found->n_members; i++)
        members = lappend(members, GETSTRUCT(&found->members[i]->tuple));
    list_sort(members, compare_members);
    foreach(cell, members)
        labels = lappend(labels, psprintf("%s = %d", text_literal(NameStr(((Form_pg_enum) lfirst(cell))->enumlabel)),
                                          foreach_current_index(cell) + 1));
    ReleaseSysCacheList(found);
    if (labels == NIL || list_length(labels) > PG_INT16_MAX)
        return pstrdup("String");
    return spell(list_length(labels) <= PG_INT8_MAX ? "Enum8($1)" : "Enum16($1)", join_strings(labels, ", "));
}

static char *
scalar_type(Oid type, int32 typmod)
{
    for (size_t i = 0; i < lengthof(plain_types); i++)
        if (plain_types[i].type == type)
            return spell(plain_types[i].remote, psprintf("%d", typmod >= 0 ? typmod : MICRO_DIGITS));
    if (type == NUMERICOID)
        return decimal_type(typmod);
    if (type_is_enum(type))
        return enum_type(type);
    return make_decoder(&(chc_type){.kind = CHC_STRING}, type, typmod) != NULL ? pstrdup("String") : NULL;
}

static char *
tuple_type(Oid type)
{
    TupleDesc desc = lookup_rowtype_tupdesc_copy(type, -1);
    List *fields = NIL;

    for (int i = 0; i < desc->natts; i++)
    {
        Form_pg_attribute field = TupleDescAttr(desc, i);
        const char *remote = field->attisdropped ? "" : remote_type_for(field);

        if (remote == NULL)
            return NULL;
        if (!field->attisdropped)
            fields = lappend(fields, spell("$1 $2", quoted_name(NameStr(field->attname)), remote));
    }
    return fields != NIL ? spell("Tuple($1)", join_strings(fields, ", ")) : NULL;
}

/* ndims is as declared, and so 0 if it is not known. */
static char *
type_for(Oid type, int32 typmod, int ndims, bool is_not_null)
{
    check_stack_depth();
    while (get_typtype(type) == TYPTYPE_DOMAIN)
    {
        HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
        Form_pg_type domain = (Form_pg_type) GETSTRUCT(tuple);

        is_not_null |= domain->typnotnull;
        type = domain->typbasetype;
        typmod = domain->typtypmod;
        ndims = domain->typndims;
        ReleaseSysCache(tuple);
    }
    if (type == POINTOID)
        return pstrdup("Point");
    if (get_typtype(type) == TYPTYPE_COMPOSITE)
        return tuple_type(type);

    Oid element = array_element_type(type);
    char *remote = OidIsValid(element) ? type_for(element, typmod, 0, false) : scalar_type(type, typmod);

    for (int i = 0; remote != NULL && OidIsValid(element) && i < Max(ndims, 1); i++)
        remote = spell("Array($1)", remote);
    return remote == NULL || OidIsValid(element) || is_not_null ? remote : spell("Nullable($1)", remote);
}

char *
remote_type_for(Form_pg_attribute column)
{
    return type_for(column->atttypid, column->atttypmod, column->attndims, column->attnotnull);
}
