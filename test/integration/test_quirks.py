"""Places where ClickHouse's optimizer or functions would give another answer, if the SQL were written plainly."""
from decimal import Decimal

import pytest

NAN = "SELECT arrayJoin([1, nan, 1]) AS x"
DAYS = "SELECT toDate(arrayJoin(['2020-01-01', '2024-01-01', '2149-06-06'])) AS x"
NO_KEY = "ENGINE = MergeTree ORDER BY tuple()"


@pytest.mark.parametrize(
    "table, rows, sql, expected",
    [
        (
            "ENGINE = MergeTree ORDER BY x SETTINGS allow_nullable_key = 1",
            "SELECT CAST(arrayJoin(['z', 'a', 'y']), 'Nullable(Enum8(''z'' = 1, ''a'' = 2, ''y'' = 3))') AS x",
            "SELECT count(*) FROM t WHERE x < 'b'",
            1,
        ),
        *(
            (layout, NAN, f"SELECT count(*) FROM t WHERE {condition}", 1)
            for layout in (NO_KEY, "ENGINE = MergeTree ORDER BY x", f"(x Float64, INDEX i x TYPE minmax) {NO_KEY}")
            for condition in ("x <> 1", "x NOT IN (1, 2)", "x IS DISTINCT FROM 1", "(x <= 5) IS NOT TRUE", "x > 1")
        ),
        (  # the filter that speeds up a top-k sort drops a late NaN
            NO_KEY,
            "SELECT number AS n, if(n = 999999, nan, -n / 2) AS x FROM numbers(1000000)",
            "SELECT n FROM t ORDER BY x DESC LIMIT 1",
            999999,
        ),
        (NO_KEY, "SELECT 0.1 + 0.2 AS x FROM numbers(48)", "SELECT sum(x) FROM t", 14.400000000000013),
        (NO_KEY, "SELECT true AS x", "SELECT count(*) FROM t WHERE x::int::text = '1'", 1),
        (NO_KEY, DAYS, "SELECT count(*) FROM t WHERE extract(year FROM x) <= 2149", 3),
        (
            NO_KEY,
            DAYS,
            "SELECT extract(year FROM x) FROM t GROUP BY 1 HAVING extract(year FROM x) = 2020 OR count(*) > 1",
            2020,
        ),
        (
            "ENGINE = MergeTree ORDER BY toStartOfDay(x)",
            f"{DAYS} LIMIT 2",
            "SELECT count(*) FROM t WHERE x < '2110-01-01'",
            2,
        ),
        (
            "ENGINE = MergeTree PARTITION BY toDate(x) ORDER BY toStartOfHour(x)",
            "SELECT toDateTime64('2024-01-01', 3) AS x",
            "SELECT count(*) FROM t WHERE x BETWEEN '1900-01-01' AND '9999-12-31'",
            1,
        ),
        (NO_KEY, "SELECT toDate32('2299-12-31') AS x", "SELECT max(extract(doy FROM x)) FROM t", 365),
        (NO_KEY, "SELECT map(toLowCardinality(''), 1) AS x", "SELECT count(*) FROM t WHERE x ? ''", 1),
        (
            NO_KEY,
            "SELECT CAST([''], 'Array(LowCardinality(String))') AS x",
            "SELECT count(*) FROM t WHERE '' = ANY (x)",
            1,
        ),
    ],
)
def test_the_answer_is_postgresqls(db, table, rows, sql, expected):
    db.remote(f"CREATE TABLE t {table} AS {rows}")
    db.remote("OPTIMIZE TABLE t FINAL")
    db.import_all()
    db.run("SET chc_fdw.settings = 'optimize_empty_string_comparisons = 0'")
    assert db.sent_whole(sql) == [(expected,)]


@pytest.fixture
def t(db):
    db.remote(
        """CREATE TABLE t ENGINE = MergeTree ORDER BY id
           AS SELECT toInt32(number) AS id, toInt32(id % 3) AS v FROM numbers(8)"""
    )
    db.remote("CREATE VIEW shown AS SELECT * FROM t WHERE id IN (SELECT id FROM t WHERE v <> 0)")
    db.remote("CREATE VIEW whole AS SELECT * FROM t")
    db.import_all()
    return db


