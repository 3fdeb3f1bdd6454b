/*
 * allocator.h: lend a memory context to native/.
 */
#ifndef CHC_REMOTE_ALLOCATOR_H
#define CHC_REMOTE_ALLOCATOR_H

#include "native/memory.h"

static inline void *
context_allocate(void *context, size_t size)
{
    return MemoryContextAllocExtended(context, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
}

static inline void
context_release(void *context, void *memory)
{
    pfree(memory);
}

static inline chc_allocator
context_allocator(MemoryContext context)
{
    return (chc_allocator){.allocate = context_allocate, .release = context_release, .ud = context};
}

#endif
