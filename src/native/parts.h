/*
 * parts.h: a column that is fetched as several subcolumns.
 *
 * Its type has fetch set to CHC_FETCH_PARTS on the way from the root to each subcolumn, which leads through Arrays,
 * Maps and Tuples only, and to CHC_FETCH_NOTHING on the elements that are left out. Each subcolumn arrives as a column
 * of the result, inside an Array for each Array or Map on its way, and in the order of the type. A column that is
 * fetched whole is its own only part.
 */
#ifndef CHC_NATIVE_PARTS_H
#define CHC_NATIVE_PARTS_H

#include "native/column.h"

/* type may be NULL, for a column that is fetched whole. */
size_t chc_count_parts(const chc_type *type);

/* Gives the subcolumns the types that the header has for them, which may differ from those expected. */
int chc_adopt_part_types(chc_type *type, const chc_column *parts, chc_error *err);

/* Puts the parts together again. The columns of the elements that were left out have no rows. */
int chc_join_parts(const chc_type *type, const chc_column *parts, chc_arena *arena, chc_column *column, chc_error *err);

#endif