@pytest.mark.parametrize(
    "sql, count",
    [
        ("SELECT * FROM shown WHERE 10 / v > 1", 5),
        ("SELECT * FROM shown WHERE 1 / CASE id WHEN 3 THEN 0 ELSE 1 END = 0", 0),
        ("SELECT 1 FROM t a JOIN t b ON 10 / a.v = b.id WHERE a.v <> 0", 2),
        ("SELECT v FROM t WHERE v <> 0 GROUP BY v HAVING 10 / v > count(*)", 2),
        ("SELECT id FROM t WHERE ascii(v::text) > 48 AND replace(v::text, '0', 'x')::bigint > 1", 2),
        ("SELECT id FROM t WHERE ascii(v::text) > 48 ORDER BY replace(v::text, '0', 'x')::bigint", 5),
        ("SELECT id FROM whole WHERE ascii(v::text) > 48 AND v + v + v + 10 / v > 14", 0),
        ("SELECT v, 10 / v FROM t WHERE v * id > 0 GROUP BY 1, 2", 2),
        ("SELECT max(10 / v) FROM t WHERE v * id > 0 GROUP BY v", 2),
    ],
)
def test_a_row_that_is_filtered_out_raises_no_error(t, sql, count):
    assert len(t.run(sql)) == count


def test_a_condition_that_always_holds_can_still_fail(t):
    assert t.error("SELECT id FROM t WHERE 1 / v IS NOT NULL").pgcode == "22012"


def test_right_by_the_smallest_count(t):
    expected = t.value("SELECT right('7', -2147483648)")
    assert t.value("SELECT max(right(id::text, -2147483641 - id)) FROM t") == expected


def test_an_aggregate_keeps_a_constant_that_clickhouse_has_no_form_for(t):
    sql = """SELECT max('infinity'::date)::text, count(DISTINCT 'NaN'::numeric), min(interval '36h')::text, max(1e100)
             FROM t"""
    assert t.run(sql) == [("infinity", 1, "36:00:00", Decimal("1e100"))]


def test_checks_grow_no_faster_than_their_expression(t):
    def size(arms):
        condition = " OR ".join(f"(id = {i} AND v + {i} > 5)" for i in range(arms))
        return len(t.scans(f"SELECT id FROM t WHERE {condition}")[0]["Remote SQL"])

    assert size(10) < size(40) < 5 * size(10)


def test_a_compiled_extreme_of_times_before_1970(db):
    db.view(
        "t",
        "k bigint, x timestamp",
        "SELECT toInt64(number % 2) AS k, toDateTime64(k + number - 4, 3) AS x FROM numbers(9)",
    )
    db.run("SET chc_fdw.settings = 'min_count_to_compile_aggregate_expression 0'")
    rows = db.sent_whole("SELECT min(x)::text, max(x)::text FROM t GROUP BY k ORDER BY k")
    assert rows[0] == ("1969-12-31 23:59:56", "1970-01-01 00:00:04")


def test_a_range_over_a_low_cardinality_key(db):
    db.table("t", "x LowCardinality(Int32)")
    db.remote("INSERT INTO t VALUES (0), (1), (4)")
    assert db.sent_whole("SELECT count(*) OVER (ORDER BY x RANGE 1 PRECEDING) FROM t ORDER BY x") == [(1,), (2,), (1,)]


@pytest.mark.parametrize("json", ["JSON", "JSON(max_dynamic_paths = 0, max_dynamic_types = 0)"])
def test_no_setting_spells_a_boolean_in_json(db, json):
    db.table("t", f"j {json}")
    db.remote("""INSERT INTO t VALUES ('{"a": true}'), ('{"a": false}'), ('{"a": "yes"}'), ('{}')""")
    db.run("SET chc_fdw.settings = 'bool_true_representation yes, bool_false_representation no'")
    assert db.sent_whole("SELECT j->>'a' FROM t GROUP BY 1 ORDER BY 1") == [("false",), ("true",), ("yes",), (None,)]
    assert db.sent_whole("""SELECT count(*) FROM t WHERE j @> '{"a": false}'""") == [(1,)]


def test_a_member_of_json_where_tuples_take_the_names_of_columns(db):
    db.table("t", "id Int32, j JSON(n Int64)")
    db.remote("""INSERT INTO t VALUES (1, '{"n": 7}')""")
    db.run("SET chc_fdw.settings = 'enable_named_columns_in_function_tuple 1'")
    assert db.sent_whole("SELECT b.j->'n' FROM t a JOIN t b USING (id)") == [(7,)]
