/*
 * row_index.c: the rows are sorted by the hash of their keys and written to a file, of which each range of hashes has a
 * known stretch.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "port/pg_bswap.h"
#include "storage/buffile.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "convert/varlena.h"
#include "exec/row_index.h"

/* One side of an equality. */
typedef struct Operand
{
    ExprState *value;
    FmgrInfo hash;
    Oid collation;
} Operand;

/* A bytea, which sorts by its hash and then its number. A MinimalTuple follows. */
typedef struct Record
{
    int32 header;
    uint32 hash; /* both have the most significant byte first */
    uint64 number;
} Record;

struct RowIndex
{
    List *columns, *probes; /* of Operand */
    ExprContext *expressions;
    MemoryContext context;

    Tuplesortstate *sort; /* until the first seek */
    uint64 nrows;
    BufFile *file;
    uint64 nbuckets;
    uint64 *starts; /* of each bucket in the file, and the end of the last */

    uint32 wanted;
    uint64 position, end;
};

static List *
add_operand(List *operands, ScanState *scan, Expr *value, RegProcedure hash, Oid collation)
{
    Operand *operand = palloc(sizeof(*operand));

    *operand = (Operand){ExecInitExpr(value, &scan->ps), .collation = collation};
    fmgr_info(hash, &operand->hash);
    return lappend(operands, operand);
}

/*
 * Which operand is the column, in an equality of one with a value from outside. Negative for any other condition. The
 * column is not computed with, so that no row can raise an error before the filter has come to it.
 */
static int
column_side(const OpExpr *test, RegProcedure hashes[2])
{
    if (!is_opclause(test) || list_length(test->args) != 2 ||
        !op_hashjoinable(test->opno, exprType(linitial(test->args))) || !op_strict(test->opno) ||
        !get_op_hash_functions(test->opno, &hashes[0], &hashes[1]) || contain_volatile_functions((Node *) test) ||
        contain_subplans((Node *) test))
        return -1;
    for (int side = 0; side < 2; side++)
    {
        Expr *probe = list_nth(test->args, !side);

        if (IsA(strip_implicit_coercions(list_nth(test->args, side)), Var) && !contain_var_clause((Node *) probe) &&
            pull_paramids(probe) != NULL)
            return side;
    }
    return -1;
}

bool
can_index_rows(const Plan *scan)
{
    ListCell *cell;

    foreach(cell, scan->qual)
        if (column_side(lfirst(cell), (RegProcedure[2]){}) >= 0)
            return true;
    return false;
}

RowIndex *
row_index_new(ScanState *scan)
{
    RowIndex *index = palloc0(sizeof(*index));
    RegProcedure hashes[2];
    ListCell *cell;

    foreach(cell, scan->ps.plan->qual)
    {
        const OpExpr *test = lfirst(cell);
        int side = column_side(test, hashes);

        if (side < 0)
            continue;
        index->columns = add_operand(index->columns, scan, list_nth(test->args, side), hashes[side], test->inputcollid);
        index->probes = add_operand(index->probes, scan, list_nth(test->args, !side), hashes[!side], test->inputcollid);
    }
    index->expressions = CreateExprContext(scan->ps.state);
    index->context = AllocSetContextCreate(CurrentMemoryContext, "chc_fdw row index", ALLOCSET_DEFAULT_SIZES);
    return index;
}

/* False if one is NULL. */
static bool
hash_of(RowIndex *index, List *operands, uint32 *hash)
{
    bool isnull = false;
    ListCell *cell;

    ResetExprContext(index->expressions);

    MemoryContext caller = MemoryContextSwitchTo(index->expressions->ecxt_per_tuple_memory);

    *hash = 0;
    foreach(cell, operands)
    {
        Operand *operand = lfirst(cell);
        Datum value = ExecEvalExpr(operand->value, index->expressions, &isnull);

        if (isnull)
            break;
        *hash = murmurhash32(*hash ^ DatumGetUInt32(FunctionCall1Coll(&operand->hash, operand->collation, value)));
    }
    MemoryContextSwitchTo(caller);
    return !isnull;
}

