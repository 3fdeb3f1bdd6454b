"""A git clone, the source archive and the Debian package, each installed in turn, run the README's example."""
import re
import shutil
import subprocess

import pytest
from installed import destination, installed_files, remove_files, restoring_files

from tools.build import IN_PLACE, ROOT, make, pg_config
from tools.scratch import scratch_folder

DATABASE = "packaged"


def output(*command, cwd=None):
    return subprocess.check_output(command, cwd=cwd, text=True)


def contents(folder):
    names = output("find", ".", "-name", ".git", "-prune", "-o", "-type", "f", "-print", cwd=folder).splitlines()
    return {name: (folder / name).read_bytes() for name in names}


@pytest.fixture(scope="module")
def new_clone():
    """Clones a commit of the working tree, so that changes are tested before they are committed."""
    with scratch_folder() as scratch:
        git = ["git", f"--git-dir={scratch}/origin", f"--work-tree={ROOT}", "-c", "commit.gpgsign=false"]
        output("git", "init", "--quiet", "--bare", scratch / "origin")
        output(*git, "add", "--all", cwd=ROOT)
        output(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-verify", "--message=Test", cwd=ROOT)

        def clone(name):
            output("git", "clone", "--quiet", scratch / "origin", scratch / name)
            return scratch / name

        yield clone


@pytest.fixture(scope="module")
def compiled_clone(new_clone):
    folder = new_clone("compiled")
    make(folder)
    return folder


@pytest.fixture
def bare(postgres, embedded):
    """The PostgreSQL under test, without chc_fdw."""
    with restoring_files(postgres):
        remove_files(postgres)
        postgres.psql(f"CREATE DATABASE {DATABASE}")
        try:
            with pytest.raises(RuntimeError, match='extension "chc_fdw" is not available'):
                postgres.psql("CREATE EXTENSION chc_fdw", DATABASE)
            yield postgres
        finally:
            postgres.psql(f"ALTER DATABASE postgres RESET ALL; DROP DATABASE {DATABASE} WITH (FORCE)", "template1")


@pytest.fixture
def demo(clickhouse, embedded):
    """The ClickHouse database that the example imports."""
    clickhouse.sql("DROP DATABASE IF EXISTS demo SYNC")
    for statement in (ROOT / "tools/demo_data.sql").read_text().split(";\n")[:-1]:
        clickhouse.sql(statement)
    yield clickhouse
    clickhouse.sql("DROP DATABASE demo SYNC")


def check_example(readme, postgres, clickhouse):
    """The embedded ClickHouse has the example's user, so only the address is replaced."""
    sql = re.search(r"^## Install\n.*?^```sql\n(.*?)^```", readme.read_text(), re.DOTALL | re.MULTILINE)[1]
    for option, value in ("host", clickhouse.host), ("port", clickhouse.port):
        sql, replaced = re.subn(rf"\b{option} '[^']*'", f"{option} '{value}'", sql)
        assert replaced == 1, f"the example must give the {option} once"
    sums = clickhouse.sql("SELECT city, count(), toDecimalString(sum(fare), 2) FROM demo.trips GROUP BY city")

    assert sorted(postgres.psql(sql, DATABASE).splitlines()) == sorted(sums.replace("\t", "|").splitlines())
    assert clickhouse.sql("SELECT city, fare, stops.place FROM demo.trips WHERE id > 1000000") == "Oslo\t2.44\t['park']"


def test_a_git_clone(bare, demo, compiled_clone):
    make(compiled_clone, "install", f"DESTDIR={destination(bare)}")
    check_example(compiled_clone / "README.md", bare, demo)
    make(compiled_clone, "uninstall", f"DESTDIR={destination(bare)}")
    assert installed_files(bare) == []


def test_the_source_archive(bare, demo, new_clone, compiled_clone, tmp_path):
    clone = new_clone("archived")
    committed = contents(clone)
    make(clone, "dist")
    (archive,) = clone.glob("build/chc_fdw-*.*.*.tar.gz")
    output("tar", "-xzmf", archive, "-C", tmp_path)
    source = tmp_path / archive.name.removesuffix(".tar.gz")

    # The same sources would give the same objects, so those of the clone save a compile.
    assert contents(source) == committed
    for path in compiled_clone.glob("src/**/*.o"):
        shutil.copy(path, source / path.relative_to(compiled_clone))
    make(source, "install", f"DESTDIR={destination(bare)}")
    check_example(source / "README.md", bare, demo)


@pytest.mark.skipif(
    IN_PLACE or not pg_config("bindir").startswith("/usr/lib/postgresql/"), reason="needs a copy of Debian's PostgreSQL"
)
def test_the_debian_package(bare, demo, new_clone):
    clone = new_clone("packaged")
    subprocess.run([clone / "scripts/package"], check=True)
    (package,) = clone.glob("build/postgresql-*-chc-fdw_*.deb")
    name, depends = output("dpkg-deb", "--show", "--showformat=${Package}\n${Depends}", package).splitlines()
    output("dpkg-deb", "--extract", package, destination(bare))
    check_example(destination(bare) / "usr/share/doc" / name / "README.md", bare, demo)

    # The compiler is not Debian's, and the library must not need anything that came with it.
    (library,) = (path for path in installed_files(bare) if path.suffix == ".so")
    assert not re.search(r"RPATH|RUNPATH|libgcc", output("readelf", "--dynamic", library))
    assert {name.removesuffix("-chc-fdw"), "libc6", "liblz4-1", "libzstd1"} <= set(re.split(r",? ", depends))
