/*
 * decode_object.c: JSON as jsonb. ClickHouse stores an object as its paths, such as a.b, so they are nested again.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "convert/allocator.h"
#include "convert/build.h"
#include "convert/mapping.h"
#include "convert/names.h"

/* A path that has a column. */
typedef struct Path
{
    chc_bytes name; /* in the database's encoding; first, for compare_paths */
    bool is_misspelled;
    bool is_typed;
    const chc_column *column;
    Decoder *decoder;
    Batch batch;
} Path;

typedef struct ObjectDecoder
{
    Decoder base;
    Decoder *shared_names, *shared_values;
    MemoryContext context; /* for the paths, since each block brings its own */
    size_t npaths;
    Path *paths; /* sorted */
} ObjectDecoder;

/* The shared data of a batch. */
typedef struct Shared
{
    const chc_column *map;
    size_t first; /* the pair that starts the batch */
    Batch names, values;
} Shared;

static inline size_t
first_key_length(chc_bytes path)
{
    const char *dot = memchr(path.data, '.', path.len);

    return dot != NULL ? (size_t) (dot - path.data) : path.len;
}

static inline chc_bytes
after_key(chc_bytes path, size_t key_length)
{
    return (chc_bytes){path.data + key_length + 1, path.len - key_length - 1};
}

/* Key by key in jsonb's order, with a path before those that extend it. Both arguments start with a chc_bytes. */
static int
compare_paths(const void *left, const void *right)
{
    chc_bytes a = *(const chc_bytes *) left;
    chc_bytes b = *(const chc_bytes *) right;

    for (;;)
    {
        size_t a_length = first_key_length(a);
        size_t b_length = first_key_length(b);
        int order = a_length != b_length ? (a_length < b_length ? -1 : 1) : memcmp(a.data, b.data, a_length);

        if (order != 0 || a_length == a.len || b_length == b.len)
            return order != 0 ? order : (a_length < a.len) - (b_length < b.len);
        a = after_key(a, a_length);
        b = after_key(b, b_length);
    }
}

static inline bool
extends(chc_bytes path, chc_bytes key)
{
    return path.len > key.len && path.data[key.len] == '.' && memcmp(path.data, key.data, key.len) == 0;
}

/*
 * Turns items whose keys are sorted paths into the members of an object, in place, and returns their number.
 *
 * ClickHouse can hold both a and a.b, which jsonb cannot nest. Then a.b stays one key.
 */
static size_t
nest(JsonItem *items, size_t count, chc_arena *scratch)
{
    size_t nmembers = 0;
    chc_error err;

    check_stack_depth();
    for (size_t i = 0, end; i < count; i = end)
    {
        chc_bytes key = {items[i].key.data, first_key_length(items[i].key)};
        bool has_own_value = key.len == items[i].key.len;

        for (end = i + 1; end < count && extends(items[end].key, key); end++)
            continue;
        if (has_own_value)
        {
            for (size_t j = i; j < end; j++)
                items[nmembers++] = items[j];
            continue;
        }

        JsonItem *members = chc_arena_alloc(scratch, end - i, sizeof(JsonItem), &err);

        if (members == NULL)
            elog(ERROR, "%s", err.message);
        for (size_t j = i; j < end; j++)
        {
            members[j - i] = items[j];
            members[j - i].key = after_key(items[j].key, key.len);
        }
        items[nmembers++] = (JsonItem){
            .key = key, .kind = JENTRY_ISCONTAINER, .members = members, .len = nest(members, end - i, scratch)};
    }
    return json_sort_members(items, nmembers);
}

static void
start_block(ObjectDecoder *decoder, const chc_column *column)
{
    MemoryContextReset(decoder->context);

    MemoryContext caller = MemoryContextSwitchTo(decoder->context);

    decoder->npaths = column->nchildren - 1;
    decoder->paths = palloc_extended(decoder->npaths * sizeof(Path), MCXT_ALLOC_HUGE);
    for (size_t i = 0; i < decoder->npaths; i++)
    {
        const chc_column *child = &column->children[i];
        const char *name = local_spelling(child->type->field);

        decoder->paths[i] = (Path){.name = name != NULL ? chc_bytes_of(name) : child->type->field,
                                   .is_misspelled = name == NULL,
                                   .is_typed = i < column->type->nchildren,
                                   .column = child,
                                   .decoder = block_json_decoder(child->type, decoder->context)};
    }
    qsort(decoder->paths, decoder->npaths, sizeof(Path), compare_paths);
    MemoryContextSwitchTo(caller);
}

