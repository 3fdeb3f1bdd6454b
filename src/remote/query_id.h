/*
 * query_id.h: names for remote queries.
 */
#ifndef CHC_REMOTE_QUERY_ID_H
#define CHC_REMOTE_QUERY_ID_H

#define QUERY_ID_SIZE 37

/* Writes the text of a UUID that no other call gives, in any backend. */
void next_query_id(char id[QUERY_ID_SIZE]);

#endif
