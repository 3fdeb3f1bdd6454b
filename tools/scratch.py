"""Ports and folders for throwaway servers."""
import contextlib
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """A server can listen on it. While none does, it refuses connections and the system gives it to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield int(holder.getsockname()[1])


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Other users may enter it: when root starts PostgreSQL, it runs as nobody."""
    with tempfile.TemporaryDirectory(prefix="chc_fdw-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def unwind_on_signals() -> None:
    """Makes a kill or a closed terminal stop the servers, as any exception does."""
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
