"""What the planner hook sends, and what it leaves. The differential test has the wide range of values."""
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from session import wait_until
from shop import WHOLE, assert_local_answer, digits, local_answer, open_shop

BUSY = "SELECT who, count(*) AS n FROM orders WHERE who IN (SELECT id FROM people WHERE region > 0) GROUP BY 1"


@pytest.fixture
def shop(db):
    db.run("CREATE FUNCTION odd(bigint) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2 = 1; END'")
    return open_shop(db)


def only_scan(db, sql):
    (scan,) = db.scans(sql, "ANALYZE, VERBOSE")
    assert "Planned Again" not in scan
    return scan


@pytest.mark.parametrize("user", [None, "contrary_reader"])
def test_each_shape_is_one_remote_query(shop, user, request):
    if user:
        request.getfixturevalue("embedded")
        shop.log_in_as(user)
    for sql in WHOLE:
        assert_local_answer(shop, sql, shop.run(sql) if user else shop.sent_whole(sql))


def test_the_setting_turns_it_off(shop):
    shop.run("SET chc_fdw.whole_statements = off")
    assert len(shop.scans(WHOLE[0])) == 2
    for sql in WHOLE:
        assert_local_answer(shop, sql, shop.run(sql))


@pytest.mark.parametrize(
    "sql, sent",
    [
        (f"SELECT odd(n), who / 3.0 FROM ({BUSY}) s", "GROUP BY"),
        (f"{BUSY} ORDER BY odd(count(*)), 1", "GROUP BY"),
        (f"{BUSY} HAVING odd(count(*)) AND who > 1", "> 1.* GROUP BY"),
        ("SELECT id FROM people p WHERE odd(id) AND NOT EXISTS (SELECT FROM orders WHERE who = p.id)", "ANTI"),
        ("SELECT mode() WITHIN GROUP (ORDER BY n) FROM orders WHERE price > (SELECT avg(price) FROM orders)", "WITH"),
        (f"SELECT who, sum(n) OVER (ORDER BY n GROUPS 1 PRECEDING) FROM ({BUSY}) s", "GROUP BY"),
        (f"SELECT who, generate_series(1, count(*)) FROM ({BUSY}) s GROUP BY 1 ORDER BY 1, 2 LIMIT 2", "GROUP BY"),
        (f"SELECT * FROM ({BUSY}) s JOIN local.people p ON p.id = who WHERE who < 9", "< 9.* GROUP BY"),
        (
            f"SELECT p.id, s.one, s.n FROM local.people p LEFT JOIN (SELECT *, 1 AS one FROM ({BUSY}) b) s ON who = id",
            "IN",
        ),
        (f"WITH a AS ({BUSY}), b AS (SELECT max(n) FROM a) SELECT * FROM b, local.regions", "max"),
        (f"SELECT id FROM local.people WHERE id IN (SELECT who FROM ({BUSY}) s WHERE n > 3)", "HAVING"),
        (f"SELECT who FROM ({BUSY}) s UNION ALL SELECT id FROM local.regions", "GROUP BY"),
        (f"SELECT json_agg(s ORDER BY who)::text FROM ({BUSY}) s", "GROUP BY"),
    ],
)
def test_what_is_below_something_local_is_one_query(shop, sql, sent):
    assert re.search(sent, only_scan(shop, sql)["Remote SQL"])
    assert_local_answer(shop, sql, shop.run(sql))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 0, n, count(*) + 0 FROM orders GROUP BY ROLLUP (1, n) HAVING count(*) > 0",
        """SELECT count(*) FROM people p,
           (regions r RIGHT JOIN LATERAL (SELECT n FROM orders WHERE who = p.id GROUP BY n) s ON s.n = r.id)""",
        """SELECT count(*) FROM regions r LEFT JOIN
           (people p JOIN LATERAL (SELECT n FROM orders WHERE who = p.id GROUP BY n) s ON true) ON p.id = r.id
           WHERE p.name IS NULL AND p.region IS NULL""",
        "SELECT CASE WHEN region <> 0 THEN (SELECT max(n) / p.region FROM orders) END FROM people p",
        "SELECT coalesce(id, (SELECT n FROM orders WHERE who = p.id)) FROM people p",
        """SELECT mode() WITHIN GROUP (ORDER BY (SELECT n FROM orders WHERE who = p.id)) FILTER (WHERE id = 2)
           FROM people p""",
        "SELECT x FROM (SELECT id, (SELECT n FROM orders WHERE who = p.id) x FROM people p) s WHERE odd((id = 2)::int)",
        """SELECT * FROM local.regions r LEFT JOIN LATERAL
           (SELECT r.name FROM (SELECT n FROM orders EXCEPT SELECT 1) c WHERE n = r.id) s ON true""",
        "SELECT * FROM (SELECT 10 / n, n FROM orders UNION ALL SELECT 1, 1::int2) s WHERE to_hex(n::int) <> '0'",
        """SELECT n, sum(10 / n) FROM orders WHERE who IN (SELECT id FROM people) GROUP BY n
           HAVING to_hex(n::int) <> '0'""",
        "SELECT n > 1, n, count(*) FROM orders GROUP BY GROUPING SETS (n > 1, n) HAVING NOT n > 1",
        "SELECT id FROM people WHERE id < 0 GROUP BY ROLLUP (id) HAVING count(*) >= 0",
        "WITH a AS (SELECT id FROM people), b AS (TABLE a) SELECT 1",
    ],
)
def test_shapes_that_are_easy_to_get_wrong(shop, sql):
    assert_local_answer(shop, sql, shop.run(sql))


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t AS {}",
        "CREATE MATERIALIZED VIEW t AS {}",
        "INSERT INTO t {}",
        "WITH s AS ({}) INSERT INTO t TABLE s",
        "MERGE INTO t USING ({}) s ON t.who = s.who WHEN NOT MATCHED THEN INSERT VALUES (s.who, s.n)",
    ],
)
def test_under_a_statement_that_writes(shop, statement):
    if "CREATE" not in statement:
        shop.run("CREATE TABLE t (who int, n bigint)")
    assert "GROUP BY" in only_scan(shop, statement.format(BUSY))["Remote SQL"]
    assert_local_answer(shop, BUSY, shop.run("TABLE t"))


