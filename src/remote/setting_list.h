/*
 * setting_list.h: the syntax of a list of ClickHouse settings, such as "max_threads = 2, log_comment 'nightly'".
 */
#ifndef CHC_REMOTE_SETTING_LIST_H
#define CHC_REMOTE_SETTING_LIST_H

#include "nodes/pg_list.h"

#include "native/client.h"

/* Sets *settings to a list of chc_setting, in the database's encoding. Returns NULL, or a sentence on what is wrong. */
const char *parse_setting_list(const char *text, List **settings);

/* The setting of that name in such a list, or NULL. */
const chc_setting *find_setting(const List *settings, const char *name);

#endif
