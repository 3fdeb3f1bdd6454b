/*
 * harness.c: libFuzzer's entry points, and the meter of memory and work.
 */
#include "harness.h"

#include <sanitizer/allocator_interface.h>
#include <stdio.h>
#include <stdlib.h>

#define BASE_MEMORY ((size_t) 256 * 1024) /* the buffers of a connection */
#define BASE_CALLS 4096

#define SEEDS_FLAG "--write-seeds="

typedef struct Meter
{
    Budget budget;
    size_t len;
    const Pipe *source;
    size_t held, calls, allocations, failing;
    bool is_counting, has_failed;
} Meter;

static Meter meter;
static const char *seed_prefix;

void
fail_test(const char *file, int line, const char *condition)
{
    meter.is_counting = false;
    (void) fprintf(stderr, "%s:%d: not true: %s\n    last error: %s\n    %zu bytes held and %zu calls, for %zu bytes\n",
                   file, line, condition, err.message, meter.held, meter.calls, meter.len);
    abort();
}

static size_t
size_of(const void *memory)
{
    return memory != NULL ? __sanitizer_get_allocated_size(memory) : 0;
}

static void *
reallocate(void *ud, void *memory, size_t size)
{
    size_t arrived = meter.len - (meter.source != NULL ? meter.source->len : 0);

    if (++meter.allocations == meter.failing)
    {
        meter.has_failed = true;
        return NULL;
    }
    meter.held += size - size_of(memory);
    CHECK(meter.held <= BASE_MEMORY + meter.budget.memory * arrived);
    return realloc(memory, size);
}

static void
release(void *ud, void *memory)
{
    meter.held -= size_of(memory);
    free(memory);
}

const chc_allocator metered = {.reallocate = reallocate, .release = release};

/*
 * The nine bytes of "Geometry," make 30 nodes of a type and of a column. A shared value may unpack to 1,024 times its
 * size. In both cases arrays and arenas grow by doubling, and each can hold four times what is in use.
 */
Budget
budget_for_blocks(chc_bytes plain)
{
    bool may_share =
        memmem(plain.data, plain.len, "Dynamic", 7) != NULL || memmem(plain.data, plain.len, "JSON", 4) != NULL;

    return may_share ? (Budget){.memory = 32768, .calls = 32768} : (Budget){.memory = 4096, .calls = 256};
}

void
start_meter(Budget budget, size_t len, const Pipe *source)
{
    meter = (Meter){.budget = budget, .len = len, .source = source};
}

void
fail_allocation(size_t nth)
{
    meter.failing = nth;
}

bool
stop_meter(void)
{
    CHECK(meter.held == 0);
    return meter.has_failed;
}

void
start_counting(void)
{
    err = (chc_error){};
    meter.is_counting = true;
}

int
stop_counting(int status)
{
    meter.is_counting = false;
    CHECK(status == CHC_OK || (status == err.code && err.message[0] != '\0'));
    CHECK((status == CHC_ERR_OOM) == meter.has_failed);
    return status;
}

uint8_t
take_option(chc_bytes *input)
{
    if (input->len == 0)
        return 0;
    input->len--;
    return (uint8_t) *input->data++;
}

void
save_seed(chc_bytes options, chc_bytes bytes)
{
    static int count;
    char *path;

    CHECK(asprintf(&path, "%s%04d", seed_prefix, count++) > 0);

    FILE *file = fopen(path, "wb");

    CHECK(file != NULL);
    CHECK(fwrite(options.data, 1, options.len, file) == options.len);
    CHECK(fwrite(bytes.data, 1, bytes.len, file) == bytes.len);
    CHECK(fclose(file) == 0);
    free(path);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, misc-use-internal-linkage): the tools call these by name */

/* From -finstrument-functions. */
void
__cyg_profile_func_enter(void *function, void *caller)
{
    meter.calls += meter.is_counting;
    CHECK(!meter.is_counting || meter.calls <= BASE_CALLS + meter.budget.calls * meter.len);
}

void
__cyg_profile_func_exit(void *function, void *caller)
{
}

int
LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    if (*argc != 2 || strncmp((*argv)[1], SEEDS_FLAG, strlen(SEEDS_FLAG)) != 0)
        return 0;
    seed_prefix = (*argv)[1] + strlen(SEEDS_FLAG);
    reset_support();
    make_seeds();
    exit(0);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reset_support();
    run_target((chc_bytes){(const char *) data, size});
    CHECK(heap.live == 0);
    return 0;
}

/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*, misc-use-internal-linkage) */
