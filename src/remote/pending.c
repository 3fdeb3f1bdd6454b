/*
 * pending.c: follow the transaction and its savepoints. Subtransactions are numbered as they start, so those from an
 * open one's number up are that one and those within it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "remote/outcome.h"
#include "remote/pending.h"

typedef struct PendingChange
{
    Change change; /* first, so that a list of these is one of Changes */
    Stamp stamp;
} PendingChange;

/* All in TopTransactionContext. */
static struct Pending
{
    List *loads; /* none is empty */
    List *changes;
    List *feeders;
    List *stored; /* what has been sent, until the commit is certain */
} pending;

static void
send_pending(void)
{
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

    if (pending.loads != NIL || pending.changes != NIL)
        pending.stored = commit_writes(pending.changes, pending.loads);
    MemoryContextSwitchTo(caller);
    spool_close();
}

static void
on_transaction(XactEvent event, void *arg)
{
    if (event == XACT_EVENT_PRE_PREPARE && (pending.loads != NIL || pending.changes != NIL))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot PREPARE a transaction that has written to ClickHouse"));
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
    {
        send_pending();
        return;
    }
    if (event == XACT_EVENT_ABORT && pending.stored != NIL)
        ereport(WARNING, errcode(ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN),
                errmsg("the transaction failed after its writes were sent"),
                errdetail("%s", describe_stored(pending.stored)));
    pending = (struct Pending){};
    spool_forget();
}

/* Returns where the last of the remaining segments ends. */
static size_t
drop_segments(Load *load, SubTransactionId aborted)
{
    int kept = list_length(load->segments);

    while (kept > 0 && ((Segment *) list_nth(load->segments, kept - 1))->spooled_in >= aborted)
        kept--;
    for (int i = kept; i < list_length(load->segments); i++)
    {
        Segment *segment = list_nth(load->segments, i);

        if (segment->stamp.owner < aborted)
            lfirst(list_nth_cell(load->segments, kept++)) = segment;
        else
            pfree(segment);
    }
    load->segments = list_truncate(load->segments, kept);
    return kept > 0 ? ((Segment *) llast(load->segments))->range.end : 0;
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId subid, SubTransactionId parent, void *arg)
{
    size_t end = 0;
    ListCell *cell;

    if (event != SUBXACT_EVENT_ABORT_SUB)
        return;
    foreach(cell, pending.loads)
    {
        size_t load_end = drop_segments(lfirst(cell), subid);

        end = Max(end, load_end);
        if (load_end == 0)
            pending.loads = foreach_delete_current(pending.loads, cell);
    }
    spool_cut(end);
    foreach(cell, pending.changes)
        if (((PendingChange *) lfirst(cell))->stamp.owner >= subid)
            pending.changes = foreach_delete_current(pending.changes, cell);
    foreach(cell, pending.feeders)
        if (((Feeder *) lfirst(cell))->stamp.owner >= subid)
            pending.feeders = foreach_delete_current(pending.feeders, cell);
}

Stamp
pending_stamp(const char *label)
{
    static bool is_registered;

    if (IsolationIsSerializable())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot write to foreign table \"%s\" in a serializable transaction", label),
                errdetail("It could fail after ClickHouse has stored the write, and be tried again."),
                errhint("Use another isolation level, or set the option write_mode to 'immediate'."));
    if (!is_registered)
    {
        RegisterSubXactCallback(on_subtransaction, NULL);
        RegisterXactCallback(on_transaction, NULL);
        is_registered = true;
    }
    return (Stamp){GetCurrentCommandId(true), GetCurrentSubTransactionId()};
}

static Load *
find_load(const Destination *destination)
{
    for (int i = list_length(pending.loads) - 1; i >= 0; i--)
    {
        Load *load = list_nth(pending.loads, i);

        if (is_same_destination(&load->destination, destination))
            return load;
        if (destination->keeps_order && is_same_table(&load->destination, destination))
            break;
    }
    return NULL;
}

