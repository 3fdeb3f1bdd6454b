/*
 * level_functions.c: levels as rows of chc_fdw_level, with the values of leaves as text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "convert/allocator.h"
#include "convert/assemble.h"
#include "convert/mapping.h"
#include "convert/printable.h"
#include "convert/shred.h"
#include "exec/level_functions.h"
#include "levels/layout.h"
#include "remote/quote.h"

enum
{
    PATH,
    REPETITION,
    DEFINITION,
    VALUE,
    LEVEL_FIELDS,
};

/* Both functions take a value of the PostgreSQL type, and then the name of the ClickHouse type. */
static Binding *
bind_arguments(FunctionCallInfo fcinfo)
{
    Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
    chc_type *remote = palloc(sizeof(*remote));
    chc_error err;

    if (PG_ARGISNULL(1))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the ClickHouse type must not be null"));

    const char *name = to_remote_encoding(text_to_cstring(PG_GETARG_TEXT_PP(1)));

    if (chc_parse_type(chc_bytes_of(name), context_arena(), remote, &err) != CHC_OK)
        ereport(ERROR, errcode(err.code == CHC_ERR_LIMIT ? ERRCODE_PROGRAM_LIMIT_EXCEEDED : ERRCODE_SYNTAX_ERROR),
                errmsg("invalid ClickHouse type: %s", printable(chc_bytes_of(err.message), sizeof(err.message))));
    if (!chc_type_is_readable(remote))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("ClickHouse type %s is not supported", printable_type(remote)),
                errhint("Spell types as ClickHouse prints them, such as Array(Int32). Letter case matters."));

    Binding *binding = bind_shapes(remote, type, -1);

    if (binding->mismatch != NULL)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("type %s does not match ClickHouse type %s", format_type_be(type), printable_type(remote)),
                errdetail("%s", binding->mismatch),
                type == RECORDOID || type == RECORDARRAYOID ? errhint("Cast each row to a composite type.") : 0);
    return binding;
}

static bool
is_json_scalar(const Shape *shape, const chc_node *leaf)
{
    return shape->is_json && chc_type_is_scalar(leaf->type);
}

static Datum
leaf_from_text(const Shape *shape, const chc_node *leaf, char *text)
{
    Oid type = is_json_scalar(shape, leaf) ? json_scalar_type(leaf->type) : shape->type;
    Oid function, parameter;

    getTypeInputInfo(type, &function, &parameter);

    Datum value = OidInputFunctionCall(function, text, parameter, shape->typmod);

    return text != NULL && is_json_scalar(shape, leaf) ? json_scalar(type, value) : value;
}

static char *
leaf_to_text(const Shape *shape, const chc_node *leaf, Datum value)
{
    JsonbValue scalar;

    if (is_json_scalar(shape, leaf) && JsonbExtractScalar(&DatumGetJsonbP(value)->root, &scalar) &&
        scalar.type == jbvString)
        return pnstrdup(scalar.val.string.val, scalar.val.string.len);
    return value_text(shape->type, value);
}

/* Keeps the values of a leaf's slots, once they are known to fit. One inside jsonb is kept as a jsonb value. */
typedef struct Keeper
{
    Encoder base;
    Batch slots;
} Keeper;

static int
keep(Keeper *keeper, Datum value, RowState state, chc_error *err)
{
    Batch *slots = &keeper->slots;

    CHC_EXTEND(slots->values, slots->count, 1, &keeper->base.workspace->arena, err);
    CHC_EXTEND(slots->states, slots->count, 1, &keeper->base.workspace->arena, err);
    slots->values[slots->count] = value;
    slots->states[slots->count++] = state;
    return CHC_OK;
}

static Unfit *
keep_value(Encoder *self, Datum value)
{
    Datum kept = self->type == JSON_PART ? JsonbPGetDatum(JsonbValueToJsonb((JsonbValue *) DatumGetPointer(value)))
                                         : datumCopy(value, get_typbyval(self->type), get_typlen(self->type));
    chc_error err;

    must_fit(keep((Keeper *) self, kept, ROW_VALUE, &err), &err);
    return encoder_add(self->inner, value);
}

