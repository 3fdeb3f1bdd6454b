/*
 * local_names.c: give remote objects PostgreSQL names.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/hsearch.h"

#include "exec/local_names.h"

typedef struct Taken
{
    char name[NAMEDATALEN];
    int last_number; /* of the names made from this one */
} Taken;

static char *
with_suffix(const char *name, const char *suffix)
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

        char *name = with_suffix(lfirst(cell), "");
        Taken *stem = claim(taken, name, &fresh);

        while (!fresh || !can_stay(name, reserved))
        {
            name = with_suffix(stem->name, psprintf("_%d", ++stem->last_number));
            (void) claim(taken, name, &fresh);
        }
        lfirst(cell) = name;
    }
    hash_destroy(taken);
    return local_names;
}
