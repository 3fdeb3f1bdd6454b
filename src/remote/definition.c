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

#include "convert/names.h"
#include "remote/definition.h"

#define MAX_COUNT_AGE_MS 60000
#define SKIP_SHARDS "skip_unavailable_shards"
#define MAX_LINKS 8 /* from a table to those that it forwards to */

typedef struct Key
{
    Oid relid, userid;
} Key;

typedef struct Definition
{
    Key key;
    Account account;
    TableName name;

    TimestampTz verified_at;     /* 0 if nothing is known yet */
    uint64 fingerprint;          /* of the CREATE statements of all links */
    bool cannot_show[MAX_LINKS]; /* see fetch_create_statement */
    Engine engine;
    bool exists, forwards, may_skip_shards;
    TableName shard; /* what the last Distributed link leads to. Its table is NULL if there is none */

    double rows;
    TimestampTz counted_at;

    MemoryContext columns_context; /* NULL until they are fetched */
    List *columns, *names;
} Definition;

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

/* It is valid until the next call. */
static Definition *
definition_of(const RemoteRelation *relation)
{
    Key key = {relation->relid, relation->account.userid};
    bool found;

    prepare_cache();

    Definition *definition = hash_search(cache, &key, HASH_ENTER, &found);

    if (!found)
        *definition = (Definition){.key = key};
    if (!same_table_name(definition->name, relation->name)) /* the foreign table is new here, or has been renamed */
        *definition = (Definition){
            .key = key, .account = relation->account, .name = copy_table_name(cache_context, relation->name)};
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

/* Returns the fingerprint. The table's own statement is fetched if it is empty. */
static uint64
follow_links(Definition *definition, chc_bytes own_statement, Engine *engine, TableName *last, TableName *shard)
{
    Target target = {.name = definition->name};
    uint64 fingerprint = 1;

    *engine = ENGINE_PLAIN; /* if there is no such table, its query will say so */
    for (int link = 0; link < MAX_LINKS && target.name.table != NULL; link++)
    {
        if (target.is_pattern)
        {
            *engine = neediest_engine(definition->account, target.name, last->table);
            return hash_combine64(fingerprint, *engine);
        }

        chc_bytes statement =
            link == 0 && own_statement.len > 0
                ? own_statement
                : fetch_create_statement(definition->account, target.name, &definition->cannot_show[link]);

        if (link == 0)
            definition->exists = statement.data != NULL;
        if (statement.data == NULL)
            break;
        fingerprint = hash_bytes_extended((const unsigned char *) statement.data, (int) statement.len, fingerprint);
        definition->may_skip_shards |= memmem(statement.data, statement.len, SKIP_SHARDS, strlen(SKIP_SHARDS)) != NULL;
        *last = target.name;
        *engine = parse_engine(statement, &target);
        if (link == 0)
            definition->forwards = *engine == ENGINE_FORWARDING;
        if (target.is_shard)
            *shard = target.name;
    }
    return fingerprint;
}

static void
drop_columns(Definition *definition)
{
    if (definition->columns_context != NULL)
        MemoryContextDelete(definition->columns_context);
    definition->columns_context = NULL;
}

/* Returns whether the table has changed. Sets *holder to the one at the end of its links. */
static bool
update(Definition *definition, chc_bytes own_statement, TableName *holder)
{
    Engine engine;
    TableName shard = {};
    uint64 fingerprint = follow_links(definition, own_statement, &engine, holder, &shard);

    definition->verified_at = GetCurrentTimestamp();
    if (fingerprint == definition->fingerprint)
        return false;
    definition->fingerprint = fingerprint;
    definition->engine = engine;
    definition->shard = shard.table != NULL ? copy_table_name(cache_context, shard) : (TableName){};
    drop_columns(definition);
    return true;
}

static bool
verify(Definition *definition, TimestampTz since)
{
    return (definition->verified_at == 0 || definition->verified_at < since) &&
           update(definition, (chc_bytes){}, &(TableName){});
}

bool
definition_verify(const RemoteRelation *relation, TimestampTz since)
{
    return relation->sql == NULL && verify(definition_of(relation), since);
}

Engine
definition_engine(const RemoteRelation *relation)
{
    (void) definition_verify(relation, 0);
    return relation->sql != NULL ? ENGINE_VIEW : definition_of(relation)->engine;
}

bool
definition_exists(const RemoteRelation *relation)
{
    (void) definition_verify(relation, 0);
    return definition_of(relation)->exists;
}

bool
definition_holds_rows(const RemoteRelation *relation)
{
    return definition_engine(relation) != ENGINE_VIEW && !definition_of(relation)->forwards;
}

bool
definition_may_skip_shards(const RemoteRelation *relation)
{
    return !definition_holds_rows(relation) && definition_of(relation)->may_skip_shards;
}

void
definition_forget_all(void)
{
    cache_is_void = true;
}

void
definition_refuses_final(const RemoteRelation *relation)
{
    definition_of(relation)->engine = ENGINE_PLAIN;
}

bool
definition_has_columns(const RemoteRelation *relation)
{
    return definition_of(relation)->columns_context != NULL;
}

void
definition_forget_columns(const RemoteRelation *relation)
{
    drop_columns(definition_of(relation));
}

/* The server folds a statement's checks of the types before it passes the statement on to the shards. */
static void
keep_columns(Definition *definition, List *columns)
{
    if (definition->shard.table != NULL)
        compare_with_shard(columns, fetch_columns(definition->account, definition->shard));

    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw columns", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);

    definition->columns = copy_columns(columns);
    definition->names = column_names(definition->columns);
    MemoryContextSwitchTo(caller);
    MemoryContextSetParent(context, cache_context);
    definition->columns_context = context;
}

/* The fingerprint is taken first, so that it shows any change since the columns were fetched. */
static void
load_columns(Definition *definition, const RemoteRelation *relation)
{
    if (relation->sql == NULL)
        (void) verify(definition, 0);
    keep_columns(definition, relation->sql != NULL ? describe_columns(relation->account, relation->sql)
                                                   : fetch_columns(relation->account, relation->name));
}

/* A Distributed table counts as one of its shards. */
static void
learn_from(Definition *definition, const TableSketch *sketch)
{
    TableName holder = definition->name;

    (void) update(definition, sketch->statement, &holder);
    if (definition->columns_context == NULL && sketch->columns != NIL)
        keep_columns(definition, sketch->columns);
    definition->rows = sketch->rows;
    if (!same_table_name(holder, definition->name))
        definition->rows = fetch_table_rows(definition->account, holder);
    definition->counted_at = GetCurrentTimestamp();
}

static bool
is_known(const Definition *definition, bool may_be_old)
{
    return definition->counted_at >
           (may_be_old ? 0 : TimestampTzPlusMilliseconds(GetCurrentTimestamp(), -MAX_COUNT_AGE_MS));
}

/* With one query for each database. */
void
definition_fetch_all(List *relations, bool may_be_old)
{
    List *fetched = NIL, *sketches = NIL, *others = NIL;
    const RemoteRelation *first = NULL;
    ListCell *cell, *sketch;

    foreach(cell, relations)
    {
        const RemoteRelation *relation = lfirst(cell);
        TableSketch wanted = {relation->name.table, .rows = -1};

        if (is_known(definition_of(relation), may_be_old))
            continue;
        first = first != NULL ? first : relation;
        if (!same_table_name((TableName){first->name.database, wanted.name}, relation->name))
            others = lappend(others, lfirst(cell));
        else
        {
            fetched = lappend(fetched, lfirst(cell));
            sketches = lappend(sketches, memcpy(palloc(sizeof(wanted)), &wanted, sizeof(wanted)));
        }
    }
    if (first == NULL)
        return;
    fetch_sketches(first->account, first->name.database, sketches);
    forboth(cell, fetched, sketch, sketches)
        learn_from(definition_of(lfirst(cell)), lfirst(sketch));
    definition_fetch_all(others, may_be_old);
}

double
definition_rows(const RemoteRelation *relation)
{
    const Definition *definition = definition_of(relation);

    return definition->counted_at != 0 ? definition->rows : -1;
}

RemoteColumn *
definition_column(const RemoteRelation *relation, const char *name)
{
    Definition *definition = definition_of(relation);

    if (definition->columns_context == NULL)
        load_columns(definition, relation);

    int index = find_name(name, definition->names);

    return index >= 0 ? copy_column(list_nth(definition->columns, index)) : NULL;
}

RemoteColumn *
definition_column_or_member(const RemoteRelation *relation, const char *name)
{
    RemoteColumn *column = definition_column(relation, name);

    if (column != NULL || strchr(name, '.') == NULL)
        return column;

    const RemoteColumn *nested = definition_column(relation, pnstrdup(name, strcspn(name, ".")));
    int index = nested != NULL ? find_name(name, column_names(nested->members)) : NAME_NOT_FOUND;

    return index >= 0 ? list_nth(nested->members, index) : NULL;
}
