/*
 * tls.c: the backend's own TLS shares OpenSSL's queue of errors, so each call here starts and ends with that empty.
 */
#include "postgres.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "storage/latch.h"

#include "remote/tls.h"

#define READ_AHEAD_BYTES ((size_t) 256 * 1024) /* or each record of 16 KiB takes two system calls */

static_assert(TLS_1_2 == TLS1_2_VERSION && TLS_1_3 == TLS1_3_VERSION);

static const char *
reason_of(unsigned long code)
{
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);

    return reason != NULL ? reason : "unknown error";
}

static void
require(bool is_done, SSL_CTX *context, const char *option)
{
    unsigned long code = ERR_peek_error();

    ERR_clear_error();
    if (is_done)
        return;
    SSL_CTX_free(context);
    if (option == NULL)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("could not set up TLS: %s", reason_of(code)));
    ereport(
        ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
        errmsg("could not use the file of option \"%s\": %s", option, reason_of(code)),
        errhint("It must be in PEM format, and readable by the PostgreSQL server. An encrypted key needs the option "
                "\"sslpassword\"."));
}

/* They are kept, because it takes OpenSSL a tenth of a second to read them. */
static void
trust_system(SSL_CTX *context)
{
    static X509_STORE *authorities;

    if (authorities == NULL)
    {
        require(SSL_CTX_set_default_verify_paths(context) == 1 && X509_STORE_up_ref(SSL_CTX_get_cert_store(context)),
                context, NULL);
        authorities = SSL_CTX_get_cert_store(context);
    }
    SSL_CTX_set1_cert_store(context, authorities);
}

/* Without a password of ours, OpenSSL would ask for one at the server's terminal. */
static void
load_identity(SSL_CTX *context, const TlsOptions *options)
{
    const char *key_file = options->key_file != NULL ? options->key_file : options->cert_file;

    SSL_CTX_set_default_passwd_cb_userdata(context, (char *) options->key_password);
    require(SSL_CTX_use_certificate_chain_file(context, options->cert_file) == 1, context, "sslcert");
    require(SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1 &&
                SSL_CTX_check_private_key(context) == 1,
            context, options->key_file != NULL ? "sslkey" : "sslcert");
}

/* A name goes to the server too, which may serve many. An address does not, and matches only an address. */
static bool
expect_host(Tls *tls, const char *host)
{
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) == 1 ||
           (SSL_set1_host(tls, host) == 1 && SSL_set_tlsext_host_name(tls, host) == 1);
}

/* Notes in the session that a record has come. */
static void
on_message(int is_sent, int version, int type, const void *data, size_t len, Tls *tls, void *arg)
{
    if (!is_sent && (type == SSL3_RT_HANDSHAKE || type == SSL3_RT_ALERT))
    {
        SSL_set_app_data(tls, tls);
        SSL_set_msg_callback(tls, NULL);
    }
}

/* The files are read for each connection, so that they can be replaced. */
Tls *
tls_new(pgsocket fd, const char *host, const TlsOptions *options)
{
    size_t len = strlen(host);
    const char *name = pnstrdup(host, len > 1 && host[len - 1] == '.' ? len - 1 : len);

    ERR_clear_error();

    SSL_CTX *context = SSL_CTX_new(TLS_client_method());

    require(context != NULL && SSL_CTX_set_min_proto_version(context, options->min_version) == 1, context, NULL);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_msg_callback(context, on_message);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD_BYTES);

    /* The protocol itself shows whether a reply is whole. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    if (options->root_file == NULL)
        trust_system(context);
    else
        require(SSL_CTX_load_verify_file(context, options->root_file) == 1, context, "sslrootcert");
    if (options->cert_file != NULL)
        load_identity(context, options);

    Tls *tls = SSL_new(context);
    bool is_ready = tls != NULL && SSL_set_fd(tls, fd) == 1 && expect_host(tls, name);

    if (!is_ready)
        SSL_free(tls);
    require(is_ready, context, NULL);
    SSL_CTX_free(context); /* the session holds it */
    return tls;
}

