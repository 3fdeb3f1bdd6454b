"""Seeded random values of random nested types, compared with what ClickHouse prints and with what reads back."""
import datetime
import ipaddress
import json
import random
import struct
import uuid

import pytest
from nested_types import AS_JSON, canonical, parse, random_type, spell

ROWS = 60
COLUMNS = 20
START = datetime.datetime(1900, 1, 1)


def some_time(rng):
    return START + datetime.timedelta(milliseconds=rng.randrange(400 * 365 * 86_400_000))


def some_string(rng):
    return "".join(rng.choices("ab'\"\\{,} é\n", k=rng.choice([0, 1, 2, 5, 130])))


def integer(bits, is_signed):
    low = -(2 ** (bits - 1)) * is_signed
    return lambda rng: rng.choice([low, low + 2**bits - 1, 0, low + rng.getrandbits(bits)])


class Number(str):
    """JSON text."""


MAKERS = {
    "Int8": integer(8, True),
    "UInt16": integer(16, False),
    "Int32": integer(32, True),
    "UInt64": integer(64, False),
    "Int128": integer(128, True),
    "Float32": lambda rng: rng.choice(["NaN", "-Infinity", rng.randrange(-(10**6), 10**6) / 100]),
    "Float64": lambda rng: rng.choice(["Infinity", struct.unpack("d", struct.pack("Q", rng.getrandbits(62)))[0]]),
    "Bool": lambda rng: rng.random() < 0.5,
    "String": some_string,
    "LowCardinality(String)": some_string,
    "LowCardinality(Nullable(String))": lambda rng: rng.choice([None, "", some_string(rng)]),
    "UUID": lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
    "IPv4": lambda rng: str(ipaddress.IPv4Address(rng.getrandbits(32))),
    "Date32": lambda rng: some_time(rng).date().isoformat(),
    "DateTime64(3)": lambda rng: some_time(rng).isoformat(timespec="milliseconds") + "Z",
    "Decimal(20, 4)": lambda rng: Number(f"{rng.randrange(1 - 10**20, 10**20)}e-4"),
    "Enum8('a' = 1, 'b c' = 2)": lambda rng: rng.choice(["a", "b c"]),
}


def random_value(rng, remote):
    """A Map is a list of pairs, as ClickHouse prints it."""
    if isinstance(remote, str):
        return MAKERS[remote](rng)
    family, arguments = remote
    length = rng.choice([0, 1, 1, 2, 4])
    if family == "Nullable":
        return None if rng.random() < 0.3 else random_value(rng, arguments[0])
    if family == "Array":
        return [random_value(rng, arguments[0]) for _ in range(length)]
    if family == "Tuple":
        return [random_value(rng, inner) for _, inner in arguments]
    keys = dict.fromkeys(random_value(rng, arguments[0]) for _ in range(length))
    return [{"key": key, "value": random_value(rng, arguments[1])} for key in keys]


def as_json(value, remote):
    family, arguments = (remote, []) if isinstance(remote, str) else remote
    if value is None or not arguments:
        return value if isinstance(value, Number) else json.dumps(value)
    if family == "Nullable":
        return as_json(value, arguments[0])
    if family == "Array":
        return f"[{', '.join(as_json(element, arguments[0]) for element in value)}]"
    if family == "Map":
        members = [(str(pair["key"]), as_json(pair["value"], arguments[1])) for pair in value]
    else:
        members = [(name, as_json(field, inner)) for field, (name, inner) in zip(value, arguments)]
        if members[0][0] is None:
            return f"[{', '.join(text for _, text in members)}]"
    return "{" + ", ".join(f"{json.dumps(key)}: {text}" for key, text in members) + "}"


def as_imported(value, remote):
    """PostgreSQL's text for it, in the type that an import gives."""

    def quoted(text, null):
        return null if text is None else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    family, arguments = (remote, []) if isinstance(remote, str) else remote
    if value is None or not arguments:
        return None if value is None else str(value)
    if family == "Nullable":
        return as_imported(value, arguments[0])
    if family == "Array":
        return "{" + ",".join(quoted(as_imported(element, arguments[0]), "NULL") for element in value) + "}"
    if family == "Tuple":
        return f"({','.join(quoted(as_imported(field, inner), '') for field, (_, inner) in zip(value, arguments))})"
    if "String" in arguments[0]:
        return as_json(value, remote)
    return as_imported([each.values() for each in value], ("Array", [("Tuple", list(zip("kv", arguments)))]))


