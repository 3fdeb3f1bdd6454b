/*
 * memory.c: chunk chains and arenas.
 */
#include "native/memory.h"

#include <stdckdint.h>
#include <stdint.h>
#include <string.h>

/*
 * Lets AddressSanitizer see the bounds of each item in an arena. Only for an allocator that is malloc: a memory context
 * would reuse the poisoned bytes.
 */
#ifdef CHC_POISON_ARENAS
#include <sanitizer/asan_interface.h>
#define GAP 16
#else
#define ASAN_POISON_MEMORY_REGION(start, len) ((void) 0)
#define ASAN_UNPOISON_MEMORY_REGION(start, len) ((void) 0)
#define GAP 0
#endif

#define MIN_CHUNK 1024
#define MAX_REQUEST (SIZE_MAX / 4) /* keeps every sum and doubling below from wrapping */

/* reused is the head of the chain, or NULL to make a new one. */
static int
enlarge(const chc_allocator *allocator, chc_chunk **chain, chc_chunk *reused, size_t min_capacity, chc_error *err)
{
    size_t capacity = *chain != NULL ? 2 * (*chain)->capacity : MIN_CHUNK;
    chc_chunk *older = reused != NULL ? reused->older : *chain;
    chc_chunk *chunk = NULL;

    if (capacity < min_capacity)
        capacity = min_capacity;
    if (capacity <= MAX_REQUEST)
        chunk = allocator->reallocate(allocator->ud, reused, sizeof(*chunk) + capacity);
    if (chunk == NULL)
        return chc_fail(err, CHC_ERR_OOM, "out of memory for %zu bytes", capacity);
    chunk->older = older;
    chunk->capacity = capacity;
    *chain = chunk;
    return CHC_OK;
}

int
chc_chunk_push(const chc_allocator *allocator, chc_chunk **chain, size_t min_capacity, chc_error *err)
{
    return enlarge(allocator, chain, NULL, min_capacity, err);
}

int
chc_chunk_grow(const chc_allocator *allocator, chc_chunk **chain, size_t min_capacity, chc_error *err)
{
    return enlarge(allocator, chain, *chain, min_capacity, err);
}

void
chc_chunk_free(const chc_allocator *allocator, chc_chunk **chain)
{
    while (*chain != NULL)
    {
        chc_chunk *chunk = *chain;

        *chain = chunk->older;
        allocator->release(allocator->ud, chunk);
    }
}

void *
chc_arena_alloc(chc_arena *arena, size_t count, size_t size, chc_error *err)
{
    size_t bytes;

    if (ckd_mul(&bytes, count, size) || bytes > MAX_REQUEST)
    {
        chc_set_error(err, CHC_ERR_OOM, "out of memory for %zu items of %zu bytes", count, size);
        return NULL;
    }
    bytes = (bytes + GAP + 7) & ~(size_t) 7;
    if (arena->chunk == NULL || bytes > arena->chunk->capacity - arena->used)
    {
        if (chc_chunk_push(arena->allocator, &arena->chunk, bytes, err) != CHC_OK)
            return NULL;
        ASAN_POISON_MEMORY_REGION(arena->chunk->data, arena->chunk->capacity);
        arena->used = 0;
    }
    ASAN_UNPOISON_MEMORY_REGION(arena->chunk->data + arena->used, count * size);
    arena->used += bytes;
    return arena->chunk->data + arena->used - bytes;
}

void *
chc_arena_regrow(chc_arena *arena, const void *items, size_t count, size_t added, size_t size, chc_error *err)
{
    size_t capacity = 1;

    while (capacity < count + added && capacity <= MAX_REQUEST)
        capacity *= 2;

    void *larger = chc_arena_alloc(arena, capacity, size, err);

    if (larger != NULL && count > 0)
        memcpy(larger, items, count * size);
    return larger;
}

void
chc_arena_reset(chc_arena *arena)
{
    if (arena->chunk != NULL)
    {
        chc_chunk_free(arena->allocator, &arena->chunk->older);
        ASAN_POISON_MEMORY_REGION(arena->chunk->data, arena->used);
    }
    arena->used = 0;
}

void
chc_arena_free(chc_arena *arena)
{
    chc_chunk_free(arena->allocator, &arena->chunk);
    arena->used = 0;
}
