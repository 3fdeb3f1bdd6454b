"""Recent rows in a local partition, and history in foreign ones."""
import pytest
from mixed import open_mixed, same_answer
from session import wait_until

ALL = """count(*), count(price), sum(n), sum(id), sum(price), sum(score), avg(n), avg(who), avg(id), avg(price),
         avg(score), avg(score::real), min(at), max(code), bool_or(n = 3), sum(price) FILTER (WHERE id < 0)"""


def attach(db, name, low, high, query):
    db.run(
        f"""CREATE FOREIGN TABLE {name} PARTITION OF events FOR VALUES FROM ({low}) TO ({high}) SERVER ch
            OPTIONS (query '{query}')"""
    )


@pytest.fixture
def parted(db):
    open_mixed(db).run(
        """DROP FOREIGN TABLE events; CREATE TABLE events (LIKE local.events) PARTITION BY RANGE (id);
           CREATE TABLE hot PARTITION OF events FOR VALUES FROM (18000) TO (30000);
           INSERT INTO events SELECT * FROM local.events WHERE id >= 18000"""
    )
    for low in 0, 6000, 12000:
        attach(db, f"old{low}", low, low + 6000, f"SELECT * FROM events WHERE id >= {low} AND id < {low + 6000}")
    return db


def test_partitions_are_pruned(parted):
    assert not same_answer(parted, "SELECT count(*) FROM events WHERE id > 19000")
    assert len(same_answer(parted, "SELECT id FROM events WHERE id BETWEEN 5990 AND 6010")) == 2
    scans = same_answer(parted, "SELECT id FROM events WHERE id = (SELECT 7000)")
    assert ["Remote SQL" in scan for scan in scans] == [False, True, False]


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT {ALL} FROM events",
        f"SELECT n, {ALL} FROM events WHERE id > 100 GROUP BY 1 HAVING avg(who) > 1",
        f"SELECT {ALL} FROM events WHERE id < 100",
        f"SELECT {ALL} FROM events WHERE n > 100",
        "SELECT id, sum(n) FROM events GROUP BY 1 HAVING max(who) = 7",
        "SELECT sum(('0' || n || ' ')::numeric), avg((' ' || n)::bigint), sum(price + 'NaN') FROM events",
    ],
)
def test_foreign_partitions_aggregate_remotely(parted, sql):
    scans = same_answer(parted, sql)
    assert "NaN" in sql or all(scan["Rows Received"] < 20 for scan in scans)
    assert parted.value("SHOW enable_partitionwise_aggregate") == "off"


def test_states_are_made_from_rows_that_were_planned_again(parted):
    scans = same_answer(parted, "SELECT n, avg((' ' || who)::bigint), avg((' ' || n)::int) FROM events GROUP BY 1")
    assert all("Planned Again" in scan for scan in scans)


def test_an_aggregate_without_a_known_state_stays_local(parted):
    assert "stddev" in same_answer(parted, "SELECT stddev(n), avg(n) FROM events")[0]["Not Sent"][0]


def test_each_foreign_partition_gets_the_keys(parted):
    scans = same_answer(parted, "SELECT e.id FROM users u JOIN events e ON who = u.id")
    assert [scan["Keys Sent"] for scan in scans] == [39] * 3


def test_keys_in_a_partitionwise_join_of_subpartitions(parted):
    parted.run(
        """CREATE TABLE a (LIKE events) PARTITION BY RANGE (id); CREATE TABLE b (id bigint) PARTITION BY RANGE (id);
           CREATE TABLE a1 PARTITION OF a FOR VALUES FROM (0) TO (12000) PARTITION BY RANGE (id);
           CREATE TABLE b1 PARTITION OF b FOR VALUES FROM (0) TO (12000); INSERT INTO b VALUES (5), (7000); ANALYZE b;
           SET enable_partitionwise_join = on"""
    )
    for low in 0, 6000:
        parted.run(
            f"""ALTER TABLE events DETACH PARTITION old{low};
                ALTER TABLE a1 ATTACH PARTITION old{low} FOR VALUES FROM ({low}) TO ({low + 6000})"""
        )
    assert parted.run("SELECT id FROM b JOIN a USING (id) WHERE n > 1 ORDER BY 1") == [(5,), (7000,)]


def test_foreign_partitions_run_at_once_and_can_be_cancelled(parted):
    slow = "SELECT * REPLACE (id + {} AS id) FROM events WHERE NOT sleepEachRow(0.002) SETTINGS max_block_size = 999"
    for low in 100000, 200000, 300000:
        attach(parted, f"slow{low}", low, low + 100000, slow.format(low))
    running = "SELECT count() FROM system.processes WHERE query LIKE '%sleepEach' || 'Row%'"
    assert len(parted.run("BEGIN; DECLARE c CURSOR FOR SELECT id FROM events WHERE id > 18000; FETCH 5 c")) == 5
    assert parted.remote(running) == "3"
    assert parted.error("SET LOCAL statement_timeout = 200; FETCH ALL c").pgcode == "57014"
    parted.run("ROLLBACK")
    wait_until(lambda: parted.remote(running) == "0")


def test_many_partitions_and_rescans(parted):
    for i in range(40):
        attach(parted, f"none{i}", 30000 + i, 30001 + i, "SELECT * FROM events LIMIT 0")
    scans = same_answer(parted, "SELECT * FROM events")
    assert sum(scan["Async Capable"] for scan in scans) == 16
    same_answer(parted, "SELECT k, EXISTS (SELECT FROM events WHERE who = k OFFSET 0) FROM generate_series(10, 15) k")


def test_an_error_in_one_partition_ends_the_others(parted):
    attach(parted, "broken", 30000, 40000, "SELECT * FROM events WHERE NOT throwIf(id = 19999)")
    assert "throwIf" in parted.error("TABLE events").pgerror
    assert parted.value("SELECT count(*) FROM events WHERE id < 30000") == 20000


def test_analyze_covers_all_partitions(parted):
    parted.run("ANALYZE events")
    assert parted.value("SELECT reltuples FROM pg_class WHERE oid = 'events'::regclass") == 20000


@pytest.mark.parametrize("action", ["UPDATE", "INSERT"])
def test_a_merge_into_a_foreign_partition_obeys_the_policy_of_its_action(db, action):
    db.table("cold", "id Int32, n Int32", "id int, n int")
    db.run(
        """CREATE TABLE t (id int, n int) PARTITION BY RANGE (id); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
           CREATE TABLE hot PARTITION OF t FOR VALUES FROM (0) TO (10); ALTER TABLE t ATTACH PARTITION cold DEFAULT;
           INSERT INTO t VALUES (1, 0); CREATE POLICY reads ON t FOR SELECT USING (true);
           CREATE POLICY updates ON t FOR UPDATE USING (true) WITH CHECK (n = 1);
           CREATE POLICY inserts ON t FOR INSERT WITH CHECK (n = 2);
           CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user %s, password %s, password_required 'false');
           GRANT ALL ON t TO alice; SET ROLE alice""",
        *(db.clickhouse.user, db.clickhouse.password),
    )
    allowed, denied, clause = {
        "UPDATE": (1, 2, "t.id = 1 WHEN MATCHED THEN UPDATE SET id = 20, n = new"),
        "INSERT": (2, 1, "t.id = 2 WHEN NOT MATCHED THEN INSERT VALUES (20, new)"),
    }[action]
    merge = f"MERGE INTO t USING (SELECT %s AS new) one ON {clause}"
    assert "row-level security" in db.error(merge, denied).pgerror
    db.run(merge, allowed)
    assert db.stored("n", "cold") == str(allowed)
