"""DELETE, UPDATE and TRUNCATE: exact, counted and visible, or refused before anything changes."""
import pytest
from session import REMOTE_DB

START = [(1, 10, "a"), (2, 20, "b"), (3, 30, None)]


def make(db, engine="MergeTree ORDER BY id", extra=""):
    db.table("t", f"id Int32, n UInt8, s Nullable(String){extra}", engine=engine)
    db.run("INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, NULL)")


def rows(db):
    return db.run("SELECT id, n, s FROM t ORDER BY id")


@pytest.mark.parametrize(
    "engine, extra",
    [("MergeTree ORDER BY id", ""), ("Memory", ""), ("MergeTree ORDER BY id", ", PROJECTION p (SELECT sum(n))")],
)
def test_each_is_counted_and_then_seen(db, engine, extra):
    make(db, engine, extra)
    assert db.count("UPDATE t SET n = n + length(s), s = n::text WHERE s <> 'b'") == 1
    assert db.count("DELETE FROM t WHERE s <> '10'") == 1
    assert db.count("DELETE FROM t WHERE id = 9") == db.count("DELETE FROM t WHERE false") == 0
    assert rows(db) == [(1, 11, "10"), (3, 30, None)]
    db.run("TRUNCATE t")
    assert db.stored("count()") == "0"


def test_parameters_subqueries_and_returning(db):
    make(db)
    db.run("SET plan_cache_mode = force_generic_plan; CREATE TABLE keys AS SELECT 2 AS id")
    db.run("PREPARE p AS UPDATE t SET n = $1, s = coalesce(s, $2) WHERE id = $3 AND $1 > 0::int2 RETURNING *")
    assert db.run("EXECUTE p(5, 'x', 3)") == [(3, 5, "x")] and db.run("EXECUTE p(0, 'x', 1)") == []
    moved = "WITH gone AS (DELETE FROM t WHERE id = ANY (ARRAY(TABLE keys)) RETURNING n) INSERT INTO keys TABLE gone"
    assert db.count(moved) == 1 and db.run("TABLE keys") == [(2,), (20,)]
    assert rows(db) == [START[0], (3, 5, "x")]


@pytest.mark.parametrize(
    "sql, sqlstate, words",
    [
        ("DELETE FROM t WHERE md5(s) < random()::text", "0A000", 'Condition on "s"'),
        ("DELETE FROM t WHERE id IN (SELECT generate_series(1, 2))", "0A000", "joins"),
        ("UPDATE t SET n = u.n FROM t u WHERE u.id = t.id + 1", "0A000", "joins"),
        ("UPDATE t SET n = random() * 9", "0A000", "cannot update"),
        ("UPDATE t SET id = 5", "0A000", "key column"),
        ("DELETE FROM t WHERE 1 / (id - 3) = 0", "22012", "division by zero"),
        ("UPDATE t SET n = 100 / (n - 30) + 50", "22012", "division by zero"),
        ("UPDATE t SET n = n * 9", "22003", 'column "n" of foreign table "t"\nDETAIL:  The value 270'),
        ("UPDATE t SET n = -1 WHERE id = 1", "22003", "The value -1"),
        ("UPDATE t SET n = length(s)", "23502", '"n"'),
        ("UPDATE t SET s = repeat('x', 200000)", "0A000", "too long"),
        ("DELETE FROM t RETURNING 1 / (id - 3)", "22012", "division by zero"),
        ("WITH a AS (DELETE FROM t WHERE id = 1) UPDATE t SET n = 1", "0A000", "another write"),
        ("BEGIN; DELETE FROM t", "25001", "write_mode"),
        ("BEGIN; TRUNCATE t", "25001", "write_mode"),
        ("SELECT 1; UPDATE t SET n = 1", "25001", "write_mode"),
        ("DO $$ BEGIN DELETE FROM t; END $$", "25001", "function"),
    ],
)
def test_refusals_change_nothing(db, sql, sqlstate, words):
    make(db)
    error = db.error(sql)
    db.run("ROLLBACK")
    assert error.pgcode == sqlstate and words in error.pgerror
    assert rows(db) == START
    assert db.remote(f"SELECT count() FROM system.mutations WHERE database = '{REMOTE_DB}'") == "0"


