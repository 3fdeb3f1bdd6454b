"""Seeded random nested types and values, compared with ClickHouse's own JSON output and with PostgreSQL's parser."""
import datetime
import decimal
import json
import math
import random
import struct
import subprocess

import pytest

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

SCALARS = [
    *"Int8 UInt16 Int32 UInt64 Int128 Float32 Float64 Bool String UUID IPv4 Date32 DateTime64(3)".split(),
    "Decimal(20, 4)",
    "Enum8('a' = 1, 'b c' = 2)",
]
KEYS = ["String", "LowCardinality(String)", "Int8", "UUID"]
IN_DICTIONARY = ["String", "Nullable(String)"]
SETTINGS = {"enable_nullable_tuple_type": "1", "max_query_size": "10000000"}
AS_JSON = {
    "output_format_json_quote_64bit_integers": "0",
    "output_format_json_quote_denormals": "1",
    "output_format_json_map_as_array_of_tuples": "1",
    "date_time_output_format": "iso",
}
ROWS = 300
IMPORT = "IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public"


def random_type(rng, depth):
    """A scalar's name, or (family, arguments). A Tuple's arguments are pairs of a name or None and a type."""
    family = rng.choice(["Array", "Array", "Tuple", "Tuple", "Map", "Nullable", None] if depth > 0 else [None])
    if family is None:
        scalar = rng.choice(SCALARS)
        return rng.choice([scalar, scalar, ("Nullable", [scalar]), f"LowCardinality({rng.choice(IN_DICTIONARY)})"])
    if family in ("Array", "Map"):
        return family, [rng.choice(KEYS)] * (family == "Map") + [random_type(rng, depth - 1)]
    names = rng.choice([["z", "Long name", "é"], [None] * 3])[: rng.randint(1, 3)]
    fields = "Tuple", [(name, random_type(rng, depth - 1)) for name in names]
    return fields if family == "Tuple" else (family, [fields])


def spell(remote):
    if isinstance(remote, str):
        return remote
    family, arguments = remote
    if family == "Tuple":
        return f"Tuple({', '.join((f'`{name}` ' if name else '') + spell(inner) for name, inner in arguments)})"
    return f"{family}({', '.join(map(spell, arguments))})"


def parse(text):
    return json.loads(text, parse_float=decimal.Decimal)


def canonical(value, remote):
    """One form for ClickHouse's JSON, for ours, and for to_jsonb of the imported type."""
    if value is None:
        return None
    family, arguments = (remote, []) if isinstance(remote, str) else remote
    if family == "Nullable":
        return canonical(value, arguments[0])
    if family == "Array":
        return [canonical(element, arguments[0]) for element in value]
    if family == "Tuple":
        if isinstance(value, dict):
            value = [value[name or f"f{i + 1}"] for i, (name, _) in enumerate(arguments)]
        return [canonical(field, inner) for field, (_, inner) in zip(value, arguments, strict=True)]
    if family == "Map":
        pairs = value.items() if isinstance(value, dict) else [tuple(pair.values()) for pair in value]
        return {str(key): canonical(inner, arguments[1]) for key, inner in reversed(list(pairs))}
    if family.startswith("Float"):
        return (
            "NaN" if math.isnan(float(value)) else struct.pack("f" if family == "Float32" else "d", float(value) + 0.0)
        )
    if family.startswith("DateTime"):
        return datetime.datetime.fromisoformat(value.replace("Z", "+00:00"))
    return value


def fill(db, seed):
    rng = random.Random(seed)
    types = [random_type(rng, rng.randint(1, 4)) for _ in range(25)]
    structure = ", ".join(f"c{i} {spell(remote)}" for i, remote in enumerate(types))
    escaped = structure.replace("'", "\\'")
    db.remote(
        f"CREATE TABLE t (id UInt32, {structure}) ENGINE = MergeTree ORDER BY id PARTITION BY id % 2",
        flatten_nested="0",
        **SETTINGS,
    )
    db.remote(
        f"""INSERT INTO t SELECT rowNumberInAllBlocks(), *
            FROM (SELECT * FROM generateRandom('{escaped}', {seed}, 150, 3) LIMIT {ROWS})""",
        **SETTINGS,
    )
    db.run(IMPORT)
    return types


