"""A value is stored only if it reads back equal. Anything else is an error that names the column and the value."""
import itertools
import json
import random
import re

import pytest
from nested_types import parse, random_object

RANGE, TIME, LENGTH, SYNTAX, KIND = "22003", "22008", "22001", "22P02", "42804"
INTEGERS = [(f"{u}Int{bits}", bits, not u) for bits in (8, 16, 32, 64, 128, 256) for u in ("", "U")]
NINES = "9" * 76

# The remote type, the declared type, the values that fit, and those that do not with their SQLSTATE.
CASES = [
    ("UInt8", "smallint", "0|255", {"-1": RANGE, "256": RANGE}),
    ("Int16", "bigint", "-32768|32767", {"-32769": RANGE, "32768": RANGE}),
    ("UInt64", "bigint", "0|9223372036854775807", {"-1": RANGE}),
    ("Int128", "bigint", "-9223372036854775808|0", {}),
    ("UInt256", "int", "7", {"-7": RANGE}),
    ("Bool", "int", "0|1", {"2": RANGE, "-1": RANGE}),
    ("Int8", "boolean", "true|false", {}),
    ("UInt128", "boolean", "true", {}),
    ("Int32", "numeric", "1.000|-0|20000", {"1.5": RANGE, "NaN": RANGE, "Infinity": RANGE, "1e100": RANGE}),
    ("Decimal(5, 2)", "numeric", "999.99|-999.99|0.01|1.500", {"1000": RANGE, "-1000": RANGE, "0.001": RANGE}),
    ("Decimal(5, 2)", "int", "999|-3", {"1000": RANGE}),
    ("Decimal(18, 0)", "bigint", "-999999999999999999", {"1000000000000000000": RANGE}),
    ("Decimal(38, 37)", "numeric", "9." + "9" * 37 + "|1e-37", {"10": RANGE, "1e-38": RANGE}),
    ("Decimal(76, 1)", "numeric", f"{NINES[1:]}.9|-{NINES[1:]}.9", {"1e75": RANGE, f"0.{NINES}{NINES}": RANGE}),
    ("Decimal(38, 20)", "float8", "0.1|-2.5|1e15", {"0.30000000000000004": RANGE, "NaN": RANGE, "1e300": RANGE}),
    ("Int64", "float4", "16777216|-1", {"0.5": RANGE, "1e30": RANGE}),
    ("Float32", "float8", "0.5|NaN|-Infinity|-0", {"0.1": RANGE, "1e300": RANGE}),
    ("Float64", "float4", "0.1|NaN", {}),
    ("BFloat16", "float4", "1.5|NaN|Infinity", {"1.001": RANGE}),
    ("Float64", "bigint", "9007199254740992|-1|0", {"9007199254740993": RANGE}),
    ("Float32", "numeric", "0.1|0|NaN|-Infinity|-16777216", {"16777217": RANGE, "1e39": RANGE, "1e-50": RANGE}),
    ("Float64", "numeric", "0.30000000000000004|1e300|-1e-300", {"0.1234567890123456789": RANGE, "1e400": RANGE}),
    ("String", "text", "|é\t\\'|" + "x" * 127 + "|" + "y" * 128 + "|" + "z" * 70000, {}),
    ("String", "bytea", "\\x00ff|\\x", {}),
    ("String", "char(3)", "a|abc|", {}),
    ("String", "jsonb", '{"a": null}|[1.10]|null', {}),
    ("LowCardinality(Nullable(String))", "inet", "10.0.0.0/8|::1", {}),
    ("FixedString(2)", "text", "|a|é", {"abc": LENGTH, "aé": LENGTH}),
    ("FixedString(2)", "bytea", "\\x0100", {"\\x01": LENGTH, "\\x010203": LENGTH}),
    ("Enum8('b' = -1, 'a' = 5, '' = 7)", "text", "a|b|", {"A": SYNTAX, "5": SYNTAX}),
    ("Enum16('ok' = 300)", "mood", "ok", {"sad": SYNTAX}),
    ("Int32", "text", "12|-5", {"x": SYNTAX, "1.5": RANGE, "2147483648": RANGE, "": SYNTAX}),
    ("UUID", "varchar(40)", "00000000-0000-0001-0000-000000000002", {"1234": SYNTAX}),
    ("IPv4", "inet", "0.0.0.0|10.1.2.3", {"::1": RANGE, "10.0.0.0/8": RANGE}),
    ("IPv6", "cidr", "::1|::ffff:1.2.3.4", {"1.2.3.4/32": RANGE, "2001:db8::/32": RANGE}),
    ("Date", "date", "1970-01-01|2149-06-06", {"1969-12-31": TIME, "2149-06-07": TIME, "infinity": TIME}),
    ("Date32", "date", "1900-01-01|2299-12-31", {"1899-12-31": TIME, "2300-01-01": TIME, "-infinity": TIME}),
    ("Date32", "timestamp", "1950-01-01", {"1950-01-01 00:00:01": TIME}),
    (
        "DateTime('Asia/Tokyo')",
        "timestamp",
        "1970-01-01|2106-02-07 06:28:15",
        {"1969-12-31 23:59:59": TIME, "2106-02-07 06:28:16": TIME, "2000-01-01 00:00:00.5": TIME, "infinity": TIME},
    ),
    (
        "DateTime64(3)",
        "timestamp",
        "0001-01-01|9999-12-31 23:59:59.999|1969-12-31 23:59:59.5",
        {"10000-01-01 00:00:00": TIME, "1960-01-01 00:00:00.0005": TIME, "-infinity": TIME},
    ),
    ("DateTime64(9)", "timestamptz", "1700-01-01|2262-01-01 00:00:00.000001", {"2263-01-01": TIME}),
    ("Time", "interval", "999:59:59|-999:59:59|1 day", {"1000:00:00": TIME, "00:00:00.5": TIME, "1 mon": TIME}),
    ("Time64(3)", "time", "24:00:00|00:00:00.001", {"00:00:00.0001": TIME}),
    ("IntervalMinute", "interval", "-2 hours", {"00:00:01": TIME}),
    ("IntervalNanosecond", "interval", "00:00:00.000001", {"200000 days": TIME}),
    ("IntervalWeek", "interval", "14 days|2100000000 days", {"1 day": TIME, "1 mon": TIME}),
    ("IntervalQuarter", "interval", "1 year", {"1 mon": TIME, "90 days": TIME}),
    ("Array(UInt8)", "int[]", "{}|{1,255}", {"{1,256}": RANGE}),
    ("Array(Array(Nullable(Int32)))", "int[]", "{}|{{1,NULL},{3,4}}", {}),
    ("Array(Array(Float32))", "real[]", "{{1,2},{3,4}}", {}),
    ("Array(LowCardinality(Nullable(UUID)))", "uuid[]", "{}|{NULL,00000000-0000-0001-0000-000000000002}", {}),
    ("Polygon", "jsonb", "[[[1, 2], [3, 4.5]], []]", {"[[1]]": KIND}),
    ("Map(Date, Time64(1))", "jsonb", '{"2026-02-28": "-100:02:03.5"}', {'{"2026-02-29": "01:00"}': SYNTAX}),
    ("Array(DateTime64(9))", "jsonb", '["1969-12-31T23:59:59.123456789Z"]', {'["2026-07-01T25:00"]': SYNTAX}),
    ("Array(Float32)", "jsonb", '[0.1, "NaN", "-Infinity", 1e30]', {"[0.123456789]": RANGE, '["1"]': KIND}),
    ("Tuple(IntervalHour, Tuple())", "jsonb", "[5, []]", {}),
    ("Variant(Date, String, UInt8, Float64)", "jsonb", '"2020-01-01"|255|256|0.5', {"true": KIND}),
    ("Variant(Array(Int8), Array(String), Map(String, Int8))", "jsonb", '[1]|["a"]|{"a": 1}|[]', {'[1, "a"]': KIND}),
    ("Variant(Date, DateTime64(3))", "jsonb", '"2020-01-01"|"2020-01-01T00:00:00.000Z"', {}),
    ("Variant(JSON, Map(String, Nullable(Int8)))", "jsonb", '{"a": null}|{"a": "b"}', {}),
    ("Decimal(9, 2)", "varchar(4)", "1.50", {"10.5": LENGTH}),
    ("Geometry", "jsonb", "[1, 2]|[[1, 2], [3, 4]]|[[[[1, 2]]]]", {}),
    ("Dynamic", "jsonb", f'1|"a"|[1, "a", null]|{{"a": [{{"b": 1}}]}}|{NINES}|-0.{NINES}|1e300', {NINES * 2: RANGE}),
    ("JSON", "jsonb", '{}|{"d": "2020-01-01 00:00:00", "n": 18446744073709551616}|{"": {"": 1}}', {"[1]": KIND}),
    ("JSON", "jsonb", '{"a": [9007199254740993, 0.5], "b": [true, 1], "c": [[1], []], "d": [{}, null]}', {}),
    ("JSON", "jsonb", '{"a": [-1, 18446744073709551615], "b": [[], 1], "c": [[[[[[1]]]]]], "d": [[1], null]}', {}),
    ("JSON(a.b UInt8)", "jsonb", '{"a": {"b": 1, "c": 300}}', {'{"a": {"b": 300}}': RANGE}),
    ("Nullable(JSON)", "text", '{"a": 1}', {'{"a"': SYNTAX}),
]
for name, bits, is_signed in INTEGERS:
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)
    CASES.append((name, "numeric", f"{low}|{high}|0", {str(low - 1): RANGE, str(high + 1): RANGE}))


