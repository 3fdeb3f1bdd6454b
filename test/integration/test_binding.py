"""A plan stays right when its parameters, the time zone, the rows or the remote table are not as it assumed."""
import time
from datetime import date

import pytest
from proxy import Proxy


@pytest.fixture
def t(db):
    db.remote("CREATE TABLE t (id Int32, at DateTime('UTC'), s String) ENGINE = MergeTree ORDER BY id")
    db.remote("INSERT INTO t VALUES (1, '2024-07-01 23:30:00', 'b'), (2, '2024-07-02 00:30:00', '2'), (3, 0, ' 3')")
    db.import_all()
    db.run("SET plan_cache_mode = force_generic_plan")
    return db


def test_parameters_and_stable_functions_are_evaluated_at_each_execution(t):
    t.run("PREPARE p AS SELECT count(*) FROM t WHERE id > $1 AND id <= current_setting('my.last')::int LIMIT $2")
    for after, last, count in (0, 3, 3), (1, 2, 1), ("NULL", 3, 0):
        t.run(f"SET my.last = {last}")
        assert t.sent_whole(f"EXECUTE p({after}, 1)") == [(count,)]
    assert t.error("EXECUTE p(0, -1)").pgcode == "2201W"


def test_a_parameter_in_a_branch_that_is_not_taken_raises_no_error(t):
    t.run("PREPARE p (text) AS SELECT count(*) FROM t WHERE $1 = '' OR id = $1::int")
    assert [t.sent_whole(f"EXECUTE p('{text}')") for text in ("", "2")] == [[(3,)], [(1,)]]


def test_the_time_zone_is_that_of_the_execution(t):
    t.run("PREPARE p AS SELECT at::date, count(*) FROM t WHERE id < 3 GROUP BY 1 ORDER BY 1")
    first, second = date(2024, 7, 1), date(2024, 7, 2)
    for zone, rows in ("UTC", [(first, 1), (second, 1)]), ("Asia/Tokyo", [(second, 2)]), ("GMT+05:30", [(first, 2)]):
        t.run("SET timezone = %s", zone)
        assert t.sent_whole("EXECUTE p") == rows
    t.run("SET timezone = 'AAA3BBB,M3.2.0,M11.1.0'")
    assert t.run("EXECUTE p") == [(first, 2)]
    assert "lacks time zone" in t.plan("EXECUTE p", "ANALYZE")["Planned Again"]


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN", "FULL JOIN"])
def test_a_value_that_cannot_be_sent_is_planned_again(t, join):
    t.run(
        f"""PREPARE p AS SELECT count(a.id), count(b.id) FROM t a {join} (SELECT * FROM t WHERE s ~ $1) b USING (id)
            WHERE NOT EXISTS (SELECT FROM t c WHERE c.id = a.id + 2)"""
    )
    expected = [(1, 1)] if join == "JOIN" else [(2, 1)]
    assert t.sent_whole("EXECUTE p('3$')") == expected
    assert t.run("EXECUTE p('(?= )')") == expected
    assert "RE2" in t.plan("EXECUTE p('(?= )')", "ANALYZE")["Planned Again"]


def test_a_late_row_that_clickhouse_cannot_compute_is_planned_again(db):
    db.view("t", "n int, s text", "SELECT number AS n, if(n = 299999, ' 0', toString(n % 1000)) AS s FROM numbers(3e5)")
    sql = "SELECT n FROM t WHERE s::int = 0"
    assert sorted(n for n, in db.run(sql)) == [*range(0, 300000, 1000), 299999]
    assert "a row has a value" in db.plan(sql, "ANALYZE")["Planned Again"]
    db.run("SET chc_fdw.pushdown = certain")
    assert "Filter" in db.plan(sql)


def test_planning_again_acts_as_the_views_owner(t):
    t.run("CREATE VIEW v AS SELECT sum(s::int) FROM t WHERE id > 1; GRANT SELECT ON v TO alice; SET ROLE alice")
    assert t.value("TABLE v") == 5


def test_a_rescan_queries_again_only_if_its_parameters_change(t):
    sql = """SELECT (SELECT count(*) FROM t WHERE id > (SELECT k / 10) AND random() < k)
             FROM unnest('{1,2,11,21}'::int[]) k"""
    t.run("SET enable_memoize = off")
    assert t.run(sql) == [(3,), (3,), (2,), (1,)]
    assert t.scans(sql.replace(",11,21", ""), "ANALYZE")[0]["Rows Received"] == 3


def test_planning_needs_no_server_once_the_definition_is_cached(t):
    with Proxy(t.clickhouse) as proxy:
        t.use_port(proxy.port)
        t.run("SELECT count(*) FROM t WHERE id = 1")
        time.sleep(1.1)  # a scan would now check the definition
        before = len(proxy.from_client)
        t.run("SET timezone = 'Europe/Rome'")
        assert "GROUP BY" in t.plan("SELECT a.at::date, max(b.s) FROM t a JOIN t b USING (id) GROUP BY 1")["Remote SQL"]
        assert len(proxy.from_client) == before


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize(
    "before, after, declared, sql, expected",
    [
        ("toInt32(1)", "toInt64(arrayJoin([9e18, 9e18]))", "numeric", "sum(v) FROM t", 18 * 10**18),
        ("'b'", "CAST(arrayJoin(['b', 'a']), 'Enum8(''b'' = 1, ''a'' = 2)')", "text", "min(v) FROM t", "a"),
        ("toDecimal64(1, 0)", "toDecimal64(1, 2)", "numeric", "count(*) FROM t WHERE v + 1 = 2", 1),
        ("toInt8(1)", "CAST(NULL, 'Nullable(Int8)')", "int", "count(v) FROM t", 0),
        ("toDateTime(0)", "toDateTime64(0.5, 3)", "timestamptz", "count(*) FROM t WHERE v < '1970-01-01 0:0:0.1'", 0),
        ("toDecimal64(1, 0)", "toDecimal64(1, 2)", "numeric", "v FROM t WHERE v + 1 = 2", 1),
        ("toFloat64(1)", "toInt8(2)", "float8", "count(*) FROM t WHERE v > 1", 1),
    ],
)
def test_a_table_that_was_just_altered_gives_the_right_answer(db, prepared, before, after, declared, sql, expected):
    db.remote(f"CREATE TABLE t ENGINE = Memory AS SELECT {before} AS v")
    db.remote(f"CREATE TABLE next ENGINE = Memory AS SELECT {after} AS v")
    db.run(f"CREATE FOREIGN TABLE t (v {declared}) SERVER ch; PREPARE p AS SELECT {sql}")
    statement = "EXECUTE p" if prepared else f"SELECT {sql}"
    db.sent_whole(statement)
    db.remote("EXCHANGE TABLES t AND next")
    assert db.value(statement) == expected
