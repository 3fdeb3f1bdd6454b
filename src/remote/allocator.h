/*
 * allocator.h: lend a memory context to native/. Running out of memory raises an error, as with palloc.
 */
#ifndef CHC_REMOTE_ALLOCATOR_H
#define CHC_REMOTE_ALLOCATOR_H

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
    return (chc_allocator){.reallocate = context_reallocate, .release = context_release, .ud = context};
}

#endif
