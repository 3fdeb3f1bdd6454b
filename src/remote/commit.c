/*
 * commit.c: ClickHouse cannot store several INSERTs as one. So each is started, which shows that its table is there and
 * takes the rows, before anything is sent.
 */
#include "postgres.h"

#include "storage/proc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "remote/commit.h"
#include "remote/outcome.h"

/* An INSERT that would wait longer, or beside more others, is started again in its turn. The server may drop it. */
#define MAX_WAITING 16
#define MAX_WAIT_MS 10000

/* PostgreSQL turns statement_timeout off before it commits. */
static int
patience_for(const Destination *destination)
{
    return shorter_timeout(StatementTimeout, destination->login.options.commit_timeout_ms);
}

static RemoteQuery *
start_load(const Load *load)
{
    return start_insert(&load->destination, patience_for(&load->destination));
}

static void
note_stored(Outcome *outcome)
{
    bool is_listed = false;
    ListCell *cell;

    foreach(cell, outcome->stored)
        is_listed |= strcmp(lfirst(cell), outcome->in_doubt) == 0;
    if (!is_listed)
        outcome->stored = lappend(outcome->stored, (char *) outcome->in_doubt);
    outcome->in_doubt = NULL;
}

static void
store_load(const Load *load, RemoteQuery *insert, Outcome *outcome)
{
    BlockReader *reader = blocks_open(blocks_of(load));

    outcome->in_doubt = load->destination.label;
    outcome->is_change = false;
    for (chc_bytes frames; (frames = blocks_next(reader)).data != NULL;)
        query_send(insert, frames);
    query_finish(insert);
    query_end(insert);
    note_stored(outcome);
}

static bool
is_changed(const Load *load, List *changes)
{
    ListCell *cell;

    foreach(cell, changes)
        if (strcmp(((Change *) lfirst(cell))->destination.name.table, load->destination.name.table) == 0)
            return true;
    return false;
}

/* `later` says whether other writes follow these. */
static void
store_loads(List *loads, RemoteQuery **waiting, TimestampTz started_at, bool later, Outcome *outcome)
{
    ListCell *cell;

    foreach(cell, loads)
    {
        RemoteQuery *insert = foreach_current_index(cell) < MAX_WAITING ? waiting[foreach_current_index(cell)] : NULL;

        if (insert != NULL && TimestampDifferenceExceeds(started_at, GetCurrentTimestamp(), MAX_WAIT_MS))
        {
            query_end(insert);
            insert = NULL;
        }
        outcome->has_more = later || lfirst(cell) != llast(loads);
        store_load(lfirst(cell), insert != NULL ? insert : start_load(lfirst(cell)), outcome);
    }
}

/* A change takes as long as it takes to rewrite the table, without a word from the server. */
static void
make_changes(List *changes, bool later, Outcome *outcome)
{
    ListCell *cell;

    foreach(cell, changes)
    {
        const Change *change = lfirst(cell);
        Login login = impatient_login(&change->destination.login, patience_for(&change->destination));

        pool_give_back(pool_take(&login, true)); /* a failure to connect leaves no doubt */
        *outcome = (Outcome){outcome->stored, change->destination.label, true, later || change != llast(changes)};
        run_change(change, StatementTimeout);
        note_stored(outcome);
    }
}

/* Rows that are moved are stored before they are deleted. But a change must not reach its own statement's rows. */
static void
send_all(List *changes, List *loads, Outcome *outcome)
{
    RemoteQuery *waiting[MAX_WAITING] = {};
    TimestampTz started_at = GetCurrentTimestamp();
    List *early = NIL, *late = NIL;
    ListCell *cell;

    foreach(cell, loads)
    {
        RemoteQuery *insert = start_load(lfirst(cell));
        bool is_late = is_changed(lfirst(cell), changes);

        if (!is_late && list_length(early) < MAX_WAITING)
            waiting[list_length(early)] = insert;
        else
            query_end(insert);
        if (is_late)
            late = lappend(late, lfirst(cell));
        else
            early = lappend(early, lfirst(cell));
    }
    store_loads(early, waiting, started_at, changes != NIL, outcome);
    make_changes(changes, late != NIL, outcome);
    store_loads(late, (RemoteQuery *[MAX_WAITING]){}, started_at, false, outcome);
}

List *
commit_writes(List *changes, List *loads)
{
    MemoryContext caller = CurrentMemoryContext;
    Outcome *outcome = palloc0(sizeof(*outcome));

    PG_TRY();
    {
        send_all(changes, loads, outcome);
    }
    PG_CATCH();
    {
        rethrow_with_outcome(outcome, caller);
    }
    PG_END_TRY();
    return outcome->stored;
}
