/*
 * import_types.c: name and create types. They outlive their tables, so a type is reused if it has the name, shape and
 * owner that a new one would get. A name that is too long, or taken by anything else, gets a hash of the definition.
 */
#include "postgres.h"

#include "access/htup_details.h"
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

typedef struct Declared
{
    Oid type;
    int32 typmod;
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
type_sql(Declared declared)
{
    return format_type_extended(declared.type, declared.typmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

static void
append_field(StringInfo fields, const char *name, Declared declared)
{
    appendStringInfo(fields, "%s%s %s", fields->len > 0 ? ", " : "", quote_identifier(name), type_sql(declared));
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
                   : type_sql((Declared){form->typbasetype, form->typtypmod});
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
        append_field(&fields, NameStr(field->attname), (Declared){field->atttypid, field->atttypmod});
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

static Oid
provide_type(const ImportTarget *target, const char *kind, const char *stem, const char *suffix, const char *definition)
{
    for (int attempt = strlen(stem) + strlen(suffix) < NAMEDATALEN ? 0 : 1;; attempt++)
    {
        const char *key = psprintf("%d %s %s", attempt, stem, definition);
        uint32 hash = hash_bytes((const unsigned char *) key, (int) strlen(key));
        const char *name = name_with_suffix(stem, attempt == 0 ? suffix : psprintf("_%08x%s", hash, suffix));
        Oid type = find_type(target, name);

        CHECK_FOR_INTERRUPTS();
        if (OidIsValid(type) && is_reusable(type, definition))
            return type;
        if (OidIsValid(type) || is_relation_name(target, name))
            continue;
        run_import_command(
            psprintf("CREATE %s %s AS %s", kind, quote_qualified_identifier(target->schema, name), definition));
        return find_type(target, name);
    }
}

/* Such as integer, numeric_20_0 or hits_at_type. */
static char *
word_for(Declared declared)
{
    if (declared.type >= FirstNormalObjectId)
        return NameStr(((Form_pg_type) GETSTRUCT(SearchSysCacheCopy1(TYPEOID, declared.type)))->typname);

    char *word = type_sql(declared);
    char *start = strchr(word, '.') != NULL ? strchr(word, '.') + 1 : word;

    start[strcspn(start, ")")] = '\0';
    for (char *at = start; *at != '\0'; at++)
        if (!isalnum((unsigned char) *at))
            *at = '_';
    return start;
}

static Declared declare(const ImportTarget *target, const chc_type *remote, const char *stem);

static Declared
declare_composite(const ImportTarget *target, const chc_type *tuple, const char *stem)
{
    List *names = local_field_names(tuple);
    StringInfoData fields;

    initStringInfo(&fields);
    for (int i = 0; i < list_length(names); i++)
    {
        const char *name = list_nth(names, i);

        append_field(&fields, name, declare(target, &tuple->children[i], psprintf("%s_%s", stem, name)));
    }
    return (Declared){provide_type(target, "TYPE", stem, "_type", psprintf("(%s)", fields.data)), -1};
}

static Declared
declare(const ImportTarget *target, const chc_type *remote, const char *stem)
{
    Declared declared;

    remote = chc_type_unwrap(remote);
    if (imported_type(remote, &declared.type, &declared.typmod))
        return declared;
    if (!chc_type_is_list(remote))
        return declare_composite(target, remote, stem);

    /* PostgreSQL has no arrays of arrays, but it has arrays of domains over them. */
    declared = declare(target, remote->children, stem);
    if (type_is_array(declared.type))
    {
        char *word = word_for((Declared){get_element_type(declared.type), declared.typmod});

        declared = (Declared){provide_type(target, "DOMAIN", word, "_array", type_sql(declared)), -1};
    }
    return (Declared){get_array_type(declared.type), declared.typmod};
}

char *
import_type(const ImportTarget *target, const chc_type *remote, const char *stem)
{
    return type_sql(declare(target, remote, stem));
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
