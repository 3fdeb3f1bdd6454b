/*
 * calls.c: sums, counts and casts.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rewrite/build.h"
#include "rewrite/calls.h"

static Aggref *
make_filtered(Oid function, Node *argument, Expr *filter)
{
    Aggref *call = (Aggref *) make_aggregate(function, get_func_rettype(function), argument);

    call->aggfilter = copyObject(filter);
    return call;
}

Aggref *
make_sum(Node *argument, Expr *filter)
{
    Oid type = exprType(argument);

    return make_filtered(LookupFuncName(list_make2(makeString("pg_catalog"), makeString("sum")), 1, &type, false),
                         argument, filter);
}

Aggref *
make_count(Node *argument, Expr *filter)
{
    return make_filtered(argument != NULL ? F_COUNT_ANY : F_COUNT_, argument, filter);
}

Node *
make_cast(Node *value, Oid type)
{
    return coerce_to_target_type(NULL, value, exprType(value), type, -1, COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

Node *
as_averaged(Node *argument)
{
    return exprType(argument) == FLOAT4OID ? make_cast(argument, FLOAT8OID) : argument;
}