def test_copy_and_refresh(shop):
    shop.run(f"CREATE MATERIALIZED VIEW m AS {BUSY} WITH NO DATA")
    for statement in f"COPY ({BUSY}) TO '/dev/null'", "REFRESH MATERIALIZED VIEW m":
        since = shop.remote("SELECT now64(6)")
        shop.run(statement)
        shop.remote("SYSTEM FLUSH LOGS")
        tables = f"SELECT length(tables) FROM system.query_log WHERE event_time_microseconds > '{since}' AND type = 2"
        assert shop.remote(f"{tables} AND query LIKE '%toTypeName(`%' AND query NOT LIKE '%query_log%'") == "2"


def test_a_row_that_is_updated_meanwhile_is_checked_again(shop):
    shop.run("CREATE TABLE t AS SELECT id, 0 AS n FROM local.people")
    other = shop.another()
    other.run("BEGIN; UPDATE t SET n = 100")
    update = f"UPDATE t SET n = t.n + s.n FROM ({BUSY}) s WHERE s.who = t.id AND t.id IN (SELECT who FROM ({BUSY}) b)"
    with ThreadPoolExecutor() as pool:
        done = pool.submit(shop.run, update)
        wait_until(lambda: other.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        other.run("COMMIT")
        done.result()
    assert_local_answer(shop, BUSY, shop.run("SELECT id, n - 100 FROM t WHERE n > 100"))


def test_a_cursor_scrolls_and_a_plan_takes_new_values(shop):
    rows = shop.run(f"{BUSY} ORDER BY 1")
    shop.run(f"BEGIN; DECLARE c SCROLL CURSOR FOR {BUSY} ORDER BY 1; MOVE ALL c")
    assert shop.run("FETCH BACKWARD ALL c") == rows[::-1]
    sql = "SELECT id FROM people p WHERE (SELECT count(*) FROM orders WHERE who = p.id AND day < {}) >= {} ORDER BY 1"
    shop.run(f"SET plan_cache_mode = force_generic_plan; PREPARE p AS {sql.format('$1', '$2')}")
    for values in ("'2024-01-09'", 2), ("current_date", 7), ("NULL", 0):
        assert_local_answer(shop, sql.format(*values), shop.sent_whole("EXECUTE p({}, {})".format(*values)))


def test_a_plan_follows_its_tables_and_views(shop):
    shop.run(f"CREATE VIEW busy AS {BUSY}; PREPARE p AS SELECT max(n) FROM busy WHERE who IN (SELECT id FROM regions)")
    assert shop.sent_whole("EXECUTE p") == [(7,)]
    shop.run("CREATE OR REPLACE VIEW busy AS SELECT id AS who, 5::bigint AS n FROM orders")
    assert shop.sent_whole("EXECUTE p") == [(5,)]
    shop.run("ALTER FOREIGN TABLE regions OPTIONS (SET table_name 'gone')")
    assert shop.error("EXECUTE p").pgcode == "42P01"


def test_it_sees_the_rows_that_wait_for_the_commit(shop):
    shop.run("BEGIN; INSERT INTO regions VALUES (11, 'west')")
    assert shop.sent_whole("SELECT max(id) FROM people p WHERE EXISTS (SELECT FROM regions WHERE id = p.id)") == [(11,)]


@pytest.mark.parametrize(
    "sql, outcome",
    [
        ("SELECT (SELECT id FROM regions) FROM people", "21000"),
        ("SELECT id FROM people p WHERE (SELECT n FROM orders WHERE who = p.id) > 3", "21000"),
        ("SELECT count(*) FROM people p WHERE id = 2 AND (SELECT n FROM orders WHERE who = p.id) IS NULL", [(1,)]),
        ("SELECT sum(CASE WHEN id < 0 THEN (SELECT id FROM regions) ELSE 1 END) FROM people", [(12,)]),
        ("SELECT count(*) FROM (SELECT DISTINCT 6 / n AS q FROM orders) s WHERE q = 6", "22012"),
        ("SELECT count(*) FROM (SELECT who, 1 / 0, 6 / min(n) FROM orders GROUP BY 1) s", [(6,)]),
        ("SELECT sum(6 / n) OVER (ORDER BY id DESC) FROM orders ORDER BY id LIMIT 1 OFFSET 1", "22012"),
    ],
)
def test_errors_are_those_of_postgresql(shop, sql, outcome):
    assert (shop.error(sql).pgcode if isinstance(outcome, str) else shop.run(sql)) == outcome


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM (SELECT id, n FROM orders ORDER BY price, id LIMIT 30) s WHERE n > 1 LIMIT 9",
        "SELECT array_agg(id) FROM (SELECT id FROM orders WHERE who IN (SELECT id FROM regions) ORDER BY day, id) s",
        "SELECT row_number() OVER (), id FROM (SELECT id FROM orders ORDER BY price, id) s",
        "SELECT 'o', count(*) FROM orders UNION ALL SELECT 'r', count(*) FROM regions UNION ALL SELECT 'a', 0",
        "(SELECT id FROM people ORDER BY 1 DESC) UNION ALL (SELECT id FROM regions ORDER BY 1)",
    ],
)
def test_an_order_that_postgresql_keeps_is_kept(shop, sql):
    assert digits(shop.run(sql)) == local_answer(shop, sql)


