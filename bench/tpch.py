"""TPC-H at scale 1, with all tables on ClickHouse or only the two largest. Local tables give the right answers."""
import math
import os
import re
import statistics
import subprocess
from pathlib import Path

from bench.tables import connect
from tools.clickhouse import ClickHouse
from tools.postgres import Postgres
from tools.scratch import scratch_folder

PRIMARY_KEYS = {
    "lineitem": "l_orderkey, l_linenumber",
    "orders": "o_orderkey",
    "partsupp": "ps_partkey, ps_suppkey",
    **{
        table: f"{table[0]}_{stem}key" for table, stem in [("part", "part"), ("customer", "cust"), ("supplier", "supp")]
    },
    **{table: f"{table[0]}_{table}key" for table in ("nation", "region")},
}
FACTS = ("lineitem", "orders")
PLACEMENTS = {"all remote": "public", "mixed": "mixed, public"}
LOCAL = "tpch_local"
TIME_LIMIT_MS = 60_000


def run_tool(kit: Path, command: list[str], **variables: str) -> str:
    return subprocess.check_output(command, cwd=kit, env=os.environ | variables, text=True, stderr=subprocess.DEVNULL)


def declarations(kit: Path) -> dict[str, str]:
    """The kit's own, in types that both servers know by these names."""
    ddl = re.sub(r"\w*char\(\d+\)", "text", (kit / "dss.ddl").read_text().lower().replace("not null", ""))
    return dict(re.findall(r"create table (\w+) *([^;]+);", ddl))


def load(postgres: Postgres, clickhouse: ClickHouse, kit: Path, extensions: list[str]) -> None:
    postgres.psql(f"CREATE DATABASE {LOCAL}")
    clickhouse.sql("CREATE DATABASE tpch")
    for extension in extensions:
        connect(postgres, clickhouse, f"tpch_{extension}", extension, "dbname 'tpch'")
        postgres.psql("CREATE SCHEMA mixed", f"tpch_{extension}")
    with scratch_folder() as folder:
        run_tool(kit, ["./dbgen", "-s", "1"], DSS_PATH=str(folder))
        for table, columns in declarations(kit).items():
            (folder / f"{table}.tbl").chmod(0o644)
            rows, key = f"FROM '{folder}/{table}.tbl' (DELIMITER '|')", PRIMARY_KEYS[table]
            local = f"""CREATE UNLOGGED TABLE {table} {columns}; COPY {table} {rows};
                        ALTER TABLE {table} ADD PRIMARY KEY ({key});"""
            postgres.psql(local, LOCAL)
            clickhouse.sql(f"CREATE TABLE tpch.{table} {columns} ENGINE = MergeTree ORDER BY ({key})")
            for extension in extensions:
                copy = "" if table in FACTS else f"SET search_path = mixed; {local} VACUUM ANALYZE {table}"
                postgres.psql(f"CREATE FOREIGN TABLE {table} {columns} SERVER ch; {copy}", f"tpch_{extension}")
            postgres.psql(f"COPY {table} {rows}; ANALYZE {table}", "tpch_chc_fdw")
            clickhouse.sql(f"OPTIMIZE TABLE tpch.{table} FINAL")
    postgres.psql(
        "CREATE INDEX ON lineitem (l_partkey, l_suppkey); CREATE INDEX ON orders (o_custkey); VACUUM ANALYZE", LOCAL
    )


def statement(kit: Path, number: int) -> str:
    """Q15's view becomes a CTE. Computed dates are cast to date, without which pg_clickhouse fails."""
    sql = re.sub("--.*", "", run_tool(kit, ["./qgen", "-d", str(number)], DSS_QUERY="queries"))
    sql = re.sub(r"(date '\S+' . interval '\d+' \w+)( \(3\))?", r"(\1)::date", sql)
    parts = [part for part in sql.split(";") if part.strip() and not re.match(r"\s*(drop view|limit -1)", part)]
    if view := re.match(r"(?s)\s*create view (.*?) as(.*)", parts[0]):
        parts[0] = f"WITH {view[1]} AS ({view[2]})"
    return " ".join(parts) + ";"


def run(postgres: Postgres, database: str, path: str, sql: str) -> tuple[float, list[str] | None]:
    """The time on a new connection, and the sorted rows. There are none past the time limit."""
    setup = f"SET search_path = {path}; SET work_mem = '256MB'; SET statement_timeout = {TIME_LIMIT_MS};"
    try:
        *rows, timing = postgres.psql(f"{setup}\n\\timing on\n{sql}", database).splitlines()
    except RuntimeError as error:
        if "statement timeout" not in str(error):
            raise
        return math.inf, None
    return float(timing.split()[1]), sorted(rows)


def best_runs(
    postgres: Postgres, databases: list[str], path: str, sql: str, rounds: int
) -> list[tuple[float, list[str] | None]]:
    """One that takes over ten seconds is not repeated."""
    best = [run(postgres, database, path, sql) for database in databases]
    for _ in range(rounds - 1):
        for i, database in enumerate(databases):
            if best[i][0] < 10_000:
                best[i] = min(best[i], run(postgres, database, path, sql), key=lambda outcome: outcome[0])
    return best


def print_times(postgres: Postgres, kit: Path, extensions: list[str], rounds: int) -> None:
    databases = [f"tpch_{extension}" for extension in extensions]
    heads = [
        f"{name}, {placement}" for placement in PLACEMENTS for name in [*extensions, *["ratio"] * len(extensions[1:])]
    ]
    ratios: dict[str, list[float]] = {placement: [] for placement in PLACEMENTS}
    print("| Query | local |", " | ".join(heads), "|\n|---|---:" + "|---:" * len(heads) + "|")
    for number in range(1, 23):
        sql = statement(kit, number)
        ((local_time, answer),) = best_runs(postgres, [LOCAL], "public", sql, rounds)
        cells = [f"{local_time:.0f}"]
        for placement, path in PLACEMENTS.items():
            ours, *peers = outcomes = best_runs(postgres, databases, path, sql, rounds)
            cells += ["timeout" if rows is None else f"{time:.0f}" + "*" * (rows != answer) for time, rows in outcomes]
            for time, rows in peers:
                ratios[placement].append(time / ours[0])
                cells.append(f"{'>' * (rows is None)}{min(time, TIME_LIMIT_MS) / ours[0]:.1f}x")
        print(f"| Q{number} |", " | ".join(cells), "|", flush=True)
    print("\nA * marks an answer that is not exact.")
    for placement, each in ratios.items():
        if finished := [ratio for ratio in each if math.isfinite(ratio)]:
            print(f"{placement}: {statistics.geometric_mean(finished):.2f}x over the {len(finished)} that both finish")
