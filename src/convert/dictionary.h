/*
 * dictionary.h: number the distinct strings of bytes that are appended to a buffer, and keep one of each there.
 */
#ifndef CHC_CONVERT_DICTIONARY_H
#define CHC_CONVERT_DICTIONARY_H

#include "convert/encoder.h"

typedef struct Dictionary
{
    Workspace *workspace;
    chc_output *keys;
    size_t count;
    struct entries_hash *entries;
} Dictionary;

Dictionary dictionary_new(Workspace *workspace, chc_output *keys);

/* The number of the key that runs from `start` to the end of the buffer. It is taken off again unless it is new. */
size_t dictionary_intern(Dictionary *dictionary, size_t start);

#endif