def test_a_cte_that_could_differ_each_time_is_read_once(shop):
    sql = "WITH s AS (SELECT id FROM orders ORDER BY n LIMIT 3) SELECT count(*) FROM s JOIN s b USING (id)"
    assert "used twice" in only_scan(shop, sql)["Not Sent"][0]
    assert shop.value(sql) == 3


def test_ctes_that_double_at_each_step_are_refused_quickly(shop):
    steps = "".join(f", s{i + 1} AS (SELECT id FROM s{i} JOIN s{i} b USING (id))" for i in range(40))
    assert shop.value(f"WITH s0 AS (SELECT id FROM regions){steps} SELECT count(*) FROM s40") == 3


def test_exists_does_not_pair_two_large_tables(db):
    db.table("t", "id Int32")
    db.remote("INSERT INTO t SELECT number FROM numbers(200000)")
    assert db.value("SELECT count(*) FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.id <> a.id)") == 200000


def test_a_nested_is_unnested_by_the_members_that_are_used(db):
    for name, flatten in ("flat", "1"), ("whole", "0"):
        db.remote(
            f"CREATE TABLE {name} (n Nested(k Int32, big String)) ENGINE = MergeTree ORDER BY ()",
            flatten_nested=flatten,
        )
        db.remote(
            f"INSERT INTO {name} VALUES "
            + ("([1, 2], ['a', 'b']), ([], [])" if name == "flat" else "([(1, 'a'), (2, 'b')]), ([])")
        )
    db.import_all()
    for name in "flat", "whole":
        sql = f"SELECT sum(k), count(*) FROM {name} LEFT JOIN unnest(n) ON true"
        assert db.sent_whole(sql) == [(3, 3)]
        assert "`big`" not in db.plan(sql)["Remote SQL"]
        assert db.sent_whole(f"SELECT e.big FROM {name}, unnest(n) e WHERE k = 2") == [("b",)]


