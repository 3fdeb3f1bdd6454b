/*
 * harness.h: what the fuzz targets share. A target defines run_target and make_seeds, and a failed CHECK is a finding.
 */
#ifndef CHC_FUZZ_HARNESS_H
#define CHC_FUZZ_HARNESS_H

#include "check.h"
#include "support.h"

/* input.data is in a heap block that ends where it does. */
void run_target(chc_bytes input);

/* Runs in test/unit, where the captures of a server's output are. */
void make_seeds(void);

/* Saves the options and then the bytes, as one input. */
void save_seed(chc_bytes options, chc_bytes bytes);

/* Takes the first byte off the input, or gives 0 if it has none. */
uint8_t take_option(chc_bytes *input);

/* What the code under test may use for each byte that it has been given, beyond a constant. */
typedef struct Budget
{
    size_t memory; /* bytes held at once */
    size_t calls;  /* of functions in src/, inlined ones too. Unlike time, this is the same in every run */
} Budget;

/* For bytes that hold type names or blocks. It is larger if they may have shared values. */
Budget budget_for_blocks(chc_bytes plain);

/* Fails the run before it would go over the budget. */
extern const chc_allocator metered;

/* The budget is for len bytes. The memory for those that source has yet to deliver is not granted. It may be NULL. */
void start_meter(Budget budget, size_t len, const Pipe *source);

/* Makes the nth allocation since start_meter fail, or none for 0. */
void fail_allocation(size_t nth);

/* Everything must have been freed. Returns whether an allocation was made to fail. */
bool stop_meter(void);

/* Yields the status of a call that reports to `err`, and counts its work against the budget. */
#define COUNTED(call) (start_counting(), stop_counting(call))
void start_counting(void);
int stop_counting(int status);

#endif
