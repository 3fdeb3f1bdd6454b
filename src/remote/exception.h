/*
 * exception.h: ClickHouse's exceptions as PostgreSQL errors.
 */
#ifndef CHC_REMOTE_EXCEPTION_H
#define CHC_REMOTE_EXCEPTION_H

#include "native/client.h"

#define ILLEGAL_DIVISION 153
#define ILLEGAL_FINAL 181
#define SET_SIZE_LIMIT_EXCEEDED 191
#define UNFINISHED 341
#define THROW_IF 395
#define DECIMAL_OVERFLOW 407
#define USER_EXPIRED 720
#define TCP_CONNECTION_LIMIT_REACHED 749

int exception_sqlstate(const chc_exception *exception);
char *exception_message(const chc_exception *exception);

/* The user may not change this setting. The server says so before it starts the query. */
bool exception_refuses_setting(const chc_exception *exception, const char *name);

/* The server may take a simpler statement: this one is past its limits, or has something that its version lacks. */
bool exception_rejects_sql(const chc_exception *exception);

void raise_exception(const chc_exception *exception, const char *server_name);

/* Raises it without ClickHouse's message, which can quote the SQL or a row. Returns if it has no such message. */
void raise_exception_secretly(const chc_exception *exception, const char *server_name);

#endif
