"""The SQL on each page of the manual runs and prints what the page shows, and its links lead somewhere."""
import re
import subprocess

import pytest
from session import REMOTE_DB

from tools.build import ROOT

PAGES = {path.name: path.read_text() for path in ROOT.glob("docs/*.md")}
BLOCK = re.compile(r"^```sql\n(.*?)^```\n(?:\n```\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
NOTED_COLUMNS = re.compile(r"^-- ClickHouse: (.*)", re.MULTILINE)

# What each page takes for granted: tables in ClickHouse, SQL in PostgreSQL, and a last query that must be true.
GIVEN = {
    "connections.md": ({}, "", "SELECT count(*) = 2 FROM pg_foreign_server"),
    "from-pg_clickhouse.md": ({"taxi.trips": "id Int32"}, "CREATE SCHEMA taxi", "SELECT count(*) = 0 FROM taxi.trips"),
    "install.md": ({}, "", "SELECT count(*) = 1 FROM pg_foreign_server"),
    "joins.md": (
        {"sales": "store_id Int32, amount Decimal(9, 2)", "history": "at DateTime, kind String"},
        f"""CREATE TABLE stores (id int, region text, country text);
            IMPORT FOREIGN SCHEMA {REMOTE_DB} LIMIT TO (sales) FROM SERVER ch INTO public""",
        "SELECT count(*) = 0 FROM events",
    ),
    "levels.md": ({}, "", "SELECT count(*) = 7 FROM entries"),
    "migrations.md": ({"visits": "id Int32, seconds Int16"}, None, "SELECT count(*) = 0 FROM chc_fdw_check('visits')"),
    "nested.md": ({"hits": "{0}"}, None, "SELECT count(*) = 0 FROM hits"),
    "options.md": ({"web.Hits": "WatchID Int64, UserID Int64"}, "", "SELECT count(user_id) = 0 FROM hits"),
    "pushdown.md": (
        {"daily": "{0}", "hits": "id Int64, day Date", "recent": "{1}"},
        f"IMPORT FOREIGN SCHEMA {REMOTE_DB} LIMIT TO (daily) FROM SERVER ch INTO public",
        "SELECT count(*) = 0 FROM recent WHERE since = current_date",
    ),
    "queries.md": (
        {"web.hits": "id Int32", "web.visits": "id Int32"},
        "",
        "SELECT n = 16 FROM chc_fdw_query('ch', $$SELECT getSetting('max_threads')$$) AS t (n int)",
    ),
    "security.md": (
        {},
        "CREATE ROLE analyst; CREATE ROLE migrator; CREATE USER MAPPING FOR analyst SERVER ch",
        "SELECT has_function_privilege('migrator', 'chc_fdw_query(text, text)', 'EXECUTE')",
    ),
    "statements.md": ({}, "CREATE DATABASE shop", "SELECT count(*) = 2 FROM pg_db_role_setting"),
    "writing.md": ({}, "", "SELECT count(*) = 0 FROM chc_fdw_check('events') WHERE severity <> 'note'"),
}


@pytest.fixture
def db(db, embedded):
    for name in "web", "taxi":
        db.remote(f"CREATE DATABASE {name}")
    yield db
    for name in "web", "taxi":
        db.remote(f"DROP DATABASE {name} SYNC")
    db.postgres.psql(
        """DROP DATABASE test WITH (FORCE); DROP DATABASE IF EXISTS shop; DROP ROLE IF EXISTS analyst, migrator"""
    )


def squeezed(text):
    return "\n".join(line.rstrip() for line in text.splitlines())


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if BLOCK.search(text)))
def test_the_sql_runs(db, page):
    tables, setup, check = GIVEN[page]
    for name, columns in tables.items():
        columns = columns.format(*NOTED_COLUMNS.findall(PAGES[page]))
        db.remote(columns if columns.startswith("CREATE") else f"CREATE TABLE {name} ({columns}) ORDER BY tuple()")
    if setup is None:
        db.import_all()
    blocks = BLOCK.findall(PAGES[page])
    script = (
        f"{setup or ''};\n"
        + "".join(sql for sql, _ in blocks)
        + f"SELECT ({check}) AS holds \\gset\n\\echo checked :holds"
    )
    script = script.replace("host 'localhost', port '9000'", f"host '127.0.0.1', port '{db.clickhouse.port}'")
    done = subprocess.run(
        [db.postgres.bindir / "psql", "-Xq", "-v", "ON_ERROR_STOP=1"],
        input=script,
        env=db.postgres.environment("test"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("checked t\n")
    for _, shown in blocks:
        assert squeezed(shown) in squeezed(done.stdout), done.stdout


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {file}#{anchor}"
    assert [name for name in PAGES if f"(docs/{name})" not in (ROOT / "README.md").read_text()] == []
