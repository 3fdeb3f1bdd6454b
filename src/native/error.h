/*
 * error.h: how native/ reports failure. A function returns CHC_OK, or a code that it has also put in a chc_error.
 */
#ifndef CHC_NATIVE_ERROR_H
#define CHC_NATIVE_ERROR_H

enum
{
    CHC_OK = 0,
    CHC_ERR_USAGE,       /* the caller asked for something impossible */
    CHC_ERR_OOM,         /* out of memory, or compression failed */
    CHC_ERR_PROTOCOL,    /* the bytes received are wrong */
    CHC_ERR_IO,          /* the transport failed or ended */
    CHC_ERR_LIMIT,       /* well formed, but past a stated limit */
    CHC_ERR_UNSUPPORTED, /* well formed, but not something this client reads */
    CHC_ERR_SERVER,      /* the server sent an exception */
};

typedef struct chc_error
{
    int code;
    char message[256]; /* may quote bytes from the network, so it is in no particular encoding */
} chc_error;

[[gnu::format(printf, 3, 4)]] void chc_set_error(chc_error *err, int code, const char *format, ...);

/* Fills err and yields code. A macro, so that compilers and analyzers see that the result is not CHC_OK. */
#define chc_fail(err, code, ...) (chc_set_error(err, code, __VA_ARGS__), (code))

/* Returns from the calling function if call fails. */
#define CHC_TRY(call)                                                                                                  \
    do                                                                                                                 \
    {                                                                                                                  \
        int status_ = (call);                                                                                          \
        if (status_ != CHC_OK)                                                                                         \
            return status_;                                                                                            \
    } while (0)

#endif
