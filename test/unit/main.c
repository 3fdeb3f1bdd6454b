/*
 * main.c: run every registered test, each with a fresh allocator and the same random seed.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "support.h"

static struct
{
    const char *name;
    void (*run)(void);
} tests[256];
static size_t ntests;
static jmp_buf after_failure;

void
register_test(const char *name, void (*run)(void))
{
    if (ntests == CHC_LENGTHOF(tests))
        abort();
    tests[ntests].name = name;
    tests[ntests++].run = run;
}

void
fail_test(const char *file, int line, const char *condition)
{
    printf("%s:%d: not true: %s\n    last error: %s\n", file, line, condition, err.message);
    longjmp(after_failure, 1);
}

static bool
passes(void (*run)(void))
{
    if (setjmp(after_failure) != 0)
        return false;
    reset_support();
    run();
    CHECK(heap.live == 0);
    return true;
}

int
main(void)
{
    size_t failed = 0;

    for (size_t i = 0; i < ntests; i++)
    {
        if (passes(tests[i].run))
            continue;
        printf("FAILED %s\n", tests[i].name);
        (void) fflush(stdout); /* a failed test leaks, and LeakSanitizer then exits without flushing */
        failed++;
    }
    printf("%zu passed, %zu failed\n", ntests - failed, failed);
    return failed > 0;
}