void
pending_add_block(const Destination *destination, Stamp stamp, chc_bytes block)
{
    Segment added = {spool_add(block, destination->login.compression), stamp, GetCurrentSubTransactionId()};
    Load *load = find_load(destination);
    Segment *last = load != NULL ? llast(load->segments) : NULL;

    if (last != NULL && last->range.end == added.range.start && last->stamp.command == stamp.command &&
        last->stamp.owner == stamp.owner)
    {
        last->range.end = added.range.end;
        last->spooled_in = Max(last->spooled_in, added.spooled_in);
        return;
    }

    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    Segment *segment = memcpy(palloc(sizeof(added)), &added, sizeof(added));

    if (load != NULL)
        load->segments = lappend(load->segments, segment);
    else
    {
        load = palloc(sizeof(*load));
        *load = (Load){copy_destination(destination), list_make1(segment)};
        pending.loads = lappend(pending.loads, load);
    }
    MemoryContextSwitchTo(caller);
}

void
pending_add_change(const Change *change, Stamp stamp)
{
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    PendingChange *added = palloc(sizeof(*added));

    *added = (PendingChange){{copy_destination(&change->destination), pstrdup(change->sql),
                              change->other_sql != NULL ? pstrdup(change->other_sql) : NULL, change->is_mutation},
                             stamp};
    pending.changes = lappend(pending.changes, added);
    MemoryContextSwitchTo(caller);
}

static void
forget_feeder(void *feeder)
{
    pending.feeders = list_delete_ptr(pending.feeders, feeder);
}

void
pending_add_feeder(Feeder *feeder)
{
    feeder->cleanup = (MemoryContextCallback){.func = forget_feeder, .arg = feeder};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &feeder->cleanup);

    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

    pending.feeders = lappend(pending.feeders, feeder);
    MemoryContextSwitchTo(caller);
}

/* One side may name the database that the other has by default. */
static bool
is_for(const Destination *destination, const RemoteRelation *relation)
{
    if (strcmp(destination->name.table, relation->name.table) != 0)
        return false;

    Destination written = *destination, asked = {.login = pool_login(relation->account), .name = relation->name};

    if ((written.name.database == NULL) != (asked.name.database == NULL))
        (written.name.database == NULL ? &written : &asked)->name.database = fetch_default_database(relation->account);
    return is_same_table(&written, &asked);
}

static bool
has_change_before(const RemoteRelation *relation, CommandId command)
{
    ListCell *cell;

    foreach(cell, pending.changes)
    {
        const PendingChange *each = lfirst(cell);

        if (each->stamp.command < command && is_for(&each->change.destination, relation))
            return true;
    }
    return false;
}

bool
pending_has_change(const RemoteRelation *relation)
{
    return has_change_before(relation, InvalidCommandId);
}

void
pending_catch_up(const RemoteRelation *relation, CommandId command)
{
    ListCell *cell;

    if (has_change_before(relation, command))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot use foreign table \"%s\" again in the transaction that changes it",
                       get_rel_name(relation->relid)),
                errdetail("A DELETE, UPDATE or TRUNCATE is sent to ClickHouse at commit."),
                errhint("Set the option write_mode to 'immediate' to send it at once."));
    foreach(cell, pending.feeders)
    {
        Feeder *feeder = lfirst(cell);

        if (feeder->stamp.command < command && strcmp(feeder->table, relation->name.table) == 0)
            feeder->flush(feeder);
    }
}

List *
pending_loads(const RemoteRelation *relation, CommandId command)
{
    List *visible = NIL;
    ListCell *cell, *segment;

    pending_catch_up(relation, command);
    foreach(cell, pending.loads)
    {
        const Load *load = lfirst(cell);
        Load part = {load->destination, NIL};

        if (!is_for(&load->destination, relation))
            continue;
        foreach(segment, load->segments)
            if (((Segment *) lfirst(segment))->stamp.command < command)
                part.segments = lappend(part.segments, lfirst(segment));
        if (part.segments != NIL)
            visible = lappend(visible, memcpy(palloc(sizeof(part)), &part, sizeof(part)));
    }
    return visible;
}
