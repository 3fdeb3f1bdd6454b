"""Seeded random values, read through chc_fdw and compared with what ClickHouse prints or Python computes."""
import decimal
import io
import random

import pytest

from tools.build import ROOT

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

TYPES = [
    *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64, 128, 256)),
    *(f"Decimal({p}, {s})" for p, s in [(9, 0), (9, 1), (18, 2), (18, 15), (38, 4), (38, 37), (76, 3), (76, 70)]),
    *"Float32 Float64 Bool UUID IPv4 IPv6 Date Date32 DateTime DateTime64(0) DateTime64(3) DateTime64(6)".split(),
    "DateTime('Asia/Kolkata')",
    "Enum16('a' = -7, 'b c' = 0, 'd' = 900)",
    "String",
    "FixedString(5)",
]
ROWS = 3000
AS_TEXT = {"date_time_output_format": "iso", "output_format_decimal_trailing_zeros": "1"}


def fill(db, types, compression):
    """A MergeTree table of several blocks. Its strings are valid text, and some of its decimals have many zeros."""
    db.run("ALTER SERVER ch OPTIONS (ADD compression %s)", compression)
    structure = ", ".join(f"c{i} {name}" for i, name in enumerate(types))
    db.remote(
        f"CREATE TABLE t (id UInt32, {structure}) ENGINE = MergeTree ORDER BY id PARTITION BY id % 3",
        allow_suspicious_low_cardinality_types="1",
    )
    values = []
    for i, name in enumerate(types):
        if "FixedString" in name:
            values.append(f"substring(base64Encode(c{i}), 1, id % 6)")
        elif "String" in name:
            values.append(f"replaceAll(toValidUTF8(c{i}), '\\0', 'é')")
        elif "Decimal" in name:
            values.append(f"multiIf(id % 4 = 0, trunc(c{i}), id % 4 = 1, c{i} - trunc(c{i}, 1), c{i})")
        elif "Float" in name:  # text does not keep the payload of a NaN
            values.append(f"if(isNaN(c{i}), 0, c{i})")
        else:
            values.append(f"c{i}")
    plain = structure.replace("LowCardinality(", "SimpleAggregateFunction(any, ").replace("'", "\\'")
    db.remote(
        f"""INSERT INTO t SELECT rowNumberInAllBlocks() AS id, {", ".join(values)}
            FROM (SELECT * FROM generateRandom('{plain}', 1, 200) LIMIT {ROWS})"""
    )


def assert_same_as_printed(db):
    """The rows must be equal byte for byte to those that PostgreSQL parses from ClickHouse's text."""
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public; CREATE TABLE printed (LIKE t)")
    text = db.remote("SELECT * FROM t FORMAT TSV", **AS_TEXT).replace("\\\\", "\0").replace("\\0", "")
    db.connection.cursor().copy_expert("COPY printed FROM STDIN", io.StringIO(text.replace("\0", "\\\\") + "\n"))
    assert db.run("SELECT t::text, p::text FROM t JOIN printed p USING (id) WHERE NOT t::record *= p LIMIT 1") == []
    assert db.value("SELECT count(*) FROM t JOIN printed USING (id)") == ROWS


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_plain_and_nullable(db, compression):
    fill(db, TYPES + [f"Nullable({name})" for name in TYPES], compression)
    assert_same_as_printed(db)


def test_low_cardinality(db):
    types = [name for name in TYPES if not name.startswith(("Decimal", "Enum", "DateTime64"))]
    fill(db, [f"LowCardinality({inner})" for name in types for inner in (name, f"Nullable({name})")], "auto")
    assert_same_as_printed(db)


def test_decimals_fit_a_declared_numeric_exactly_or_not_at_all(db):
    rng = random.Random(1)
    context = decimal.Context(prec=200)
    outcomes = set()
    for _ in range(25):
        precision = rng.choice([9, 18, 38, 76])
        scale = rng.randint(0, precision)
        declared_scale = rng.randint(-3, scale + 3)
        declared_precision = max(1, declared_scale + rng.randint(0, precision - scale + 1))
        step = decimal.Decimal(1).scaleb(-declared_scale)
        limit = decimal.Decimal(1).scaleb(declared_precision - declared_scale)
        units = []
        for _ in range(20):
            digits = rng.randint(1, precision)
            magnitude = rng.choice([10**digits - 1, 10 ** (digits - 1), rng.randrange(10**digits)])
            units.append(rng.choice([-1, 1]) * (magnitude - magnitude % 10 ** rng.randint(0, digits)))
        numbers = [context.scaleb(unit, -scale) for unit in units]
        rows = ", ".join(f"({i}, '{number:f}')" for i, number in enumerate(numbers))
        db.view(
            "t",
            f"id int, v numeric({declared_precision}, {declared_scale})",
            f"SELECT id, CAST(s, 'Decimal({precision}, {scale})') AS v FROM values('id Int8, s String', {rows})",
        )
        for i, number in enumerate(numbers):
            fits = number.copy_abs() < limit and context.remainder(number, step) == 0
            outcomes.add(fits)
            if fits:
                expected = db.value(f"SELECT '{number:f}'::numeric({declared_precision}, {declared_scale})::text")
                assert db.value(f"SELECT v::text FROM t WHERE id = {i}") == expected
            else:
                assert db.error(f"SELECT v FROM t WHERE id = {i}").pgcode == "22003"
    assert outcomes == {True, False}