static Shared
decode_shared(const ObjectDecoder *decoder, const chc_column *map, size_t first, size_t count)
{
    Shared shared = {.map = map, .first = chc_column_start(map, first)};
    size_t npairs = chc_column_start(map, first + count) - shared.first;
    const chc_column *pair = map->children;

    shared.names = batch_decode(decoder->shared_names, &pair->children[0], shared.first, npairs);
    shared.values = batch_decode(decoder->shared_values, &pair->children[1], shared.first, npairs);
    return shared;
}

/* Adds an item for each path that row i has. A NULL is the absence of a path, unless that is typed. */
static size_t
add_paths(const ObjectDecoder *decoder, size_t first, Batch *batch, size_t i, JsonItem *items)
{
    size_t count = 0;

    for (const Path *path = decoder->paths; path < decoder->paths + decoder->npaths; path++)
    {
        RowState state = path->batch.states[i];

        if (state == ROW_NULL && !path->is_typed)
            continue;
        if (unlikely(path->is_misspelled))
            batch_reject(batch, i, MISFIT_ENCODING);
        else if (unlikely(is_misfit(state)))
            batch_blame(
                batch, i,
                misfit_under(batch_misfit(&path->batch, i, path->column, first, JSONBOID, -1), path->name.data));
        items[count] = json_item(path->batch.values[i], state);
        items[count++].key = path->name;
    }
    return count;
}

static size_t
add_shared(const Shared *shared, size_t first, Batch *batch, size_t i, JsonItem *items)
{
    const chc_column *pair = shared->map->children;
    size_t end = chc_column_start(shared->map, first + i + 1) - shared->first;
    size_t count = 0;

    for (size_t j = chc_column_start(shared->map, first + i) - shared->first; j < end; j++)
    {
        if (is_misfit(shared->names.states[j]))
            batch_blame(batch, i, batch_misfit(&shared->names, j, &pair->children[0], shared->first, JSONBOID, -1));
        else if (is_misfit(shared->values.states[j]))
            batch_blame(batch, i,
                        misfit_under(batch_misfit(&shared->values, j, &pair->children[1], shared->first, JSONBOID, -1),
                                     TextDatumGetCString(shared->names.values[j])));
        else if (shared->values.states[j] == ROW_VALUE)
        {
            const char *name = DatumGetPointer(shared->names.values[j]);

            items[count] = json_item(shared->values.values[j], ROW_VALUE);
            items[count++].key = (chc_bytes){VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name)};
        }
    }
    return count;
}

static void
decode_object(Decoder *self, const chc_column *column, size_t first, Batch *batch)
{
    ObjectDecoder *decoder = (ObjectDecoder *) self;
    chc_arena *scratch = context_arena();
    Space space = {};

    if (first == 0)
        start_block(decoder, column);
    for (Path *path = decoder->paths; path < decoder->paths + decoder->npaths; path++)
        path->batch = batch_decode(path->decoder, path->column, first, batch->count);

    Shared shared = decode_shared(decoder, &column->children[decoder->npaths], first, batch->count);
    JsonItem *items = palloc_extended((decoder->npaths + shared.names.count) * sizeof(JsonItem), MCXT_ALLOC_HUGE);

    for (size_t i = 0; i < batch->count; i++)
    {
        size_t ncolumns = add_paths(decoder, first, batch, i, items);
        size_t count = ncolumns + add_shared(&shared, first, batch, i, items + ncolumns);

        if (batch->states[i] != ROW_VALUE)
            continue;
        CHECK_FOR_INTERRUPTS();
        if (count > ncolumns)
            qsort(items, count, sizeof(JsonItem), compare_paths);
        chc_arena_reset(scratch);
        batch->values[i] = build_jsonb(&space, JB_FOBJECT, items, nest(items, count, scratch));
        if (batch->values[i] == TOO_LARGE)
            batch_reject(batch, i, MISFIT_LENGTH);
    }
}

Decoder *
object_decoder(void)
{
    static const chc_type string = {.kind = CHC_STRING};
    ObjectDecoder *decoder = decoder_new(sizeof(*decoder), decode_object, JSONBOID, -1);

    decoder->shared_names = make_decoder(&string, TEXTOID, -1);
    decoder->shared_values = union_decoder();
    decoder->context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw paths", ALLOCSET_SMALL_SIZES);
    return &decoder->base;
}
