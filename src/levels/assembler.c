/*
 * assembler.c: compile a schema to states, and run them.
 *
 * The states stand in the order of the schema. Each either reads a leaf, or chooses the next state by the next levels
 * of the first selected leaf under its node: a definition level says whether to enter a list or optional, and a
 * repetition level whether to go round a list again.
 */
#include "levels/assembler.h"

typedef enum action
{
    READ_VALUE,
    READ_VALUES, /* a flat list, a run of its first leaf at a time */
    ENTER_LIST,
    REPEAT_LIST,
    ENTER_OPTIONAL,
    END_GROUP,
    END_RECORD,
} action;

typedef struct cursor
{
    const chc_run *run;
    uint32_t used;
} cursor;

typedef struct state
{
    action action;
    uint16_t repetition, definition; /* the node's */
    const chc_node *node;
    cursor *first, *end; /* of the selected leaves under the node */
    struct state *other; /* for ENTER_*, the last state of the node; for REPEAT_LIST, its ENTER_LIST */
    size_t length;       /* for ENTER_LIST, the elements so far */
} state;

struct chc_assembler
{
    size_t nleaves;
    size_t *before; /* for each leaf, and for the end, how many earlier leaves are selected */
    cursor *cursors;
    state *states;
    size_t nstates;
};

bool
chc_assembler_reads(const chc_assembler *assembler, const chc_node *node)
{
    return assembler->before[node->end_leaf] > assembler->before[node->first_leaf];
}

static state *
add_state(chc_assembler *machine, action what, const chc_node *node)
{
    state *added = &machine->states[machine->nstates++];

    *added = (state){.action = what,
                     .repetition = node->repetition,
                     .definition = node->definition,
                     .node = node,
                     .first = machine->cursors + machine->before[node->first_leaf],
                     .end = machine->cursors + machine->before[node->end_leaf]};
    return added;
}

static bool
is_flat(const chc_assembler *machine, const chc_node *element)
{
    for (const chc_node *field = element->children; field < element->children + element->nchildren; field++)
        if (field->kind != CHC_NODE_LEAF && chc_assembler_reads(machine, field))
            return false;
    return element->kind == CHC_NODE_LEAF || element->kind == CHC_NODE_GROUP;
}

static void
compile(chc_assembler *machine, const chc_node *node)
{
    if (!chc_assembler_reads(machine, node))
        return;
    if (node->kind == CHC_NODE_LEAF)
        add_state(machine, READ_VALUE, node);
    else if (node->kind == CHC_NODE_LIST && is_flat(machine, node->children))
        add_state(machine, READ_VALUES, node);
    else if (node->kind == CHC_NODE_GROUP)
    {
        for (size_t i = 0; i < node->nchildren; i++)
            compile(machine, &node->children[i]);
        add_state(machine, END_GROUP, node);
    }
    else
    {
        state *enter = add_state(machine, node->kind == CHC_NODE_LIST ? ENTER_LIST : ENTER_OPTIONAL, node);

        compile(machine, node->children);
        if (node->kind == CHC_NODE_LIST)
            add_state(machine, REPEAT_LIST, node)->other = enter;
        enter->other = &machine->states[machine->nstates - 1];
    }
}

int
chc_make_assembler(const chc_schema *schema, const bool *selected, chc_arena *arena, chc_assembler **assembler,
                   chc_error *err)
{
    chc_assembler *machine;

    CHC_NEW(machine, arena, 1, err);
    *machine = (chc_assembler){.nleaves = schema->nleaves};
    CHC_NEW(machine->before, arena, schema->nleaves + 1, err);
    CHC_NEW(machine->cursors, arena, schema->nleaves, err);
    CHC_NEW(machine->states, arena, 2 * schema->nnodes + 1, err);
    machine->before[0] = 0;
    for (size_t i = 0; i < schema->nleaves; i++)
        machine->before[i + 1] = machine->before[i] + selected[i];
    if (!chc_assembler_reads(machine, schema->root))
        return chc_fail(err, CHC_ERR_USAGE, "no leaf is selected");
    compile(machine, schema->root);
    add_state(machine, END_RECORD, schema->root);
    *assembler = machine;
    return CHC_OK;
}

/* After the last run comes one of no entries and with levels of 0, which a cursor never leaves. */
static void
rewind_cursors(chc_assembler *machine, const chc_levels *levels)
{
    static const chc_run end_mark = {};

    for (size_t i = 0; i < machine->nleaves; i++)
    {
        if (machine->before[i + 1] == machine->before[i])
            continue;
        if (levels[i].nruns > 0)
            levels[i].runs[levels[i].nruns] = end_mark;
        machine->cursors[machine->before[i]] = (cursor){levels[i].nruns > 0 ? levels[i].runs : &end_mark, 0};
    }
}

/* Returns the slot of the entry passed. */
static inline size_t
advance(cursor *at)
{
    const chc_run *run = at->run;
    size_t used = at->used;
    bool is_last = used + 1 == run->count;

    at->run = run + is_last;
    at->used = is_last ? 0 : (uint32_t) used + 1;
    return run->slot + used;
}

/* Something that is empty or NULL has one entry in each leaf under it. Returns whether the node is so. */
static inline bool
skip_if_undefined(const state *now)
{
    if (now->first->run->definition >= now->definition)
        return false;
    for (cursor *at = now->first; at < now->end; at++)
        advance(at);
    return true;
}

static inline void
read_values(const state *now, const chc_sink *sink, void *ud)
{
    cursor at = *now->first;
    size_t count = at.run->definition >= now->definition;
    size_t first_slot = advance(&at);

    for (; at.run->repetition == now->repetition; at = (cursor){at.run + 1, 0})
        count += at.run->count - at.used;
    *now->first = at;
    sink->values(ud, now->node, first_slot, count);
}

void
chc_assemble(chc_assembler *assembler, const chc_levels *levels, size_t nrecords, const chc_sink *sink, void *ud)
{
    rewind_cursors(assembler, levels);
    for (state *next = assembler->states; nrecords > 0;)
    {
        state *now = next++;

        switch (now->action)
        {
            case READ_VALUE:
                sink->value(ud, now->node, advance(now->first));
                break;
            case READ_VALUES:
                read_values(now, sink, ud);
                break;
            case ENTER_LIST:
                now->length = 0;
                if (!skip_if_undefined(now))
                    break;
                sink->list(ud, now->node, 0);
                next = now->other + 1;
                break;
            case REPEAT_LIST:
                now->other->length++;
                if (now->first->run->repetition == now->repetition)
                    next = now->other + 1;
                else
                    sink->list(ud, now->node, now->other->length);
                break;
            case ENTER_OPTIONAL:
                if (!skip_if_undefined(now))
                    break;
                sink->null(ud, now->node);
                next = now->other + 1;
                break;
            case END_GROUP:
                sink->group(ud, now->node);
                break;
            case END_RECORD:
                sink->record(ud);
                next = assembler->states;
                nrecords--;
                break;
        }
    }
}