def test_each_string_is_judged_alone(db):
    """Neither a neighbour nor a length on the wire may complete or spoil a character."""
    rng = random.Random(2)
    pieces = [b"", b"a", "é".encode(), "😀".encode(), b"x" * 126, b"y" * 169]
    faults = [b"\xc3", b"\xa9", b"\0", b"\xf0\x9f\x98", b"\xed\xa0\x80", b"\xc0\xaf"]
    for _ in range(20):
        strings = [b"".join(rng.choices(pieces, k=rng.randint(0, 3))) for _ in range(30)]
        bad = rng.randrange(30)
        strings[bad] = rng.choice([strings[bad] + rng.choice(faults), rng.choice(faults) + strings[bad]])
        rows = ", ".join(f"({i}, '{string.hex()}')" for i, string in enumerate(strings))
        column = rng.choice(["unhex(h)", "toLowCardinality(unhex(h))", "toNullable(unhex(h))"])
        db.view("t", "id int, s text", f"SELECT id, {column} AS s FROM values('id Int8, h String', {rows})")
        assert db.error("SELECT s FROM t").pgcode == "22021"
        good = [(string.decode(),) for i, string in enumerate(strings) if i != bad]
        assert db.run(f"SELECT s FROM t WHERE id <> {bad} ORDER BY id") == good


def test_times_of_day(db):
    if db.remote("SELECT count() FROM system.data_type_families WHERE name = 'Time64'") == "0":
        pytest.skip("this ClickHouse has no Time types")
    db.remote("CREATE TABLE t (id Int8, a Time, b Time64(9)) ENGINE = Memory", enable_time_time64_type="1")
    db.remote("INSERT INTO t VALUES (1, '23:59:59', '01:02:03.000004999'), (2, '-999:00:00', '24:00:01')")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    assert db.run("SELECT a::text, b::text FROM t") == [("23:59:59", "01:02:03.000004"), ("-999:00:00", "24:00:01")]
    db.run("ALTER FOREIGN TABLE t ALTER a TYPE time, ALTER b TYPE time")
    assert db.run("SELECT a::text, b::text FROM t WHERE id = 1") == [("23:59:59", "01:02:03.000004")]
    assert db.error("SELECT a FROM t").pgcode == db.error("SELECT b FROM t").pgcode == "22008"


@pytest.mark.parametrize("encoding", ["LATIN1"])
def test_another_database_encoding(db):
    db.remote("CREATE TABLE `größe` (`é` String, e Enum8('ü' = 1, '日' = 2), `日` Int8) ENGINE = Memory")
    db.remote("INSERT INTO `größe` VALUES ('süß', 'ü', 1)")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    assert db.run("SELECT *, octet_length(é) FROM größe") == [("süß", "ü", 3)]

    db.run("CREATE TYPE umlaut AS ENUM ('ü'); ALTER FOREIGN TABLE größe ALTER é TYPE char(4), ALTER e TYPE umlaut")
    assert db.run("SELECT * FROM größe") == [("süß ", "ü")]

    db.remote("INSERT INTO `größe` VALUES ('日本', 'ü', 1)")
    error = db.error("SELECT * FROM größe")
    assert error.pgcode == "22P05" and 'column "é" of foreign table "größe"' in error.pgerror
    assert "\\xE6\\x97\\xA5" in db.error("SELECT chc_fdw_exec('ch', 'SELECT throwIf(1, ''\\xE6\\x97\\xA5'')')").pgerror


def test_every_type_family_of_the_server_is_known(db, embedded):
    """The server never prints Enum without a width."""
    source = (ROOT / "src/native/type.c").read_text()
    families = db.remote("SELECT name FROM system.data_type_families WHERE alias_to = '' AND name != 'Enum'").split()
    assert len(families) > 50 and [name for name in families if f'{{"{name}",' not in source] == []
