/*
 * tls.h: OpenSSL over a non-blocking socket. The server's certificate and name are always verified.
 */
#ifndef CHC_REMOTE_TLS_H
#define CHC_REMOTE_TLS_H

#include "native/error.h"

#define TLS_1_2 0x0303
#define TLS_1_3 0x0304

typedef struct ssl_st Tls;

typedef struct TlsOptions
{
    const char *root_file; /* NULL for the system's authorities */
    const char *cert_file; /* NULL for no client certificate */
    const char *key_file;  /* NULL if the key is in cert_file */
    const char *key_password;
    int min_version;
} TlsOptions;

typedef enum TransferKind
{
    TRANSFER_HANDSHAKE,
    TRANSFER_READ,
    TRANSFER_PEEK,
    TRANSFER_WRITE,
} TransferKind;

/* One try, which does not wait. */
typedef struct Transfer
{
    TransferKind kind;
    char *data;
    size_t len;
    size_t done; /* bytes, which the try adds to. A read of none without a wait is the end of the stream */
    int awaits;  /* set by the try: the WL_SOCKET_ event to wait for before the next, or 0 */
} Transfer;

/* Raises an error if a file of the options cannot be used. */
Tls *tls_new(pgsocket fd, const char *host, const TlsOptions *options);

int tls_transfer(Tls *tls, Transfer *transfer, chc_error *err);

/* Whether the server has shown a certificate, and it was not accepted. */
bool tls_has_refused_certificate(const Tls *tls);

/* Whether the server has answered in TLS, if only to refuse. */
bool tls_is_spoken(const Tls *tls);

const char *tls_version(const Tls *tls);

/* Never waits or raises. */
void tls_free(Tls *tls);

#endif
