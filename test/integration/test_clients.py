"""Real clients: psql, asyncpg with its prepared statements and binary values, and Alembic's migrations."""
import asyncio
import datetime
import json
import subprocess
import uuid
from decimal import Decimal

import alembic.command
import alembic.config
import asyncpg
import pytest
import sqlalchemy

from tools.postgres import PORT

EVENTS = """id Int64 COMMENT 'the key', name Nullable(String), price Decimal(12, 2), at DateTime64(6), tag UUID,
            place Tuple(city String, zip Nullable(Int32)), scores Array(Float64), labels Map(String, Int32)"""
START = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)
RUNS = 12  # PostgreSQL considers a generic plan after five


@pytest.fixture
def events(db):
    db.table("events", EVENTS, engine="MergeTree ORDER BY id")


def psql(db, *commands, given=""):
    command = [db.postgres.bindir / "psql", "-XAt", "-v", "ON_ERROR_STOP=1", *(f"--command={c}" for c in commands)]
    return subprocess.run(command, env=db.postgres.environment("test"), input=given, capture_output=True, text=True)


def test_psql_describes(db, events):
    db.run("ALTER FOREIGN TABLE events ALTER name OPTIONS (column_name 'name')")
    for command, expected in [
        (r"\d", "public|events|foreign table|postgres"),
        (r"\d events", "price|numeric(12,2)||not null||"),
        (r"\d events", "name|text||||(column_name 'name')"),
        (r"\d+ events", "|the key"),
        (r"\dE+", "|0 bytes|"),
        (r"\det+", "table_name 'events'"),
        (r"\des+", "dbname 'chc_fdw_test'"),
        (r"\deu+", "ch|postgres|"),
        (r"\dew+", "chc_fdw_handler|chc_fdw_validator"),
        (r"\dx+ chc_fdw", "foreign-data wrapper chc_fdw"),
        (rf"\d {db.value('SELECT pg_typeof((NULL::events).place)::text')}", "zip|integer"),
    ]:
        done = psql(db, command)
        assert expected in done.stdout, done.stderr


CSV = """\
1,"a ""b"", c",1.50,2024-01-01 00:00:00.000001+00,00000000-0000-0000-0000-000000000001,"(Oslo,)",{NaN},"{""k"": 1}"
2,,-0.01,2024-06-01 12:00:00+00,00000000-0000-0000-0000-000000000002,"(""São Paulo"",7)",{},{}
"""


@pytest.mark.parametrize("form", ["csv", "text", "binary"])
def test_psql_copies_in_and_out(db, events, tmp_path, form):
    assert psql(db, r"\copy events FROM pstdin (FORMAT csv)", given=CSV).stdout == "COPY 2\n"
    assert db.stored("id, name, place", "events") == "1\ta \"b\", c\t('Oslo',NULL),2\t\\N\t('São Paulo',7)"
    file = f"'{tmp_path}/rows' (FORMAT {form})"
    done = psql(db, rf"\copy (TABLE events) TO {file}", "TRUNCATE events", rf"\copy events FROM {file}")
    assert done.stdout == "COPY 2\nTRUNCATE TABLE\nCOPY 2\n"
    assert psql(db, r"\copy (TABLE events ORDER BY id) TO pstdout (FORMAT csv)").stdout.startswith(CSV)


def test_a_bad_line_fails_the_whole_copy(db, events):
    done = psql(db, r"\copy events FROM pstdin (FORMAT csv)", given=CSV + CSV.replace("1.50", "NaN"))
    assert done.returncode == 1 and 'column "price"' in done.stderr and "line 3" in done.stderr
    assert db.stored("count()", "events") == "0"


def test_psql_fetches_in_pieces(db):
    db.view("t", "n int", "SELECT number AS n FROM numbers(1000)")
    assert psql(db, r"\set FETCH_COUNT 7", "SELECT n FROM t ORDER BY n").stdout.split() == list(map(str, range(1000)))


def event(n):
    name, at = f"it's {n}" if n % 3 else None, START + datetime.timedelta(days=n, microseconds=n)
    return n, name, Decimal(n) / 4, at, uuid.UUID(int=n), (f"c{n % 2}", n or None), [n / 3] * n, json.dumps({"k": n})


def with_asyncpg(db, use, **settings):
    async def connected():
        login = {"host": str(db.postgres.home), "port": PORT, "user": "postgres", "database": "test"}
        connection = await asyncpg.connect(**login, server_settings={"session_preload_libraries": "chc_fdw"} | settings)
        try:
            await connection.executemany(
                "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", map(event, range(RUNS))
            )
            await use(connection)
        finally:
            await connection.close()

    asyncio.run(connected())


