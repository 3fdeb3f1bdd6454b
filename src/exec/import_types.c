/*
 * import_types.c: name and create types. They outlive their tables, so a type is reused if it has the name, shape and
 * owner that a new one would get. A name that is too long, or taken by anything else, gets a hash of the definition.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/heap.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "convert/mapping.h"
#include "convert/names.h"
#include "convert/printable.h"
#include "exec/import_types.h"

#define MAX_FIELD_SHOWN 200

/* By name, since it may not exist yet. */
typedef struct Declared
{
    const char *sql;  /* of its elements, if it is an array */
    const char *word; /* the same, for use in a name: integer, numeric_20_0 or hits_at_type */
    bool is_array;
} Declared;

void
run_import_command(const char *sql)
{
    MemoryContext caller = CurrentMemoryContext;

    if (SPI_execute(sql, false, 0) != SPI_OK_UTILITY)
        elog(ERROR, "could not run \"%s\"", sql);
    MemoryContextSwitchTo(caller);
}

static char *
type_sql(Oid type, int32 typmod)
{
    return format_type_extended(type, typmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

static char *
declared_sql(Declared declared)
{
    return psprintf("%s%s", declared.sql, declared.is_array ? "[]" : "");
}

static void
append_field(StringInfo fields, const char *name, const char *type)
{
    appendStringInfo(fields, "%s%s %s", fields->len > 0 ? ", " : "", quote_identifier(name), type);
}

/* What would follow AS in the statement that creates the type, or NULL if it has more to it than those that we make. */
static char *
existing_definition(Oid type, Form_pg_type form)
{
    StringInfoData fields;

    if (form->typtype == TYPTYPE_DOMAIN)
        return DomainHasConstraints(type) || get_typdefault(type) != NULL ||
                       form->typcollation != get_typcollation(form->typbasetype)
                   ? NULL
                   : type_sql(form->typbasetype, form->typtypmod);
    if (form->typtype != TYPTYPE_COMPOSITE || get_rel_relkind(form->typrelid) != RELKIND_COMPOSITE_TYPE)
        return NULL;

    TupleDesc desc = lookup_rowtype_tupdesc_copy(type, -1);

    initStringInfo(&fields);
    for (int i = 0; i < desc->natts; i++)
    {
        Form_pg_attribute field = TupleDescAttr(desc, i);

        if (field->attisdropped)
            continue;
        if (field->attcollation != get_typcollation(field->atttypid))
            return NULL;
        append_field(&fields, NameStr(field->attname), type_sql(field->atttypid, field->atttypmod));
    }
    return psprintf("(%s)", fields.data);
}

static bool
is_reusable(Oid type, const char *definition)
{
    HeapTuple tuple = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));
    Form_pg_type form = tuple != NULL ? (Form_pg_type) GETSTRUCT(tuple) : NULL;
    const char *existing = form != NULL && form->typowner == GetUserId() ? existing_definition(type, form) : NULL;

    return existing != NULL && strcmp(existing, definition) == 0;
}

static Oid
find_type(const ImportTarget *target, const char *name)
{
    return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name), ObjectIdGetDatum(target->namespace));
}

/* A composite type is a relation too, so an index or a sequence can be in its way. */
static bool
is_relation_name(const ImportTarget *target, const char *name)
{
    ListCell *cell;

    foreach(cell, target->table_names)
        if (strcmp(name, lfirst(cell)) == 0)
            return true;
    return OidIsValid(get_relname_relid(name, target->namespace));
}

/* The statement that is planned for a type of that name, or NULL. */
static const char *
find_planned(const ImportTarget *target, const char *qualified_name)
{
    const char *words = psprintf(" %s AS ", qualified_name);
    ListCell *cell;

    foreach(cell, target->planned)
        if (strncmp(strchr((char *) lfirst(cell) + strlen("CREATE "), ' '), words, strlen(words)) == 0)
            return lfirst(cell);
    return NULL;
}

/* Returns false if the name is taken by something else. */
static bool
provide_as(ImportTarget *target, const char *kind, const char *name, const char *definition)
{
    const char *qualified_name = quote_qualified_identifier(target->schema, name);
    char *statement = psprintf("CREATE %s %s AS %s", kind, qualified_name, definition);
    const char *planned = find_planned(target, qualified_name);
    Oid type = find_type(target, name);

    if (planned != NULL)
        return strcmp(planned, statement) == 0;
    if (OidIsValid(type))
        return is_reusable(type, definition);
    if (is_relation_name(target, name))
        return false;
    if (target->only_plans)
        target->planned = lappend(target->planned, statement);
    else
        run_import_command(statement);
    return true;
}