def test_values_read_back_equal_or_are_refused(db):
    db.run("CREATE TYPE mood AS ENUM ('ok', 'sad')")
    for remote, declared, fitting, unfit in CASES:
        db.table("t", f"id Int32, v {remote}", f"id int, v {declared}", "Memory")
        values = fitting.split("|")
        db.run("".join(f"INSERT INTO t VALUES ({i + 1}, %s);" for i in range(len(values))), *values)
        for value, sqlstate in unfit.items():
            error = db.error("INSERT INTO t VALUES (0, %s), (0, %s)", values[0], value)
            assert error.pgcode == sqlstate and 'column "v" of foreign table "t"' in error.pgerror, (remote, value)
            if "[" not in declared + value and "{" not in value:
                assert db.value(f"SELECT left(concat(%s::{declared}), 9)", value) in error.pgerror, (remote, value)
        same = f"SELECT v = (%s)[id]::{declared} FROM (TABLE t OFFSET 0) t"
        assert db.run(same, values) == [(True,)] * len(values), (remote, declared)


def test_an_update_stores_what_an_insert_does(db, embedded):
    """With no more than the privileges on the table, unless only a table function can give the value."""
    db.run("CREATE TYPE mood AS ENUM ('ok', 'sad')")
    for remote, declared, fitting, _ in CASES:
        needs_more = re.search(r"\bTime|Interval|Variant|Geometry|Dynamic|JSON", remote)
        db.log_in_as("app" if needs_more else "writer")
        db.table("t", f"id Int32, v {remote}", f"id int, v {declared}", "Memory")
        for i, value in enumerate(fitting.split("|")):
            db.run("INSERT INTO t VALUES (%s, %s); INSERT INTO t (id) VALUES (%s)", i, value, -1 - i)
            db.run("UPDATE t SET v = %s WHERE id = %s", value, -1 - i)
        form = "hex(formatRow('RowBinary', v))"
        if re.search("JSON|Dynamic", remote):  # an object's paths come in an order that changes from query to query
            form = f"arraySort(extractAll({form}, '..')), toJSONString(v)"
        stored = f"SELECT {form} FROM t WHERE id {{}} 0 ORDER BY abs(id)"
        assert db.remote(stored.format("<")) == db.remote(stored.format(">=")), (remote, declared)


