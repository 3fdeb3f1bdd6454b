/*
 * error.c: fill a chc_error.
 */
#include "native/error.h"

#include <stdarg.h>
#include <stdio.h>

void
chc_set_error(chc_error *err, int code, const char *format, ...)
{
    va_list args;

    err->code = code;
    va_start(args, format);
    /* NOLINTNEXTLINE(clang-analyzer-security.VAList): it does not know C23's va_start */
    (void) vsnprintf(err->message, sizeof(err->message), format, args);
    va_end(args);
}
