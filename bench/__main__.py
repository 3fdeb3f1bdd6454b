"""Time workloads through chc_fdw and, if it is installed in the same PostgreSQL, pg_clickhouse. Prints Markdown."""
import argparse
import functools
import math
import re
from collections.abc import Callable
from pathlib import Path

from bench import read, tpch, write
from bench.tables import COMPRESSIONS, TABLES, WRAPPERS, declare, load
from tools.clickhouse import ClickHouse, embedded_server
from tools.postgres import Postgres, postgres_server
from tools.scratch import unwind_on_signals

Workloads = list[tuple[str, str]]


def milliseconds(postgres: Postgres, database: str, sql: str) -> float:
    """On a new backend that has already connected to ClickHouse. NaN if the peer fails."""
    try:
        output = postgres.psql(
            f"\\o /dev/null\nTABLE tiny;\nSET statement_timeout = '60s';\n\\timing on\n{sql}", database
        )
    except RuntimeError:
        if database.startswith("chc_fdw"):
            raise
        return math.nan
    return sum(map(float, re.findall(r"^Time: ([\d.]+) ms", output, re.MULTILINE)))


def print_times(
    databases: list[list[str]], workloads: Workloads, run: Callable[[str, str], float], rounds: int
) -> None:
    """databases has a list for each compression: ours, then the peer's if there is one."""
    heads = [head for group in databases for head in group + ["ratio"] * (len(group) - 1)]
    print("| Workload |", " | ".join(", ".join(head.rsplit("_", 1)) for head in heads), "|")
    print("|---" + "|---:" * len(heads) + "|")
    for name, sql in workloads:
        cells = []
        for group in databases:
            turns = [[run(database, sql) for database in group] for _ in range(rounds)]
            best = [min(times) for times in zip(*turns)]
            cells += [f"{time:.0f}" for time in best] + [f"{time / best[0]:.1f}x" for time in best[1:]]
        print(f"| {name} |", re.sub("nanx?", "fails", " | ".join(cells)), "|", flush=True)
    print()


def print_memory(postgres: Postgres, clickhouse: ClickHouse) -> None:
    def growth(sql: str) -> str:
        peak = "SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\\s*(\\d+)');"
        script = f"""BEGIN; ALTER FOREIGN TABLE orders OPTIONS (table_name 'repeated');
                     ALTER FOREIGN TABLE orders_out OPTIONS (table_name 'discarded'); COMMIT;
                     {peak} {sql}; {peak}
                     ALTER FOREIGN TABLE orders OPTIONS (DROP table_name);
                     ALTER FOREIGN TABLE orders_out OPTIONS (DROP table_name);"""
        idle, *_, after = postgres.psql(script, "chc_fdw_lz4").splitlines()
        return f"{(int(after) - int(idle)) / 1024:.1f}"

    rows, _ = TABLES["orders"]
    clickhouse.sql("CREATE TABLE discarded AS orders ENGINE = Null")
    print("| Rows of orders | Scan, MB | Scan and INSERT, MB |\n|---:|---:|---:|")
    for copies in 5, 50:
        clickhouse.sql(f"CREATE OR REPLACE VIEW repeated AS {' UNION ALL '.join(['SELECT * FROM orders'] * copies)}")
        peaks = map(growth, ["EXPLAIN (ANALYZE, TIMING OFF) TABLE orders", "INSERT INTO orders_out TABLE orders"])
        print(f"| {copies * rows:,} | {' | '.join(peaks)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression on 'read NAME', 'write NAME' and 'memory'")
    parser.add_argument("--rounds", type=int, default=3, help="the best time of this many is shown")
    parser.add_argument(
        "--tpch", type=Path, metavar="KIT", help="run TPC-H instead, with dbgen and qgen in this folder"
    )
    args = parser.parse_args()
    unwind_on_signals()
    with postgres_server() as postgres, embedded_server() as clickhouse:
        installed = postgres.psql("SELECT name FROM pg_available_extensions").split()
        extensions = [name for name in WRAPPERS if name in installed]
        if args.tpch:
            tpch.load(postgres, clickhouse, args.tpch, extensions)
            return tpch.print_times(postgres, args.tpch, extensions, args.rounds)
        load(clickhouse)
        databases = [[declare(postgres, clickhouse, name, method) for name in extensions] for method in COMPRESSIONS]

        def time_write(database: str, sql: str) -> float:
            write.empty(clickhouse)
            return milliseconds(postgres, database, sql)

        if reads := [workload for workload in read.workloads() if re.search(args.only, f"read {workload[0]}")]:
            print_times(databases, reads, functools.partial(milliseconds, postgres), args.rounds)
        if writes := [each for each in write.workloads(postgres.home) if re.search(args.only, f"write {each[0]}")]:
            write.prepare(postgres, [database for group in databases for database in group])
            print_times(databases, writes, time_write, args.rounds)
        if re.search(args.only, "memory"):
            print_memory(postgres, clickhouse)


if __name__ == "__main__":
    main()