def test_clickhouse_prints_what_was_written(db):
    columns = {
        "UUID": "00112233-4455-6677-8899-aabbccddeeff",
        "IPv4": "1.2.3.4",
        "IPv6": "2001:db8::1",
        "Date32": "1950-03-04",
        "DateTime64(9, 'UTC')": "2026-07-01 03:00:00.000001000",
        "Time64(2)": "-100:02:03.25",
        "Decimal(50, 3)": "-12345678901234567890123456789.001",
        "BFloat16": "-1.5",
        "SimpleAggregateFunction(max, UInt64)": "18446744073709551615",
        "LowCardinality(FixedString(2))": "ab",
        "Point": "(1.5,-2)",
    }
    db.table("t", ", ".join(f"c{i} {remote}" for i, remote in enumerate(columns)))
    db.run("SET timezone = 'UTC'")
    db.run(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(columns))})", *columns.values())
    assert db.stored("*").split("\t") == list(columns.values())


def test_errors_name_the_field(db):
    db.table("t", "v Array(Tuple(a Int8, b Tuple(c Date)))")
    error = db.error("""INSERT INTO t VALUES (ARRAY[(1, ROW('1960-01-01'))]::t_v_type[])""")
    assert 'The value 1960-01-01 in field "b.c" does not fit in ClickHouse type Date.' in error.pgerror
    assert db.error("INSERT INTO t VALUES (ARRAY[NULL]::t_v_type[])").pgcode == "23502"


