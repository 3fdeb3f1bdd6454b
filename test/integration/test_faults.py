"""Errors, cancels and broken connections: the right SQLSTATE, nothing leaked, and the next query works."""
import random
import threading

import pytest
from proxy import Listener, Proxy
from session import wait_until

from tools.scratch import free_port

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

NEVER_ANSWERS = "SELECT sum(sleepEachRow(0.05)) AS n FROM numbers(100000) SETTINGS max_block_size = 1"
NEVER_ENDS = "SELECT number AS n FROM system.numbers"
TRICKLES = "SELECT number AS n FROM numbers(100000) WHERE n = 0 OR sleepEachRow(0.05) SETTINGS max_block_size = 1"


@pytest.fixture
def db(db, pushdown):
    db.view("good", "n int", "SELECT 7 AS n")
    return db


def assert_recovered(db):
    assert db.value("SELECT n FROM good") == 7


@pytest.mark.parametrize(
    "statement, sqlstate, code, words",
    [
        ("SELECT * FROM nowhere", "42P01", 60, "nowhere"),
        ("SELECT * FROM nowhere.t", "3F000", 81, "nowhere"),
        ("SELECT N FROM good", "42703", 47, "case-sensitive"),
        ("SELEKT FROM", "42601", 62, "Syntax error"),
        ("SELECT nothing_at_all(1)", "42883", 46, "nothing_at_all"),
        ("SELECT intDiv(1, number) FROM numbers(1)", "22012", 153, "Division by zero"),
        ("SELECT groupArray(number) FROM numbers(1e8) SETTINGS max_memory_usage = 1e7", "53200", 241, "emory limit"),
        ("SELECT throwIf(1, '100%s \\xFF')", "HV000", 395, "100%s \\xFF"),
    ],
)
def test_server_exception(db, statement, sqlstate, code, words):
    error = db.error("SELECT chc_fdw_exec('ch', %s)", statement)
    assert error.pgcode == sqlstate and words in error.pgerror and f"error code {code}." in error.pgerror
    assert_recovered(db)


def test_exception_after_some_rows(db):
    db.view("t", "n int", "SELECT throwIf(number = 500000, 'late') AS n FROM numbers(600000)")
    error = db.error("SELECT sum(n) FROM t")
    assert "late" in error.pgerror and "remote SQL: SELECT `n` FROM" in error.pgerror
    assert_recovered(db)


def test_insert_without_data_does_not_hang(db):
    db.remote("CREATE TABLE t (n Int8) ENGINE = Memory")
    assert db.error("SELECT chc_fdw_exec('ch', 'INSERT INTO t VALUES')").pgcode == "0A000"


@pytest.mark.parametrize("select", [NEVER_ANSWERS, NEVER_ENDS, TRICKLES])
@pytest.mark.parametrize("how", ["timeout", "cancel"])
def test_cancel_ends_the_remote_query(db, select, how):
    def cancel_once_running():
        wait_until(lambda: db.remote_queries_on("endless") == 1)
        db.connection.cancel()

    db.view("endless", "n bigint", select)
    if how == "timeout":
        db.run("SET statement_timeout = '300ms'")
    else:
        threading.Thread(target=cancel_once_running).start()
    error = db.error("SELECT max(n) FROM endless")
    assert error.pgcode == "57014" and ("user request" in error.pgerror) == (how == "cancel")
    db.run("RESET statement_timeout")
    wait_until(lambda: db.remote_queries_on("endless") == 0)
    assert_recovered(db)


def test_cancel_of_a_cursor_under_a_savepoint_ends_the_remote_query(db):
    db.view("endless", "n bigint", TRICKLES)
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH c; SAVEPOINT s; SET statement_timeout = '200ms'")
    assert db.error("FETCH c").pgcode == "57014"
    wait_until(lambda: db.remote_queries_on("endless") == 0)
    db.run("ROLLBACK TO s")
    assert_recovered(db)


@pytest.mark.parametrize("select", [NEVER_ENDS, TRICKLES])
def test_a_reader_that_stops_early_ends_the_remote_query(db, select):
    db.view("endless", "n bigint", select)
    assert db.value("SELECT n FROM endless LIMIT 1") == 0
    wait_until(lambda: db.remote_queries_on("endless") == 0)
    assert_recovered(db)


def test_a_terminated_backend_ends_the_remote_query(db):
    db.view("endless", "n bigint", TRICKLES)
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH c")
    assert db.remote_queries_on("endless") == 1
    db.postgres.psql(f"SELECT pg_terminate_backend({db.connection.get_backend_pid()})")
    wait_until(lambda: db.remote_queries_on("endless") == 0)