static Declared
provide_type(ImportTarget *target, const char *kind, const char *stem, const char *suffix, const char *definition)
{
    for (int attempt = strlen(stem) + strlen(suffix) < NAMEDATALEN ? 0 : 1;; attempt++)
    {
        const char *key = psprintf("%d %s %s", attempt, stem, definition);
        uint32 hash = hash_bytes((const unsigned char *) key, (int) strlen(key));
        const char *name = name_with_suffix(stem, attempt == 0 ? suffix : psprintf("_%08x%s", hash, suffix));

        CHECK_FOR_INTERRUPTS();
        if (provide_as(target, kind, name, definition))
            return (Declared){quote_qualified_identifier(target->schema, name), name, false};
    }
}

static Declared
declare_built_in(Oid type, int32 typmod)
{
    bool is_array = type_is_array(type);
    const char *sql = type_sql(is_array ? get_element_type(type) : type, typmod);
    const char *start = strchr(sql, '.') != NULL ? strchr(sql, '.') + 1 : sql;
    char *word = pnstrdup(start, strcspn(start, ")"));

    for (char *at = word; *at != '\0'; at++)
        if (!isalnum((unsigned char) *at))
            *at = '_';
    return (Declared){sql, word, is_array};
}

static Declared
declare_composite(ImportTarget *target, const chc_type *tuple, const char *stem)
{
    List *names = local_field_names(tuple);
    StringInfoData fields;

    initStringInfo(&fields);
    for (int i = 0; i < list_length(names); i++)
    {
        const char *name = list_nth(names, i);

        append_field(&fields, name, import_type(target, &tuple->children[i], psprintf("%s_%s", stem, name)));
    }
    return provide_type(target, "TYPE", stem, "_type", psprintf("(%s)", fields.data));
}

static Declared
declare(ImportTarget *target, const chc_type *remote, const char *stem)
{
    Oid type;
    int32 typmod;

    remote = chc_type_unwrap(remote);
    if (imported_type(remote, &type, &typmod))
        return declare_built_in(type, typmod);
    if (!chc_type_is_list(remote))
        return declare_composite(target, remote, stem);

    /* PostgreSQL has no arrays of arrays, but it has arrays of domains over them. */
    Declared element = declare(target, remote->children, stem);

    if (element.is_array)
        element = provide_type(target, "DOMAIN", element.word, "_array", declared_sql(element));
    element.is_array = true;
    return element;
}

char *
import_type(ImportTarget *target, const chc_type *remote, const char *stem)
{
    return declared_sql(declare(target, remote, stem));
}

static const char *
name_obstacle(const chc_type *remote)
{
    const char *obstacle = NULL;

    if (remote->field.data != NULL && (remote->field.len == 0 || local_spelling(remote->field) == NULL))
        return psprintf("The name of its field \"%s\" cannot be written in this database.",
                        printable(remote->field, MAX_FIELD_SHOWN));
    for (size_t i = 0; i < remote->nchildren && obstacle == NULL; i++)
        obstacle = name_obstacle(&remote->children[i]);
    return obstacle;
}

const char *
type_obstacle(const chc_type *remote)
{
    if (!chc_type_is_readable(remote))
        return psprintf("Its type %s is not supported.", printable_type(remote));
    return name_obstacle(remote);
}

const char *
column_obstacle(const RemoteColumn *column)
{
    return column->name.is_exact ? type_obstacle(column_type(column)) : UNSPELLABLE;
}

bool
is_system_column(const char *name)
{
    return SystemAttributeByName(name) != NULL;
}

char *
import_column(ImportTarget *target, const char *table_name, const char *name, const RemoteColumn *column)
{
    const chc_type *type = column_type(column);
    bool is_renamed = strcmp(name, column->name.text) != 0;

    return psprintf("%s %s%s%s", quote_identifier(name), import_type(target, type, psprintf("%s_%s", table_name, name)),
                    is_renamed ? psprintf(" OPTIONS (column_name %s)", quote_literal_cstr(column->name.text)) : "",
                    chc_type_is_nullable(type) ? "" : " NOT NULL");
}
