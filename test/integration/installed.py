"""The files of chc_fdw in the PostgreSQL under test, for tests that put others in their place."""
import contextlib
import shutil
from pathlib import Path

from tools.build import pg_config
from tools.scratch import scratch_folder


def destination(postgres):
    """Its DESTDIR: the top of the private copy, or / if chc_fdw is installed in place."""
    return Path(str(postgres.bindir).removesuffix(pg_config("bindir")) or "/")


def script_folder(postgres):
    return Path(pg_config("sharedir", postgres.bindir / "pg_config"), "extension")


def installed_files(postgres):
    libraries = Path(pg_config("pkglibdir", postgres.bindir / "pg_config"))
    return [*libraries.glob("chc_fdw*"), *script_folder(postgres).glob("chc_fdw*")]


@contextlib.contextmanager
def restoring_files(postgres):
    """Whatever is added, changed or removed meanwhile, later tests find the files as they were."""
    with scratch_folder() as saved:
        originals = installed_files(postgres)
        for path in originals:
            shutil.copy2(path, saved)
        try:
            yield
        finally:
            remove_files(postgres)  # Writing over a library would crash the backends that have loaded it.
            for path in originals:
                shutil.copy2(saved / path.name, path)


def remove_files(postgres):
    for path in installed_files(postgres):
        path.unlink()