static int
describe_failure(const Tls *tls, unsigned long code, chc_error *err)
{
    if (tls_has_refused_certificate(tls))
        return chc_fail(err, CHC_ERR_IO, "the server's certificate cannot be trusted: %s",
                        X509_verify_cert_error_string(SSL_get_verify_result(tls)));
    if (!tls_is_spoken(tls))
        return chc_fail(err, CHC_ERR_PROTOCOL, "the port does not speak TLS");
    if (ERR_GET_REASON(code) == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED)
        return chc_fail(err, CHC_ERR_IO, "the server demands a client certificate, and option \"sslcert\" gives none");
    return chc_fail(err, CHC_ERR_IO, "TLS failed: %s", reason_of(code));
}

static int
call(Tls *tls, Transfer *transfer)
{
    char *at = transfer->data + transfer->done;
    size_t len = transfer->len - transfer->done, count = 0;
    int result = transfer->kind == TRANSFER_READ   ? SSL_read_ex(tls, at, len, &count)
                 : transfer->kind == TRANSFER_PEEK ? SSL_peek_ex(tls, at, len, &count)
                                                   : SSL_write_ex(tls, at, len, &count);

    transfer->done += result == 1 ? count : 0;
    return result;
}

/* A call reads one record. Those that have arrived with it are read too. */
static int
make_calls(Tls *tls, Transfer *transfer)
{
    if (transfer->kind == TRANSFER_HANDSHAKE)
        return SSL_connect(tls);

    int result = call(tls, transfer);

    while (result == 1 && transfer->kind == TRANSFER_READ && transfer->done < transfer->len && SSL_has_pending(tls))
        result = call(tls, transfer);
    return result;
}

/* In TLS 1.3 the server judges our certificate after the handshake, and may have hung up before our first write. */
static void
look_for_alert(Tls *tls, chc_error *err)
{
    char byte;

    if (SSL_peek(tls, &byte, 1) <= 0 && ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL)
        (void) describe_failure(tls, ERR_peek_error(), err);
    ERR_clear_error();
}

int
tls_transfer(Tls *tls, Transfer *transfer, chc_error *err)
{
    ERR_clear_error();
    errno = 0;

    int outcome = SSL_get_error(tls, make_calls(tls, transfer));
    int failure = errno;
    unsigned long code = ERR_peek_error();

    ERR_clear_error();
    transfer->awaits = outcome == SSL_ERROR_WANT_READ    ? WL_SOCKET_READABLE
                       : outcome == SSL_ERROR_WANT_WRITE ? WL_SOCKET_WRITEABLE
                                                         : 0;
    if (outcome == SSL_ERROR_NONE || transfer->awaits != 0)
        return CHC_OK;
    if (outcome == SSL_ERROR_ZERO_RETURN && transfer->kind == TRANSFER_READ)
        return CHC_OK;
    SSL_set_quiet_shutdown(tls, 1);
    if (outcome == SSL_ERROR_SSL)
        return describe_failure(tls, code, err);
    chc_set_error(err, CHC_ERR_IO, "%s", failure != 0 ? strerror(failure) : "the server closed the connection");
    if (transfer->kind == TRANSFER_WRITE)
        look_for_alert(tls, err);
    return err->code;
}

bool
tls_has_refused_certificate(const Tls *tls)
{
    return SSL_get_verify_result(tls) != X509_V_OK;
}

bool
tls_is_spoken(const Tls *tls)
{
    return SSL_get_app_data(tls) != NULL;
}

const char *
tls_version(const Tls *tls)
{
    return SSL_get_version(tls);
}

/* Without a goodbye, ClickHouse logs an error. */
void
tls_free(Tls *tls)
{
    if (SSL_is_init_finished(tls))
        (void) SSL_shutdown(tls);
    SSL_free(tls);
    ERR_clear_error();
}
