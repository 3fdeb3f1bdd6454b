"""The tables that are timed, in ClickHouse and through each wrapper."""
from tools.clickhouse import ClickHouse
from tools.postgres import Postgres

WRAPPERS = {"chc_fdw": "chc_fdw OPTIONS (", "pg_clickhouse": "clickhouse_fdw OPTIONS (driver 'binary',"}
COMPRESSIONS = ("none", "lz4")

# Each column has a PostgreSQL type, and a ClickHouse expression of the row's number and its hash h.
TABLES = {
    "numbers": (
        4_000_000,
        [
            ("bigint", "toInt64(number)"),
            ("int", "toInt32(h % 100000)"),
            ("float8", "h % 1000000 / 7"),
            ("timestamptz", "toDateTime(1700000000 + number, 'UTC')"),
            ("smallint", "if(h % 3 = 0, NULL, toInt16(h % 999))"),
        ],
    ),
    "orders": (
        1_000_000,
        [
            ("bigint", "toInt64(number)"),
            ("uuid", "reinterpretAsUUID(MD5(toString(number)))"),
            ("date", "toDate(19000 + h % 900)"),
            ("timestamptz", "toDateTime64(1700000000 + number / 8, 3, 'UTC')"),
            *((f"numeric(18, {s})", f"toDecimal64(h % 9999999, {s}) / 100") for s in (2, 3, 4)),
            ("numeric(38, 10)", "toDecimal128(h % 999999999999, 10) / 1000"),
            *(("text", f"toLowCardinality('type ' || toString(h % {n}))") for n in (5, 300)),
            ("text", "CAST(h % 2 + 1, 'Enum8(''open'' = 1, ''closed'' = 2)')"),
            ("text", "toFixedString(hex(h % 4096), 4)"),
        ],
    ),
    "logs": (
        1_000_000,
        [
            ("text", "'/api/v2/' || lower(hex(h))"),
            ("text", "repeat('request handled in time; ', h % 12) || toString(h % 5000)"),
            ("text", "if(h % 5 = 0, 'обработка запроса 完了 ' || toString(number), NULL)"),
        ],
    ),
    "arrays": (
        1_000_000,
        [
            ("bigint[]", "arrayMap(i -> toInt64(h % 9999 * i), range(h % 12))"),
            ("text[]", "arrayMap(i -> 'tag' || toString(h % 300 + i), range(h % 5))"),
            ("numeric(9, 2)[]", "arrayMap(i -> toDecimal32(h % 999 + i, 2), range(h % 4))"),
        ],
    ),
    "vectors": (20_000, [("real[]", "arrayMap(i -> toFloat32(cityHash64(h, i) % 9999 / 7), range(1536))")]),
    "maps": (
        500_000,
        [
            (
                "jsonb",
                "mapFromArrays(arrayMap(i -> 'key' || toString(9 - i), range(h % 6) AS r), CAST(r, 'Array(String)'))",
            )
        ],
    ),
    "documents": (
        300_000,
        [
            (
                "jsonb",
                """format('{{"id": {}, "user": {{"name": "n{}", "score": {}.5}}, "tags": ["a", "b"], "k{}": true}}',
                          number, h % 999, h % 99, h % 20)::JSON""",
            )
        ],
    ),
    "composites": (
        1_000_000,
        [
            ("place", "CAST((h % 180 / 7, h % 90 / 7), 'Tuple(lat Float64, lon Float64)')"),
            (
                "item[]",
                """CAST(arrayMap(i -> ('sku' || toString(h % 99 + i), nullIf(i, 1)), range(h % 5)),
                        'Array(Tuple(sku String, n Nullable(Int32)))')""",
            ),
        ],
    ),
    "tiny": (100, [("bigint", "toInt64(number)"), ("text", "toString(h)")]),
}
IMPORTED_TABLES = 200


def load(clickhouse: ClickHouse) -> None:
    for name, (rows, columns) in TABLES.items():
        values = ", ".join(f"{value} AS c{i}" for i, (_, value) in enumerate(columns))
        key = "c0" if columns[0][0] == "bigint" else "tuple()"
        clickhouse.sql(
            f"""CREATE TABLE {name} ENGINE = MergeTree ORDER BY {key}
                AS WITH cityHash64(number) AS h SELECT {values} FROM numbers({rows})"""
        )
        clickhouse.sql(f"OPTIMIZE TABLE {name} FINAL")
        clickhouse.sql(f"CREATE TABLE {name}_out AS {name}")
    clickhouse.sql("CREATE DATABASE many")
    for i in range(IMPORTED_TABLES):
        clickhouse.sql(f"CREATE TABLE many.t{i} AS default.orders ENGINE = Null")


def connect(postgres: Postgres, clickhouse: ClickHouse, database: str, extension: str, options: str) -> None:
    """Makes a database with the server ch."""
    postgres.psql(f"CREATE DATABASE {database}; ALTER DATABASE {database} SET session_preload_libraries = {extension}")
    postgres.psql(
        f"""CREATE EXTENSION {extension};
            CREATE SERVER ch FOREIGN DATA WRAPPER {WRAPPERS[extension]}
                host '{clickhouse.host}', port '{clickhouse.port}', {options});
            CREATE USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (user 'default');""",
        database,
    )


def declare(postgres: Postgres, clickhouse: ClickHouse, extension: str, compression: str) -> str:
    """Returns the name of a new database with all the foreign tables, and two local ones to join them to."""
    database = f"{extension}_{compression}"
    connect(postgres, clickhouse, database, extension, f"compression '{compression}'")
    sql = """CREATE TYPE place AS (lat float8, lon float8);
             CREATE TYPE item AS (sku text, n int);
             CREATE TABLE chosen AS SELECT 13::bigint * i AS id FROM generate_series(1, 500) i;
             CREATE TABLE teams AS SELECT id, 'team ' || id % 30 AS name FROM generate_series(0, 99999) id;
             ANALYZE chosen, teams;"""
    for name, (_, columns) in TABLES.items():
        declared = ", ".join(f"c{i} {local}" for i, (local, _) in enumerate(columns))
        sql += "".join(f"CREATE FOREIGN TABLE {table} ({declared}) SERVER ch;" for table in (name, f"{name}_out"))
    postgres.psql(sql, database)
    return database
