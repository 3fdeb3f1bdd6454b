/*
 * memory.h: the caller's allocator, and an arena on top of it.
 */
#ifndef CHC_NATIVE_MEMORY_H
#define CHC_NATIVE_MEMORY_H

#include <stddef.h>

#include "native/error.h"

typedef struct chc_allocator
{
    /* As realloc, but aligned to 8 bytes is enough. Like the transport, it may longjmp. */
    void *(*reallocate)(void *ud, void *memory, size_t size);
    void (*release)(void *ud, void *memory);
    void *ud;
} chc_allocator;

/* A piece of memory that remembers the one it replaced, so that pointers into the older ones stay valid. */
typedef struct chc_chunk
{
    struct chc_chunk *older;
    size_t capacity;
    unsigned char data[];
} chc_chunk;

/* Puts a chunk of at least min_capacity bytes, and at least twice the last, at the head of the chain. */
int chc_chunk_push(const chc_allocator *allocator, chc_chunk **chain, size_t min_capacity, chc_error *err);

/* Enlarges the head of the chain in the same way instead, keeping its contents but perhaps not its address. */
int chc_chunk_grow(const chc_allocator *allocator, chc_chunk **chain, size_t min_capacity, chc_error *err);
void chc_chunk_free(const chc_allocator *allocator, chc_chunk **chain);

/*
 * Memory that is given back all at once. A reset keeps the largest chunk, so work of a steady size soon stops calling
 * the allocator. Initialize with (chc_arena) {.allocator = ...}.
 */
typedef struct chc_arena
{
    const chc_allocator *allocator;
    chc_chunk *chunk;
    size_t used;
} chc_arena;

/* Room for count items, aligned to 8 bytes and not cleared. On failure, NULL with CHC_ERR_OOM in err. */
void *chc_arena_alloc(chc_arena *arena, size_t count, size_t size, chc_error *err);
void chc_arena_reset(chc_arena *arena);
void chc_arena_free(chc_arena *arena);

/* Points target at count items from the arena, or returns from the calling function. */
#define CHC_NEW(target, arena, count, err)                                                                             \
    CHC_TRY(((target) = chc_arena_alloc(arena, count, sizeof(typeof(*(target))), err)) ? CHC_OK : CHC_ERR_OOM)

void *chc_arena_regrow(chc_arena *arena, const void *items, size_t count, size_t added, size_t size, chc_error *err);

/* An array that is only ever extended has room for its count rounded up to a power of two. */
static inline bool
chc_has_room(size_t count, size_t added)
{
    return count > 0 && ((count - 1) ^ (count - 1 + added)) <= count - 1;
}

/* Makes room for `added` more in such an array of count items, which may move, or returns from the calling function. */
#define CHC_EXTEND(items, count, added, arena, err)                                                                    \
    CHC_TRY(chc_has_room(count, added) ||                                                                              \
                    ((items) = chc_arena_regrow(arena, items, count, added, sizeof(typeof(*(items))), err))            \
                ? CHC_OK                                                                                               \
                : CHC_ERR_OOM)

#endif
