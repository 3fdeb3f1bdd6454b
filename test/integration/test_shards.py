"""Distributed tables over two servers: reads, pushdown, writes, and the loss of a shard."""
import threading

import pytest
from session import REMOTE_DB, Session, wait_until
from shop import TABLES, WHOLE, assert_local_answer, copy_locally

from tools.clickhouse import embedded_server

# One table each, but for the last. The rows of every group lie on both shards.
SINGLE = [
    "SELECT * FROM orders",
    "SELECT id, tags FROM orders WHERE price > 2.5 AND day < '2024-01-12' AND n IN (1, 2, 5)",
    "SELECT id FROM people WHERE region IS NULL OR name LIKE '%3'",
    "SELECT count(*), count(DISTINCT who), sum(price), avg(price), avg(n), min(day), max(day) FROM orders",
    "SELECT count(*), sum(price), min(day) FROM orders WHERE id < 0",
    "SELECT count(*), min(price), max(day) FROM orders WHERE id = 7",
    "SELECT who, count(*), avg(price), count(DISTINCT n) FROM orders GROUP BY 1 HAVING sum(n) > 10",
    "SELECT region, count(region) FROM people GROUP BY 1 ORDER BY 1 DESC",
    "SELECT DISTINCT n FROM orders",
    "SELECT id, price FROM orders ORDER BY price DESC, id LIMIT 7 OFFSET 5",
    "SELECT who, sum(price) FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2",
    "SELECT name, count(*) FROM orders JOIN people p ON p.id = who GROUP BY 1",
]


@pytest.fixture
def second(embedded):
    with embedded_server() as server:
        server.sql(f"CREATE DATABASE {REMOTE_DB}")
        yield server


@pytest.fixture
def db(postgres, second):
    """Its server is the first shard, and holds the Distributed tables."""
    with embedded_server(partner=second) as first:
        first.sql(f"CREATE DATABASE {REMOTE_DB}")
        session = Session.in_new_database(postgres, first)
        yield session
        session.connection.close()


def spread(db, second, columns="id Int32", engine="MergeTree ORDER BY id", declared=None, settings=""):
    """The table t, with even ids on the first shard and odd ones on the second."""
    for server in db.clickhouse, second:
        server.sql(f"CREATE TABLE {REMOTE_DB}.part ({columns}) ENGINE = {engine}")
    db.table("t", columns, declared, engine=f"Distributed(pair, {REMOTE_DB}, part, id) {settings}")


def on_shards(db, second, what="count()"):
    return [server.sql(f"SELECT {what} FROM {REMOTE_DB}.part FORMAT TSVRaw") for server in (db.clickhouse, second)]