static void
keep_null(Encoder *self)
{
    chc_error err;

    must_fit(keep((Keeper *) self, 0, ROW_NULL, &err), &err);
}

static Shredder *
keeping_shredder(const Binding *binding)
{
    Workspace *workspace = palloc(sizeof(*workspace));

    workspace_init(workspace, CurrentMemoryContext);

    Shredder *shredder = shredder_new(workspace, binding);

    for (Encoder **leaf = shredder->leaves; leaf < shredder->leaves + binding->schema.nleaves; leaf++)
    {
        *leaf = encoder_before(sizeof(Keeper), keep_value, *leaf, (*leaf)->type);
        (*leaf)->add_default = keep_null;
    }
    return shredder;
}

static Keeper *
keeper_of(const Shredder *shredder, size_t leaf)
{
    return (Keeper *) shredder->leaves[leaf];
}

static void
put_leaf(ReturnSetInfo *result, const Shredder *shredder, size_t index)
{
    const chc_node *leaf = shredder->binding->schema.leaves[index];
    const Shape *shape = &shredder->binding->shapes[leaf->index];
    const chc_levels *levels = &shredder->levels[index];
    Datum row[LEVEL_FIELDS] = {[PATH] = CStringGetTextDatum(node_path(leaf))};

    for (const chc_run *run = levels->runs; run < levels->runs + levels->nruns; run++)
    {
        bool isnull[LEVEL_FIELDS] = {[VALUE] = run->definition < leaf->definition};

        row[REPETITION] = Int32GetDatum(run->repetition);
        row[DEFINITION] = Int32GetDatum(run->definition);
        for (size_t slot = run->slot; slot < run->slot + run->count; slot++)
        {
            CHECK_FOR_INTERRUPTS();
            if (!isnull[VALUE])
                row[VALUE] =
                    CStringGetTextDatum(leaf_to_text(shape, leaf, keeper_of(shredder, index)->slots.values[slot]));
            tuplestore_putvalues(result->setResult, result->setDesc, row, isnull);
        }
    }
}

Datum
shred_to_rows(FunctionCallInfo fcinfo)
{
    Shredder *shredder = keeping_shredder(bind_arguments(fcinfo));
    const Unfit *unfit = shred_value(shredder, PG_GETARG_DATUM(0), PG_ARGISNULL(0));

    if (unfit != NULL)
        unfit_raise(unfit, NULL, NULL);
    InitMaterializedSRF(fcinfo, 0);
    for (size_t i = 0; i < shredder->binding->schema.nleaves; i++)
        put_leaf((ReturnSetInfo *) fcinfo->resultinfo, shredder, i);
    return 0;
}

/* The levels that have been given, in a Shredder as if it had made them. */
typedef struct Entries
{
    Shredder *leaves;
    char **paths;
    size_t last; /* the leaf of the entry before */
} Entries;

static const chc_node *
find_leaf(Entries *entries, const char *path)
{
    const chc_schema *schema = &entries->leaves->binding->schema;

    for (size_t tried = 0; tried < schema->nleaves; tried++, entries->last = (entries->last + 1) % schema->nleaves)
        if (strcmp(path, entries->paths[entries->last]) == 0)
            return schema->leaves[entries->last];
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("ClickHouse type %s has no leaf \"%s\"", printable_type(schema->root->type), path));
}

