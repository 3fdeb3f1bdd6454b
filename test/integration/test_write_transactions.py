"""Nothing is stored before COMMIT, and a transaction sees its own rows as it would in a local table."""
import random

import pytest
from session import REMOTE_DB

BIG = "SELECT generate_series(1, 1200000)"


@pytest.fixture
def db(db):
    db.table("t", "id Int32")
    return db


def parts(db, table="t"):
    return int(db.remote(f"SELECT count() FROM system.parts WHERE database = '{REMOTE_DB}' AND table = '{table}'"))


def ids(db, table="t"):
    return [number for (number,) in db.run(f"SELECT id FROM {table} ORDER BY id")]


def test_small_inserts_become_one_part(db):
    db.run("BEGIN")
    for i in range(50):
        db.run("INSERT INTO t VALUES (%s)", i)
    db.copy("COPY t FROM STDIN", "50\n51\n")
    assert db.stored("count()") == "0" and ids(db.another()) == []
    db.run("COMMIT")
    assert ids(db) == list(range(52)) and parts(db) == 1


@pytest.mark.parametrize(
    "sql",
    [
        f"BEGIN; INSERT INTO t {BIG}; ROLLBACK",
        f"BEGIN; SAVEPOINT a; SAVEPOINT b; INSERT INTO t {BIG}; RELEASE b; ROLLBACK TO a; COMMIT",
        f"DO $$ BEGIN INSERT INTO t {BIG}; RAISE 'no'; EXCEPTION WHEN raise_exception THEN END $$",
        "DO $$ BEGIN INSERT INTO t SELECT 1 / (1200000 - i) FROM generate_series(1, 1200000) i; "
        "EXCEPTION WHEN division_by_zero THEN END $$",
        "DO $$ BEGIN INSERT INTO t VALUES (1); ROLLBACK; END $$",
        "EXPLAIN INSERT INTO t VALUES (1)",
        "INSERT INTO t SELECT 1 WHERE false",
    ],
)
def test_nothing_is_stored(db, sql):
    db.run(sql)
    assert db.stored("count()") == "0" and db.value("SELECT count(*) FROM pg_ls_tmpdir()") == 0
    db.run("INSERT INTO t VALUES (7)")
    assert db.stored("id") == "7"