@pytest.mark.parametrize("remote", ["Int8", "Array(Int8)", "LowCardinality(String)", "JSON", "Tuple(Int8)"])
def test_null_is_not_stored_as_a_default(db, remote):
    db.table("t", f"v {remote}")
    db.run("ALTER FOREIGN TABLE t ALTER v DROP NOT NULL")
    error = db.error("INSERT INTO t VALUES (NULL)")
    assert error.pgcode == "23502" and '"v"' in error.pgerror and remote in error.pgerror


def test_declared_precision_lets_postgresql_round(db):
    db.table("t", "v DateTime('UTC')")
    assert "timestamp(0) with time zone" in db.error("INSERT INTO t VALUES ('2026-01-01 00:00:00.7Z')").pgerror
    db.run("ALTER FOREIGN TABLE t ALTER v TYPE timestamptz(0); INSERT INTO t VALUES ('2026-01-01 00:00:00.7Z')")
    assert db.stored("v") == "2026-01-01 00:00:01"


def test_other_spellings_work_like_the_clean_form(db):
    db.table("t", "u UUID, n Int8, a Array(DateTime('UTC'))", "u text, n text, a jsonb")
    times = ["2026-7-1 3:00", " 2026-07-01t05:00:00+02 ", "2026-06-30 23:30:00.0 -0330", "2026-07-01T03:00:00z"]
    db.run("INSERT INTO t VALUES (' 00112233-4455-6677-8899-AABBCCDDEEFF ', ' +007', %s)", json.dumps(times))
    assert db.stored("u, n, arrayDistinct(a)") == "00112233-4455-6677-8899-aabbccddeeff\t7\t['2026-07-01 03:00:00']"


@pytest.mark.parametrize("encoding", ["LATIN1"])
def test_text_is_sent_in_utf8(db):
    db.table("t", "`é` String, e Enum8('ü' = 1), j JSON(`ö` String), m Map(String, String)")
    row = ("é", "ü", {"ö": "ß", "à": "ï"}, {"ñ": "ç"})
    db.run("INSERT INTO t VALUES (%s, %s, %s, %s)", *row[:2], *map(json.dumps, row[2:]))
    assert db.stored("`é`, e, j.`ö`, j.`à`::String, m") == "é\tü\tß\tï\t{'ñ':'ç'}"
    assert db.run("TABLE t") == [row]


def test_toasted_values_and_large_dictionaries(db):
    db.table("t", "id Int32, s LowCardinality(String), a Array(LowCardinality(String)), n Decimal(76, 0)")
    db.run(
        """CREATE TABLE rows (LIKE t);
           INSERT INTO rows SELECT i, repeat(md5(i::text), i % 3 * 2000), '{}', 0 FROM generate_series(1, 300) i;
           INSERT INTO rows SELECT 0, '', array_agg(i::text), 0 FROM generate_series(1, 70000) i;
           INSERT INTO t TABLE rows"""
    )
    assert db.run("(TABLE t EXCEPT ALL TABLE rows) UNION ALL (TABLE rows EXCEPT ALL TABLE t)") == []


