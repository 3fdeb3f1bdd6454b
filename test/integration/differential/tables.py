"""ClickHouse tables with the same columns and different rows, their foreign tables, and local copies of those."""
import json
from dataclasses import dataclass
from decimal import Decimal

from session import LENIENT, REMOTE_DB

from .values import DATES, DECIMALS, INSTANTS, KEYS, LABELS, POOLS, STRINGS, integers

FOREIGN, LOCAL, PARTITIONED = "public", "copies", "partitioned"
SKIP_INDEXES = "".join(f", INDEX on_{name} {name} TYPE minmax" for name in "i32 u64 d64 f64 str d32 dt6 ip4".split())


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    keys: str = "ORDER BY id"
    indexes: str = ""
    schema: str = FOREIGN  # where it is taken from, unless all tables are local

    @property
    def in_id_order(self):
        return self.keys == Table.keys and self.schema != PARTITIONED


PLAIN = Table("plain", 48)
KEYED = Table("keyed", 40, "PARTITION BY (toYear(tame_date), mood) ORDER BY (d, lc, label, dt, id)")
INDEXED = Table("indexed", 36, indexes=SKIP_INDEXES)
EMPTY = Table("vacant", 0)
TABLES = [PLAIN, KEYED, INDEXED, EMPTY]


@dataclass
class Column:
    name: str
    type: str  # in the grammar
    remote: str
    values: list
    declared: str = ""  # if not as imported

    @property
    def tame(self):
        return self.name.startswith("tame_")


def tame(type_, remote, name=None):
    return Column(f"tame_{name or type_}", type_, remote, POOLS[type_].tame)


def edgy(name, type_, remote, edge=None, declared=""):
    pool = POOLS[type_]
    return Column(name, type_, remote, pool.tame[:4] + list(pool.edge[:-1] if edge is None else edge), declared)


def integer(name, type_, remote, bits, declared=""):
    low, high = (0, 2**bits - 1) if "UInt" in remote else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    return Column(name, type_, remote, [str(low), str(high), "0", "1", "2", "7", *integers(low, high)], declared)


def decimal(name, precision, scale, wrapper="{}", declared=""):
    limit = "9" * (precision - scale) + "." + "9" * scale
    fitting = [n for n in DECIMALS.split() if abs(Decimal(n)) < Decimal(limit) and len(n.partition(".")[2]) <= scale]
    remote = wrapper.format(f"Decimal({precision}, {scale})")
    return edgy(name, "numeric", remote, [*fitting, limit, f"-{limit}"], declared)


def between(values, low, high):
    return [value for value in values if low <= value <= high]


def arrays(element):
    return [[], *([value] for value in element[:3]), element[:3], element[2::-1], element[1:2] * 2, element[3:]]


def maps(values):
    keys = [*KEYS, "", "a.b", "it's", "é?", "\\"]
    return [{}, *({keys[(i + j * j) % len(keys)]: values[(i + j) % len(values)] for j in range(4)} for i in range(14))]


def documents():
    members = {
        "s": ["a", "ab", "", 'é"\\\n', "12"],
        "n": [1, 2, 0, -7, 2**63 - 1],
        "f": [1.5, 1, 0.1, 1e21, -0.0, 1e-7],
        "flag": [True, False],
        "opt": ["a", None, ""],
        "a": [{"b": 2}, {"b": -1, "c": "a"}],
        "word": ["ab", "a", "İ", "", "null"],
        "count": [1, 3, -2, 100],
        "mixed": [1, "1", 2.5, True, [1, 2], ["a", None], {"x": 1}, {"x": {"y": "a"}}, [{"x": 1}], "a", None],
    }
    sparse = ({k: v[i % len(v)] for j, (k, v) in enumerate(members.items()) if (i + j) % 7} for i in range(24))
    return [{}, *sparse]


ENUM = "Enum8('ok' = 3, 'Sad' = 9, '' = 0, 'it\\'s' = -5, 'zé' = 1)"
DOCUMENT = "JSON(s String, n Int64, f Float64, flag Bool, opt Nullable(String), a.b Int32)"
SHORT = [text for text in STRINGS if len(text.encode()) <= 4]
SECONDS = between(INSTANTS, "1970", "2107")
NANOSECONDS = between(INSTANTS, "1900", "2263")
ADDRESSES = [address for address in POOLS["inet"].edge[:-1] if "/" not in address]

