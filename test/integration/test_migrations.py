"""Schema changes, dumps and restores never contact ClickHouse, and what they make reads the same rows."""
import subprocess

import pytest
from proxy import Proxy
from session import LENIENT, REMOTE_DB

REMOTE = [
    """CREATE TABLE hits (
           id Int32 COMMENT 'it''s the key', `Odd "name"` LowCardinality(Nullable(String)), price Decimal(9, 2),
           at Tuple(lat Float64, place Tuple(city String, codes Array(Int16))), grid Array(Array(Int32)),
           events Nested(name String, n Int32), labels Map(String, Int32), pairs Map(Int8, String), area Polygon,
           doc JSON, kind Enum8('a' = 1, 'b' = 2)
       ) ENGINE = ReplacingMergeTree ORDER BY id""",
    """INSERT INTO hits SELECT number, nullIf(toString(number), '1'), number / 4, (number, ('Oslo', [1, 2])),
           [[number], [], [2, 3]], ['x', 'y'], [number, 7], map('k', number), map(1, 'one'), [[(0, 0), (1, number)]],
           '{"a": {"b": [1, 2]}}', 1 + number % 2 FROM numbers(3)""",
    "CREATE TABLE log ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number) AS id, 'old' AS note FROM numbers(5)",
    "CREATE VIEW since AS SELECT id FROM log WHERE id >= {first:Int32}",
]

MIGRATION = f"""
    ALTER SERVER ch OPTIONS (compression 'zstd', connect_timeout '5s', commit_timeout '1min', send_keys 'false',
                             updatable 'false', write_mode 'immediate', settings $$log_comment 'a, ''b'' c'$$);
    ALTER USER MAPPING FOR postgres SERVER ch OPTIONS (password_required 'false');
    CREATE SERVER secure FOREIGN DATA WRAPPER chc_fdw OPTIONS (
        host '127.0.0.1:1, [::1]', port '2', secure 'on', sslrootcert 'missing.pem', min_tls_version 'TLSv1.3',
        receive_timeout '1min', keepalives 'on', keepalives_idle '9', keepalives_interval '2', keepalives_count '3');
    CREATE USER MAPPING FOR alice SERVER secure OPTIONS (sslcert 'missing.pem', sslkey 'missing.key', sslpassword 'x');
    CREATE SCHEMA app;
    CREATE TYPE app.kind AS ENUM ('a', 'b');
    CREATE FOREIGN TABLE draft (key smallint, place text, gone date) SERVER ch;
    ALTER FOREIGN TABLE draft OPTIONS (dbname '{REMOTE_DB}', table_name 'hits', final 'false');
    ALTER FOREIGN TABLE draft DROP gone, DROP place, ADD kind app.kind NOT NULL, ADD at jsonb, ALTER key TYPE bigint,
        ALTER key OPTIONS (column_name 'id'), ALTER key SET NOT NULL, ALTER kind SET DEFAULT 'a',
        ADD CHECK (key >= 0), OWNER TO alice;
    ALTER FOREIGN TABLE draft RENAME key TO number;
    ALTER FOREIGN TABLE draft RENAME TO declared;
    ALTER FOREIGN TABLE declared SET SCHEMA app;
    ALTER FOREIGN TABLE app.declared OWNER TO postgres;
    GRANT SELECT (number) ON app.declared TO alice;
    CREATE FOREIGN TABLE app.since (id int, first int OPTIONS (parameter 'true')) SERVER ch;
    CREATE FOREIGN TABLE app.totals (total bigint) SERVER ch OPTIONS (query 'SELECT sum(id) AS total FROM log;');

    CREATE TABLE app.log (id int NOT NULL, note text NOT NULL) PARTITION BY RANGE (id);
    CREATE TABLE app.hot PARTITION OF app.log FOR VALUES FROM (100) TO (200);
    INSERT INTO app.hot VALUES (100, 'new');
    CREATE FOREIGN TABLE app.cold PARTITION OF app.log FOR VALUES FROM (0) TO (50) SERVER ch
        OPTIONS (table_name 'log', updatable 'true', write_mode 'deferred');
    ALTER TABLE app.log DETACH PARTITION app.cold;
    ALTER TABLE app.log ATTACH PARTITION app.cold FOR VALUES FROM (0) TO (100);
    CREATE INDEX ON app.log (id);

    CREATE VIEW app.cities AS SELECT (at).place.city, chc_fdw_uniq_exact(id) FROM hits GROUP BY 1;
    CREATE VIEW app.recent AS SELECT id FROM app.since WHERE first = 3;
    CREATE MATERIALIZED VIEW app.later AS SELECT id, grid FROM hits WITH NO DATA;
    CREATE FUNCTION app.notes() RETURNS bigint RETURN (SELECT count(note) FROM app.log);
    CREATE FOREIGN TABLE doomed (id int) SERVER ch;
    DROP FOREIGN TABLE doomed"""