PREPARED = [
    ("SELECT * FROM {} WHERE id = $1", lambda n: [n]),
    ("SELECT id, place FROM {} WHERE name IS NOT DISTINCT FROM $1 ORDER BY id", lambda n: [event(n)[1]]),
    ("SELECT id FROM {} WHERE id = ANY ($1) OR tag = $2 ORDER BY id", lambda n: [list(range(n)), event(n)[4]]),
    ("SELECT (place).city, avg(price) FROM {} WHERE at >= $1 GROUP BY 1 ORDER BY 1", lambda n: [event(n)[3]]),
    ("SELECT scores FROM {} WHERE price >= $1 ORDER BY id LIMIT $2", lambda n: [event(n)[2], n or None]),
    ("SELECT id, rank() OVER (ORDER BY id) FROM {0} WHERE id IN (SELECT id FROM {0} WHERE id <= $1)", lambda n: [n]),
]


@pytest.mark.parametrize("mode", ["auto", "force_generic_plan"])
def test_prepared_statements_give_the_local_answers(db, events, mode):
    async def use(connection):
        assert list(map(tuple, await connection.fetch("TABLE events ORDER BY id"))) == list(map(event, range(RUNS)))
        await connection.execute("CREATE TABLE copied AS TABLE events")
        for sql, arguments in PREPARED:
            foreign, local = [await connection.prepare(sql.format(table)) for table in ("events", "copied")]
            for n in range(RUNS):
                assert await foreign.fetch(*arguments(n)) == await local.fetch(*arguments(n)) != []
        generic = "SELECT generic_plans FROM pg_prepared_statements WHERE statement LIKE 'INSERT%'"
        assert await connection.fetchval(generic) > 0

    with_asyncpg(db, use, plan_cache_mode=mode)


def test_a_prepared_statement_outlives_changes_on_both_sides(db, events):
    async def use(connection):
        total = await connection.prepare("SELECT sum(price) FROM events WHERE id < $1")
        assert [await total.fetchval(3) for _ in range(RUNS)] == [Decimal("0.75")] * RUNS
        db.remote("ALTER TABLE events MODIFY COLUMN price Decimal(30, 4)")
        assert await total.fetchval(4) == Decimal("1.50")
        db.remote("RENAME TABLE events TO renamed")
        with pytest.raises(asyncpg.UndefinedTableError):
            await total.fetchval(4)
        db.run("ALTER FOREIGN TABLE events OPTIONS (SET table_name 'renamed')")
        assert await total.fetchval(5) == Decimal("2.50")

    with_asyncpg(db, use, plan_cache_mode="force_generic_plan")


def test_a_driver_changes_rows(db, events):
    async def use(connection):
        for n in range(RUNS - 4):
            assert await connection.execute("UPDATE events SET name = $1 WHERE id = $2", f"new {n}", n) == "UPDATE 1"
        assert await connection.fetchval("DELETE FROM events WHERE id = $1 RETURNING name", 7) == "new 7"
        assert await connection.execute("DELETE FROM events WHERE id > $1", 1) == f"DELETE {RUNS - 3}"
        await connection.copy_records_to_table("events", records=[event(20)])

    with_asyncpg(db, use)
    assert db.stored("id, name", "events") == "0\tnew 0,1\tnew 1,20\tit's 20"


def test_a_batch_of_inserts_is_one_transaction_but_each_delete_is_its_own(db, events):
    """A driver sends a batch with one Sync at the end, and no BEGIN."""

    async def use(connection):
        with pytest.raises(asyncpg.NotNullViolationError):
            await connection.executemany("INSERT INTO events (id) VALUES ($1)", [[100], [101], [None]])
        with pytest.raises(asyncpg.DivisionByZeroError):
            await connection.executemany("DELETE FROM events WHERE id = 1 / $1", [[1], [0]])

    with_asyncpg(db, use)
    assert db.stored("id", "events") == ",".join(str(n) for n in range(RUNS) if n != 1)


def test_portals_and_timeouts(db, events):
    db.view("slow", "n int", "SELECT count() AS n FROM system.numbers WHERE NOT sleep(0.1)")

    async def use(connection):
        async with connection.transaction():
            seen = []
            async for (n,) in connection.cursor("SELECT id FROM events WHERE id >= $1 ORDER BY id", 2, prefetch=3):
                seen.append(await connection.fetchval("SELECT count(*) FROM events WHERE id < $1", n))
            assert seen == list(range(2, RUNS))
        with pytest.raises(asyncio.TimeoutError):
            await connection.fetch("TABLE slow", timeout=0.3)
        assert await connection.fetchval("SELECT count(*) FROM events") == RUNS

    with_asyncpg(db, use)