def spread_shop(db, second, undistributed=()):
    """By no key that the queries use."""
    for name, rows in TABLES.items():
        if name in undistributed:
            db.remote(f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY id AS {rows}")
            continue
        for half, server in enumerate([db.clickhouse, second]):
            server.sql(
                f"""CREATE TABLE {REMOTE_DB}.{name}_shard ENGINE = MergeTree ORDER BY id
                    AS SELECT * FROM ({rows}) WHERE cityHash64('{name}', id) % 2 = {half}"""
            )
        db.remote(f"CREATE TABLE {name} AS {name}_shard ENGINE = Distributed(pair, {REMOTE_DB}, {name}_shard)")
    copy_locally(db)
    assert 0 < db.value("SELECT count(*) FROM orders_shard") < db.value("SELECT count(*) FROM local.orders") == 40


@pytest.mark.parametrize("undistributed", [[], ["people", "regions"]])
def test_two_shards_give_the_local_answers(db, second, undistributed):
    spread_shop(db, second, undistributed)
    for sql in WHOLE + SINGLE:
        assert_local_answer(db, sql, db.sent_whole(sql))


@pytest.mark.parametrize("user", ["hostile", "contrary", "far", "skipping"])
def test_a_profile_changes_no_answer(db, second, user):
    spread_shop(db, second)
    db.log_in_as(user)
    for sql in SINGLE:
        assert_local_answer(db, sql, db.sent_whole(sql))


def test_local_keys_reach_both_shards(db, second):
    spread(db, second)
    db.run("INSERT INTO t SELECT generate_series(1, 200000)")
    db.run("CREATE TABLE wanted AS SELECT generate_series(1, 700, 7) AS id; ANALYZE wanted, t")
    assert db.value("SELECT reltuples FROM pg_class WHERE relname = 't'") == 200000
    for sql in "t JOIN wanted USING (id)", "t WHERE id = ANY (ARRAY(TABLE wanted))":
        (scan,) = db.scans(f"SELECT id FROM {sql}", "ANALYZE")
        assert scan["Actual Rows"] == 100
        assert db.run(f"SELECT id FROM {sql} ORDER BY 1") == db.run("TABLE wanted ORDER BY 1")


def test_an_error_on_the_far_shard_is_that_of_postgresql(db, second):
    spread(db, second)
    db.run("INSERT INTO t VALUES (2), (3)")
    assert db.error("SELECT sum(6 / (id - 3)) FROM t").pgcode == "22012"


def test_each_shard_is_read_with_final(db, second):
    spread(db, second, "id Int32, version Int32", "ReplacingMergeTree(version) ORDER BY id")
    for server in db.clickhouse, second:
        server.sql(f"SYSTEM STOP MERGES {REMOTE_DB}.part")
    for version in 2, 3, 1:
        db.run("INSERT INTO t SELECT generate_series(1, 4), %s", version)
    assert on_shards(db, second) == ["6", "6"]
    assert db.run("TABLE t ORDER BY id") == [(1, 3), (2, 3), (3, 3), (4, 3)]
    assert db.sent_whole("SELECT count(*) FROM t WHERE version < 3") == [(0,)]
    db.run("ALTER FOREIGN TABLE t OPTIONS (final 'false')")
    assert db.value("SELECT count(*) FROM t") == 12


def test_rows_are_on_both_shards_when_commit_returns(db, second):
    spread(db, second, "id Int32, tags Array(Tuple(k String, v Nullable(Int8)))")
    db.remote("SYSTEM STOP DISTRIBUTED SENDS t")  # so that a queued row would never arrive
    db.run("BEGIN; INSERT INTO t VALUES (9, '{}'); ROLLBACK")
    db.run("BEGIN; INSERT INTO t SELECT generate_series(1, 200000), '{}'")
    db.copy("COPY t FROM STDIN", '-1\t{"(a,)"}\n-2\t{"(b,2)"}\n')
    assert on_shards(db, second) == ["0", "0"]
    assert db.value("SELECT count(*) FROM t") == 200002
    db.run("COMMIT")
    assert on_shards(db, second, "count(), uniqExact(id)") == ["100001\t100001"] * 2
    assert on_shards(db, second, "argMin(tags, id)") == ["[('b',2)]", "[('a',NULL)]"]

    db.run("BEGIN; INSERT INTO t VALUES (0, '{}')")
    assert db.value("SELECT count(*) FROM t") == 200003  # the new row counts once, and not once for each shard
    db.run("ROLLBACK; ALTER FOREIGN TABLE t OPTIONS (write_mode 'immediate')")
    db.run("BEGIN; INSERT INTO t VALUES (-3, '{}'), (-4, '{}')")
    assert on_shards(db, second) == ["100002", "100002"]


def test_changes_are_refused(db, second):
    spread(db, second, "id Int32, n Int32")
    db.run("INSERT INTO t VALUES (1, 5), (2, 6)")
    for sql in "UPDATE t SET n = 0", "DELETE FROM t WHERE id = 1", "DELETE FROM t", "TRUNCATE t":
        error = db.error(sql)
        assert error.pgcode == "42809" and "the one that holds the rows" in error.pgerror
    assert on_shards(db, second, "n") == ["6", "5"]


@pytest.mark.parametrize("user", ["app", "skipping"])
def test_a_shard_is_lost_before_a_read(db, second, user):
    spread(db, second)
    db.run("INSERT INTO t VALUES (1), (2)")
    db.log_in_as(user)
    assert db.value("SELECT count(*) FROM t") == 2
    second.kill()
    if user == "skipping":
        assert db.remote("SELECT count() FROM t", profile="skipping") == "1"
    for sql in "TABLE t", "SELECT count(*) FROM t", "TABLE t ORDER BY id LIMIT 1", "ANALYZE t":
        assert db.error(sql).pgcode == "08006"
    second.start()
    assert db.value("SELECT count(*) FROM t") == 2


def test_a_table_cannot_ask_to_skip_a_shard(db, second):
    spread(db, second, settings="SETTINGS skip_unavailable_shards = 1")
    second.kill()
    for user in "app", "reader":
        db.log_in_as(user)
        for sql in "TABLE t", "SELECT count(*) FROM t a JOIN t b USING (id)", "SELECT (SELECT max(id) FROM t)":
            assert db.error(sql).pgcode == "08006"


def test_nor_can_a_table_behind_a_view_or_a_query(db, second):
    spread(db, second, settings="SETTINGS skip_unavailable_shards = 1")
    db.view("v", "id int", "SELECT * FROM t")
    db.run("CREATE FOREIGN TABLE q (id int) SERVER ch OPTIONS (query 'SELECT * FROM t')")
    second.kill()
    assert db.error("TABLE v").pgcode == db.error("TABLE q").pgcode == "08006"
    assert db.error("SELECT * FROM chc_fdw_query('ch', 'SELECT id FROM t') AS t (id int)").pgcode == "08006"


def test_an_insert_does_not_skip_a_shard_that_lacks_the_table(db, second):
    spread(db, second, settings="SETTINGS skip_unavailable_shards = 1")
    second.sql(f"DROP TABLE {REMOTE_DB}.part")
    assert 'may have stored some or all of the rows for "t"' in db.error("INSERT INTO t VALUES (1), (2)").pgerror


def test_a_shards_error_has_no_stack_trace(db, second):
    spread(db, second)
    second.sql(f"ALTER TABLE {REMOTE_DB}.part ADD CONSTRAINT positive CHECK id > 0")
    error = db.error("INSERT INTO t VALUES (-1)")
    assert error.pgcode == "23514" and "Stack trace" not in error.pgerror


def test_a_shard_that_lacks_the_table_is_not_skipped(db, second):
    spread(db, second)
    db.log_in_as("skipping")
    second.sql(f"DROP TABLE {REMOTE_DB}.part")
    assert "part" in db.error("TABLE t").pgerror


def test_skipping_cannot_be_asked_for_or_imposed(db, second):
    spread(db, second)
    db.run("TABLE t")
    second.kill()
    assert db.error("SET chc_fdw.settings = 'skip_unavailable_shards 1'").pgcode == "22023"
    assert db.error("ALTER SERVER ch OPTIONS (settings 'skip_unavailable_shards 1')").pgcode == "HV024"
    db.log_in_as("skipping_reader")
    assert 'setting "skip_unavailable_shards" could make answers' in db.error("TABLE t").pgerror


@pytest.mark.parametrize("user", ["app", "skipping"])
def test_a_shard_is_lost_during_a_read(db, second, user):
    db.remote("CREATE VIEW part AS SELECT number AS id FROM numbers(0)")
    second.sql(f"CREATE VIEW {REMOTE_DB}.part AS SELECT number AS id FROM system.numbers")
    db.table("t", "id UInt64", engine=f"Distributed(pair, {REMOTE_DB}, part)")
    db.log_in_as(user)
    assert db.run("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH 1 FROM c")
    second.kill()
    assert db.error("MOVE ALL FROM c").pgcode == "08006"


@pytest.mark.parametrize("user", ["app", "skipping"])
def test_a_shard_is_lost_before_the_commit(db, second, user):
    spread(db, second)
    db.log_in_as(user)
    db.run("BEGIN; INSERT INTO t VALUES (1), (2)")
    second.kill()
    error = db.error("COMMIT")
    assert error.pgcode == "08007" and 'may have stored some or all of the rows for "t"' in error.pgerror
    second.start()
    db.remote("SYSTEM FLUSH DISTRIBUTED t")
    assert on_shards(db, second) in (["0", "0"], ["1", "0"])
    db.run("INSERT INTO t VALUES (3)")
    assert on_shards(db, second)[1] == "1"


@pytest.mark.parametrize("user", ["app", "skipping"])
def test_a_shard_is_lost_during_the_commit(db, second, user):
    spread(db, second)
    second.sql(f"ALTER TABLE {REMOTE_DB}.part ADD COLUMN pause UInt8 MATERIALIZED sleep(3)")
    db.log_in_as(user)

    def kill_while_it_stores():
        wait_until(lambda: second.sql("SELECT count() FROM system.processes WHERE query_kind = 'Insert'") == "1")
        second.kill()

    db.run("BEGIN; INSERT INTO t VALUES (1), (2)")
    killer = threading.Thread(target=kill_while_it_stores)
    killer.start()
    error = db.error("COMMIT")
    killer.join()
    assert error.pgcode == "08007" and 'may have stored some or all of the rows for "t"' in error.pgerror


@pytest.mark.parametrize("settings", ["", "prefer_localhost_replica 0"])
def test_a_shard_with_other_types_than_its_distributed_table(db, settings):
    columns = "d Decimal(18, {0}), at DateTime64({0}), n Nested(d Decimal(18, {0})), p Tuple(d Decimal(18, {0})), s {1}"
    db.table("shard", columns.format(2, "LowCardinality(String)"))
    db.remote("INSERT INTO shard VALUES (1.25, '2020-01-01 00:00:00', [1.25], tuple(1.25), 'a')")
    db.table("t", columns.format(4, "Nullable(String)"), engine=f"Distributed(here, {REMOTE_DB}, shard)")
    db.run("SET chc_fdw.settings = %s", settings)
    for sql in [
        "SELECT sum(d) = 1.25 FROM t",
        "SELECT count(*) = 1 FROM t WHERE d + 1 > 2 AND extract(year FROM at) = 2020",
        "SELECT sum((p).d) = 1.25 FROM t",
        "SELECT sum(e.d) = 1.25 FROM t, unnest(n) e",
    ]:
        assert db.value(sql), sql
    assert db.sent_whole("SELECT count(*) FROM t WHERE s = 'a'") == [(1,)]