@pytest.mark.parametrize("remote", ["JSON", "JSON(max_dynamic_paths = 3, max_dynamic_types = 1)", "Dynamic"])
def test_random_documents_come_back(db, remote):
    rng = random.Random(2)
    documents = [random_object(rng, 3) for _ in range(600)] + [{str(key): key for key in range(3000)}]
    db.table("t", f"id Int32, v {remote}", engine="MergeTree ORDER BY id")
    db.run("BEGIN")
    for first, end in itertools.pairwise([*range(100), 103, 110, len(documents)]):
        rows = "SELECT %s + i, v FROM jsonb_array_elements(%s) WITH ORDINALITY e (v, i)"
        db.run(f"INSERT INTO t {rows}", first, json.dumps(documents[first:end]))
    db.run("COMMIT")
    assert [v for (v,) in db.run("SELECT v FROM t ORDER BY id")] == documents
    printed = db.remote(
        "SELECT v FROM t ORDER BY id FORMAT JSONCompactEachRow", output_format_json_quote_64bit_integers="0"
    )
    assert [json.loads(line)[0] for line in printed.split("\n")] == documents


@pytest.mark.parametrize("remote", ["JSON", "JSON(max_dynamic_paths = 10, t Int8, SKIP s.k, SKIP REGEXP '^x\\\\d')"])
def test_documents_are_stored_as_clickhouse_would_parse_them(db, remote):
    document = """{"a": [{"b": 1}], "e": [], "f": [1, 2.5], "g": 1.0, "m": [1, "a"], "n": null, "o": {},
                   "s": {"k": {"z": 1}, "kk": 2}, "x1": 1, "u": 18446744073709551615, "w": [[1], [2]],
                   "geo": [[1, 2], [1.5, 2]], "p": [[], [1]], "q": [1, 18446744073709551615], "r": [[1, "a"], [2]]}"""
    db.table("t", f"id Int32, v {remote}")
    db.run("INSERT INTO t VALUES (1, %s)", document)
    db.remote(f"INSERT INTO t FORMAT JSONCompactEachRow [2, {document}]")
    ours, theirs = db.remote("SELECT v, JSONAllPathsWithTypes(v), v.a[].b FROM t ORDER BY id").split("\n")
    assert ours == theirs and ours.endswith("[1]")


def test_limits_of_documents(db):
    db.table("t", "v JSON")
    deepest = '{"a": [' * 100 + "1" + "]}" * 100
    db.run("INSERT INTO t VALUES (%s)", deepest)
    assert parse(db.value("SELECT v::text FROM t")) == parse(deepest)
    assert db.error("INSERT INTO t VALUES (%s)", f'{{"a": [{deepest}]}}').pgcode == "54000"
    assert db.error("INSERT INTO t VALUES (%s)", json.dumps({"a": [{i: 1} for i in range(20000)]})).pgcode == "54000"
    several = {key: [{i: 1} for i in range(3000)] for key in "abcdefghijkl"}
    assert db.error("INSERT INTO t VALUES (%s)", json.dumps(several)).pgcode == "54000"
    assert 'in field "a.b"' in db.error("""INSERT INTO t VALUES ('{"a.b": 1, "a": {"b": 2}}')""").pgerror


@pytest.mark.parametrize(
    "remote, declared, sqlstate",
    [
        ("v Int32", "v date", "42804"),
        ("v Tuple(a Int8, b Int8)", "v part", "42804"),
        ("v AggregateFunction(sum, Int8)", "v bigint", "0A000"),
        ("v QBit(Float32, 2)", "v real[]", "0A000"),
        ("w Int8", "v int", "42703"),
    ],
)
def test_columns_that_cannot_be_written(db, remote, declared, sqlstate):
    db.run("CREATE TYPE part AS (a int)")
    db.table("t", remote, declared)
    error = db.error("INSERT INTO t VALUES (NULL)")
    assert error.pgcode == sqlstate and 'column "v" of foreign table "t"' in error.pgerror
