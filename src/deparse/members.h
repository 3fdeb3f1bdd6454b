/*
 * members.h: test values against a set that goes with the query as an external table. ClickHouse prunes by such a set
 * as it does by a list, and has no SQL to parse.
 */
#ifndef CHC_DEPARSE_MEMBERS_H
#define CHC_DEPARSE_MEMBERS_H

#include "deparse/scope.h"

/* Whether the constant array is better sent so than as a list, to look for that value in it. */
bool is_long_array(const Scope *scope, Value value, const Const *array);

/* As `= ANY` has it. */
Value is_in_long_array(Scope *scope, Value value, const Const *array, Oid collation);

/*
 * A key test is `value = ANY (array)`, where the array is one column of the keys of a join that PostgreSQL does. The
 * arrays of a statement's key tests have no NULL, and the same length. The column is kept in the node's location, which
 * every copy preserves and nothing else reads.
 */
#define KEY_TEST_LOCATION(column) (-2 - (column))

/* Negative unless the node is a key test. */
static inline int
key_test_column(const Node *node)
{
    return IsA(node, ScalarArrayOpExpr) ? KEY_TEST_LOCATION(((ScalarArrayOpExpr *) node)->location) : -1;
}

/* Puts the key tests among these conditions into a List, which stands for them. */
List *gather_key_tests(List *conditions);

/* Whether the values are together in one row of the keys. */
Value deparse_key_tests(Scope *scope, List *tests);

#endif
