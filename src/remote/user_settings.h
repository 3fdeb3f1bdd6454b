/*
 * user_settings.h: the ClickHouse settings that users give, in a server's option or with SET chc_fdw.settings.
 *
 * Lists hold chc_setting, in the database's encoding.
 */
#ifndef CHC_REMOTE_USER_SETTINGS_H
#define CHC_REMOTE_USER_SETTINGS_H

#include "nodes/pg_list.h"

#include "native/client.h"

/* Defines chc_fdw.settings, and reserves its prefix. */
void define_user_settings(void);

/* Parses and checks a server's option. Returns NULL, or a sentence on what is wrong. */
const char *parse_server_settings(const char *text, List **settings);

/* The session's settings, and those of the server that they do not override. */
List *user_settings(const List *of_server);

/* Raises an error if the exception is the refusal of one of these settings. */
void explain_refused_user_setting(const chc_exception *exception, const List *settings, const char *server_name);

#endif
