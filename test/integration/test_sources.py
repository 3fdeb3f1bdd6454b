"""Foreign tables over what is not a plain table: queries, parameterized views, dictionaries and clusters."""
from datetime import date, datetime, timezone

import pytest


def test_a_query_defines_a_table(db):
    query = "SELECT number AS n, toString(n % 2) AS `odd one` FROM numbers(5) -- five;"
    db.run("""CREATE FOREIGN TABLE q (n int, "odd one" text) SERVER ch OPTIONS (query %s)""", query)
    assert db.run("TABLE q LIMIT 2") == [(0, "0"), (1, "1")]
    assert db.sent_whole("""SELECT sum(b.n) FROM q a JOIN q b USING (n) WHERE a."odd one" = '1'""") == [(4,)]
    db.run("ALTER FOREIGN TABLE q OPTIONS (SET query %s)", "SELECT toDecimal32(7, 0) AS n")
    assert db.sent_whole("SELECT max(n + 1) FROM q") == [(8,)]


def test_a_query_follows_its_tables(db):
    db.remote("CREATE TABLE t ENGINE = Memory AS SELECT toDecimal32(1, 0) AS n")
    db.run("CREATE FOREIGN TABLE q (n numeric) SERVER ch OPTIONS (query 'SELECT n FROM t')")
    assert db.sent_whole("SELECT sum(n + 1) FROM q") == [(2,)]
    db.remote("CREATE OR REPLACE TABLE t ENGINE = Memory AS SELECT toDecimal64(1, 2) AS n")
    assert db.sent_whole("SELECT sum(n + 1) FROM q") == [(2,)]


@pytest.fixture
def view(db):
    db.remote("CREATE VIEW v AS SELECT toInt64(number) AS n FROM numbers(5) WHERE n > {Lo:Int64}")
    db.run("CREATE FOREIGN TABLE v (n bigint, lo bigint OPTIONS (parameter 'true', column_name 'Lo')) SERVER ch")
    return db


def test_a_view_takes_its_arguments_from_conditions(view):
    assert view.sent_whole("SELECT * FROM v WHERE lo = 1 + 1 ORDER BY n") == [(3, 2), (4, 2)]
    assert view.sent_whole("SELECT lo, sum(n + lo) FROM v WHERE 1 = lo AND n < 4 GROUP BY 1") == [(1, 7)]
    assert view.sent_whole("SELECT count(*) FROM v a JOIN v b USING (n) WHERE a.lo = 0 AND b.lo = 2") == [(2,)]
    assert view.run(
        "SELECT n, x.lo FROM (SELECT * FROM v WHERE lo = 2) a LEFT JOIN (SELECT * FROM v WHERE lo = 3) x "
        "USING (n) ORDER BY 1"
    ) == [(3, None), (4, 3)]
    view.run("SET chc_fdw.pushdown = off")
    assert view.run("SELECT * FROM v WHERE lo = 3") == [(4, 3)]


def test_a_stable_argument_does_not_keep_the_rest_local(view):
    view.run("SET my.lo = 1")
    assert view.sent_whole("SELECT chc_fdw_uniq(n) FROM v WHERE lo = current_setting('my.lo')::int AND n < 4") == [(2,)]


def test_an_argument_may_be_a_parameter_or_of_an_outer_row(view):
    view.run("SET plan_cache_mode = force_generic_plan; PREPARE p AS SELECT count(*) FROM v WHERE lo = $1 AND n < 4")
    assert [view.value(f"EXECUTE p({lo})") for lo in (0, 2, "NULL")] == [3, 1, 0]
    lateral = (
        "SELECT k, n FROM generate_series(2, 3) k, LATERAL (SELECT n FROM v WHERE lo = k OFFSET 0) s ORDER BY 1, 2"
    )
    assert view.run(lateral) == [(2, 3), (2, 4), (3, 4)]


@pytest.mark.parametrize("condition", ["true", "lo > 1", "lo = 1 OR lo = 2", "lo = n"])
def test_a_missing_argument_is_named(view, condition):
    error = view.error(f"SELECT n FROM v WHERE {condition}")
    assert error.pgcode == "42P02" and 'parameter "lo" of foreign table "v"' in error.pgerror


@pytest.mark.parametrize(
    "remote, declared, value",
    [
        ("String", "text", "it's \\ {a:b} \t?"),
        ("Array(String)", "text[]", ["a'b", "\\"]),
        ("Array(Int32)", "int[]", [1, -2]),
        ("Bool", "bool", False),
        ("Float64", "float8", 1e-7),
        ("Decimal(9, 2)", "numeric", -1.25),
        ("Date", "date", date(2024, 2, 29)),
        ("DateTime('Asia/Tokyo')", "timestamptz", datetime(1970, 1, 1, 0, 33, 44, tzinfo=timezone.utc)),
        ("DateTime64(6, 'Asia/Tokyo')", "timestamptz", datetime(2024, 1, 1, 1, 2, 3, 4, tzinfo=timezone.utc)),
    ],
)
def test_an_argument_arrives_as_it_is(db, remote, declared, value):
    db.remote(f"CREATE VIEW v AS SELECT {{given:{remote}}} AS echo")
    db.run(f"CREATE FOREIGN TABLE v (echo {declared}, given {declared} OPTIONS (parameter 'true')) SERVER ch")
    db.run("SET timezone = 'America/Lima'; SET datestyle = 'ISO, DMY'")
    assert db.run("SELECT echo, given FROM v WHERE given = %s", value) == [(value, value)]


@pytest.mark.parametrize("user", ["app", "far", "old"])
def test_dictionaries_and_distributed_tables_work_as_tables(db, embedded, user):
    db.remote("CREATE TABLE t (k UInt64, v Int32, ver Int8) ENGINE = ReplacingMergeTree(ver) ORDER BY k")
    db.remote("SYSTEM STOP MERGES t")
    db.remote("INSERT INTO t VALUES (1, 5, 1), (2, 6, 1)")
    db.remote("INSERT INTO t VALUES (1, 7, 2)")
    db.remote("CREATE TABLE spread AS t ENGINE = Distributed(here, chc_fdw_test, t)")
    db.remote(
        """CREATE DICTIONARY names (k UInt64, name String) PRIMARY KEY k LAYOUT(FLAT()) LIFETIME(0)
           SOURCE(CLICKHOUSE(QUERY 'SELECT 1 AS k, ''one'' AS name'))"""
    )
    db.import_all()
    db.log_in_as(user)
    sql = """SELECT name, sum(a.v + b.v) FROM spread a JOIN spread b USING (k) LEFT JOIN names USING (k)
             WHERE a.v > 5 GROUP BY 1 ORDER BY 1"""
    assert db.sent_whole(sql) == [("one", 14), (None, 12)]
    assert db.value("SELECT sum((' ' || v)::int) FROM spread") == 13  # planned again
    assert db.error("SELECT sum(1 / (v - 6)) FROM spread").diag.message_primary == "division by zero"
