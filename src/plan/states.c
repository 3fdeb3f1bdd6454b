/*
 * states.c: the state of most aggregates is their result. That of avg, and of a wide sum, has a sum and a count.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "plan/states.h"
#include "rewrite/calls.h"
#include "rewrite/tree.h"

/* NULL unless the node is a partial aggregate. */
static Form_pg_aggregate
partial_definition(const Node *node)
{
    const Aggref *call = (Aggref *) node;

    return IsA(node, Aggref) && call->aggsplit != AGGSPLIT_SIMPLE
               ? (Form_pg_aggregate) GETSTRUCT(SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid)))
               : NULL;
}

/* PostgreSQL 19 serializes the state for a bigint in another way. */
static bool
has_sum_and_count(Oid aggregate)
{
    switch (aggregate)
    {
        case F_SUM_INT8:
        case F_AVG_INT8:
            return PG_VERSION_NUM < 190000;
        case F_SUM_NUMERIC:
        case F_AVG_NUMERIC:
        case F_AVG_INT2:
        case F_AVG_INT4:
        case F_AVG_FLOAT4:
        case F_AVG_FLOAT8:
            return true;
        default:
            return false;
    }
}

const char *
stateless_aggregate(List *targets)
{
    ListCell *cell;

    foreach(cell, targets)
    {
        Form_pg_aggregate definition = partial_definition(lfirst(cell));

        if (definition != NULL && OidIsValid(definition->aggfinalfn) && !has_sum_and_count(definition->aggfnoid))
            return get_func_name(definition->aggfnoid);
    }
    return NULL;
}

List *
lay_out_states(List **targets, List **states)
{
    List *layout = NIL;

    *targets = list_copy(*targets);
    for (int position = 0; position < list_length(*targets); position++)
    {
        Aggref *call = list_nth(*targets, position);
        Form_pg_aggregate definition = partial_definition((Node *) call);

        layout = lappend(layout, makeTargetEntry((Expr *) copyObject(call), (AttrNumber) (position + 1), NULL, false));
        if (definition == NULL)
            continue;

        Aggref *whole = copyObject(call);

        whole->aggsplit = AGGSPLIT_SIMPLE;
        if (OidIsValid(definition->aggfinalfn))
        {
            Node *argument = argument_of(call);

            whole = make_sum(as_averaged(argument), call->aggfilter);
            *states = lappend(*states, list_make3_oid(position, list_length(*targets), definition->aggcombinefn));
            *targets = lappend(*targets, make_count(argument, call->aggfilter));
        }
        lfirst(list_nth_cell(*targets, position)) = whole;
    }
    return layout;
}
