/*
 * dictionary.c: a hash table of places in a buffer, which may move.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "convert/dictionary.h"

typedef struct Place
{
    size_t start;
    uint32 len;
} Place;

typedef struct Entry
{
    Place place;
    uint32 hash;
    uint32 number;
    char status;
} Entry;

#define BYTES_AT(table, place) (((const chc_output *) (table)->private_data)->chunk->data + (place).start)

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Place
#define SH_KEY place
#define SH_HASH_KEY(table, key) hash_bytes(BYTES_AT(table, key), (int) (key).len)
#define SH_EQUAL(table, a, b) ((a).len == (b).len && memcmp(BYTES_AT(table, a), BYTES_AT(table, b), (a).len) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Dictionary
dictionary_new(Workspace *workspace, chc_output *keys)
{
    return (Dictionary){.workspace = workspace, .keys = keys, .entries = entries_create(workspace->context, 16, keys)};
}

size_t
dictionary_intern(Dictionary *dictionary, size_t start)
{
    bool found;
    Entry *entry = entries_insert(dictionary->entries, (Place){start, dictionary->keys->len - start}, &found);

    if (found)
        dictionary->keys->len = start;
    else
    {
        entry->number = dictionary->count++;
        dictionary->workspace->bytes += 2 * sizeof(Entry);
    }
    return entry->number;
}