COLUMNS = [
    tame("int2", "Int16"),
    tame("int4", "Int32"),
    tame("int4", "Nullable(Int32)", "null_int4"),
    tame("int8", "Int64"),
    tame("numeric", "Decimal(9, 2)"),
    tame("float4", "Float32"),
    tame("float8", "Float64"),
    Column("tame_bool", "bool", "Bool", [True, False]),
    Column("tame_null_bool", "bool", "Nullable(Bool)", [True, False]),
    tame("text", "String"),
    tame("text", "LowCardinality(Nullable(String))", "null_text"),
    tame("date", "Date"),
    tame("timestamptz", "DateTime"),
    tame("timestamptz", "DateTime64(6)", "micros"),
    Column("tame_timestamp", "timestamp", "DateTime64(3)", POOLS["timestamp"].tame, "timestamp"),
    Column("tame_digits", "digits", "String", POOLS["digits"].tame),
    tame("uuid", "UUID"),
    tame("inet", "IPv4"),
    integer("i8", "int2", "Int8", 8),
    integer("u8", "int2", "UInt8", 8),
    integer("i16", "int2", "Nullable(Int16)", 16),
    integer("u16", "int4", "LowCardinality(UInt16)", 16),
    integer("i32", "int4", "Int32", 32),
    integer("n32", "int4", "Nullable(Int32)", 32),
    integer("u32", "int8", "UInt32", 32),
    integer("i64", "int8", "Int64", 64),
    integer("n64", "int8", "Nullable(Int64)", 64),
    integer("u64", "numeric", "UInt64", 64),
    integer("i128", "numeric", "Nullable(Int128)", 128),
    integer("i256", "numeric", "Int256", 256),
    integer("as_bigint", "int8", "UInt64", 63, "bigint"),
    integer("as_domain", "int4", "Int16", 16, "quantity"),
    Column("as_boolean", "bool", "UInt8", ["0", "1"], "boolean"),
    decimal("d9", 9, 2, "Nullable({})"),
    decimal("d64", 18, 4),
    decimal("d128", 38, 10),
    decimal("as_numeric", 12, 3, declared="numeric"),
    edgy("f32", "float4", "Float32"),
    edgy("nf32", "float4", "Nullable(Float32)"),
    edgy("f64", "float8", "Float64"),
    edgy("nf64", "float8", "Nullable(Float64)"),
    edgy("str", "text", "String"),
    edgy("nstr", "text", "Nullable(String)"),
    edgy("lc", "text", "LowCardinality(String)"),
    edgy("fixed", "text", "FixedString(4)", SHORT),
    edgy("as_varchar", "text", "String", SHORT, "varchar(4)"),
    edgy("as_char", "bpchar", "String", SHORT, "char(4)"),
    edgy("as_bytea", "bytea", "String", ["", "\0", "a\0", "é", "\\"], "bytea"),
    Column("label", "text", ENUM, LABELS),
    Column("nlabel", "text", f"Nullable({ENUM})", LABELS),
    Column("mood", "mood", ENUM, LABELS, "mood"),
    edgy("uid", "uuid", "Nullable(UUID)"),
    edgy("ip4", "inet", "IPv4", [address for address in ADDRESSES if ":" not in address]),
    edgy("ip6", "inet", "Nullable(IPv6)", ADDRESSES),
    edgy("d", "date", "Date", between(DATES, "1970", "2149-06-06")),
    edgy("d32", "date", "Date32", DATES),
    edgy("nd32", "date", "Nullable(Date32)", DATES),
    edgy("dt", "timestamptz", "DateTime", SECONDS),
    edgy("dt_zoned", "timestamptz", "Nullable(DateTime('Europe/Berlin'))", SECONDS),
    edgy("dt0", "timestamptz", "DateTime64(0)", INSTANTS),
    edgy("dt3", "timestamptz", "Nullable(DateTime64(3, 'Asia/Kolkata'))", INSTANTS),
    edgy("dt6", "timestamptz", "DateTime64(6, 'UTC')", INSTANTS),
    edgy("dt9", "timestamptz", "DateTime64(9)", NANOSECONDS),
    edgy("as_timestamp", "timestamp", "DateTime('America/Sao_Paulo')", SECONDS, "timestamp"),
    edgy("as_timestamp6", "timestamp", "Nullable(DateTime64(6))", INSTANTS, "timestamp"),
    Column("ints", "int4[]", "Array(Int32)", arrays([1, 2, 3, 0, -7, 2**31 - 1])),
    Column("nints", "int4[]", "Array(Nullable(Int32))", arrays([1, None, 2, 0, None, 5])),
    Column("strs", "text[]", "Array(String)", arrays(["a", "ab", "", "é", "it's", "NULL", "{,}"])),
    Column("floats", "float8[]", "Array(Float64)", arrays(["1.5", "NaN", "-0", "0", "Infinity", "0.1"])),
    Column("dates", "date[]", "Array(Date)", arrays([*POOLS["date"].tame[:3], "1970-01-01", "2149-06-06"])),
    Column(
        "pair",
        "tuple",
        "Tuple(n Int32, s Nullable(String), f Float64)",
        list(zip([1, 2, 0, -7, 3], ["a", None, "", "é", "ab"], ["1.5", "NaN", "-0", "2", "0.1"])),
    ),
    Column("tags", "jsonb", "Map(String, String)", maps(["a", "ab", "", "12", 'é"\\'])),
    Column("counts", "jsonb", "Map(LowCardinality(String), Int64)", maps([1, 2, 0, -7, 2**63 - 1])),
    Column("notes", "jsonb", "Map(String, Nullable(String))", maps(["a", None, "", "null"])),
    Column("doc", "jsonb", DOCUMENT, documents()),
]


