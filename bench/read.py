"""Time queries through chc_fdw and, if it is installed in the same PostgreSQL, pg_clickhouse. Prints Markdown."""
import argparse
import math
import re
from collections.abc import Iterator

from tools.clickhouse import ClickHouse, embedded_server
from tools.postgres import Postgres, postgres_server
from tools.scratch import unwind_on_signals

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

ANALYSES = {
    "sums by group": "SELECT c8, c10, count(*), sum(c4), avg(c5) FROM orders WHERE c2 > '2022-06-01' GROUP BY 1, 2",
    "sum of products": "SELECT sum(c4 * (1 - c5)) FROM orders",
    "counts by day": "SELECT date_trunc('day', c3), count(*), max(c2) FROM numbers GROUP BY 1 ORDER BY 1",
    "count of distinct values": "SELECT count(DISTINCT c1) FROM numbers WHERE c4 IS NOT NULL",
    "integer arithmetic": "SELECT c1 % 10, sum(c0 + c1 * 2) FROM numbers GROUP BY 1",
    "top ten": "SELECT * FROM numbers ORDER BY c2 DESC, c0 LIMIT 10",
    "LIKE and ILIKE": "SELECT count(*) FROM logs WHERE c0 LIKE '%ab%' AND c1 ILIKE '%TIME; 1%'",
    "array containment": "SELECT count(*) FROM arrays WHERE c1 @> '{tag7}'",
    "join and group": "SELECT o.c8, sum(n.c1) FROM numbers n JOIN orders o USING (c0) GROUP BY 1",
}


def load(clickhouse: ClickHouse) -> None:
    for name, (rows, columns) in TABLES.items():
        values = ", ".join(f"{value} AS c{i}" for i, (_, value) in enumerate(columns))
        key = "c0" if columns[0][0] == "bigint" else "tuple()"
        clickhouse.sql(
            f"""CREATE TABLE {name} ENGINE = MergeTree ORDER BY {key}
                AS WITH cityHash64(number) AS h SELECT {values} FROM numbers({rows})"""
        )
        clickhouse.sql(f"OPTIMIZE TABLE {name} FINAL")
    clickhouse.sql("CREATE DATABASE many")
    for i in range(IMPORTED_TABLES):
        clickhouse.sql(f"CREATE TABLE many.t{i} AS default.orders ENGINE = Null")


def declare(postgres: Postgres, clickhouse: ClickHouse, extension: str, compression: str) -> str:
    """Returns the name of a new database with all the foreign tables."""
    database = f"{extension}_{compression}"
    postgres.psql(f"CREATE DATABASE {database}")
    sql = f"""CREATE EXTENSION {extension};
              CREATE SERVER ch FOREIGN DATA WRAPPER {WRAPPERS[extension]}
                  host '{clickhouse.host}', port '{clickhouse.port}', compression '{compression}');
              CREATE USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (user 'default');
              CREATE TYPE place AS (lat float8, lon float8);
              CREATE TYPE item AS (sku text, n int);"""
    for name, (_, columns) in TABLES.items():
        declared = ", ".join(f"c{i} {local}" for i, (local, _) in enumerate(columns))
        sql += f"CREATE FOREIGN TABLE {name} ({declared}) SERVER ch;"
    postgres.psql(sql, database)
    return database