def test_a_query_killed_on_the_server_is_an_error(db):
    db.view("endless", "n bigint", TRICKLES)
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH c")
    db.remote("KILL QUERY WHERE endsWith(query, '.`endless`')")
    assert db.error("FETCH ALL c").pgcode == "57014"


def test_nothing_listens(db):
    port = free_port()
    db.use_port(port)
    error = db.error("TABLE good")
    assert error.pgcode == "08001" and "refused" in error.pgerror and f"port {port}" in error.pgerror


def test_the_http_port_is_recognized(db):
    db.run("ALTER SERVER ch OPTIONS (SET port %s)", str(db.clickhouse.http_port))
    error = db.error("TABLE good")
    assert error.pgcode == "08001" and "speaks HTTP" in error.pgerror


def test_a_silent_server(db):
    with Listener() as silent:
        db.use_port(silent.port)
        db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '100ms')")
        error = db.error("TABLE good")
        assert error.pgcode == "08001" and "timed out" in error.pgerror
        db.run("ALTER SERVER ch OPTIONS (SET connect_timeout '0'); SET statement_timeout = '100ms'")
        assert db.error("TABLE good").pgcode == "57014"


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_a_cut_stalled_or_damaged_stream_gives_the_right_answer_or_an_error(db, compression):
    rng = random.Random(1)
    db.view("t", "n int, s text", "SELECT number AS n, hex(n) AS s FROM numbers(900) SETTINGS max_block_size = 100")
    db.run("ALTER FOREIGN TABLE t OPTIONS (final 'false')")  # so that the stream is all the scan's
    query = "SELECT count(*), sum(n), sum(hashtext(s)) FROM t"
    right = db.run(query)
    db.run("ALTER SERVER ch OPTIONS (ADD compression %s)", compression)
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        before = db.descriptors()
        assert db.run(query) == right
        length = len(proxy.from_server)
        failures = {"cut": set(), "flip": set(), "stall": set()}
        for kind in ["cut", "flip"] * 40 + ["stall"] * 12:
            proxy.fault = (kind, rng.randrange(length if kind != "stall" else 4000))
            db.use_port(proxy.port)  # drops the pooled connection
            try:
                assert db.run(f"BEGIN; SET LOCAL statement_timeout = '500ms'; {query}") == right
            except db.connection.Error as error:
                failures[kind].add(error.pgcode)
            db.run("ROLLBACK")
        assert "08006" in failures["cut"] <= {"08001", "08006"} and "08P01" in failures["flip"]
        assert failures["stall"] == {"57014"}
        proxy.fault = None
        assert db.run(query) == right and db.connections() == 1
        db.use_port(proxy.port)
        assert db.descriptors() <= before + 5  # PostgreSQL has opened more of its own files


def test_errors_leak_nothing(db):
    db.view("misfit", "n smallint", "SELECT number AS n FROM numbers(200000)")
    db.view("mismatch", "n date", "SELECT 1 AS n")
    db.view("throws", "n int", "SELECT throwIf(number = 70000) AS n FROM numbers(200000)")
    db.view("many", "n int", "SELECT number AS n FROM numbers(200000)")
    db.run(
        f"""CREATE SERVER down FOREIGN DATA WRAPPER chc_fdw OPTIONS (host '127.0.0.1', port '{free_port()}');
            CREATE USER MAPPING FOR PUBLIC SERVER down;
            CREATE FOREIGN TABLE down (n int) SERVER down;
            CREATE FUNCTION fail(rounds int) RETURNS int LANGUAGE plpgsql AS $$
            DECLARE
                failed int = 0;
                source text;
                sources text[] = '{{misfit, mismatch, throws, down, many WHERE 1 / (n - 9) < 2}}';
            BEGIN
                FOR i IN 1..rounds LOOP
                    FOREACH source IN ARRAY sources LOOP
                        BEGIN
                            EXECUTE 'SELECT count(n) FROM ' || source;
                        EXCEPTION WHEN OTHERS THEN
                            failed = failed + 1;
                        END;
                    END LOOP;
                END LOOP;
                RETURN failed;
            END $$"""
    )

    def usage():
        return db.descriptors(), db.connections(), db.memory_kb("RssAnon")

    db.run("BEGIN; SELECT fail(5)")
    usage()
    descriptors, _, memory = usage()
    assert db.value("SELECT fail(60)") == 300
    after = usage()
    assert after[:2] == (descriptors, 0) and after[2] < memory + 2048
    assert_recovered(db)