def deal(rng, column, count):
    """Uses the first values always, and as many others as fit. A fifth of a Nullable column is NULL."""
    nulls = count // 5 if column.remote.startswith(("Nullable", "LowCardinality(Nullable")) else 0
    first, others = column.values[:6], column.values[6:]
    values = ((first + rng.sample(others, len(others))) * count)[: count - nulls] + [None] * nulls
    return rng.sample(values, count)


def create_remote(db, rng, table):
    structure = ", ".join(f"{column.name} {column.remote}" for column in COLUMNS)
    db.remote(
        f"""CREATE TABLE {table.name} (id Int32, {structure}{table.indexes}) ENGINE = MergeTree {table.keys}
            SETTINGS index_granularity = 4""",
        allow_suspicious_low_cardinality_types="1",
    )
    rows = zip(range(1, table.rows + 1), *(deal(rng, column, table.rows) for column in COLUMNS))
    db.remote(
        f"INSERT INTO {table.name} FORMAT JSONCompactEachRow\n" + "\n".join(map(json.dumps, rows)),
        date_time_input_format="best_effort",
        input_format_json_named_tuples_as_objects="0",
        precise_float_parsing="1",
    )
    db.remote(f"OPTIMIZE TABLE {table.name} FINAL")  # a merged part has statistics, by which it may be skipped


def create_tables(db, rng):
    for table in TABLES:
        create_remote(db, rng, table)
    db.run("CREATE TYPE mood AS ENUM %s; CREATE DOMAIN quantity AS integer", tuple(LABELS))
    db.run(f"IMPORT FOREIGN SCHEMA {REMOTE_DB} FROM SERVER ch INTO {FOREIGN}; CREATE SCHEMA {LOCAL}")
    changes = ", ".join(f"ALTER {column.name} TYPE {column.declared}" for column in COLUMNS if column.declared)
    for table in TABLES:
        db.run(
            f"""ALTER FOREIGN TABLE {FOREIGN}.{table.name} {changes};
                CREATE TABLE {LOCAL}.{table.name} AS TABLE {FOREIGN}.{table.name}; ANALYZE {LOCAL}.{table.name}"""
        )


def partition(db):
    """The first rows are in a local partition, and the others in two foreign ones."""
    db.run(f"CREATE SCHEMA {PARTITIONED}")
    for table in TABLES:
        name = f"{PARTITIONED}.{table.name}"
        db.run(
            f"""CREATE TABLE {name} (LIKE {FOREIGN}.{table.name}) PARTITION BY RANGE (id);
                CREATE TABLE {name}_0 PARTITION OF {name} FOR VALUES FROM (0) TO (10);
                INSERT INTO {name} SELECT * FROM {LOCAL}.{table.name} WHERE id < 10"""
        )
        for low, high in (10, 25), (25, 99):
            db.run(
                f"""CREATE FOREIGN TABLE {name}_{low} PARTITION OF {name} FOR VALUES FROM ({low}) TO ({high}) SERVER ch
                    OPTIONS (query 'SELECT * FROM {table.name} WHERE id >= {low} AND id < {high}')"""
            )


def distribute(db):
    """Each query then goes on to a shard, as SQL that ClickHouse writes."""
    for name in (table.name for table in TABLES):
        db.remote(f"CREATE TABLE all_{name} AS {name} ENGINE = Distributed(here, {REMOTE_DB}, {name})", **LENIENT)
        db.run(f"ALTER FOREIGN TABLE {FOREIGN}.{name} OPTIONS (SET table_name 'all_{name}')")
    db.log_in_as("far")
