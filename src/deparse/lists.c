/*
 * lists.c: array_agg and string_agg. Each row goes into a Tuple, which keeps NULLs, after the keys that it sorts by.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "deparse/aggregates.h"
#include "deparse/compare.h"
#include "deparse/constant.h"
#include "deparse/expression.h"
#include "deparse/fields.h"

static List *
sort_keys(const Call *call, List *order, bool *is_descending)
{
    Scope *scope = call->scope;
    List *keys = NIL;
    ListCell *cell;

    foreach(cell, order)
    {
        SortGroupClause *key = lfirst(cell);
        Node *expression = get_sortgroupclause_expr(key, call->aggregate->args);
        Value value = deparse_expression(scope, expression);
        bool descends = sorts_descending(scope, key, exprType(expression));
        const char *sql = order_key(scope, value, exprCollation(expression));

        if (value.family == FAMILY_FLOAT || (keys != NIL && descends != *is_descending))
            (void) refuse(scope, "the aggregate sorts by a float, or in both directions");
        *is_descending = descends;
        if (value.nullable)
            keys = lappend(keys, spell(key->nulls_first == descends ? "isNull($1)" : "isNotNull($1)", sql));
        keys = lappend(keys, (char *) sql);
    }
    return keys;
}

static Datum
finish_list(const Datum *parts, bool *isnull)
{
    *isnull = DatumGetInt64(parts[1]) == 0;
    return parts[0];
}

/* With DISTINCT, PostgreSQL sorts by the arguments, and those are then all the keys. */
Value
write_list(const Call *call)
{
    Scope *scope = call->scope;
    bool is_string = call->nargs == 2, is_distinct = call->aggregate->aggdistinct != NIL, is_descending = false;
    Call rows = is_string ? without_nulls(call, call->args[0]) : *call;
    List *order = is_distinct ? list_copy_head(call->aggregate->aggdistinct, 1) : call->aggregate->aggorder;
    List *members = lappend(sort_keys(call, order, &is_descending), (char *) fetchable_sql(scope, call->args[0]));
    const char *list = aggregate_of(&rows, is_distinct ? "groupUniqArray" : "groupArray",
                                    spell("tuple($1)", join_strings(members, ", ")));
    const char *count = aggregate_of(&rows, "count", "");
    const char *item = spell(is_string ? "toString(tupleElement($1, $2))" : "tupleElement($1, $2)", NAME_PREFIX,
                             psprintf("%d", list_length(members)));

    list = spell("arrayMap(" NAME_PREFIX " -> $1, $2($3))", item,
                 order == NIL    ? ""
                 : is_descending ? "arrayReverseSort"
                                 : "arraySort",
                 list);
    if (is_string)
        return new_value(spell("if($1 = 0, NULL, arrayStringConcat($2, $3))", count, list,
                               text_literal(constant_text(scope, call->args[1], "the delimiter"))),
                         TEXTOID, true);

    Value array = new_value(list, call->type, false);

    array.typmod = call->args[0].typmod;
    return finished(finish_list, list_make2(copy_value(array), copy_value(new_value(count, INT8OID, false))));
}