def test_the_smaller_side_is_built_and_conditions_reach_the_tables(shop):
    either = " OR ".join(f"who = p.id AND region = r.id AND p.name = '{name}'" for name in ("p1", "p2"))
    sql = only_scan(shop, f"SELECT count(*) FROM regions r, orders, people p WHERE {either}")["Remote SQL"]
    assert re.findall(r"`\.`(\w+)`", sql) == ["orders", "regions", "people"] and "CROSS" not in sql
    sql = only_scan(shop, f"SELECT name FROM people JOIN ({BUSY}) s ON who = id WHERE id = 5")["Remote SQL"]
    assert "(`who` = 5)" in sql


def test_explain_tells_a_session_that_did_not_preload(shop):
    explain = f"EXPLAIN {WHOLE[0]};"
    assert shop.postgres.psql(2 * explain, "test").count("session_preload_libraries") == 3
    assert shop.postgres.psql(f"{WHOLE[0]} ORDER BY 1", "test") == "0\n4\n8"
    shop.run("ALTER DATABASE test SET session_preload_libraries = chc_fdw")
    assert re.fullmatch(r"Foreign Scan .*\n *Tables: .*", shop.postgres.psql(explain, "test"))


def test_other_extensions_see_the_statement(shop):
    shop.postgres.psql(
        f"""LOAD 'auto_explain'; LOAD 'chc_fdw'; SET auto_explain.log_min_duration = 0;
            SET auto_explain.log_verbose = on; {BUSY}""",
        "test",
    )
    assert re.search(r"Remote SQL: .*`orders`.*`people`", shop.postgres.log.read_text(errors="replace")[-3000:])
    shop.run("CREATE EXTENSION pg_stat_statements; SET pg_stat_statements.track = 'top'; SET compute_query_id = on")
    shop.run("SET pg_stat_statements.track_planning = on; SELECT pg_stat_statements_reset()")
    rows = len(shop.run(BUSY) + shop.run(BUSY.replace("> 0", "> 1")))
    assert shop.run("SELECT plans, calls, rows FROM pg_stat_statements WHERE query LIKE 'SELECT who%'") == [
        (2, 2, rows)
    ]


def test_a_parallel_unsafe_function_in_a_part_keeps_the_statement_serial(shop):
    shop.run(
        """CREATE FUNCTION unsafe() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN set_config('a.b', '1', true);
           END $$; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0"""
    )
    sql = "SELECT (SELECT count(*) FROM local.orders), (SELECT count(*) OVER () FROM regions WHERE id = {})"
    assert "Gather" in str(shop.plan(sql.format(1)))
    assert shop.run(sql.format("unsafe()")) == [(40, 1)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n, count(*) FROM {} GROUP BY ROLLUP (n) HAVING n IS NULL",
        "SELECT n, who FROM {} GROUP BY GROUPING SETS (n, who) HAVING who IS NULL",
        "SELECT * FROM (SELECT n + 1 AS m, grouping(n + 1) FROM {} GROUP BY CUBE (1, who)) s WHERE m IS NULL",
        "SELECT n, x FROM (SELECT n, 'x' AS x FROM {}) s GROUP BY GROUPING SETS (n, x) HAVING x = 'x'",
    ],
)
def test_grouping_sets_that_are_planned_again_keep_their_nulls(shop, sql):
    sql = sql.format("orders WHERE (' ' || id)::int > 0")
    assert_local_answer(shop, sql, shop.run(sql))
    assert "Planned Again" in shop.scans(sql, "ANALYZE")[0]