@pytest.mark.parametrize("seed", range(4))
def test_values_are_those_of_clickhouses_json_output(db, seed):
    types = fill(db, seed)
    columns = [f"c{i}" for i in range(len(types))]
    db.run(f"CREATE FOREIGN TABLE j (id int, {' jsonb, '.join(columns)} jsonb) SERVER ch OPTIONS (table_name 't')")
    output = db.remote("SELECT * EXCEPT id FROM t ORDER BY id FORMAT JSONCompactEachRow", **AS_JSON)
    expected = [parse(line) for line in output.split("\n")]
    assert len(expected) == ROWS
    for i, remote in enumerate(types):
        is_nested = spell(remote).startswith(("Array", "Map", "Tuple", "Nullable(Tuple"))
        for table in ["t", "j"][: 1 + is_nested]:
            got = db.run(f"SELECT coalesce(to_jsonb(c{i}), 'null')::text FROM {table} ORDER BY id")
            assert [canonical(parse(text), remote) for text, in got] == [canonical(row[i], remote) for row in expected]


@pytest.mark.parametrize("seed", range(4, 7))
def test_values_are_byte_for_byte_what_postgresql_would_make(db, seed):
    """Text does not keep the payload of a NaN."""
    for i in range(len(fill(db, seed))):
        declared = db.value(f"SELECT pg_typeof((NULL::t).c{i})::text")
        same = f"ROW(c{i})::record *= ROW(c{i}::text::{declared})::record OR c{i}::text ~ 'NaN'"
        assert db.value(f"SELECT count(*) FROM t WHERE {same}") == ROWS, declared


@pytest.mark.parametrize("seed", range(7, 10))
def test_assemble_undoes_shred(db, seed):
    for i, remote in enumerate(fill(db, seed)):
        name = spell(remote)
        again = "(SELECT chc_fdw_assemble(v, %s, array_agg(level)) FROM chc_fdw_shred(v, %s) level)"
        db.run(f"CREATE FOREIGN TABLE j{i} (c{i} jsonb) SERVER ch OPTIONS (table_name 't')")
        for table in ["t", f"j{i}"][: 1 + name.startswith(("Array", "Map", "Tuple"))]:
            same = f"{again}::text IS NOT DISTINCT FROM v::text"
            assert db.value(f"SELECT count(*) FROM (SELECT c{i} AS v FROM {table}) s WHERE {same}", name, name) == ROWS