def exact(value):
    if isinstance(value, (list, dict)):
        return list(map(exact, value)) if isinstance(value, list) else {key: exact(value[key]) for key in value}
    return parse(value) if isinstance(value, Number) else value


class Table:
    def __init__(self, db, seed, as_jsonb):
        rng = random.Random(seed)
        types = (random_type(rng, rng.randint(1, 4)) for _ in range(100))
        self.db = db
        self.types = [remote for remote in types if "Array" in spell(remote) or "Tuple" in spell(remote)][:COLUMNS]
        self.rows = [[random_value(rng, remote) for remote in self.types] for _ in range(ROWS)]
        self.names = [f"c{i}" for i in range(COLUMNS)]
        structure = ", ".join(f"{name} {spell(remote)}" for name, remote in zip(self.names, self.types))
        declared = "id int, " + ", ".join(f"{name} jsonb" for name in self.names)
        db.table("t", f"id Int32, {structure}", declared if as_jsonb else None, "MergeTree ORDER BY id")
        db.run("CREATE TABLE given (LIKE t)")
        for number, row in enumerate(self.rows):
            values = map(as_json if as_jsonb else as_imported, row, self.types)
            db.run(f"INSERT INTO given VALUES (%s{', %s' * COLUMNS})", number, *values)

    def check_read(self):
        self.check(self.db.run(f"SELECT jsonb_build_array({', '.join(self.names)})::text FROM t ORDER BY id"))

    def check_stored(self):
        printed = self.db.remote("SELECT * EXCEPT id FROM t ORDER BY id FORMAT JSONCompactEachRow", **AS_JSON)
        self.check([(line,) for line in printed.replace('"-inf"', '"-Infinity"').split("\n")])
        self.check_read()

    def check(self, found):
        rows = [parse(text) for (text,) in found]
        for i, remote in enumerate(self.types):
            expected = [canonical(exact(row[i]), remote) for row in self.rows]
            assert [canonical(row[i], remote) for row in rows] == expected, spell(remote)


@pytest.mark.parametrize("as_jsonb", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_insert(db, seed, as_jsonb):
    table = Table(db, seed, as_jsonb)
    db.run("BEGIN")
    for first, last in (0, 0), (1, 1), (2, 8), (9, 9), (10, ROWS):
        db.run("INSERT INTO t SELECT * FROM given WHERE id BETWEEN %s AND %s", first, last)
    table.check_read()
    db.run("COMMIT")
    table.check_stored()


@pytest.mark.parametrize("seed", range(4, 7))
def test_update_to_a_constant(db, seed):
    table = Table(db, seed, False)
    db.run("INSERT INTO t TABLE given")
    for source in 1, 2:
        values = ", ".join(f"{name} = (SELECT {name} FROM given WHERE id = {source})" for name in table.names)
        assert db.count(f"UPDATE t SET {values} WHERE id = {source + 10}") == 1
        table.rows[source + 10] = table.rows[source]
    table.check_stored()


def test_flattened_nested(db):
    db.table("t", "id Int32, n Nested(a LowCardinality(String), b Array(Nullable(Int8)))")
    db.run("""INSERT INTO t VALUES (1, '{"(x,\\"{1,NULL}\\")","(y,{})"}'), (2, '{}')""")
    db.run("""CREATE FOREIGN TABLE apart (id int, "n.a" text[], "n.b" jsonb) SERVER ch OPTIONS (table_name 't')""")
    db.run("""INSERT INTO apart VALUES (3, '{z}', '[[7]]')""")
    db.run("""UPDATE t SET n = '{"(w,{5})"}' WHERE id = 2""")
    assert db.remote("SELECT * FROM t ORDER BY id") == "1\t['x','y']\t[[1,NULL],[]]\n2\t['w']\t[[5]]\n3\t['z']\t[[7]]"


def test_members_of_a_nested_keep_one_length(db):
    db.table("t", "id Int32, n Nested(a Int8, b Int8)", 'id int, "n.a" int[], "n.b" jsonb')
    assert "It has 2 elements" in db.error("INSERT INTO t VALUES (1, '{1}', '[1, 2]')").pgerror
    assert "one column" in db.error('UPDATE t SET "n.a" = ARRAY[1, 2]').pgerror
