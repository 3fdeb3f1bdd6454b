/*
 * collation.h: what a collation does to text, as far as ClickHouse can do the same.
 */
#ifndef CHC_DEPARSE_COLLATION_H
#define CHC_DEPARSE_COLLATION_H

#include "deparse/scope.h"

/* Refuses it unless only the same bytes are equal, and with by_order, unless it also sorts by them. */
void check_collation(Scope *scope, Oid collation, bool by_order);

/* What lower() or upper() does to the characters beyond ASCII. They are C strings in UTF-8. */
typedef struct CaseMap
{
    List *from, *to;  /* those that change */
    List *contextual; /* those that change in a way that depends on their neighbours */
} CaseMap;

/* Refuses a collation that does anything unusual to ASCII, as Turkish does. */
const CaseMap *case_map(Scope *scope, Oid collation, bool to_upper);

/* Whether no character beyond ASCII is a letter, digit or space. */
bool classifies_only_ascii(Oid collation);

/* Whether none is a digit. */
bool has_only_ascii_digits(Oid collation);

#endif
