/*
 * space.h: zeroed memory for many small values, cut from larger pieces of CurrentMemoryContext. Initialize with zeros.
 *
 * PostgreSQL compares some values byte by byte, so their padding must be zero.
 */
#ifndef CHC_CONVERT_SPACE_H
#define CHC_CONVERT_SPACE_H

#define SPACE_MAX_PIECE ((size_t) 16 * 1024)

typedef struct Space
{
    char *next;
    size_t left;
    size_t piece; /* the size of the last */
} Space;

static inline void *
space_take(Space *space, size_t size)
{
    size = MAXALIGN(size);
    if (unlikely(size > space->left))
    {
        space->piece = Max(size, Min(4 * space->piece, SPACE_MAX_PIECE));
        space->next = palloc_extended(space->piece, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
        space->left = space->piece;
    }
    space->next += size;
    space->left -= size;
    return space->next - size;
}

#endif
