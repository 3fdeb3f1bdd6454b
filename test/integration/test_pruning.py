"""Exact must not mean slow: a condition on a key still lets ClickHouse skip most of the table."""
import pytest

ROWS = 20000
AT = "toDateTime('2020-01-01', 'UTC') + number * 7200"

KEYS = {
    "toInt32(number)": ["k = 5", "k BETWEEN 5 AND 9", "k IN (1, 2, 3)", "k < 7.5", "k = 5::bigint", "k = (SELECT 5)"],
    "toUInt64(number)": ["k = 5", "k < 10 OR k > 19990", "k = ANY ('{1,2}'::int[])"],
    "toNullable(toInt32(number))": ["k = 5", "k IN (1, 2)", "k IS NULL", "k IN (1, 2) OR k > 19990"],
    "toDecimal64(number, 2) / 4": ["k = 1.25", "k < 1.255", "k IN (1, 1.5)"],
    "toFloat64(number)": ["k = 5", "k < 5"],
    "toString(number + 100000)": ["k = '100005'", "k LIKE '10001%'", "k IN ('100005', 'x')", "k < '10001'"],
    "toFixedString(toString(number + 100000), 8)": ["k = '100005'", "k IN ('100005', 'much too long')"],
    "CAST(if(number < 9, 'a', 'b'), 'Enum8(''b'' = 1, ''a'' = 2)')": ["k = 'a'", "k IN ('a', 'none')"],
    "reinterpretAsUUID(toUInt128(number))": ["k = '00000000-0000-0005-0000-000000000000'"],
    "toIPv4(number)": ["k = '0.0.0.5'", "k <<= '0.0.1.0/24'"],
    f"toDate({AT})": [
        "k = '2021-01-01'",
        "k >= timestamp '2024-07-01 12:00'",
        "k >= timestamptz '2024-07-01'",
        "k > now() - interval '1 day'",
        "k + 1 = '2021-01-01'",
        "date_trunc('month', k) = '2021-03-01'",
        "extract(year FROM k) = 2019",
    ],
    **dict.fromkeys(
        [AT, f"toDateTime64({AT}, 3, 'Asia/Tokyo')", f"toDateTime64({AT}, 9)"],
        [
            "k = '2021-01-01 01:00'",
            "k >= '2021-01-01' AND k < '2021-01-02 00:00:00.0005'",
            "k < date '2020-01-05'",
            "k IN ('2021-01-01 01:00', '2021-01-01 03:00')",
            "k::date = '2021-01-01'",
            "k::date IN ('2021-01-01', '2021-01-03')",
            "date_trunc('day', k) = '2021-01-01'",
            "date_bin('1 hour', k, '2000-01-01') < '2020-01-05'",
            "k AT TIME ZONE 'Asia/Kolkata' < '2020-01-05'",
            "k + interval '1 month' < '2020-02-05'",
            "extract(epoch FROM k) < 1578000000",
            "k < '2020-01-05' AND 1 / (extract(hour FROM k)::int + 1) = 0",
        ],
    ),
}


@pytest.mark.parametrize("layout", ["ORDER BY k", "PARTITION BY toYYYYMM(k) ORDER BY tuple()"])
def test_a_condition_on_a_key_prunes(db, layout):
    db.run("SET timezone = 'Europe/Berlin'")
    for key, conditions in KEYS.items():
        if "PARTITION" in layout and AT not in key:
            continue
        db.remote(
            f"""CREATE OR REPLACE TABLE t ENGINE = MergeTree {layout}
                SETTINGS index_granularity = 64, allow_nullable_key = 1
                AS SELECT {key} AS k, number AS v FROM numbers({ROWS})"""
        )
        db.run("DROP FOREIGN TABLE IF EXISTS t; DROP TABLE IF EXISTS copy")
        db.import_all()
        db.run("CREATE TABLE copy AS TABLE t")
        for condition in conditions:
            (scan,) = db.scans(f"SELECT v FROM t WHERE {condition}", "ANALYZE, VERBOSE")
            assert scan["Remote Rows Read"] < ROWS / 10, (key, scan["Remote SQL"])
            assert scan["Actual Rows"] == db.value(f"SELECT count(*) FROM copy WHERE {condition}"), (key, condition)


@pytest.mark.parametrize(
    "condition",
    ["tags @> '{5}'", "tags && '{5,6}'", "'5' = ANY (tags)", "m ->> 'k' IN ('5', '6')", """m @> '{"k": "5"}'"""],
)
def test_a_bloom_filter_prunes(db, condition):
    db.remote(
        f"""CREATE TABLE t (tags Array(String), m Map(String, String), INDEX a tags TYPE bloom_filter(0.001),
            INDEX b mapValues(m) TYPE bloom_filter(0.001)) ENGINE = MergeTree ORDER BY tuple()
            SETTINGS index_granularity = 64
            AS SELECT [toString(number)], map('k', toString(number)) FROM numbers({ROWS})"""
    )
    db.import_all()
    (scan,) = db.scans(f"SELECT * FROM t WHERE {condition}", "ANALYZE, VERBOSE")
    assert scan["Actual Rows"] > 0 and scan["Remote Rows Read"] < ROWS / 10, scan["Remote SQL"]


def test_the_bounds_of_a_key_are_known_without_reading_it(db):
    db.remote(f"CREATE TABLE t ENGINE = MergeTree ORDER BY k AS SELECT toInt64(number) AS k FROM numbers({ROWS})")
    db.import_all()
    assert db.scans("SELECT min(k), max(k), count(*) FROM t", "ANALYZE")[0]["Remote Rows Read"] < 10


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT j ->> 'kind' FROM t",
        "SELECT j -> 'user' -> 'id', (j #>> '{user,id}')::int FROM t",
        "SELECT id FROM t WHERE j ->> 'kind' = 'k1' AND j @> '{\"user\": {\"id\": 1}}'",
        "SELECT j ->> 'kind', sum((j -> 'user' ->> 'id')::int) FROM t GROUP BY 1",
        "SELECT a.j ->> 'kind' FROM t a JOIN t b ON b.id = (a.j -> 'user' -> 'id')::int",
        "SELECT max((p).small) FROM t",
    ],
)
def test_a_typed_path_or_a_field_is_read_alone(db, sql):
    db.remote(
        """CREATE TABLE t (id Int32, j JSON(kind String, user.id Int32, body String), p Tuple(small Int8, large String))
           ENGINE = MergeTree ORDER BY id SETTINGS min_bytes_for_wide_part = 0"""
    )
    db.remote(
        """INSERT INTO t WITH repeat('x', 5000) AS large SELECT number,
           concat('{"kind": "k', number % 3, '", "user": {"id": ', number, '}, "body": "', large, '"}'), (1, large)
           FROM numbers(1000)"""
    )
    db.import_all()
    (scan,) = db.scans(sql, "ANALYZE, VERBOSE")
    assert scan["Remote Bytes Read"] < 1000 * 500, scan["Remote SQL"]
    rows = db.run(sql)
    db.run("SET chc_fdw.pushdown = off")
    assert rows and sorted(rows) == sorted(db.run(sql))