def random_json(rng, depth):
    """What ClickHouse mostly stores unchanged: no null member, empty object, or array of only nulls."""
    kind = rng.choice(["object", "array", "objects", "scalar", "scalar"] if depth > 0 else ["scalar"])
    if kind == "object":
        return random_object(rng, depth - 1)
    if kind == "objects":
        return [random_object(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    make = rng.choice(
        [
            lambda: rng.randrange(-(2**63), 2**63),
            lambda: rng.randrange(10**6) + 0.25,
            lambda: "x" + 'é"\\'[: rng.randint(0, 3)] * rng.randint(0, 70),
            lambda: rng.random() < 0.5,
        ]
    )
    return (
        make() if kind == "scalar" else [rng.choice([make(), None if i else make()]) for i in range(rng.randint(0, 4))]
    )


def random_object(rng, depth):
    keys = rng.sample(["a", "b", "ab", "a b", "a-", "é", "B", "long_key", *map(str, range(40))], rng.choice([1, 3, 5]))
    return {key: random_json(rng, depth) for key in keys}


@pytest.mark.parametrize("user", ["default", "reader", "hostile"])
def test_json_documents_come_back(db, embedded, user):
    rng = random.Random(1)
    documents = [random_object(rng, 3) for _ in range(1200)] + [{str(key): key for key in range(3000)}]
    db.remote(
        """CREATE TABLE t (id Int32, a JSON(max_dynamic_paths = 60),
                           b JSON(max_dynamic_paths = 5, max_dynamic_types = 1))
           ENGINE = MergeTree ORDER BY id PARTITION BY id % 2"""
    )
    lines = "\n".join(json.dumps([i, document, document]) for i, document in enumerate(documents))
    db.remote(f"INSERT INTO t FORMAT JSONCompactEachRow {lines}")
    db.log_in_as(user, "" if user == "default" else "secret")
    db.run(IMPORT)
    output = db.remote("SELECT a, b FROM t ORDER BY id FORMAT JSONCompactEachRow", **AS_JSON)
    got = [parse(text) for text, in db.run("SELECT jsonb_build_array(a, b)::text FROM t ORDER BY id")]
    assert got == [parse(line) for line in output.split("\n")]
    assert sum(row == [document, document] for row, document in zip(got, documents)) > 1100
    assert db.value("SELECT bool_and(ROW(a, b)::record *= ROW(a::text::jsonb, b::text::jsonb)::record) FROM t")


def test_a_value_may_be_large(db):
    db.view("t", "a int[], j jsonb", "SELECT range(materialize(3000000)) AS a, [a, [1]] AS j")
    assert db.run("SELECT a[3000000], j->0->>2999999, j->1 FROM t") == [(2999999, "2999999", [1])]


def test_memory_is_flat(db):
    def peak_above_idle_kb(rows):
        select = f"""SELECT [(toString(number), [number])] AS a, concat('{{"k', number % 9, '": [1]}}')::JSON AS j
                     FROM numbers({rows}) SETTINGS max_block_size = 5000"""
        db.view("t", "a pair[], j jsonb", select)
        reader = db.another()
        idle = reader.memory_kb("VmHWM")
        assert reader.run("SELECT count(a), count(j) FROM t") == [(rows, rows)]
        return reader.memory_kb("VmHWM") - idle

    db.run("CREATE TYPE pair AS (s text, n numeric[])")
    assert peak_above_idle_kb(1_000_000) < peak_above_idle_kb(50_000) + 2048


@pytest.mark.parametrize(
    "declared, value, rows",
    [
        (
            "text[]",
            "arrayResize([toLowCardinality(repeat('x', 10000))], 20 + number % 2, repeat('x', 10000))"
            "::Array(LowCardinality(String))",
            1500,
        ),
        (
            "jsonb",
            f"""[{", ".join(f"toFixedString('a', {n})::Dynamic" for n in range(1, 61))}][1 + number % 60]"""
            "::Dynamic(max_types = 0)",
            60000,
        ),
    ],
    ids=["repeated strings", "many shared types"],
)
def test_memory_follows_the_values_in_hand(db, declared, value, rows):
    db.view("t", f"c {declared}", f"SELECT {value} AS c FROM numbers({rows})")
    idle = db.memory_kb("VmHWM")
    assert db.value("SELECT count(c) FROM t") == rows
    assert db.memory_kb("VmHWM") - idle < 30 * 1024


@pytest.mark.parametrize("encoding", ["LATIN1"])
def test_another_database_encoding(db):
    db.remote("CREATE TABLE t (a Tuple(`é` Array(String), b Int8), j JSON, no Tuple(`日` Int8)) ENGINE = Memory")
    db.remote("""INSERT INTO t (a, j) VALUES ((['süß'], 1), '{"ü": {"é": "ß"}}')""")
    db.run(IMPORT)
    assert 'skipping column "no"' in db.connection.notices[0]
    assert db.run("SELECT (a).é, j FROM t") == [(["süß"], {"ü": {"é": "ß"}})]
    db.remote("""INSERT INTO t (j) VALUES ('{"日": 1}')""")
    assert 'column "j"' in db.error("SELECT j FROM t").pgerror


def test_an_import_survives_dump_and_restore(db):
    fill(db, 10)
    db.remote("ALTER TABLE t ADD COLUMN ev Nested(a Int8, b Array(Array(String))) COMMENT 'events'")
    db.run(f"DROP FOREIGN TABLE t; {IMPORT}")
    postgres = db.postgres
    command = [postgres.bindir / "pg_dump", "test"]
    dump = subprocess.run(command, env=postgres.environment(), capture_output=True, text=True, check=True).stdout
    postgres.psql("DROP DATABASE IF EXISTS restored; CREATE DATABASE restored")
    postgres.psql(dump, "restored")
    check = "SELECT md5(string_agg(t::text, '' ORDER BY id)), col_description('t'::regclass, 27) FROM t;"
    before = postgres.psql(check, "test")
    assert before.endswith("|events") and postgres.psql(check, "restored") == before

    count = "SELECT count(*) FROM pg_type;"
    first, second = postgres.psql(f"{count} DROP FOREIGN TABLE t; {IMPORT}; {count}", "restored").split()
    assert first == second
    postgres.psql("DROP DATABASE restored")
