"""A commit that fails never reports success, and its error says what ClickHouse may have stored."""
import threading

import psycopg2
import pytest
from proxy import Proxy
from session import REMOTE_DB, Session, wait_until

from tools.clickhouse import embedded_server

NOTHING = "Nothing was stored in ClickHouse."
ONE_TABLE = "BEGIN; INSERT INTO a SELECT generate_series(1, 30000)"
WRITE = f"{ONE_TABLE}; INSERT INTO b SELECT generate_series(1, 30000)"


@pytest.fixture
def db(db):
    db.table("a", "id Int32")
    db.table("b", "id Int32")
    return db


@pytest.fixture
def proxy(db, clickhouse):
    with Proxy(clickhouse) as proxy:
        db.use_port(proxy.port)
        yield proxy


def settle(db):
    wait_until(lambda: db.remote("SELECT count() FROM system.processes WHERE query_kind = 'Insert'") == "0")


def commit_and_judge(db, tables):
    """Returns the SQLSTATE, once what the commit said has been held against what is stored."""
    try:
        db.run("COMMIT")
        sqlstate, said = "", ""
    except psycopg2.Error as error:
        sqlstate, said = error.pgcode, error.diag.message_detail
    settle(db)
    for table in tables:
        count = db.stored("count()", table)
        if not sqlstate or f'has stored writes to "{table}"' in said:
            assert count == "30000", said
        elif f'some or all of the rows for "{table}"' not in said:
            assert count == "0", said
        assert sqlstate in ("", "08007") or (count == "0" and NOTHING in said)
        db.remote(f"TRUNCATE {table}")
    return sqlstate