READS = [
    f"SELECT t FROM {table} t ORDER BY t::text;"
    for table in "hits app.declared app.totals app.log app.cities app.recent app.notes()".split()
]


@pytest.fixture
def proxy(db):
    """In front of ClickHouse, with the imported tables and no open connection."""
    for statement in REMOTE:
        db.remote(statement, **LENIENT)
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        db.run(f"IMPORT FOREIGN SCHEMA {REMOTE_DB} LIMIT TO (hits) FROM SERVER ch INTO public")
        db.postgres.psql("DROP DATABASE IF EXISTS restored; CREATE DATABASE restored TEMPLATE template0")
        yield proxy
        db.postgres.psql("DROP DATABASE restored WITH (FORCE)")


@pytest.fixture
def unreachable(proxy, monkeypatch):
    """Counts connections and hangs up on them. Returns a function that asserts there were none, and ends that."""
    proxy.drop_connections()
    proxy.accepted = 0
    monkeypatch.setattr(proxy, "serve", lambda _: proxy.drop_connections())

    def come_back():
        assert proxy.accepted == 0
        monkeypatch.undo()

    return come_back


def run(db, program, *arguments, database="test"):
    environment = db.postgres.environment(database) | {"PGOPTIONS": "-c session_preload_libraries=chc_fdw"}
    done = subprocess.run([db.postgres.bindir / program, *arguments], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def schema(db, database):
    """Without the random key that guards each dump against psql's commands."""
    lines = run(db, "pg_dump", "--schema-only", database=database).splitlines()
    return [line for line in lines if not line.startswith(("\\restrict", "\\unrestrict"))]


def test_a_migration_needs_no_server(db, unreachable):
    run(db, "psql", "-Xc", MIGRATION)
    unreachable()
    assert db.run("SELECT number, kind, at->'lat' FROM app.declared WHERE number = 1") == [(1, "b", 1)]
    assert db.run("SELECT *, app.notes() FROM app.totals, app.cities") == [(10, "Oslo", 3, 6)]


def test_the_listener_would_notice_a_connection(db, proxy, unreachable):
    assert db.error("TABLE hits").pgcode.startswith("08") and proxy.accepted > 0


@pytest.mark.parametrize(
    "form, restore",
    [
        ("plain", ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f"]),
        ("custom", ["pg_restore", "--dbname=restored", "--single-transaction"]),
        ("directory", ["pg_restore", "--dbname=restored", "--jobs=2", "--clean", "--if-exists"]),
    ],
)
def test_dump_and_restore_need_no_server(db, unreachable, tmp_path, form, restore):
    db.run(MIGRATION)
    run(db, "pg_dump", f"--format={form}", "--file", tmp_path / "dump")
    run(db, *restore, tmp_path / "dump", database="restored")
    assert schema(db, "restored") == schema(db, "test")
    unreachable()

    original, restored = (db.postgres.psql("".join(READS), database) for database in ("test", "restored"))
    assert restored == original and len(original.splitlines()) == 17
    db.postgres.psql("INSERT INTO app.log VALUES (7, 'restored'); REFRESH MATERIALIZED VIEW app.later", "restored")
    assert db.remote("SELECT note FROM log WHERE id = 7") == "restored"


def test_routine_maintenance_needs_no_server(db, unreachable):
    db.run(MIGRATION)
    run(db, "pg_dumpall")
    run(db, "vacuumdb", "--full")
    run(db, "reindexdb")
    db.run("DROP EXTENSION chc_fdw CASCADE")
    unreachable()


def test_the_dump_for_pg_upgrade_needs_no_server(db, unreachable):
    db.run(MIGRATION)
    dump = run(db, "pg_dump", "--binary-upgrade", "--schema-only")
    unreachable()
    assert "ALTER EXTENSION chc_fdw ADD FOREIGN DATA WRAPPER chc_fdw" in dump
