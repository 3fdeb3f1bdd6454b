/*
 * key_set.c: keys are told apart by their bytes, which is quick and needs no operators. So 1.0 and 1.00 are both sent.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/key_set.h"

#define MAX_KEY_BYTES ((size_t) 128 * 1024 * 1024)

struct KeySet
{
    MemoryContext context;
    List *columns;
    List *arrays; /* an ArrayBuildState for each */
    struct keys_hash *table;
    size_t bytes;

    /* The key being added */
    Datum *values;
    uint32 hash;
};

typedef struct KeyEntry
{
    int row;
    uint32 hash;
    char status;
} KeyEntry;

static bool
is_being_added(const KeySet *set, int row)
{
    ListCell *cell;

    foreach(cell, set->arrays)
    {
        const ArrayBuildState *array = lfirst(cell);

        if (!datum_image_eq(array->dvalues[row], set->values[foreach_current_index(cell)], array->typbyval,
                            array->typlen))
            return false;
    }
    return true;
}

#define SH_PREFIX keys
#define SH_ELEMENT_TYPE KeyEntry
#define SH_KEY_TYPE int
#define SH_KEY row
#define SH_HASH_KEY(table, row) ((KeySet *) (table)->private_data)->hash
#define SH_EQUAL(table, row, ignored) is_being_added((table)->private_data, row)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static int max_keys = 2000000;

void
define_max_keys_setting(void)
{
    DefineCustomIntVariable(MAX_KEYS_SETTING, "The most keys of a join that are sent to ClickHouse.", NULL, &max_keys,
                            max_keys, 0, 20000000, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
}

KeySet *
key_set_new(List *columns)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw keys", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    KeySet *set = palloc(sizeof(*set));
    ListCell *cell;

    *set = (KeySet){context, columns, .table = keys_create(context, 256, set),
                    .values = palloc(list_length(columns) * sizeof(Datum))};
    foreach(cell, columns)
        set->arrays =
            lappend(set->arrays, initArrayResult(getBaseType(exprType((Node *) lfirst_node(ExprState, cell)->expr)),
                                                 context, false));
    MemoryContextSwitchTo(caller);
    return set;
}

/* False if it has a NULL. */
static bool
compute_key(KeySet *set, ExprContext *context)
{
    set->hash = 0;
    for (int i = 0; i < list_length(set->columns); i++)
    {
        const ArrayBuildState *array = list_nth(set->arrays, i);
        bool isnull;

        set->values[i] = ExecEvalExpr(list_nth(set->columns, i), context, &isnull);
        if (isnull)
            return false;
        set->hash = hash_combine(set->hash, datum_image_hash(set->values[i], array->typbyval, array->typlen));
    }
    return true;
}

bool
key_set_add(KeySet *set, ExprContext *context)
{
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    bool is_known = !compute_key(set, context);
    ListCell *cell;

    if (!is_known)
        (void) keys_insert(set->table, key_set_count(set), &is_known);
    foreach(cell, is_known ? NIL : set->arrays)
    {
        ArrayBuildState *array = lfirst(cell);

        (void) accumArrayResult(array, set->values[foreach_current_index(cell)], false, array->element_type,
                                set->context);
        set->bytes += datumGetSize(array->dvalues[array->nelems - 1], array->typbyval, array->typlen);
    }
    MemoryContextSwitchTo(caller);
    return key_set_count(set) <= max_keys && set->bytes <= MAX_KEY_BYTES;
}

int
key_set_count(const KeySet *set)
{
    return ((ArrayBuildState *) linitial(set->arrays))->nelems;
}

List *
key_set_arrays(const KeySet *set)
{
    List *arrays = NIL;
    ListCell *cell;

    foreach(cell, set->arrays)
        arrays = lappend(arrays, DatumGetPointer(makeArrayResult(lfirst(cell), CurrentMemoryContext)));
    return arrays;
}

void
key_set_free(KeySet *set)
{
    MemoryContextDelete(set->context);
}
