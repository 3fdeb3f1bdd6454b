/*
 * partials.c: a joined row stands for as many as its group has facts, which is its weight. What it adds to an aggregate
 * is its share. That is the group's own aggregate for a value of the facts, and follows from the weight for any other.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "convert/printable.h"
#include "deparse/rules.h"
#include "plan/partials.h"
#include "rewrite/build.h"
#include "rewrite/calls.h"

typedef enum Measure
{
    MEASURE_COUNT,
    MEASURE_SUM,
    MEASURE_AVERAGED_SUM,
    MEASURE_EXTREME, /* or any other aggregate that repeats do not change */
} Measure;

typedef struct Split
{
    Facts *facts;
    const Aggref *call;
    Expr *early_filter, *late_filter; /* one of them is its FILTER */
} Split;

static Node *
decline(const Split *split, Node *anything)
{
    split->facts->is_declined = true;
    return anything;
}

static bool
has_facts(const Split *split, Node *expression)
{
    return bms_overlap(entries_in(expression), split->facts->entries);
}

static Node *
make_operation(Oid function, Node *a, Node *b)
{
    Oid type = get_func_rettype(function);

    return (Node *) makeFuncExpr(function, type, list_make2(make_cast(a, type), make_cast(b, type)), InvalidOid,
                                 InvalidOid, COERCE_EXPLICIT_CALL);
}

/* A row that an outer join has added stands for itself. */
static Node *
weight(const Split *split)
{
    Node *count = (Node *) export_fact(split->facts, (Node *) make_count(NULL, split->early_filter));

    return split->facts->nulled_by != NULL ? make_coalesce(count, make_bigint(1)) : count;
}

static Aggref *
with_argument(const Aggref *call, Node *argument, Expr *filter)
{
    Aggref *copy = copyObject((Aggref *) call);

    linitial_node(TargetEntry, copy->args)->expr = (Expr *) argument;
    copy->aggfilter = filter;
    return copy;
}

static Aggref *
measured(const Split *split, Measure measure, Node *value, Expr *filter)
{
    if (measure == MEASURE_EXTREME)
        return with_argument(split->call, value, filter);
    return measure == MEASURE_COUNT ? make_count(value, filter)
                                    : make_sum(measure == MEASURE_SUM ? value : as_averaged(value), filter);
}

/* A product of floats is rounded in another way than their sum. */
static Node *
weighted_sum(const Split *split, Node *value, Oid type)
{
    const Const *constant = (Const *) strip_implicit_coercions(value);

    if (family_of(type) != FAMILY_FLOAT)
        return make_operation(type == INT8OID ? F_INT8MUL : F_NUMERIC_MUL, value, weight(split));
    if (!IsA(constant, Const) ||
        !(constant->constisnull || strcmp(value_text(constant->consttype, constant->constvalue), "0") == 0))
        return decline(split, value);
    return make_cast(value, type);
}

static Node *
weighted_share(const Split *split, Measure measure, Node *value)
{
    NullTest *test = makeNode(NullTest);

    if (value == NULL)
        return weight(split);
    if (split->early_filter != NULL)
        return decline(split, value);
    if (measure == MEASURE_EXTREME)
        return value;
    if (measure != MEASURE_COUNT)
        return weighted_sum(split, value, measured(split, measure, value, NULL)->aggtype);
    *test = (NullTest){{T_NullTest}, (Expr *) value, IS_NOT_NULL, false, -1};
    return make_case((Node *) test, weight(split), make_bigint(0));
}

static Node *share_of(const Split *split, Measure measure, Node *value);

static Node *
share_of_branch(const Split *split, Measure measure, CaseExpr *choice)
{
    ListCell *cell;

    choice->defresult = (Expr *) share_of(split, measure, (Node *) choice->defresult);
    choice->casetype = exprType((Node *) choice->defresult);
    choice->casecollid = measure == MEASURE_EXTREME ? choice->casecollid : InvalidOid;
    foreach(cell, choice->args)
    {
        CaseWhen *branch = lfirst(cell);

        split->facts->is_declined |= has_facts(split, (Node *) list_make2(choice->arg, branch->expr));
        branch->result = (Expr *) share_of(split, measure, (Node *) branch->result);
    }
    return (Node *) choice;
}

static Node *
share_of(const Split *split, Measure measure, Node *value)
{
    if (!has_facts(split, value))
        return weighted_share(split, measure, value);
    if (can_compute_early(split->facts, value))
        return (Node *) export_fact(split->facts, (Node *) measured(split, measure, value, split->early_filter));
    return IsA(value, CaseExpr) ? share_of_branch(split, measure, copyObject((CaseExpr *) value))
                                : decline(split, value);
}

static Node *
combined(const Split *split, Measure measure)
{
    Node *share = share_of(split, measure, argument_of(split->call));

    if (split->facts->is_declined)
        return make_bigint(0);
    return (Node *) measured(split, measure == MEASURE_EXTREME ? measure : MEASURE_SUM, share, split->late_filter);
}

/* PostgreSQL starts the sum of floats from zero, so their average is never -0. */
static Node *
combined_average(const Split *split)
{
    Node *total = combined(split, MEASURE_AVERAGED_SUM), *count = combined(split, MEASURE_COUNT);

    if (split->call->aggtype == NUMERICOID)
        return make_operation(F_NUMERIC_DIV, total, count);
    return make_operation(F_FLOAT8DIV, make_operation(F_FLOAT8PL, total, make_bigint(0)), count);
}

Node *
split_aggregate(Facts *facts, const Aggref *call)
{
    static const char *const extremes[] = {"min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or"};
    Split split = {facts, call, .late_filter = call->aggfilter};
    const char *name = is_built_in(call->aggfnoid) && call->aggorder == NIL ? get_func_name(call->aggfnoid) : "";
    bool is_number = family_of(call->aggtype) & (FAMILIES_EXACT_NUMBER | FAMILY_FLOAT);

    if (call->aggdistinct != NIL)
        return has_facts(&split, (Node *) call) ? decline(&split, (Node *) call) : (Node *) call;
    if (has_facts(&split, (Node *) call->aggfilter))
    {
        split = (Split){facts, call, .early_filter = call->aggfilter};
        facts->is_declined |= facts->nulled_by != NULL || !can_compute_early(facts, (Node *) call->aggfilter);
    }
    if (strcmp(name, "count") == 0)
        return make_coalesce(make_cast(combined(&split, MEASURE_COUNT), INT8OID), make_bigint(0));
    if (strcmp(name, "sum") == 0 && is_number)
        return make_cast(combined(&split, MEASURE_SUM), call->aggtype);
    if (strcmp(name, "avg") == 0 && is_number)
        return combined_average(&split);
    for (size_t i = 0; i < lengthof(extremes); i++)
        if (strcmp(name, extremes[i]) == 0)
            return combined(&split, MEASURE_EXTREME);
    return decline(&split, (Node *) call);
}