def test_returning_does_not_compute_a_value_twice(db):
    make(db)
    assert db.run("UPDATE t SET n = 9 / coalesce(n, 0) WHERE id = 1 RETURNING n, tableoid::regclass") == [(0, "t")]


def test_a_doubt_is_a_refusal(db):
    make(db)
    db.run("UPDATE t SET s = ' 1' WHERE id = 1")
    assert "cannot compute PostgreSQL's answer" in db.error("DELETE FROM t WHERE id = 1 AND s::int = 1").pgerror
    assert len(rows(db)) == 3


def test_triggers(db):
    make(db)
    db.run(
        """CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM t; RETURN NULL; END $$;
           CREATE TRIGGER each BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION look();
           CREATE TRIGGER after AFTER DELETE ON t EXECUTE FUNCTION look()"""
    )
    assert "row trigger" in db.error("UPDATE t SET n = 1").pgerror
    assert "again in the transaction" in db.error("DELETE FROM t").pgerror
    assert rows(db) == START


def test_immediate_mode_runs_anywhere(db):
    make(db)
    db.run("ALTER FOREIGN TABLE t OPTIONS (write_mode 'immediate')")
    db.run(
        "BEGIN; INSERT INTO t VALUES (4, 40, 'd'); DELETE FROM t WHERE id IN (1, 4); UPDATE t SET n = 0 WHERE id = 2"
    )
    assert rows(db) == [(2, 0, "b"), START[2]]
    db.run("DO $$ BEGIN TRUNCATE t; END $$; ROLLBACK")
    assert rows(db) == []


def test_a_row_that_does_not_match_cannot_make_the_mutation_fail(db):
    db.table("t", "id Int32, s Nullable(String), e Enum8('a' = 1, 'b' = 2), f FixedString(1), d Decimal(3, 1), u UInt8")
    db.run("INSERT INTO t VALUES (1, 'b', 'a', '', 0, 0), (2, NULL, 'a', '', 0, 0), (70000, 'long', 'a', '', 0, 0)")
    assert db.count("UPDATE t SET e = s, f = s, d = id * 1.5, u = 2 / (2 - id) WHERE id = 1") == 1
    assert db.stored("id, e, toString(f), d, u") == "1\tb\tb\t1.5\t2,2\ta\t\t0\t0,70000\ta\t\t0\t0"


def test_documents_and_copied_columns(db):
    db.table("t", "id Int32, a Array(Int8), b Array(Int8), j JSON, v Variant(Int8, String), d Dynamic")
    db.run("INSERT INTO t VALUES (1, '{1}', '{2}', '{}', '1', '1')")
    db.run("""UPDATE t SET a = b, b = a, j = '{"k": ["2020-01-01", 1.5]}', v = '"1"', d = '[1, 2]'""")
    assert db.run("TABLE t") == [(1, [2], [1], {"k": ["2020-01-01", 1.5]}, "1", [1, 2])]


def test_merging_engines_are_changed_by_key(db):
    make(db, "ReplacingMergeTree ORDER BY ((id), (n) % 2)")
    db.run("INSERT INTO t VALUES (1, 12, 'new'), (2, 22, 'new')")
    for sql in "DELETE FROM t WHERE s = 'new'", "UPDATE t SET s = '' WHERE n = 12":
        assert "sorting key" in db.error(sql).pgerror
    assert db.count("DELETE FROM t WHERE id = 1") == db.count("UPDATE t SET s = s || '!' WHERE id = 2") == 1
    assert rows(db) == [(2, 22, "new!"), START[2]]
    make(db, "SummingMergeTree ORDER BY id")
    assert "computes each row" in db.error("UPDATE t SET n = 1 WHERE id = 1").pgerror
    assert db.count("DELETE FROM t") == 3


