/*
 * names.c: spell, shorten and match remote names.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "convert/names.h"

typedef struct Taken
{
    char name[NAMEDATALEN];
    int last_number; /* of the names made from this one */
} Taken;

char *
local_spelling(chc_bytes name)
{
    int encoding = GetDatabaseEncoding();
    int len = (int) Min(name.len, MaxAllocSize / MAX_CONVERSION_GROWTH - 1);

    if (pg_encoding_verifymbstr(PG_UTF8, name.data, len) != (ssize_t) name.len)
        return NULL;
    if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
        return pnstrdup(name.data, len);

    int size = len * MAX_CONVERSION_GROWTH + 1;
    char *converted = palloc(size);
    int done = pg_do_encoding_conversion_buf(FindDefaultConversionProc(PG_UTF8, encoding), PG_UTF8, encoding,
                                             (unsigned char *) name.data, len, (unsigned char *) converted, size, true);

    return done == len ? converted : NULL;
}

char *
name_with_suffix(const char *name, const char *suffix)
{
    return psprintf("%.*s%s", pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1 - (int) strlen(suffix)), name,
                    suffix);
}

/* Returns the name's entry. *fresh says whether nobody had it yet. */
static Taken *
claim(HTAB *taken, const char *name, bool *fresh)
{
    bool found;
    Taken *entry = hash_search(taken, name, HASH_ENTER, &found);

    if (!found)
        entry->last_number = 0;
    *fresh = !found;
    return entry;
}

static bool
can_stay(const char *name, bool (*reserved)(const char *name))
{
    return strlen(name) < NAMEDATALEN && (reserved == NULL || !reserved(name));
}

List *
choose_local_names(List *remote_names, bool (*reserved)(const char *name))
{
    HASHCTL control = {.keysize = NAMEDATALEN, .entrysize = sizeof(Taken), .hcxt = CurrentMemoryContext};
    HTAB *taken = hash_create("chc_fdw names", 32, &control, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
    List *local_names = list_copy(remote_names);
    ListCell *cell;
    bool fresh;

    foreach(cell, local_names)
        if (can_stay(lfirst(cell), reserved))
            (void) claim(taken, lfirst(cell), &fresh);
    foreach(cell, local_names)
    {
        if (can_stay(lfirst(cell), reserved))
            continue;

        char *name = name_with_suffix(lfirst(cell), "");
        Taken *stem = claim(taken, name, &fresh);

        while (!fresh || !can_stay(name, reserved))
        {
            name = name_with_suffix(stem->name, psprintf("_%d", ++stem->last_number));
            (void) claim(taken, name, &fresh);
        }
        lfirst(cell) = name;
    }
    hash_destroy(taken);
    return local_names;
}

List *
local_field_names(const chc_type *tuple)
{
    List *names = NIL;

    for (size_t i = 0; i < tuple->nchildren; i++)
    {
        char *name = chc_type_has_names(tuple) ? local_spelling(tuple->children[i].field) : psprintf("f%zu", i + 1);

        names = lappend(names, name != NULL ? name : "");
    }
    return choose_local_names(names, NULL);
}

int
find_name(const char *typed, List *names)
{
    int similar = NAME_NOT_FOUND;
    ListCell *cell;

    foreach(cell, names)
    {
        if (strcmp(typed, lfirst(cell)) == 0)
            return foreach_current_index(cell);
        if (pg_strcasecmp(typed, lfirst(cell)) == 0)
            similar = similar == NAME_NOT_FOUND ? foreach_current_index(cell) : NAME_AMBIGUOUS;
    }
    return similar;
}