static void
add_entry(Entries *entries, Datum entry, bool entry_is_null)
{
    Datum row[LEVEL_FIELDS];
    bool isnull[LEVEL_FIELDS];

    for (int i = 0; i < LEVEL_FIELDS && !entry_is_null; i++)
        row[i] = GetAttributeByNum(DatumGetHeapTupleHeader(entry), (AttrNumber) (i + 1), &isnull[i]);
    if (entry_is_null || isnull[PATH] || isnull[REPETITION] || isnull[DEFINITION])
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a path or level must not be null"));

    const char *path = TextDatumGetCString(row[PATH]);
    const chc_node *leaf = find_leaf(entries, path);
    const Shape *shape = &entries->leaves->binding->shapes[leaf->index];
    uint32 repetition = DatumGetUInt32(row[REPETITION]);
    uint32 definition = DatumGetUInt32(row[DEFINITION]);
    Datum value = 0;
    chc_error err;

    if (repetition > leaf->repetition || definition > leaf->definition ||
        isnull[VALUE] != (definition < leaf->definition))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid entry for leaf \"%s\"", path),
                errdetail("Its repetition level is at most %d. Its definition level is %d with a value, and lower "
                          "without.",
                          leaf->repetition, leaf->definition));
    if (definition >= leaf->reached) /* a domain has a say on NULL too */
        value = leaf_from_text(shape, leaf, isnull[VALUE] ? NULL : TextDatumGetCString(row[VALUE]));
    must_fit(chc_levels_append(&entries->leaves->levels[leaf->first_leaf], leaf, repetition, definition, 1,
                               entries->leaves->arena, &err),
             &err);
    if (definition >= leaf->stored)
        must_fit(keep(keeper_of(entries->leaves, leaf->first_leaf), value, isnull[VALUE] ? ROW_NULL : ROW_VALUE, &err),
                 &err);
}

static Shredder *
read_entries(const Binding *binding, ArrayType *array)
{
    Entries entries = {.leaves = keeping_shredder(binding), .paths = palloc(binding->schema.nleaves * sizeof(char *))};
    ArrayIterator iterator = array_create_iterator(array, 0, NULL);
    Datum entry;
    bool isnull;

    for (size_t i = 0; i < binding->schema.nleaves; i++)
        entries.paths[i] = node_path(binding->schema.leaves[i]);
    while (array_iterate(iterator, &entry, &isnull))
    {
        CHECK_FOR_INTERRUPTS();
        add_entry(&entries, entry, isnull);
    }
    return entries.leaves;
}

static Datum
assemble_one(const Shredder *given, bool *isnull)
{
    const chc_schema *schema = &given->binding->schema;
    bool *selected = palloc(schema->nleaves * sizeof(bool));
    LeafValues *leaves = palloc(schema->nleaves * sizeof(LeafValues));
    Batch batch = batch_new(1);
    const chc_node *misfit;
    chc_error err;

    for (size_t i = 0; i < schema->nleaves; i++)
    {
        selected[i] = given->levels[i].nruns > 0;
        leaves[i] = (LeafValues){.batch = keeper_of(given, i)->slots};
    }

    Assembly *assembly = assembly_new(given->binding, selected);

    must_fit(chc_check_levels(schema, assembly_machine(assembly), given->levels, 1, given->arena, &misfit, &err), &err);
    if (misfit != NULL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid levels for leaf \"%s\"", node_path(misfit)),
                errdetail("They are not those of exactly one value, or disagree with those of another leaf."));
    assemble_batch(assembly, given->levels, leaves, &batch);
    if (batch.has_misfits)
    {
        bool is_ragged = ((const Misfit *) DatumGetPointer(batch.values[0]))->state == MISFIT_RAGGED;

        ereport(ERROR, errcode(is_ragged ? ERRCODE_ARRAY_SUBSCRIPT_ERROR : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the value is too %s for type %s", is_ragged ? "ragged" : "large",
                       format_type_be(given->binding->shapes->type)));
    }
    *isnull = batch.states[0] != ROW_VALUE;
    return batch.values[0];
}

Datum
assemble_from_rows(FunctionCallInfo fcinfo)
{
    const Binding *binding = bind_arguments(fcinfo);

    if (PG_ARGISNULL(2))
        PG_RETURN_NULL();

    ArrayType *entries = PG_GETARG_ARRAYTYPE_P(2);

    if (ARR_NDIM(entries) == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("cannot assemble a value from no levels"));
    return assemble_one(read_entries(binding, entries), &fcinfo->isnull);
}
