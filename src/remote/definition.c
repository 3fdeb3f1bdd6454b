/*
 * definition.c: the cache of remote tables' engines and columns.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "remote/definition.h"

#define MAX_AGE_MS 1000
#define MAX_LINKS 8 /* from a table to those that it forwards to */

typedef struct Key
{
    Oid relid, userid;
} Key;

struct Definition
{
    Key key;
    Account account;
    TableName name;

    bool is_old, is_verified; /* for this use */
    TimestampTz verified_at;
    uint64 fingerprint;          /* of the CREATE statements of all links */
    bool cannot_show[MAX_LINKS]; /* see fetch_create_statement */
    Engine engine;

    MemoryContext columns_context; /* NULL until they are fetched */
    List *columns;
};

static MemoryContext cache_context;
static HTAB *cache;
static bool cache_is_void;

static void
catalog_changed(Datum arg, int cacheid, uint32 hash)
{
    cache_is_void = true;
}

static void
prepare_cache(void)
{
    if (cache_context == NULL)
    {
        cache_context = AllocSetContextCreate(TopMemoryContext, "chc_fdw definitions", ALLOCSET_SMALL_SIZES);
        CacheRegisterSyscacheCallback(FOREIGNSERVEROID, catalog_changed, 0);
        CacheRegisterSyscacheCallback(USERMAPPINGOID, catalog_changed, 0);
        CacheRegisterSyscacheCallback(FOREIGNTABLEREL, catalog_changed, 0);
    }
    if (cache != NULL && !cache_is_void)
        return;

    HASHCTL control = {.keysize = sizeof(Key), .entrysize = sizeof(Definition), .hcxt = cache_context};

    cache = NULL;
    cache_is_void = false;
    MemoryContextReset(cache_context);
    cache = hash_create("chc_fdw definitions", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static bool
same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bool
same_name(TableName a, TableName b)
{
    return same_text(a.database, b.database) && same_text(a.table, b.table);
}

static TableName
cached_name(TableName name)
{
    return (TableName){name.database != NULL ? MemoryContextStrdup(cache_context, name.database) : NULL,
                       MemoryContextStrdup(cache_context, name.table)};
}

Definition *
definition_of(Account account, Oid relid, TableName name)
{
    Key key = {relid, account.userid};
    bool found;

    prepare_cache();

    Definition *definition = hash_search(cache, &key, HASH_ENTER, &found);

    if (!found)
        *definition = (Definition){.key = key};
    if (!same_name(definition->name, name)) /* the foreign table is new here, or has been renamed */
        *definition = (Definition){.key = key, .account = account, .name = cached_name(name)};
    definition->is_verified = false;
    definition->is_old = TimestampDifferenceExceeds(definition->verified_at, GetCurrentTimestamp(), MAX_AGE_MS);
    return definition;
}

/* For a Merge table, whose own name may match too. */
static Engine
neediest_engine(Account account, TableName pattern, const char *own_name)
{
    Engine engine = ENGINE_PLAIN;
    ListCell *cell;

    foreach(cell, fetch_engines_matching(account, pattern, own_name))
        engine = Max(engine, engine_named(lfirst(cell)));
    return engine;
}

/* Returns the fingerprint. */
static uint64
follow_links(Definition *definition, Engine *engine)
{
    Target target = {.name = definition->name};
    const char *last_name = NULL;
    uint64 fingerprint = 1;

    *engine = ENGINE_PLAIN; /* if there is no such table, its query will say so */
    for (int link = 0; link < MAX_LINKS && target.name.table != NULL; link++)
    {
        if (target.is_pattern)
        {
            *engine = neediest_engine(definition->account, target.name, last_name);
            return hash_combine64(fingerprint, *engine);
        }

        chc_bytes statement = fetch_create_statement(definition->account, target.name, &definition->cannot_show[link]);

        if (statement.data == NULL)
            break;
        fingerprint = hash_bytes_extended((const unsigned char *) statement.data, (int) statement.len, fingerprint);
        last_name = target.name.table;
        *engine = parse_engine(statement, &target);
    }
    return fingerprint;
}

bool
definition_verify(Definition *definition)
{
    if (definition->is_verified)
        return false;

    Engine engine;
    uint64 fingerprint = follow_links(definition, &engine);

    definition->is_verified = true;
    definition->verified_at = GetCurrentTimestamp();
    if (fingerprint == definition->fingerprint)
        return false;
    definition->fingerprint = fingerprint;
    definition->engine = engine;
    if (definition_has_columns(definition))
        MemoryContextDelete(definition->columns_context);
    definition->columns_context = NULL;
    return true;
}

Engine
definition_engine(Definition *definition)
{
    if (definition->is_old)
        (void) definition_verify(definition);
    return definition->engine;
}

void
definition_refuses_final(Definition *definition)
{
    (void) definition_verify(definition);
    definition->engine = ENGINE_PLAIN;
}

bool
definition_has_columns(const Definition *definition)
{
    return definition->columns_context != NULL;
}

/* The fingerprint is taken first, so that it shows any change since the columns were fetched. */
List *
definition_columns(Definition *definition)
{
    if (definition->is_old || !definition_has_columns(definition))
        (void) definition_verify(definition);
    if (definition_has_columns(definition))
        return definition->columns;

    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw columns", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);

    definition->columns = fetch_columns(definition->account, definition->name);
    MemoryContextSwitchTo(caller);
    MemoryContextSetParent(context, cache_context);
    definition->columns_context = context;
    return definition->columns;
}
