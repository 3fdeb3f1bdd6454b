/*
 * native_aggregates.c: ClickHouse's own aggregates, under the names that the extension gives them. They have no local
 * answer to agree with, so they mean what they do in ClickHouse.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_collation_d.h"
#include "catalog/pg_type_d.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "deparse/aggregates.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/exact.h"
#include "deparse/fields.h"
#include "deparse/stored.h"

#define MAX_TOP_K 65536

bool
is_native_aggregate(Oid function)
{
    HeapTuple tuple = SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(function));

    return strcmp(get_func_name(((Form_pg_aggregate) GETSTRUCT(tuple))->aggtransfn), "chc_fdw_remote_only") == 0 &&
           strncmp(get_func_name(function), "chc_fdw_", strlen("chc_fdw_")) == 0;
}

Value
write_native_count(const Call *call)
{
    check_plain(call);
    return exact_of_type(aggregate_of(call, call->sql, equality_key(call->scope, call->args[0], C_COLLATION_OID)),
                         INT8OID, false);
}

static Value
float_aggregate(const Call *call, const char *function, const char *arguments)
{
    check_plain(call);
    return new_value(spell("toFloat64($1)", aggregate_or_null(call, function, arguments)), FLOAT8OID, true);
}

Value
write_native_quantile(const Call *call)
{
    const Const *level = call->args[0].constant;

    if (level == NULL || level->constisnull)
        return refuse(call->scope, "the level is not a constant");
    return float_aggregate(call, spell("$1($2)", call->sql, call->args[0].sql), call->args[1].sql);
}

Value
write_native_statistic(const Call *call)
{
    return float_aggregate(
        call, call->sql, spell(call->nargs > 1 ? "$1, $2" : "$1", call->args[0].sql, call->args[call->nargs - 1].sql));
}

Value
write_native_choice(const Call *call)
{
    const char *arguments = call->args[0].sql;

    check_plain(call);
    if (call->nargs > 1)
        arguments = spell("$1, $2", arguments, order_key(call->scope, call->args[1], C_COLLATION_OID));
    return one_of(call->scope, call->args[0], aggregate_or_null(call, call->sql, arguments));
}

Value
write_top_k(const Call *call)
{
    int32 count = constant_int(call->scope, call->args[0], "the count");
    Value list = new_value(aggregate_of(call, psprintf("topK(%d)", count), fetchable_sql(call->scope, call->args[1])),
                           call->type, false);

    check_plain(call);
    list.typmod = call->args[1].typmod;
    return count > 0 && count <= MAX_TOP_K ? list : refuse(call->scope, "the count is not from 1 to %d", MAX_TOP_K);
}

Value
write_merge(const Call *call)
{
    const State *state = call->args[0].state;

    check_plain(call);
    if (state == NULL)
        return refuse(call->scope, "the argument of chc_fdw_merge is not an AggregateFunction column");

    int name_length = (int) strcspn(state->function, "(");
    char *function = psprintf("%.*sMerge%s", name_length, state->function, state->function + name_length);

    return stored_value(call->scope, aggregate_of(call, function, state->sql), state->result, false, call->type,
                        call->args[0].typmod);
}
