"""A throwaway PostgreSQL with chc_fdw built from this tree."""
import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.build import install
from tools.scratch import scratch_folder

PORT = 5432  # only names the socket file
SANITIZE = bool(os.environ.get("SANITIZE"))
SANITIZER_REPORT = re.compile(r"^.*(ERROR: AddressSanitizer|:\d+: runtime error: ).*\n(.*\n){0,40}", re.MULTILINE)


@dataclass(frozen=True)
class Postgres:
    bindir: Path
    home: Path  # holds the socket. Only its owner may enter, as logins need no password.

    @property
    def log(self) -> Path:
        return self.home / "log"

    def environment(self, database: str = "postgres") -> dict[str, str]:
        """The process's environment, with its libpq variables replaced."""
        ours = {"PGHOST": str(self.home), "PGPORT": str(PORT), "PGUSER": "postgres", "PGDATABASE": database}
        return {name: value for name, value in os.environ.items() if not name.startswith("PG")} | ours

    def psql(self, sql: str, database: str = "postgres") -> str:
        """Runs a script on a new connection, and returns its unaligned rows."""
        command = [str(self.bindir / "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1"]
        done = subprocess.run(command, input=sql, env=self.environment(database), capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done.stdout.removesuffix("\n")


def sanitizer_environment() -> dict[str, str]:
    """PostgreSQL is not built with ASan, whose runtime must be the first library. Nor does it free memory at exit."""
    return {
        "LD_PRELOAD": subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip(),
        # A backend measures the depth of its stack by the addresses of variables, so they must stay on it.
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1",
        "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
    }


@contextlib.contextmanager
def postgres_server(make_variables: Sequence[str] = (), settings: str = "") -> Iterator[Postgres]:
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    if SANITIZE:
        make_variables = [*make_variables, "CC=gcc", "--file=Makefile", "--file=../../tools/sanitize.mk"]
    with scratch_folder() as scratch:
        server = Postgres(install(scratch / "install", make_variables), scratch / "home")
        server.home.mkdir(0o700)
        if owner:
            shutil.chown(server.home, owner)

        def run(program: str, *arguments: str, **variables: str) -> None:
            command = [str(server.bindir / program), "-D", "data", *arguments]
            environment = server.environment() | variables
            subprocess.run(command, cwd=server.home, env=environment, user=owner, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        settings += f" -p {PORT} -h '' -k '{server.home}' -c fsync=off -c jit=off -c timezone=UTC"
        run(
            "pg_ctl",
            "start",
            "-w",
            "-l",
            str(server.log),
            "-o",
            settings,
            **(sanitizer_environment() if SANITIZE else {}),
        )
        try:
            yield server
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")
            if SANITIZE and (report := SANITIZER_REPORT.search(server.log.read_text(errors="replace"))):
                raise RuntimeError(f"A sanitizer found a fault:\n{report[0]}")
