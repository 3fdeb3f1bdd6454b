/*
 * guarded_palloc.c: let ASan see the extension's allocations. sanitize.mk links it in the place of palloc.
 *
 * A memory context cuts small chunks out of large blocks, and ASan knows only the blocks. But a large chunk gets a
 * block of its own, which goes back to malloc when it is freed or its context is reset. So each chunk is made that
 * large, and the excess is poisoned.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "nodes/memnodes.h"
#include "utils/memutils.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,misc-use-internal-linkage): the linker needs these */
void *__real_MemoryContextAllocExtended(MemoryContext context, Size size, int flags);

static void *
guarded(MemoryContext context, Size size, int flags)
{
    Size padded = IsA(context, AllocSetContext) ? Max(size, ALLOCSET_SEPARATE_THRESHOLD + 1) : size;
    char *chunk = __real_MemoryContextAllocExtended(context, padded, flags & ~MCXT_ALLOC_ZERO);

    if (chunk == NULL)
        return NULL;
    if (IsA(context, AllocSetContext))
        ASAN_POISON_MEMORY_REGION(chunk + size, MAXALIGN(padded) - size);
    return flags & MCXT_ALLOC_ZERO ? memset(chunk, 0, size) : chunk;
}

#define WRAP(name, parameters, context, flags)                                                                         \
    void *__wrap_##name parameters;                                                                                    \
    void *__wrap_##name parameters                                                                                     \
    {                                                                                                                  \
        return guarded(context, size, flags);                                                                          \
    }

WRAP(palloc, (Size size), CurrentMemoryContext, 0)
WRAP(palloc0, (Size size), CurrentMemoryContext, MCXT_ALLOC_ZERO)
WRAP(palloc_extended, (Size size, int flags), CurrentMemoryContext, flags)
WRAP(MemoryContextAlloc, (MemoryContext context, Size size), context, 0)
WRAP(MemoryContextAllocZero, (MemoryContext context, Size size), context, MCXT_ALLOC_ZERO)
WRAP(MemoryContextAllocHuge, (MemoryContext context, Size size), context, MCXT_ALLOC_HUGE)
WRAP(MemoryContextAllocExtended, (MemoryContext context, Size size, int flags), context, flags)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,misc-use-internal-linkage) */
