/*
 * allocator.h: lend a memory context to native/ and levels/. Running out of memory raises an error, as with palloc.
 */
#ifndef CHC_CONVERT_ALLOCATOR_H
#define CHC_CONVERT_ALLOCATOR_H

#include "utils/memutils.h"

#include "native/memory.h"

static inline void *
context_reallocate(void *context, void *memory, size_t size)
{
    return memory == NULL ? MemoryContextAllocHuge(context, size) : repalloc_huge(memory, size);
}

static inline void
context_release(void *context, void *memory)
{
    pfree(memory);
}

static inline chc_allocator
context_allocator(MemoryContext context)
{
    return (chc_allocator) {.reallocate = context_reallocate, .release = context_release, .ud = context};
}

/* An arena in CurrentMemoryContext. It need not be freed. */
static inline chc_arena *
context_arena(void)
{
    chc_arena *arena = palloc(sizeof(chc_arena) + sizeof(chc_allocator));
    chc_allocator *allocator = (chc_allocator *) (arena + 1);

    *allocator = context_allocator(CurrentMemoryContext);
    *arena = (chc_arena) {.allocator = allocator};
    return arena;
}

/* For calls that can only fail by reaching a limit of size. */
static inline void
must_fit(int status, const chc_error *err)
{
    if (unlikely(status != CHC_OK))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s", err->message));
}

#endif