def test_a_deferred_constraint_fails_before_anything_is_sent(db):
    db.run("CREATE TABLE once (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    db.run("BEGIN; INSERT INTO t VALUES (1); INSERT INTO once VALUES (1), (1)")
    assert db.error("COMMIT").pgcode == "23505" and db.stored("count()") == "0"


def test_a_bad_line_late_in_a_copy(db):
    with pytest.raises(Exception, match="COPY t, line 600001"):
        db.copy("COPY t FROM STDIN", "1\n" * 600000 + "\\N\n")
    assert db.stored("count()") == "0"


@pytest.mark.parametrize("seed", range(3))
def test_random_savepoints_agree_with_a_local_table(db, seed):
    rng = random.Random(seed)
    db.table("u", "id Int32")
    db.run("CREATE TABLE local_t (id int); CREATE TABLE local_u (id int); BEGIN; SAVEPOINT s")
    depth = 1
    for step in range(120):
        action, table = rng.choice(["insert"] * 4 + ["save", "back", "release", "read"]), rng.choice("tu")
        if action == "insert":
            rows = f"SELECT {step} FROM generate_series(1, {rng.choice([1, 1, 3, 70000])})"
            db.run(f"INSERT INTO {table} {rows}; INSERT INTO local_{table} {rows}")
        elif action == "read":
            digest = "SELECT id, count(*) FROM {} GROUP BY 1 ORDER BY 1"
            assert db.run(digest.format(table)) == db.run(digest.format(f"local_{table}"))
        elif action == "back":
            db.run("ROLLBACK TO s")
        elif action == "save" or depth > 1:
            db.run("SAVEPOINT s" if action == "save" else "RELEASE s")
            depth += 1 if action == "save" else -1
    db.run("COMMIT")
    for table in "tu":
        assert db.stored("count(), sum(id)", table) == db.value(
            f"SELECT count(*) || '\t' || coalesce(sum(id), 0) FROM local_{table}"
        )


def test_a_scan_sees_only_earlier_commands(db):
    db.run("INSERT INTO t VALUES (1)")
    db.run("BEGIN; INSERT INTO t VALUES (2); DECLARE c CURSOR FOR SELECT id FROM t ORDER BY id")
    db.run("INSERT INTO t SELECT id + 10 FROM t")
    assert db.value("WITH new AS (INSERT INTO t VALUES (99) RETURNING 1) SELECT (SELECT count(*) FROM t) FROM new") == 4
    assert db.run("FETCH ALL c") == [(1,), (2,)]
    assert db.sent_whole("SELECT a.id FROM t a JOIN t b ON a.id = b.id + 10 ORDER BY 1") == [(11,), (12,)]
    db.run("COMMIT")
    assert ids(db) == [1, 2, 11, 12, 99]


def test_triggers_see_the_rows_of_their_statement(db):
    db.run(
        """CREATE TABLE seen (moment text, n int);
           CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN
               BEGIN
                   INSERT INTO seen SELECT TG_WHEN, count(*) FROM t;
                   PERFORM 1 / (NEW.id - 2);
               EXCEPTION WHEN division_by_zero THEN
               END;
               RETURN NEW;
           END $$;
           CREATE TRIGGER early BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION look();
           CREATE TRIGGER late AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION look();
           INSERT INTO t VALUES (1), (2), (3)"""
    )
    assert db.run("TABLE seen") == [("BEFORE", 0), ("BEFORE", 2), ("AFTER", 3), ("AFTER", 3)]
    assert ids(db) == [1, 2, 3]


def test_own_rows_have_constant_defaults(db):
    db.table(
        "t", "id Int32, k String DEFAULT 'x', z Array(Int8), r UInt32 DEFAULT rand()", "id int, k text, z int[], r int8"
    )
    db.run("BEGIN; INSERT INTO t (id) VALUES (1); INSERT INTO t (id, k) VALUES (2, 'y')")
    assert db.run("SELECT id, k, z FROM t ORDER BY id") == [(1, "x", []), (2, "y", [])]
    error = db.error("SELECT r FROM t")
    assert error.pgcode == "0A000" and 'computes column "r"' in error.pgerror


def test_own_rows_are_seen_through_another_name(db):
    db.run(
        f"""CREATE SERVER other FOREIGN DATA WRAPPER chc_fdw OPTIONS (host %s, port %s);
            CREATE USER MAPPING FOR CURRENT_USER SERVER other OPTIONS (user %s, password %s);
            CREATE FOREIGN TABLE u (n bigint OPTIONS (column_name 'id')) SERVER other
                OPTIONS (dbname '{REMOTE_DB}', table_name 't')""",
        *(db.clickhouse.host, str(db.clickhouse.port), db.clickhouse.user, db.clickhouse.password),
    )
    assert db.run("BEGIN; INSERT INTO t VALUES (1); TABLE u") == [(1,)]


def test_own_rows_that_cannot_be_shown_are_an_error(db, embedded):
    for engine in "ReplacingMergeTree ORDER BY id", "Null":
        db.table("r", "id Int32", engine=engine)
        assert "merge or drop" in db.error("INSERT INTO r VALUES (1); TABLE r").pgerror
    db.run("BEGIN; INSERT INTO t VALUES (1)")
    db.log_in_as("app")
    assert "another ClickHouse user" in db.error("TABLE t").pgerror


def test_a_merging_table_gets_its_rows_in_order(db):
    db.table("r", "id Int32, a Int8, b Int8", engine="ReplacingMergeTree ORDER BY id")
    db.run(
        "INSERT INTO r (id, a) VALUES (1, 1); INSERT INTO r (id, b) VALUES (1, 2); INSERT INTO r (id, a) VALUES (1, 3)"
    )
    assert db.run("TABLE r") == [(1, 3, 0)]


def test_rows_go_where_they_were_written(db):
    db.table("u", "id Int32")
    db.run("BEGIN; INSERT INTO t VALUES (1); ALTER FOREIGN TABLE t OPTIONS (SET table_name 'u')")
    db.run("INSERT INTO t VALUES (2); DROP SERVER ch CASCADE; COMMIT")
    assert (db.stored("id"), db.stored("id", "u")) == ("1", "2")


@pytest.mark.parametrize("mode", ["deferred", "immediate"])
def test_identical_inserts_are_both_stored(db, mode):
    engine = "MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100"
    db.table("t", "id Int32", engine=engine, options=f"write_mode '{mode}'")
    for _ in range(2):
        db.remote("INSERT INTO t VALUES (5)")
        db.run("INSERT INTO t VALUES (1)")
    assert db.stored("id") == "1,1,5"


@pytest.mark.parametrize("settings", ["", "prefer_localhost_replica 0"])
def test_rows_that_reach_a_table_in_two_ways_are_all_stored(db, embedded, settings):
    db.table("t", "id Int32", engine="MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100")
    db.table("spread", "id Int32", engine=f"Distributed(here, {REMOTE_DB}, t)")
    db.table("source", "id Int32", engine="Null")
    for offset, target in (10, "spread"), (20, "spread"), (30, "t"):
        db.remote(f"CREATE MATERIALIZED VIEW plus{offset} TO {target} AS SELECT id + {offset} AS id FROM source")
    db.run("SET chc_fdw.settings = %s", settings)
    for _ in range(2):
        db.run("INSERT INTO source VALUES (1)")
    assert db.stored("id") == "11,11,21,21,31,31"


def test_distributed_table_has_the_rows_at_commit(db, embedded):
    db.table("d", "id Int32", engine=f"Distributed(here, {REMOTE_DB}, t)")
    db.run("SET chc_fdw.settings = 'prefer_localhost_replica 0'; BEGIN; INSERT INTO d VALUES (1)")
    assert ids(db, "d") == [1]
    db.run("COMMIT")
    assert db.stored("id") == "1"


def test_immediate_mode_streams(db):
    db.run("ALTER SERVER ch OPTIONS (write_mode ' Immediate '); SET temp_file_limit = 0")
    db.run("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT generate_series(1, 1200000)")
    assert db.stored("count()") == "1200000"
    db.run("ROLLBACK")
    assert db.value("SELECT count(*) FROM t") == 1200000


def test_full_temporary_space_loses_no_earlier_rows(db):
    db.run("SET temp_file_limit = '1MB'; BEGIN; INSERT INTO t SELECT generate_series(1, 100000); SAVEPOINT s")
    assert db.error(f"INSERT INTO t {BIG}").pgcode == "53400"
    db.run("ROLLBACK TO s; INSERT INTO t VALUES (0); COMMIT")
    assert db.stored("count(), uniqExact(id)") == "100001\t100001"


@pytest.mark.parametrize(
    "sql",
    [
        "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (1)",
        "BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'p'",
    ],
)
def test_transactions_that_could_fail_later_are_refused(db, sql):
    assert db.error(sql).pgcode == "0A000"
    db.run("ROLLBACK")
    assert db.stored("count()") == "0"


def test_a_failure_after_the_rows_are_sent_says_so(db):
    db.run(
        """CREATE TEMPORARY TABLE parent (n int PRIMARY KEY) ON COMMIT PRESERVE ROWS;
           BEGIN; CREATE TEMPORARY TABLE emptied (n int PRIMARY KEY) ON COMMIT DELETE ROWS;
           ALTER TABLE parent ADD FOREIGN KEY (n) REFERENCES emptied; INSERT INTO t VALUES (1)"""
    )
    assert "ON COMMIT" in db.error("COMMIT").pgerror
    assert 'ClickHouse has stored writes to "t"' in db.connection.notices[-1] and db.stored("id") == "1"


@pytest.mark.parametrize("user", ["hostile", "chatty", "contrary"])
def test_a_profile_changes_nothing(db, embedded, user):
    db.table("t", "id Int32, s LowCardinality(String), j JSON")
    db.log_in_as(user)
    db.run("""BEGIN; INSERT INTO t SELECT i, i % 3, '{"a": 1}' FROM generate_series(1, 200000) i""")
    assert db.value("SELECT count(*) FROM t WHERE s = '1'") == 66667
    db.run("COMMIT")
    assert db.count("DELETE FROM t WHERE s <> '1'") == 133333
    assert db.count("UPDATE t SET s = 'z', id = id + 1 WHERE id < 5") == 2
    assert db.stored("count(), sum(j.a::Int64), sumIf(id, s = 'z')") == "66667\t66667\t7"


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_compression(db, compression):
    db.run(f"ALTER SERVER ch OPTIONS (compression '{compression}'); SET temp_file_limit = '1MB'")
    db.run(f"INSERT INTO t {BIG} % 7")
    assert db.stored("count(), max(id)") == "1200000\t6"


def test_small_blocks_are_joined(db):
    """The server needs some kilobytes for each, and reads an external table of many in quadratic time."""
    db.table("t", "id Int32, size UInt64 MATERIALIZED blockSize()", engine="Memory")
    db.run("SET chc_fdw.settings = 'min_insert_block_size_rows 0, min_insert_block_size_bytes 0'")
    db.run("BEGIN; DO $$ BEGIN FOR i IN 1..30000 LOOP INSERT INTO t VALUES (i); END LOOP; END $$")
    assert db.value("SELECT sum(id) FROM t") == 15000 * 30001
    db.run("COMMIT")
    assert db.stored("count(), min(size)") == "30000\t30000"
