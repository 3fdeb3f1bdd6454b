"""A ClickHouse to test against, and a client for it that does not go through chc_fdw."""
import contextlib
import os
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools import embedded_clickhouse
from tools.scratch import reserved_port, scratch_folder

START_TIMEOUT_S = 120


@dataclass(frozen=True)
class ClickHouse:
    host: str
    port: int
    http_port: int
    user: str = "default"
    password: str = ""
    embedded: bool = True  # and so has the users of embedded_clickhouse.xml

    def sql(self, sql: str, **settings: str) -> str:
        request = urllib.request.Request(
            f"http://{self.host}:{self.http_port}/?{urllib.parse.urlencode(settings)}",
            sql.encode(),
            {"X-ClickHouse-User": self.user, "X-ClickHouse-Key": self.password},
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
                return bytes(reply.read()).decode().removesuffix("\n")
        except urllib.error.HTTPError as error:
            raise RuntimeError(error.read().decode(errors="replace")) from None

    def environment(self) -> dict[str, str]:
        """For psql scripts."""
        return {
            "CLICKHOUSE_HOST": self.host,
            "CLICKHOUSE_PORT": str(self.port),
            "CLICKHOUSE_USER": self.user,
            "CLICKHOUSE_PASSWORD": self.password,
        }


@dataclass(frozen=True)
class Embedded(ClickHouse):
    """Can be killed, and started again on the same ports and data."""

    home: Path = field(kw_only=True)
    partner_port: int = field(kw_only=True)
    running: list[subprocess.Popen[bytes]] = field(default_factory=list)

    def start(self) -> None:
        """Does nothing if it runs."""
        if self.running:
            return
        command = [sys.executable, embedded_clickhouse.__file__, str(self.home), str(self.port), str(self.http_port)]
        environment = os.environ | {"PARTNER_TCP_PORT": str(self.partner_port)}
        with open(self.home / "log", "wb") as log:
            process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        self.running.append(process)
        deadline = time.monotonic() + START_TIMEOUT_S
        while not answers(self):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"ClickHouse did not start:\n{(self.home / 'log').read_text(errors='replace')}")
            time.sleep(0.1)

    def kill(self) -> None:
        while self.running:
            with self.running.pop() as process:
                process.kill()


@contextlib.contextmanager
def embedded_server(partner: ClickHouse | None = None) -> Iterator[Embedded]:
    """Its cluster "pair" has the partner as its second shard."""
    embedded_clickhouse.library()
    with scratch_folder() as home, reserved_port() as port, reserved_port() as http_port:
        server = Embedded("127.0.0.1", port, http_port, home=home, partner_port=partner.port if partner else port)
        try:
            server.start()
            yield server
        finally:
            server.kill()


def answers(server: ClickHouse) -> bool:
    try:
        return server.sql("SELECT 1") == "1"
    except OSError:
        return False


def named_or_embedded_server() -> contextlib.AbstractContextManager[ClickHouse]:
    if "CLICKHOUSE_HOST" not in os.environ:
        return embedded_server()
    return contextlib.nullcontext(
        ClickHouse(
            host=os.environ["CLICKHOUSE_HOST"],
            port=int(os.environ.get("CLICKHOUSE_PORT", 9000)),
            http_port=int(os.environ.get("CLICKHOUSE_HTTP_PORT", 8123)),
            user=os.environ.get("CLICKHOUSE_USER", "default"),
            password=os.environ.get("CLICKHOUSE_PASSWORD", ""),
            embedded=False,
        )
    )
