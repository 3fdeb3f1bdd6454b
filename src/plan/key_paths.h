/*
 * key_paths.h: joins in PostgreSQL that send the keys of one side to a foreign scan on the other.
 *
 * The join itself is an ordinary one. A custom scan, the key source, stands above the side that has the keys, and reads
 * its rows ahead when the foreign scan asks for them. The two find each other through an executor parameter.
 */
#ifndef CHC_PLAN_KEY_PATHS_H
#define CHC_PLAN_KEY_PATHS_H

#include "nodes/pathnodes.h"

/* Its custom_exprs are the keys, its custom_private has the parameter's number, and its outer plan has the rows. */
#define KEY_SOURCE_NAME "Join Keys"

void install_join_hook(void);

/* For a path that is becoming a plan: its key tests, as deparse/members.h has them, but with empty arrays. */
List *key_tests_of(const ForeignPath *path);

/* The number of the parameter, if there are any. */
int key_source_of(PlannerInfo *root, const ForeignPath *path);

#endif
