/*
 * analyze.c: ANALYZE counts a table's rows and takes a sample, both on the server and as the table's owner.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "common/pg_prng.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "utils/rel.h"

#include "deparse/source.h"
#include "exec/callbacks.h"
#include "exec/rows.h"
#include "rewrite/build.h"
#include "rewrite/calls.h"

/* The server's choice is random, and should seldom fall short. */
#define OVERSAMPLING 1.1

/* That the server reads for each that it sends. With fewer, the sample would come from too few places. */
#define ROWS_READ_PER_ROW 100

static Account
owner_of(Relation table)
{
    return (Account){GetForeignServerIdByRelId(RelationGetRelid(table)), table->rd_rel->relowner};
}

static Query *
select_from_table(Relation table)
{
    Query *query = new_select();
    RangeTblEntry *entry = makeNode(RangeTblEntry);

    entry->rtekind = RTE_RELATION;
    entry->relid = RelationGetRelid(table);
    entry->relkind = RELKIND_FOREIGN_TABLE;
    query->rtable = list_make1(entry);
    query->jointree->fromlist = list_make1(reference_to(1));
    return query;
}

static Rows *
open_rows(Relation table, Query *query, List *positions, Sample sample)
{
    ScanRequest *request = palloc0(sizeof(*request));

    request->given = (Statement){.query = query, .account = owner_of(table), .sample = sample};
    return rows_open(request, positions, InvalidOid);
}

/* Negative if the ClickHouse user's profile keeps aggregates from being sent. */
static double
count_rows(Relation table)
{
    Query *query = select_from_table(table);

    query->hasAggs = true;
    (void) add_output(query, (Node *) make_count(NULL, NULL));

    Rows *rows = open_rows(table, query, list_make1_int(0), (Sample){});

    if (rows == NULL)
        return -1;

    double count = (double) rows_read_count(rows);

    rows_close(rows);
    return count;
}

static Rows *
open_sample(Relation table, double share)
{
    Query *query = select_from_table(table);
    List *positions = NIL;

    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
    {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), i);

        if (!is_remote_column(column))
            continue;
        (void) add_output(query, column_of(1, column));
        positions = lappend_int(positions, i);
    }

    double of_granules = share * ROWS_READ_PER_ROW;
    Rows *rows = open_rows(table, query, positions, (Sample){share < 1 ? share : 0, of_granules < 1 ? of_granules : 0});

    if (rows == NULL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot take a sample of foreign table \"%s\"", RelationGetRelationName(table)));
    return rows;
}

/* A row with a value that does not fit is left out, as a query can leave it out. */
static int
acquire_sample(Relation table, int level, HeapTuple *sample, int wanted, double *total, double *dead)
{
    double count = count_rows(table), seen = 0;
    Rows *rows = open_sample(table, OVERSAMPLING * wanted / fmax(count, 1));
    TupleTableSlot *slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
    int size = 0;

    memset(slot->tts_isnull, true, RelationGetNumberOfAttributes(table) * sizeof(bool));
    while (rows_next(rows, ExecClearTuple(slot)))
    {
        CHECK_FOR_INTERRUPTS();
        if (rows->has_misfits && rows_misfits(rows) != NULL)
            continue;

        double place = ++seen <= wanted ? size : floor(seen * pg_prng_double(&pg_global_prng_state));

        if (place >= wanted)
            continue;
        if (place < size)
            heap_freetuple(sample[(int) place]);
        sample[(int) place] = ExecCopySlotHeapTuple(slot);
        size = (int) Min(seen, wanted);
    }
    rows_close(rows);
    ExecDropSingleTupleTableSlot(slot);
    *total = count >= 0 ? fmax(count, size) : seen;
    *dead = 0;
    ereport(level, errmsg("\"%s\": table contains %.0f rows, %d rows in sample", RelationGetRelationName(table), *total,
                          size));
    return size;
}

/* The partitions of a table have shares of its sample by their pages. A parameterized view has no rows of its own. */
static bool
analyze_table(Relation table, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
    if (parameter_columns(RelationGetRelid(table)) != NIL)
        return false;
    definition_forget_all(); /* with the counts that plans use */

    double row_bytes = MAXALIGN(SizeofHeapTupleHeader) + sizeof(ItemIdData) + get_rel_data_width(table, NULL);

    *pages = (BlockNumber) fmin(ceil(fmax(count_rows(table), 1) * row_bytes / BLCKSZ), PG_INT32_MAX);
    *acquire = acquire_sample;
    return true;
}

void
add_analyze_callbacks(FdwRoutine *routine)
{
    routine->AnalyzeForeignTable = analyze_table;
}
