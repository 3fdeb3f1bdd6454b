/*
 * layout.h: from levels to ClickHouse's offsets and null maps.
 */
#ifndef CHC_LEVELS_LAYOUT_H
#define CHC_LEVELS_LAYOUT_H

#include "levels/assembler.h"
#include "native/column.h"

/*
 * Makes the column for nrecords records, all but the values of its leaves: those are the slots that chc_levels_append
 * numbered, in order. A leaf that is nullable in any way gets a Nullable column with its null map.
 */
int chc_lay_out(const chc_schema *schema, chc_assembler *assembler, const chc_levels *levels, size_t nrecords,
                chc_arena *arena, chc_column *column, chc_error *err);

/*
 * For levels from an untrusted source. *misfit is set to a selected leaf whose levels are not those of nrecords
 * records, or disagree with another's, or to NULL.
 */
int chc_check_levels(const chc_schema *schema, chc_assembler *assembler, const chc_levels *levels, size_t nrecords,
                     chc_arena *arena, const chc_node **misfit, chc_error *err);

#endif
