/*
 * assembler.h: the state machine that turns the levels of some leaves back into records.
 */
#ifndef CHC_LEVELS_ASSEMBLER_H
#define CHC_LEVELS_ASSEMBLER_H

#include "levels/runs.h"

/*
 * Is told of each part of a record once it is complete, so of a list or group after what is in it.
 *
 * A flat list is one of a leaf, or of a group whose selected fields are leaves. Their slots go in step, so the sink
 * gets the whole list as one range of them.
 */
typedef struct chc_sink
{
    void (*value)(void *ud, const chc_node *leaf, size_t slot); /* it may be NULL: see chc_mark_slots */
    void (*values)(void *ud, const chc_node *list, size_t first_slot, size_t count); /* a flat list */
    void (*list)(void *ud, const chc_node *list, size_t count);                      /* any other list */
    void (*group)(void *ud, const chc_node *group); /* its fields are those that have a selected leaf */
    void (*null)(void *ud, const chc_node *optional);
    void (*record)(void *ud);
} chc_sink;

typedef struct chc_assembler chc_assembler;

/* selected has a flag for each leaf, of which at least one is set. */
int chc_make_assembler(const chc_schema *schema, const bool *selected, chc_arena *arena, chc_assembler **assembler,
                       chc_error *err);

/* Whether the node has a selected leaf. */
bool chc_assembler_reads(const chc_assembler *assembler, const chc_node *node);

/*
 * levels has an item for each leaf; those of the selected ones are read. If they do not describe nrecords records, the
 * machine stays within them and the calls to the sink still nest rightly, but the slots may not exist.
 */
void chc_assemble(chc_assembler *assembler, const chc_levels *levels, size_t nrecords, const chc_sink *sink, void *ud);

#endif
