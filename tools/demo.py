"""Show chc_fdw on sample data: print the queries of demo.sql, then leave psql open if there is a terminal."""
import signal
import subprocess
import sys
from pathlib import Path

from tools.clickhouse import embedded_server
from tools.postgres import postgres_server
from tools.scratch import unwind_on_signals

HERE = Path(__file__).parent


def main() -> None:
    unwind_on_signals()
    print("Building chc_fdw and starting PostgreSQL and ClickHouse...", flush=True)
    with postgres_server() as postgres, embedded_server() as clickhouse:
        for statement in (HERE / "demo_data.sql").read_text().split(";\n")[:-1]:
            clickhouse.sql(statement)
        psql = [str(postgres.bindir / "psql"), "--no-psqlrc"]
        script = ["--echo-all", "--quiet", "-P", "pager=off", "-v", "ON_ERROR_STOP=1", "-v", f"port={clickhouse.port}"]
        subprocess.run([*psql, *script, "-f", HERE / "demo.sql"], env=postgres.environment(), check=True)
        if sys.stdin.isatty() and sys.stdout.isatty():
            print("Try your own queries on trips and cities. \\q stops both servers and deletes their data.")
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for psql
            subprocess.run(psql, env=postgres.environment())


if __name__ == "__main__":
    main()
