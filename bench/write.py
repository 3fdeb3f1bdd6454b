"""The workloads that write. Each starts with empty tables in ClickHouse, and takes its rows from local ones."""
from collections.abc import Iterator
from pathlib import Path

from bench.tables import TABLES
from tools.clickhouse import ClickHouse
from tools.postgres import Postgres


def prepare(postgres: Postgres, databases: list[str]) -> None:
    """The first database is one of chc_fdw's."""
    for name in TABLES:
        postgres.psql(f"COPY (TABLE {name}) TO '{postgres.home / name}'", databases[0])
        for database in databases:
            postgres.psql(
                f"""CREATE UNLOGGED TABLE {name}_heap (LIKE {name});
                    COPY {name}_heap FROM '{postgres.home / name}'; VACUUM ANALYZE {name}_heap""",
                database,
            )
    postgres.psql("CHECKPOINT")


def empty(clickhouse: ClickHouse) -> None:
    for name in TABLES:
        clickhouse.sql(f"TRUNCATE {name}_out")


def workloads(dumps: Path) -> Iterator[tuple[str, str]]:
    for table in "numbers", "orders", "logs", "arrays", "vectors", "maps", "documents", "composites":
        yield f"INSERT {table}", f"INSERT INTO {table}_out TABLE {table}_heap;"
    for table in "numbers", "orders", "logs", "arrays":
        yield f"COPY FROM {table}", f"COPY {table}_out FROM '{dumps / table}';"
    yield "INSERT orders from ClickHouse", "INSERT INTO orders_out TABLE orders;"
    inserts = [f"INSERT INTO tiny_out VALUES ({i}, 'row {i}');" for i in range(300)]
    yield "300 INSERTs, one commit", f"BEGIN; {''.join(inserts)} COMMIT;"
    prepare = "PREPARE p AS INSERT INTO tiny_out VALUES ($1, $2);"
    executions = "".join(f"EXECUTE p({i}, 'row {i}');" for i in range(300))
    yield "300 prepared INSERTs, one commit", f"{prepare} BEGIN; {executions} COMMIT;"
    yield "100 INSERTs, a commit each", "".join(inserts[:100])