ENVIRONMENT = """
from alembic import context

with context.config.attributes["engine"].connect() as connection:
    context.configure(connection, transaction_per_migration=True)
    with context.begin_transaction():
        context.run_migrations()
"""

# Each is the statements of an upgrade, and those of its downgrade.
REVISIONS = [
    (
        [
            "CREATE FOREIGN TABLE visits (id bigint NOT NULL, tags text[]) SERVER ch",
            "SELECT chc_fdw_create_remote_table('visits', order_by => 'id', if_not_exists => true)",
            "INSERT INTO visits VALUES (1, '{a}')",
        ],
        ["DROP FOREIGN TABLE visits", "SELECT chc_fdw_exec('ch', 'DROP TABLE visits')"],
    ),
    (
        [
            "SELECT chc_fdw_exec('ch', 'ALTER TABLE visits ADD COLUMN IF NOT EXISTS n Int32 DEFAULT 7')",
            "ALTER TABLE visits ADD n int",
            "INSERT INTO visits VALUES (2, '{}', 8)",
        ],
        ["ALTER TABLE visits DROP n", "SELECT chc_fdw_exec('ch', 'ALTER TABLE visits DROP COLUMN n')"],
    ),
]


@pytest.fixture
def migrations(db, tmp_path):
    """Returns a function that writes these revisions, named r1, r2 and so on, and gives Alembic's configuration."""
    url = f"postgresql://postgres@/test?host={db.postgres.home}&port={PORT}"
    config = alembic.config.Config(
        attributes={"engine": sqlalchemy.create_engine(url, poolclass=sqlalchemy.pool.NullPool)}
    )
    config.set_main_option("script_location", str(tmp_path))
    (tmp_path / "env.py").write_text(ENVIRONMENT)
    (tmp_path / "versions").mkdir()

    def write(revisions):
        for n, steps in enumerate(revisions):
            lines = ["from alembic import op", f"revision, down_revision = 'r{n + 1}', {f'r{n}' if n else None!r}"]
            for name, statements in zip(["upgrade", "downgrade"], steps):
                lines += [f"def {name}():", *(f"    op.execute({sql!r})" for sql in statements)]
            (tmp_path / "versions" / f"r{n + 1}.py").write_text("\n".join(lines))
        return config

    return write


def test_alembic_deploys_and_reverts(db, migrations):
    config = migrations(REVISIONS)
    for _ in range(2):
        alembic.command.upgrade(config, "head")
        assert db.run("TABLE visits ORDER BY id") == [(1, ["a"], 7), (2, [], 8)]
        alembic.command.downgrade(config, "r1")
        assert db.run("TABLE visits ORDER BY id") == [(1, ["a"]), (2, [])]
        alembic.command.downgrade(config, "base")
        assert db.remote("SHOW TABLES") == "" and db.value("SELECT to_regclass('visits')") is None


@pytest.mark.parametrize(
    "mistake, sqlstate",
    [
        ("SELECT 1 / 0", "22012"),
        ("DELETE FROM visits", "25001"),
        ("SELECT chc_fdw_exec('ch', 'DROP TABLE t')", "42P01"),
    ],
)
def test_a_failed_migration_stores_no_rows_and_can_be_run_again(db, migrations, mistake, sqlstate):
    first, (upgrade, downgrade) = REVISIONS
    with pytest.raises(sqlalchemy.exc.DBAPIError) as raised:
        alembic.command.upgrade(migrations([first, ([*upgrade, mistake], downgrade)]), "head")
    assert raised.value.orig.pgcode == sqlstate
    assert db.value("TABLE alembic_version") == "r1" and db.run("TABLE visits") == [(1, ["a"])]
    alembic.command.upgrade(migrations(REVISIONS), "head")
    assert db.run("TABLE visits ORDER BY id") == [(1, ["a"], 7), (2, [], 8)]


def test_sqlalchemy_reflects_a_foreign_table(db, migrations):
    config = migrations(REVISIONS)
    alembic.command.upgrade(config, "head")
    engine = config.attributes["engine"]
    visits = sqlalchemy.Table("visits", sqlalchemy.MetaData(), autoload_with=engine)
    with engine.begin() as connection:
        connection.execute(visits.insert(), [{"id": n, "tags": ["x"], "n": n} for n in (3, 4)])
        assert connection.scalar(sqlalchemy.select(sqlalchemy.func.sum(visits.c.n)).where(visits.c.id > 1)) == 15
    assert db.stored("id", "visits") == "1,2,3,4"
