"""A domain's constraints hold for values that are computed when a scan starts, or by an UPDATE on ClickHouse."""
import pytest

VIOLATED = "23514"


@pytest.fixture
def db(db):
    db.run("CREATE DOMAIN small AS int NOT NULL CHECK (VALUE < 10)")
    db.table("t", "id Int32, n Nullable(Int32), plain Int32", "id int, n small, plain int")
    db.run("INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)")
    return db


@pytest.mark.parametrize(
    "sql, sqlstate",
    [
        ("UPDATE t SET n = 10", VIOLATED),
        ("UPDATE t SET n = n * 5", VIOLATED),
        ("UPDATE t SET n = (SELECT 10) RETURNING id", VIOLATED),
        ("UPDATE t SET n = nullif(n, 2)", "23502"),
        ("UPDATE t SET plain = 10::small", VIOLATED),
        ("UPDATE t SET plain = (plain * 5)::small", "0A000"),
        ("DELETE FROM t WHERE id < 10::small", VIOLATED),
        ("SELECT FROM t WHERE id < (5::small * 2)::small", VIOLATED),
        ("SELECT FROM t WHERE id = ANY (ARRAY[1, 10]::small[])", VIOLATED),
        ("SELECT FROM t WHERE id = ANY (string_to_array('1 10', ' ')::int[]::small[])", VIOLATED),
        ("SELECT FROM t WHERE id IN (SELECT max(id) FROM t WHERE n < 10::small)", VIOLATED),
    ],
)
def test_a_value_outside_the_domain_is_an_error(db, sql, sqlstate):
    assert db.error(sql).pgcode == sqlstate
    assert db.stored("id, n, plain") == "1\t1\t1,2\t2\t2"


def test_values_inside_the_domain_are_sent(db):
    assert db.count("UPDATE t SET n = 10 WHERE id = 3") == 0
    assert db.run("UPDATE t SET n = n * 4 WHERE id = 1::small + 1 RETURNING n") == [(8,)]
    assert db.sent_whole("SELECT count(*) FROM t WHERE n = ANY (string_to_array('3 8', ' ')::int[]::small[])") == [(1,)]
    db.run(
        """SET plan_cache_mode = force_generic_plan;
           PREPARE p (int) AS SELECT id FROM t WHERE n = CASE WHEN $1 < 10 THEN $1::small ELSE 1 END"""
    )
    assert (db.sent_whole("EXECUTE p(8)"), db.sent_whole("EXECUTE p(10)")) == ([(2,)], [(1,)])
