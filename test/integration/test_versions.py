"""Every file gives the same version, and each version can be updated to it."""
import json
import re
import subprocess

import pytest
from installed import restoring_files, script_folder
from session import REMOTE_DB

from tools.build import ROOT

DATABASE = "updated"
META = json.loads((ROOT / "META.json").read_text())
VERSIONS = sorted({version for path in ROOT.glob("chc_fdw--*.sql") for version in path.stem.split("--")[1:]})
ROWS = '1|a|(2,b)|{"k": 3}\n2||(4,c)|{}'
NEW_FUNCTION = "CREATE FUNCTION chc_fdw_next(server text, sql text) RETURNS void AS 'MODULE_PATHNAME', 'chc_fdw_exec'"
ADDITION = f"{NEW_FUNCTION} LANGUAGE C STRICT; REVOKE ALL ON FUNCTION chc_fdw_next FROM PUBLIC;"


def found(pattern, file):
    return re.search(pattern, (ROOT / file).read_text(), re.MULTILINE)[1]


CURRENT = found(r"^default_version = '(.*)'", "chc_fdw.control")


def test_every_file_gives_the_version_of_meta_json():
    def in_three_parts(version):
        return version if version.count(".") == 2 else f"{version}.0"

    in_client = (found(rf"\bVERSION_{part} = (\d+)", "src/native/client.c") for part in ("MAJOR", "MINOR", "PATCH"))
    versions = {
        "META.json, provides": META["provides"]["chc_fdw"]["version"],
        "chc_fdw.control": in_three_parts(CURRENT),
        "CHANGELOG.md": in_three_parts(found(r"^## (\S+)", "CHANGELOG.md")),
        "debian/changelog": found(r"^chc-fdw \((.*)-\d+\)", "debian/changelog"),
        "src/native/client.c": ".".join(in_client),
    }
    assert re.fullmatch(r"\d+\.\d+\.\d+", META["version"])
    assert versions == dict.fromkeys(versions, META["version"])
    assert META["provides"]["chc_fdw"]["file"] == f"chc_fdw--{CURRENT}.sql"
    assert (ROOT / f"chc_fdw--{CURRENT}.sql").exists()


class Database:
    """Made anew at some version of the extension, with a server, a mapping, and an imported table with its type."""

    def __init__(self, db, version=None):
        self.postgres, clickhouse = db.postgres, db.clickhouse
        self.postgres.psql(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE); CREATE DATABASE {DATABASE}")
        self.run(
            f"""CREATE EXTENSION chc_fdw {f"VERSION '{version}'" if version else ""};
                CREATE SERVER ch FOREIGN DATA WRAPPER chc_fdw
                    OPTIONS (host '{clickhouse.host}', port '{clickhouse.port}');
                CREATE USER MAPPING FOR CURRENT_USER SERVER ch
                    OPTIONS (user '{clickhouse.user}', password '{clickhouse.password}');
                IMPORT FOREIGN SCHEMA {REMOTE_DB} FROM SERVER ch INTO public;
                CREATE VIEW counted AS SELECT chc_fdw_uniq_exact(id) FROM t"""
        )

    def run(self, sql):
        return self.postgres.psql(sql, DATABASE)

    def update(self):
        """The new library must also serve the old definitions, until the update is run."""
        self.check_rows()
        self.run("ALTER EXTENSION chc_fdw UPDATE")
        self.check_rows()
        return self

    def check_rows(self):
        assert self.run("SELECT * FROM t ORDER BY id") == ROWS
        assert self.run("SELECT * FROM counted") == "2"

    def definitions(self):
        """Only for pg_upgrade does pg_dump spell out the members of an extension. It then adds OIDs and XIDs too."""
        command = [self.postgres.bindir / "pg_dump", "--schema-only", "--binary-upgrade"]
        dump = subprocess.check_output(command, env=self.postgres.environment(DATABASE), text=True)
        incidental = re.compile(r"binary_upgrade_set_next|relfrozenxid|^\\(un)?restrict|^--|^$")
        return [line for line in dump.splitlines() if not incidental.search(line)]


@pytest.fixture
def remote(db):
    db.remote(
        """CREATE TABLE t (id Int32, name Nullable(String), pair Tuple(n Int32, s String), tags Map(String, Int32))
           ENGINE = MergeTree ORDER BY id"""
    )
    db.remote("INSERT INTO t VALUES (1, 'a', (2, 'b'), {'k': 3}), (2, NULL, (4, 'c'), {})")
    yield db
    db.postgres.psql(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")


@pytest.fixture
def release(postgres):
    """Installs a next version that has the ADDITION, with the update script given."""

    def install(update_script):
        folder = script_folder(postgres)
        (folder / "chc_fdw--next.sql").write_text((folder / f"chc_fdw--{CURRENT}.sql").read_text() + ADDITION)
        (folder / f"chc_fdw--{CURRENT}--next.sql").write_text(update_script)
        control = folder / "chc_fdw.control"
        control.write_text(control.read_text().replace(f"'{CURRENT}'", "'next'"))
        for path in folder.glob("chc_fdw--*next.sql"):
            path.chmod(0o644)  # whatever the umask

    with restoring_files(postgres):
        yield install


@pytest.mark.parametrize("version", VERSIONS)
def test_an_update_from_each_version_equals_a_fresh_install(remote, version):
    assert Database(remote, version).update().definitions() == Database(remote).definitions()


def test_an_update_to_a_next_version_keeps_what_the_user_made(remote, release):
    database = Database(remote)
    release(ADDITION)
    database.update().run(f"SELECT chc_fdw_next('ch', 'TRUNCATE TABLE {REMOTE_DB}.t')")
    assert database.run("SELECT count(*) FROM t") == "0"
    assert database.run("SELECT extversion FROM pg_extension WHERE extname = 'chc_fdw'") == "next"
    assert database.definitions() == Database(remote).definitions()


@pytest.mark.parametrize(
    "update_script",
    ["", ADDITION.replace(" STRICT", ""), f"{NEW_FUNCTION} LANGUAGE C STRICT"],
    ids=["function", "attribute", "privilege"],
)
def test_the_comparison_finds_what_an_update_script_forgot(remote, release, update_script):
    release(update_script)
    assert Database(remote, CURRENT).update().definitions() != Database(remote).definitions()


def test_dropping_the_extension_leaves_only_the_imported_types(remote):
    database = Database(remote)
    database.run("DROP EXTENSION chc_fdw CASCADE")
    assert database.run("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace") == "t_pair_type"
    assert database.run("SELECT count(*) FROM pg_foreign_server") == "0"
    assert remote.stored("id") == "1,2"