def offsets(start, end):
    return sorted({*range(start, end, (end - start) // 12 + 1), *range(max(end - 40, 0), end, 13), end - 1})


@pytest.mark.parametrize("side", ["fault", "client_fault"])
def test_a_cut_at_each_stage(db, proxy, side):
    def commit(cut_after):
        fault = ["cut", -1]
        setattr(proxy, side, fault)
        db.use_port(proxy.port)
        db.run(ONE_TABLE)
        seen = proxy.from_server if side == "fault" else proxy.from_client
        start = len(seen)
        fault[1] = start + cut_after
        return commit_and_judge(db, "a"), len(seen) - start

    sqlstate, length = commit(10**9)
    assert sqlstate == ""
    outcomes = {commit(offset)[0] for offset in offsets(0, length)}
    assert "08007" in outcomes <= {"", "08006", "08007"}


def test_a_cut_before_any_rows_are_sent_leaves_no_doubt(db, proxy):
    db.run(ONE_TABLE)
    proxy.fatal_words = b"INSERT INTO"
    assert commit_and_judge(db, "a") == "08006"


def test_damaged_rows_are_not_reported_as_stored(db, proxy):
    db.run(ONE_TABLE + "; COMMIT")
    db.remote("TRUNCATE a")
    proxy.client_fault = ("flip", len(proxy.from_client) - 1000)
    db.use_port(proxy.port)
    assert "Checksum" in db.error(ONE_TABLE + "; COMMIT").pgerror
    assert db.stored("count()", "a") == "0"


def test_a_cut_after_the_first_table(db, proxy):
    db.run(WRITE)
    proxy.client_fault = ("cut", 50000)
    error = db.error("COMMIT")
    assert error.pgcode == "08007"
    assert 'stored writes to "a". ClickHouse may have stored some or all of the rows for "b".' in error.pgerror
    assert (db.stored("count()", "a"), db.stored("count()", "b")) == ("30000", "0")


@pytest.mark.parametrize(
    "change, sqlstate", [("DROP TABLE b", "42P01"), ("ALTER TABLE b MODIFY COLUMN id Int8", "55000")]
)
def test_every_table_is_checked_before_any_row_is_sent(db, change, sqlstate):
    db.run(WRITE)
    db.remote(change)
    assert commit_and_judge(db, "a") == sqlstate


def test_a_table_altered_between_transactions(db):
    db.run("INSERT INTO a VALUES (1)")
    db.remote("ALTER TABLE a MODIFY COLUMN id Int8")
    assert db.error("INSERT INTO a VALUES (300)").pgcode == "22003"
    db.run("BEGIN; SELECT * FROM a; SELECT chc_fdw_exec('ch', 'ALTER TABLE a MODIFY COLUMN id Int16')")
    db.run("INSERT INTO a VALUES (300); COMMIT")
    assert db.stored("id", "a") == "1,300"


def test_the_server_refuses_rows(db):
    db.remote("ALTER TABLE b ADD CONSTRAINT small CHECK id < 9")
    db.run(WRITE + "; INSERT INTO b SELECT generate_series(1, 3000000)")
    error = db.error("COMMIT")
    assert error.pgcode == "23514" and "small" in error.pgerror and 'stored writes to "a"' in error.pgerror


@pytest.fixture
def slow(db):
    """Storing a row in a takes a second."""
    db.table("a", "id Int32, pause UInt8 MATERIALIZED sleep(1)", "id int")


def when_sending(db, action):
    def act():
        wait_until(lambda: db.remote("SELECT count() FROM system.processes WHERE query_kind = 'Insert'") == "1")
        action()

    thread = threading.Thread(target=act)
    thread.start()
    return thread


@pytest.mark.parametrize(
    "limit", ["SET statement_timeout = '200ms'", "ALTER SERVER ch OPTIONS (commit_timeout '200ms')"]
)
def test_a_commit_does_not_wait_for_ever(db, slow, limit):
    db.run(limit)
    db.run(ONE_TABLE)
    assert commit_and_judge(db, "a") == "08007"


@pytest.mark.parametrize("how", ["cancel", "kill"])
def test_a_commit_is_stopped(db, slow, how):
    kill = "KILL QUERY WHERE query_kind = 'Insert'"
    db.run("BEGIN; INSERT INTO a SELECT generate_series(1, 3000000)")
    thread = when_sending(db, db.connection.cancel if how == "cancel" else lambda: db.remote(kill))
    error = db.error("COMMIT")
    thread.join()
    assert (error.pgcode, NOTHING in error.pgerror) in [("08007", False), ("57014", True)]
    settle(db)
    assert db.value("SELECT count(*) FROM b") == 0


@pytest.mark.parametrize("moment, sqlstate", [("before", "08001"), ("during", "08007")])
def test_the_server_dies(postgres, embedded, moment, sqlstate):
    with embedded_server() as server:
        server.sql(f"CREATE DATABASE {REMOTE_DB}")
        db = Session.in_new_database(postgres, server)
        db.table("a", "id Int32, pause UInt8 MATERIALIZED sleep(3)", "id int")
        db.run("BEGIN; INSERT INTO a VALUES (1)")
        thread = threading.Timer(0.5 if moment == "during" else 0, server.kill)
        thread.start()
        if moment == "before":
            thread.join()
        error = db.error("COMMIT")
        thread.join()
    assert error.pgcode == sqlstate and (NOTHING in error.pgerror) == (moment == "before")


def test_a_streamed_insert_is_cut(db, proxy):
    db.run("ALTER SERVER ch OPTIONS (write_mode 'immediate')")
    proxy.client_fault = ("cut", 3_000_000)
    error = db.error("INSERT INTO a SELECT generate_series(1, 5000000)")
    assert error.pgcode == "08007" and 'some or all of the rows for "a"' in error.pgerror


@pytest.mark.parametrize("mode", ["deferred", "immediate"])
def test_a_change_whose_end_is_not_seen(db, mode):
    db.run(f"ALTER SERVER ch OPTIONS (write_mode '{mode}'); INSERT INTO a VALUES (1)")
    db.remote("SYSTEM STOP MERGES a")
    db.run("SET statement_timeout = '500ms'")
    error = db.error("DELETE FROM a")
    db.remote("SYSTEM START MERGES a")
    assert error.pgcode == "08007" and 'may have made some or all of the change to "a"' in error.pgerror
