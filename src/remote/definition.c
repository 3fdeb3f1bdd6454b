/*
 * definition.c: the cache of remote tables' engines and columns.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "convert/allocator.h"
#include "native/lexer.h"
#include "remote/definition.h"
#include "remote/pool.h"
#include "remote/settings.h"

typedef enum Engine
{
    ENGINE_UNKNOWN,
    ENGINE_PLAIN,
    ENGINE_MERGING,    /* replaces, collapses or sums rows some time after they are inserted */
    ENGINE_VIEW,       /* says for itself whether to use FINAL */
    ENGINE_FORWARDING, /* reads tables whose engines we do not know */
} Engine;

typedef struct Key
{
    Oid relid, userid;
} Key;

struct Definition
{
    Key key;
    Account account;
    TableName name;

    Engine engine;
    TableName shard;    /* the table of this server that a Distributed table reads, if any */
    uint64 fingerprint; /* of how they were created, taken before the engine was fetched; or 0 */
    bool cannot_show;
    bool engine_is_fresh;

    MemoryContext columns_context; /* NULL until they are fetched */
    List *columns;
    bool columns_are_fresh;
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
    definition->engine_is_fresh = definition->columns_are_fresh = false;
    return definition;
}

/* The names of the MergeTree family may start with Replicated or Shared. */
static Engine
classify(const char *engine)
{
    static const char *const merging[] = {"Replacing",   "Collapsing", "Summing",
                                          "Aggregating", "Coalescing", "Graphite"};
    static const char *const forwarding[] = {"Distributed", "MaterializedView", "Merge", "Buffer", "Alias", "Proxy"};
    char *name = pnstrdup(engine, strcspn(engine, "( "));

    for (size_t i = 0; i < lengthof(merging); i++)
        if (strstr(name, psprintf("%sMergeTree", merging[i])) != NULL)
            return ENGINE_MERGING;
    for (size_t i = 0; i < lengthof(forwarding); i++)
        if (strcmp(name, forwarding[i]) == 0)
            return ENGINE_FORWARDING;
    return strcmp(name, "View") == 0 ? ENGINE_VIEW : ENGINE_PLAIN;
}

/* From Distributed('cluster', 'database', 'table' ...). */
static bool
parse_shard(const char *engine, TableName *shard)
{
    chc_error ignored;
    chc_lexer lexer = {engine, engine, engine + strlen(engine), context_arena(), &ignored};
    chc_bytes arguments[3];

    if (!chc_word_is(chc_lex_word(&lexer), "Distributed"))
        return false;
    for (size_t i = 0; i < lengthof(arguments); i++)
        if (!chc_lex_accept(&lexer, i == 0 ? '(' : ',') || chc_lex_string(&lexer, &arguments[i]) != CHC_OK)
            return false;
    shard->database = pnstrdup(arguments[1].data, arguments[1].len);
    shard->table = pnstrdup(arguments[2].data, arguments[2].len);
    return true;
}

/* A table that does not exist stays unknown, and its query will say why. */
static void
refresh_engine(Definition *definition)
{
    const char *engine = fetch_engine(definition->account, definition->name);
    const char *shard_engine = NULL;
    TableName shard;

    if (engine != NULL && parse_shard(engine, &shard))
        shard_engine = fetch_engine(definition->account, shard);
    if (shard_engine == NULL)
        definition->shard.table = NULL;
    else if (!same_name(definition->shard, shard))
        definition->shard = cached_name(shard);
    definition->engine = engine != NULL ? classify(shard_engine != NULL ? shard_engine : engine) : ENGINE_UNKNOWN;
    definition->engine_is_fresh = true;
}

static uint64
fingerprint_of(Definition *definition, TableName name, uint64 seed)
{
    const char *statement = fetch_create_statement(definition->account, name, &definition->cannot_show);

    return hash_bytes_extended((const unsigned char *) statement, (int) strlen(statement), seed);
}

static void
verify_engine(Definition *definition)
{
    uint64 fingerprint = fingerprint_of(definition, definition->name, 0);

    if (definition->shard.table != NULL)
        fingerprint = fingerprint_of(definition, definition->shard, fingerprint);
    if (fingerprint != definition->fingerprint)
        refresh_engine(definition);
    definition->fingerprint = fingerprint;
    definition->engine_is_fresh = true;
}

/*
 * A table without FINAL may since have been exchanged for one that needs it. The setting covers that at no cost. But it
 * would reach into a view, and a read-only user cannot send it, so then the engine is checked for each scan.
 */
FinalMethod
definition_final_method(Definition *definition)
{
    bool has_setting = !(pool_refused_settings(definition->account) & OPTIONAL_FINAL);

    if (definition->engine == ENGINE_UNKNOWN)
        refresh_engine(definition);
    if (!definition->engine_is_fresh &&
        (definition->engine == ENGINE_VIEW || (definition->engine == ENGINE_PLAIN && !has_setting)))
        verify_engine(definition);
    if (definition->engine == ENGINE_MERGING || (definition->engine == ENGINE_FORWARDING && !has_setting))
        return FINAL_KEYWORD;
    return has_setting && definition->engine != ENGINE_VIEW ? FINAL_SETTING : FINAL_NOT_NEEDED;
}

void
definition_refuses_final(Definition *definition)
{
    definition->engine = ENGINE_PLAIN;
    definition->fingerprint = 0;
    definition->engine_is_fresh = true;
}

bool
definition_has_columns(const Definition *definition)
{
    return definition->columns_context != NULL;
}

List *
definition_columns(Definition *definition)
{
    if (!definition_has_columns(definition))
        (void) definition_refresh_columns(definition);
    return definition->columns;
}

bool
definition_refresh_columns(Definition *definition)
{
    if (definition->columns_are_fresh)
        return false;

    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw columns", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);

    definition->columns = fetch_columns(definition->account, definition->name);
    MemoryContextSwitchTo(caller);
    MemoryContextSetParent(context, cache_context);
    if (definition_has_columns(definition))
        MemoryContextDelete(definition->columns_context);
    definition->columns_context = context;
    definition->columns_are_fresh = true;
    return true;
}
