/*
 * support.h: an allocator that counts and can fail, a transport over memory, and seeded random numbers.
 */
#ifndef CHC_TEST_SUPPORT_H
#define CHC_TEST_SUPPORT_H

#include "native/frame.h"

typedef struct Heap
{
    long live;
    long calls;
    long fail_at; /* the number of the call to fail, from 1 */
    size_t largest;
} Heap;

extern Heap heap;
extern const chc_allocator allocator;
extern chc_codec codec; /* with every adapter of this build */
extern chc_error err;

void reset_support(void);
uint64_t random_below(uint64_t limit);
chc_compression random_compression(void);
void put_random_bytes(chc_output *out, size_t len);
void put_u64(chc_output *out, uint64_t value);

chc_bytes bytes_of(const char *text);
bool bytes_are(chc_bytes bytes, const char *text);
chc_output new_output(void);
chc_bytes contents(const chc_output *out);

/* Visits the bytes that each line of a server_*.txt ends with, and returns how many lines there were. */
int for_each_capture(const char *path, void (*visit)(const uint8_t *bytes, size_t len));

/* Serves the bytes in pieces of random size, then ends. Keeps what is written to it. */
typedef struct Pipe
{
    const uint8_t *data;
    size_t len;
    size_t max_piece;
    uint8_t written[1024];
    size_t nwritten;
    chc_io io;
    chc_input wire;
    chc_frame_source frames;
    chc_input unframed;
} Pipe;

void pipe_open(Pipe *pipe, const void *data, size_t len, size_t max_piece);
void pipe_close(Pipe *pipe);

#endif
