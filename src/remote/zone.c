/*
 * zone.c: compare a zone's offsets on both sides of each of PostgreSQL's transitions, and once a month for those that
 * only ClickHouse has.
 */
#include "postgres.h"

#include <time.h>

#include "lib/stringinfo.h"
#include "utils/datetime.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "remote/query.h"
#include "remote/quote.h"
#include "remote/zone.h"

#define GRID_STEP ((int64) 30 * SECS_PER_DAY)

/* Before the first span there is only local mean time, and after it the same rules every year. */
static const struct
{
    int from, until;
} sampled_years[] = {{1, 2}, {1820, 2110}, {2298, 2302}, {9998, 9999}};

typedef struct KnownZone
{
    Oid serverid;
    const pg_tz *zone; /* PostgreSQL keeps it for good */
    ZoneTrust trust;
} KnownZone;

static List *known_zones;

static void
forget_zones(Datum arg, int cacheid, uint32 hash)
{
    list_free_deep(known_zones);
    known_zones = NIL;
}

static int64
start_of(int year)
{
    return (int64) (date2j(year, 1, 1) - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
}

static void
append_samples(StringInfo sql, const pg_tz *zone, pg_time_t from, pg_time_t until)
{
    long before, after;
    int was_summer, is_summer;

    appendStringInfo(sql, "range(toInt64(" INT64_FORMAT "), toInt64(" INT64_FORMAT "), " INT64_FORMAT "), ", from,
                     until, GRID_STEP);
    appendStringInfo(sql, "arrayFlatten(arrayMap(t -> [toInt64(t) - 1, toInt64(t)], [" INT64_FORMAT, until);
    for (pg_time_t at = from, next;
         pg_next_dst_boundary(&at, &before, &was_summer, &next, &after, &is_summer, zone) == 1 && next < until;
         at = next)
        appendStringInfo(sql, "," INT64_FORMAT, next);
    appendStringInfoString(sql, "]))");
}

static char *
offsets_sql(pg_tz *zone)
{
    StringInfoData sql, type;

    initStringInfo(&type);
    appendStringInfoString(&type, "DateTime64(0, ");
    append_literal(&type, pg_get_timezone_name(zone));
    appendStringInfoChar(&type, ')');
    initStringInfo(&sql);
    appendStringInfoString(&sql, "SELECT toInt64(arrayJoin(arraySort(arrayConcat(");
    for (size_t i = 0; i < lengthof(sampled_years); i++)
    {
        appendStringInfoString(&sql, i > 0 ? ", " : "");
        append_samples(&sql, zone, start_of(sampled_years[i].from), start_of(sampled_years[i].until));
    }
    appendStringInfoString(&sql, ")))) AS at, toInt64(timeZoneOffset(reinterpret(at, ");
    append_literal(&sql, type.data);
    appendStringInfoString(&sql, ")))");
    return sql.data;
}

/* It says so with BAD_ARGUMENTS, or in some versions with a Poco exception. */
static bool
lacks_zone(Request *request, const chc_exception *exception)
{
    return exception->code == 36 || exception->code == 1000;
}

static int64
integer_at(const chc_block *block, size_t column, size_t row)
{
    if (block->columns[column].type->kind != CHC_INT64)
        ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("ClickHouse's time zone offsets are not integers"));
    return (int64) chc_load64(block->columns[column].data + row * sizeof(int64));
}

/* The trust ends at the last sample that agrees. */
static ZoneTrust
compare_offsets(Account account, pg_tz *zone)
{
    Request request = {.account = account, .sql = offsets_sql(zone), .ncolumns = 2, .withdraws = lacks_zone};
    RemoteQuery *query = query_start(&request);
    ZoneTrust trust = {PG_INT64_MIN, PG_INT64_MAX};
    pg_time_t now = time(NULL), previous = 0;
    bool was_wrong = false;
    const chc_block *block;

    while (query != NULL && (block = query_next(query)) != NULL)
    {
        for (size_t row = 0; row < block->nrows; row++)
        {
            pg_time_t at = integer_at(block, 0, row);
            const struct pg_tm *local = pg_localtime(&at, zone);
            bool is_wrong = local == NULL || local->tm_gmtoff != integer_at(block, 1, row);

            if (was_wrong && previous < now)
                trust.from = at;
            if (is_wrong && at >= now)
                trust.until = Min(trust.until, previous);
            was_wrong = is_wrong;
            previous = at;
        }
    }
    if (query != NULL)
        query_end(query);
    return request.is_withdrawn ? (ZoneTrust){1, 0} : trust;
}

ZoneTrust
zone_trust(Account account, pg_tz *zone, bool may_ask)
{
    static bool is_watching;
    ListCell *cell;

    foreach(cell, known_zones)
        if (((KnownZone *) lfirst(cell))->serverid == account.serverid && ((KnownZone *) lfirst(cell))->zone == zone)
            return ((KnownZone *) lfirst(cell))->trust;
    if (!may_ask)
        return (ZoneTrust){PG_INT64_MIN, PG_INT64_MAX};
    if (!is_watching)
        CacheRegisterSyscacheCallback(FOREIGNSERVEROID, forget_zones, 0);
    is_watching = true;

    KnownZone known = {account.serverid, zone, compare_offsets(account, zone)};
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

    known_zones = lappend(known_zones, memcpy(palloc(sizeof(known)), &known, sizeof(known)));
    MemoryContextSwitchTo(caller);
    return known.trust;
}
