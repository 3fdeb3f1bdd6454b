"""Run pgbench clients that read, write and cancel each other, while ClickHouse is killed and started again.

It fails on a wrong answer, an unexpected error, a lost backend, a lost or repeated row, or growth of a backend.
"""
import argparse
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools.clickhouse import Embedded, embedded_server
from tools.postgres import Postgres, postgres_server
from tools.scratch import unwind_on_signals

HERE = Path(__file__).parent
CLIENTS = 32
MAX_UPTIME_S = 15
PATIENCE_S = 300
SETTINGS = "-c session_preload_libraries=chc_fdw -c log_min_error_statement=panic"

# By how much any worker's floor may rise from the second quarter to the last. A pool keeps up to four connections.
ALLOWED_GROWTH = {"descriptors": 4, "private_kb": 2048, "contexts_kb": 64}


def rows_of(postgres: Postgres, sql: str) -> list[list[str]]:
    return [line.split("|") for line in postgres.psql(sql).splitlines()]


def now(postgres: Postgres) -> str:
    return postgres.psql("SELECT quote_literal(now())")


def pgbench_log(postgres: Postgres) -> Path:
    return postgres.home / "pgbench.log"


def wait_for(postgres: Postgres, clients: int, source: str) -> None:
    """Until so many clients have a row in the source."""
    deadline = time.monotonic() + PATIENCE_S
    while int(postgres.psql(f"SELECT count(DISTINCT client) FROM {source}")) < clients:
        if "pgbench: error" in (log := pgbench_log(postgres).read_text()) or time.monotonic() > deadline:
            sys.exit(f"A client is lost, or too few came to be in {source}\n{log}")
        time.sleep(0.2)


def restart(postgres: Postgres, clickhouse: Embedded) -> None:
    """Every worker must get over it."""
    began = now(postgres)
    clickhouse.kill()
    wait_for(postgres, 1, f"attempts WHERE sqlstate = '08001' AND lower(during) > {began}")
    clickhouse.start()
    ended = now(postgres)
    postgres.psql(f"INSERT INTO outages VALUES (tstzrange({began}, {ended}))")
    wait_for(postgres, CLIENTS, f"attempts WHERE sqlstate = '00000' AND lower(during) > {ended}")


def disturb(postgres: Postgres, clickhouse: Embedded, seconds: int) -> None:
    """On a slow machine it takes longer, so that there is always enough to judge."""
    wait_for(postgres, CLIENTS, "workers")
    deadline = time.monotonic() + seconds
    uptime = min(MAX_UPTIME_S, seconds / 3)
    time.sleep(uptime)
    while True:
        restart(postgres, clickhouse)
        time.sleep(uptime)
        if time.monotonic() > deadline:
            break
    wait_for(postgres, 1, "attempts WHERE message LIKE '%due to user request'")
    wait_for(postgres, CLIENTS, "floors WHERE quarter = 4 AND samples >= 2")


def run_clients(postgres: Postgres, clickhouse: Embedded, seconds: int) -> None:
    script = postgres.home / "step.sql"
    script.write_text("CALL step(:client_id)")
    command = [str(postgres.bindir / "pgbench"), "-n", f"--client={CLIENTS}", "--time=100000000", f"--file={script}"]
    with open(pgbench_log(postgres), "w") as log:
        pgbench = subprocess.Popen(command, env=postgres.environment(), stdout=log, stderr=log)
    try:
        disturb(postgres, clickhouse, seconds)
        pgbench.send_signal(signal.SIGALRM)  # its time is up, so each client finishes its step and is recorded
        if pgbench.wait(PATIENCE_S) != 0:
            sys.exit(f"A client is lost.\n{pgbench_log(postgres).read_text()}")
    finally:
        pgbench.kill()
        pgbench.wait()


def check_rows(postgres: Postgres, clickhouse: Embedded) -> Iterator[str]:
    """ClickHouse is asked directly."""
    sql = """SELECT attempt, count(), uniqExactIf(n, n > 0 AND words = [toString(n), 'word']), max(n)
             FROM soak.writes GROUP BY attempt"""
    stored = {id: list(map(int, rest)) for id, *rest in map(str.split, clickhouse.sql(sql).splitlines())}
    attempts, totals = Counter[str](), Counter[str]()
    for id, rows, operation, sqlstate, outcome in rows_of(postgres, "TABLE outcomes"):
        count, distinct, highest = stored.pop(id, [0, 0, 0])
        least, most = int(rows) * (outcome == "committed"), int(rows) * (outcome != "failed")
        if not least <= count == distinct <= most or highest > most:
            yield f"{operation} {id} is {outcome} ({sqlstate}), but has {count} of {rows} rows, {distinct} distinct"
        attempts[outcome] += rows != "0"
        totals[outcome] += count
    yield from (f"the rows of attempt {id} were never written" for id in stored)
    for outcome in "committed", "in doubt", "failed":
        print(f"Writes {outcome}: {attempts[outcome]:,}, with {totals[outcome]:,} rows stored")


def check_errors(postgres: Postgres) -> Iterator[str]:
    counts = dict(rows_of(postgres, "SELECT sqlstate, count(*) FROM attempts GROUP BY 1 ORDER BY 1"))
    print("Operations by SQLSTATE:", ", ".join(f"{sqlstate} {int(count):,}" for sqlstate, count in counts.items()))
    yield from postgres.psql("SELECT 'unexpected error ' || e::text FROM unexpected_errors e").splitlines()


def check_growth(postgres: Postgres) -> Iterator[str]:
    for measure, allowed in ALLOWED_GROWTH.items():
        means = postgres.psql(f"SELECT round(avg({measure}), 1) FROM floors GROUP BY quarter ORDER BY quarter").split()
        growth = postgres.psql(
            f"""SELECT max(late.{measure} - early.{measure}) FROM floors early JOIN floors late USING (client)
                WHERE early.quarter = 2 AND late.quarter = 4"""
        )
        print(f"Mean floor of {measure} in each quarter: {', '.join(means)}. Most growth in a worker: {growth}")
        if int(growth) > allowed:
            yield f"{measure} grew by more than {allowed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, nargs="?", default=300, help="the least time to run for, 300 by default")
    seconds = parser.parse_args().seconds
    unwind_on_signals()
    with postgres_server(["COPT=-Werror"], SETTINGS) as postgres, embedded_server() as clickhouse:
        for statement in (HERE / "soak_data.sql").read_text().split(";\n")[:-1]:
            clickhouse.sql(statement)
        postgres.psql(f"\\set port {clickhouse.port}\n{(HERE / 'soak.sql').read_text()}")
        run_clients(postgres, clickhouse, seconds)
        print(f"{CLIENTS} backends lived through {postgres.psql('SELECT count(*) FROM outages')} restarts")
        problems = [*check_errors(postgres), *check_growth(postgres), *check_rows(postgres, clickhouse)]
    if problems:
        sys.exit("\n".join(["Soak failed:", *problems[:50]]))
    print("Soak passed.")


if __name__ == "__main__":
    main()