void
row_index_add(RowIndex *index, TupleTableSlot *row)
{
    uint32 hash;

    index->expressions->ecxt_scantuple = row;
    if (!hash_of(index, index->columns, &hash))
        return;

    MemoryContext caller = MemoryContextSwitchTo(index->context);

    if (index->sort == NULL)
        index->sort = tuplesort_begin_datum(BYTEAOID, lookup_type_cache(BYTEAOID, TYPECACHE_LT_OPR)->lt_opr, InvalidOid,
                                            false, work_mem, NULL, TUPLESORT_NONE);
    MemoryContextSwitchTo(index->expressions->ecxt_per_tuple_memory);

    MinimalTuple tuple = ExecCopySlotMinimalTuple(row);
    Record *record = palloc(sizeof(Record) + tuple->t_len);

    *record = (Record){.hash = pg_hton32(hash), .number = pg_hton64(index->nrows++)};
    SET_VARSIZE(record, sizeof(Record) + tuple->t_len);
    memcpy(record + 1, tuple, tuple->t_len);
    tuplesort_putdatum(index->sort, PointerGetDatum(record), false);
    MemoryContextSwitchTo(caller);
}

static uint64
bucket_of(const RowIndex *index, uint32 hash)
{
    return hash * index->nbuckets >> 32;
}

/* NULL after the last. It is to be freed. */
static Record *
next_sorted(RowIndex *index)
{
    Datum record;
    bool isnull;

#if PG_VERSION_NUM >= 160000
    bool has_one = tuplesort_getdatum(index->sort, true, true, &record, &isnull, NULL);
#else
    bool has_one = tuplesort_getdatum(index->sort, true, &record, &isnull, NULL);
#endif

    return has_one ? (Record *) DatumGetPointer(record) : NULL;
}

static void
write_file(RowIndex *index)
{
    MemoryContext caller = MemoryContextSwitchTo(index->context);
    uint64 size = 0, bucket = 0;

    tuplesort_performsort(index->sort);
    index->nbuckets = Min(index->nrows, Min((Size) work_mem * 1024, MaxAllocSize / 2) / sizeof(uint64));
    index->starts = palloc((index->nbuckets + 1) * sizeof(uint64));
    index->file = BufFileCreateTemp(false);
    for (Record *record; (record = next_sorted(index)) != NULL; pfree(record))
    {
        while (bucket <= bucket_of(index, pg_ntoh32(record->hash)))
            index->starts[bucket++] = size;
        BufFileWrite(index->file, record, VARSIZE(record));
        size += VARSIZE(record);
        CHECK_FOR_INTERRUPTS();
    }
    while (bucket <= index->nbuckets)
        index->starts[bucket++] = size;
    tuplesort_end(index->sort);
    index->sort = NULL;
    MemoryContextSwitchTo(caller);
}

static void
check_file(bool is_good)
{
    if (!is_good)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not read the temporary file of a foreign scan: %m"));
}

void
row_index_seek(RowIndex *index)
{
    if (index->sort != NULL)
        write_file(index);
    index->position = index->end = 0;
    if (index->nrows == 0 || !hash_of(index, index->probes, &index->wanted))
        return;
    index->position = index->starts[bucket_of(index, index->wanted)];
    index->end = index->starts[bucket_of(index, index->wanted) + 1];
    check_file(BufFileSeekBlock(index->file, (long) (index->position / BLCKSZ)) == 0 &&
               BufFileSeek(index->file, 0, (off_t) (index->position % BLCKSZ), SEEK_CUR) == 0);
}

TupleTableSlot *
row_index_next(RowIndex *index, TupleTableSlot *slot)
{
    for (Record record; index->position < index->end;)
    {
        check_file(BufFileRead(index->file, &record, sizeof(record)) == sizeof(record));

        size_t length = VARSIZE(&record) - sizeof(record);
        MinimalTuple tuple = MemoryContextAlloc(slot->tts_mcxt, length);

        check_file(BufFileRead(index->file, tuple, length) == length);
        index->position += VARSIZE(&record);
        if (pg_ntoh32(record.hash) == index->wanted)
            return ExecStoreMinimalTuple(tuple, slot, true);
        pfree(tuple);
    }
    return ExecClearTuple(slot);
}

void
row_index_clear(RowIndex *index)
{
    if (index->sort != NULL)
        tuplesort_end(index->sort);
    if (index->file != NULL)
        BufFileClose(index->file);
    MemoryContextReset(index->context);
    *index = (RowIndex){index->columns, index->probes, index->expressions, .context = index->context};
}
