"""Seeded random nested types and values, compared with ClickHouse's own JSON output and with PostgreSQL's parser."""
import json
import random
import subprocess

import pytest
from nested_types import AS_JSON, SETTINGS, canonical, parse, random_object, random_type, spell

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

ROWS = 300
IMPORT = "IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public"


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