@pytest.mark.parametrize("engine", ["Distributed(here, {db}, t)", "Remote('127.0.0.1:{port}', {db}, t)"])
def test_a_table_that_forwards_is_not_truncated(db, embedded, engine):
    make(db)
    db.table("d", "id Int32", engine=engine.format(db=REMOTE_DB, port=db.clickhouse.port))
    assert db.error("TRUNCATE d").pgcode == db.error("DELETE FROM d").pgcode == "42809"


def test_explain(db):
    make(db)
    (scan,) = db.scans("UPDATE t SET n = n + 1::int2, s = 'x' WHERE id = 1")
    assert scan["Remote SQL"].startswith(f"ALTER TABLE `{REMOTE_DB}`.`t` UPDATE `n` = ") and rows(db) == START
    (scan,) = db.scans("DELETE FROM t WHERE id < 3", "ANALYZE, VERBOSE")
    assert scan["Remote SQL"].startswith("DELETE FROM") and scan["Actual Rows"] == 2 and rows(db) == START[2:]


@pytest.mark.parametrize("engine", ["MergeTree ORDER BY id", "Memory", "ReplacingMergeTree ORDER BY id"])
def test_rows_that_a_row_policy_hides_are_safe(db, embedded, engine):
    make(db, engine)
    db.log_in_as("tenant")
    assert rows(db) == START[:1]
    for sql in "DELETE FROM t", "UPDATE t SET n = 0":
        assert "row policy" in db.error(sql).pgerror
    assert db.stored("sum(n)") == "60"


def test_a_mutation_that_fails_blocks_no_other(db):
    make(db, extra=", r Int32 MATERIALIZED intDiv(100, n)")
    error = db.error("UPDATE t SET n = 0 WHERE id = 1")
    assert error.pgcode == "08007" and "Division by zero" in error.pgerror and "Stack trace" not in error.pgerror
    assert db.count("DELETE FROM t WHERE id = 2") == 1 and rows(db) == START[::2]


def test_moved_rows_are_stored_before_they_are_deleted(db):
    make(db)
    db.table("u", "id Int32, CONSTRAINT small CHECK id < 3")
    assert db.error("WITH gone AS (DELETE FROM t RETURNING id) INSERT INTO u TABLE gone").pgcode == "23514"
    assert rows(db) == START
    db.run("WITH gone AS (DELETE FROM t WHERE id > 1 RETURNING *) INSERT INTO t SELECT id + 5, n, s FROM gone")
    assert db.stored("id") == "1,7,8"


def test_an_update_does_not_bring_back_deleted_rows(db):
    db.table("t", "id Int32, v UInt8, gone UInt8, n Int8", engine="ReplacingMergeTree(v, gone) ORDER BY id")
    db.run("INSERT INTO t VALUES (1, 1, 0, 0), (2, 2, 1, 0)")
    assert 'by column "gone"' in db.error("UPDATE t SET gone = 0").pgerror
    assert db.count("UPDATE t SET n = 5") == 1 and db.run("TABLE t") == [(1, 1, 0, 5)]


def test_default_is_not_null(db):
    make(db, extra=", d Nullable(Int8) DEFAULT 7")
    assert "ClickHouse's default" in db.error("UPDATE t SET d = DEFAULT").pgerror
    assert db.count("UPDATE t SET s = DEFAULT, d = NULL WHERE id = 1") == 1


@pytest.mark.parametrize("table, gate", [("t", "now() IS NOT NULL"), ("parent", "true"), ("parent", "now() > 'epoch'")])
def test_returning_computes_nothing_from_nulls(db, table, gate):
    make(db)
    db.run(
        """CREATE TABLE parent (LIKE t); ALTER FOREIGN TABLE t INHERIT parent;
           INSERT INTO parent VALUES (2, 5, 'local')"""
    )
    returned = db.run(f"UPDATE {table} SET n = 100 / coalesce(n, 0) WHERE id = 2 AND {gate} RETURNING n, s")
    assert sorted(returned) == [(5, "b"), (20, "local")][: 1 if table == "t" else 2]