def workloads() -> Iterator[tuple[str, str]]:
    for table in "numbers", "orders", "logs", "arrays", "vectors", "maps", "documents", "composites":
        yield f"scan {table}", f"EXPLAIN (ANALYZE, TIMING OFF) TABLE {table};"
    yield "one field of composites", "EXPLAIN (ANALYZE, TIMING OFF) SELECT (c0).lon FROM composites;"
    yield "COPY arrays to psql", "COPY (TABLE arrays) TO STDOUT;"
    yield "CREATE TABLE AS arrays", "CREATE TEMPORARY TABLE copy AS TABLE arrays;"
    yield "SELECT orders to psql", "TABLE orders;"
    yield "COPY orders to psql", "COPY (TABLE orders) TO STDOUT;"
    yield "cursor over orders", "BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE orders;" + "MOVE 10000 c;" * 101
    yield "CREATE TABLE AS orders", "CREATE TEMPORARY TABLE copy AS TABLE orders;"
    yield "300 SELECTs of tiny", "TABLE tiny;" * 300
    yield "300 EXECUTEs of tiny", "PREPARE p AS TABLE tiny;" + "EXECUTE p;" * 300
    keys = range(0, 3_000_000, 10_000)
    yield "300 lookups", "".join(f"SELECT * FROM numbers WHERE c0 = {key};" for key in keys)
    prepare = "PREPARE p AS SELECT * FROM numbers WHERE c0 = $1;"
    yield "300 prepared lookups", prepare + "".join(f"EXECUTE p({key});" for key in keys)
    for name, sql in ANALYSES.items():
        yield f"{name}, 10 times", f"{sql};" * 10
    yield f"IMPORT of {IMPORTED_TABLES} tables", "BEGIN; IMPORT FOREIGN SCHEMA many FROM SERVER ch INTO public;"


def milliseconds(postgres: Postgres, database: str, sql: str) -> float:
    """On a new backend that has already connected to ClickHouse. NaN if the peer fails."""
    try:
        output = postgres.psql(f"\\o /dev/null\nTABLE tiny;\n\\timing on\n{sql}", database)
    except RuntimeError:
        if database.startswith("chc_fdw"):
            raise
        return math.nan
    return sum(map(float, re.findall(r"^Time: ([\d.]+) ms", output, re.MULTILINE)))


def print_times(postgres: Postgres, databases: list[list[str]], only: str, rounds: int) -> None:
    """databases has a list for each compression: ours, then the peer's if there is one."""
    heads = [head for group in databases for head in group + ["ratio"] * (len(group) - 1)]
    print("| Workload |", " | ".join(", ".join(head.rsplit("_", 1)) for head in heads), "|")
    print("|---" + "|---:" * len(heads) + "|")
    for name, sql in workloads():
        if not re.search(only, name):
            continue
        cells = []
        for group in databases:
            turns = [[milliseconds(postgres, database, sql) for database in group] for _ in range(rounds)]
            best = [min(times) for times in zip(*turns)]
            cells += [f"{time:.0f}" for time in best] + [f"{time / best[0]:.1f}x" for time in best[1:]]
        print(f"| {name} |", re.sub("nanx?", "fails", " | ".join(cells)), "|", flush=True)


def print_memory(postgres: Postgres, clickhouse: ClickHouse) -> None:
    peak = "SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\\s*(\\d+)');"
    rows, _ = TABLES["orders"]
    print("\n| Rows of orders | Peak memory above idle, MB |\n|---:|---:|")
    for copies in 5, 50:
        clickhouse.sql(f"CREATE OR REPLACE VIEW repeated AS {' UNION ALL '.join(['SELECT * FROM orders'] * copies)}")
        script = f"""BEGIN; ALTER FOREIGN TABLE orders OPTIONS (table_name 'repeated');
                     {peak} EXPLAIN (ANALYZE, TIMING OFF) TABLE orders; {peak}"""
        idle, *_, after = postgres.psql(script, "chc_fdw_lz4").splitlines()
        print(f"| {copies * rows:,} | {(int(after) - int(idle)) / 1024:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression on the names of workloads, and 'memory'")
    parser.add_argument("--rounds", type=int, default=3, help="the best time of this many is shown")
    args = parser.parse_args()
    unwind_on_signals()
    with postgres_server() as postgres, embedded_server() as clickhouse:
        load(clickhouse)
        installed = postgres.psql("SELECT name FROM pg_available_extensions").split()
        extensions = [name for name in WRAPPERS if name in installed]
        databases = [[declare(postgres, clickhouse, name, method) for name in extensions] for method in COMPRESSIONS]
        print_times(postgres, databases, args.only, args.rounds)
        if re.search(args.only, "memory"):
            print_memory(postgres, clickhouse)


if __name__ == "__main__":
    main()
