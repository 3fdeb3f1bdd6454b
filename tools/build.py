"""Build chc_fdw, and install it into a private copy of PostgreSQL, so that nothing needs root or is overwritten."""
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")
IN_PLACE = bool(os.environ.get("INSTALL_IN_PLACE"))


def pg_config(item: str, program: str | Path = PG_CONFIG) -> str:
    return subprocess.check_output([program, f"--{item}"], text=True).strip()


def make(folder: Path, *arguments: str) -> None:
    command = ["make", "--silent", f"--jobs={os.cpu_count()}", f"PG_CONFIG={PG_CONFIG}", *arguments]
    subprocess.run(command, cwd=folder, check=True)


def copy_sources(variables: Sequence[str]) -> Path:
    """Each PostgreSQL and set of make variables has its own folder, in which objects survive between runs."""
    folder = ROOT / "build" / re.sub(r"\W+", "_", " ".join([pg_config("version"), *variables]))
    for stale in [*folder.glob("src/**/*.[ch]"), *folder.glob("chc_fdw*.sql")]:
        stale.unlink()
    shutil.copytree(ROOT / "src", folder / "src", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.o"))
    for path in [ROOT / "Makefile", *ROOT.glob("chc_fdw*.sql"), ROOT / "chc_fdw.control"]:
        shutil.copy2(path, folder)
    return folder


def link_missing(source: Path, target: Path) -> None:
    """Leaves out a chc_fdw that is installed there, which could stand in for a file that ours lacks."""
    for entry in source.iterdir():
        if entry.name.startswith("chc_fdw"):
            continue
        twin = target / entry.name
        if not twin.exists():
            twin.symlink_to(entry)
        elif entry.is_dir() and not twin.is_symlink():
            link_missing(entry, twin)


def install(destination: Path, variables: Sequence[str] = ()) -> Path:
    """Returns the folder of the copy's programs. They find the other folders relative to their own real place."""

    def copy_of(item: str) -> Path:
        return destination / Path(pg_config(item)).relative_to("/")

    folder = copy_sources(variables)
    if IN_PLACE:
        make(folder, "install", *variables)
        return Path(pg_config("bindir"))
    make(folder, "install", f"DESTDIR={destination}", *variables)
    copy_of("bindir").mkdir(parents=True, exist_ok=True)
    for program in "postgres", "initdb", "pg_ctl", "pg_config":
        shutil.copy(Path(pg_config("bindir"), program), copy_of("bindir"))
    for path in destination, *destination.rglob("*"):  # whatever the umask
        path.chmod(0o755)
    for item in "bindir", "pkglibdir", "sharedir":
        link_missing(Path(pg_config(item)), copy_of(item))
    if pg_config("sharedir", copy_of("bindir") / "pg_config") == pg_config("sharedir"):
        raise RuntimeError("This PostgreSQL cannot run from a copy. Set INSTALL_IN_PLACE=1 to install chc_fdw into it.")
    return copy_of("bindir")
