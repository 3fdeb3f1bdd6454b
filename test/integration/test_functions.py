"""chc_fdw_query, and the functions that show and close connections and show progress."""
import datetime
import threading
from decimal import Decimal

import pytest
from proxy import Listener, Proxy
from session import wait_until

pytestmark = pytest.mark.parametrize("pushdown", ["off"])


def query(sql, columns):
    return f"SELECT * FROM chc_fdw_query('ch', $${sql}$$) AS t ({columns})"


def test_query_gives_typed_rows(db):
    db.run("CREATE TYPE pair AS (a int, b text)")
    sql = "SELECT toDecimal32(1.5, 2), toDate('2024-02-29'), [1, NULL], (1, 'x'), map('k', 1), NULL; -- a comment"
    assert db.run(query(sql, "n numeric, d date, a int[], p pair, m jsonb, z text")) == [
        (Decimal("1.50"), datetime.date(2024, 2, 29), [1, None], "(1,x)", {"k": 1}, None)
    ]
    many = query("SELECT number, toString(number) FROM numbers(300000)", "n int, s text")
    assert db.value(f"SELECT count(*) FROM ({many}) q WHERE s = n::text") == 300000
    assert db.run(query("SELECT 1 WHERE 0", "n int")) == []
    assert db.run(query("SELECT count() FROM numbers(3) WITH TOTALS SETTINGS max_threads = 1", "n int")) == [(3,)]
    assert ("default",) in db.run(query("SHOW DATABASES", "name text")) and db.connections() == 1


@pytest.mark.parametrize(
    "sql, sqlstate, words",
    [
        (query("SELECT 1, 2", "n int"), "42804", "returns 2 columns, but the column list has 1"),
        (query("SELECT 'x'", "n int"), "42804", 'column "n"'),
        (query("SELECT 70000", "n smallint"), "22003", 'column "n"'),
        (query("SELECT 'abc'", "s varchar(2)"), "22001", 'column "s"'),
        (query("SELECT sumState(1)", "n int"), "0A000", 'column "n"'),
        (query("SET max_rows_to_read = 1", "n int"), "25006", "chc_fdw_exec"),
        (query("SELECT 1 FORMAT Null", "n int"), "08P01", "ended early"),
        ("SELECT chc_fdw_query('ch', 'SELECT 1')", "42601", "column list"),
    ],
)
def test_query_errors(db, sql, sqlstate, words):
    error = db.error(sql)
    assert error.pgcode == sqlstate and words in error.pgerror
    assert db.run(query("SELECT sum(number) FROM numbers(9)", "n int")) == [(36,)]


@pytest.mark.parametrize("user", ["app", "reader"])
def test_query_changes_nothing(db, embedded, user):
    db.table("t", "n Int8")
    db.log_in_as(user)
    for sql in "INSERT INTO t SELECT 1", "DROP TABLE t", "INSERT INTO FUNCTION null('n Int8') SELECT 1", " ;":
        assert db.error(query(sql, "n int")).pgcode == "25006"
    for start in "WITH 1 AS n", "/* SELECT */", "-- SELECT\n":
        assert db.error(query(f"{start} INSERT INTO FUNCTION null('n Int8') SELECT 1", "n int")).pgcode == "42601"
    assert "readonly" in db.error(query("SELECT 1 SETTINGS readonly = 0", "n int")).pgerror
    for sql in "WITH 1 AS n SELECT n;", "-- a comment\nSELECT 1 -- another", "FROM system.one SELECT 1", "(SELECT 1)":
        assert db.value(query(sql, "n int")) == 1
    assert db.value("BEGIN READ ONLY;" + query("SELECT count() FROM t", "n int")) == 0


def test_a_read_only_user_is_refused_only_once(db, embedded):
    db.log_in_as("reader")
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        db.run(query("SELECT 1", "n int"))
        accepted = proxy.accepted
        assert db.value(query("SELECT 2", "n int")) == 2 and proxy.accepted == accepted


def test_query_takes_the_users_settings(db):
    db.run("SET chc_fdw.settings = 'max_threads 3'")
    assert db.value(query("SELECT getSetting('max_threads')", "n int")) == 3
    db.run("RESET ALL; ALTER SERVER ch OPTIONS (ADD settings 'readonly = 1')")
    assert db.value(query("SELECT getSetting('readonly')", "n int")) == 1


def test_connections_are_listed_and_closed(db):
    def listed():
        return db.run("SELECT server_name, user_name, in_use, valid FROM chc_fdw_get_connections() ORDER BY 1, 3")

    assert listed() == [] and db.value("SELECT chc_fdw_disconnect_all()") == 0
    db.view("t", "n int", "SELECT number AS n FROM numbers(9)")
    login = db.clickhouse.host, str(db.clickhouse.port), db.clickhouse.user, db.clickhouse.password
    db.run(
        """CREATE SERVER other FOREIGN DATA WRAPPER chc_fdw OPTIONS (host %s, port %s);
           CREATE USER MAPPING FOR PUBLIC SERVER other OPTIONS (user %s, password %s)""",
        *login,
    )
    db.run("SELECT 1 FROM chc_fdw_query('other', 'SELECT 1') AS t (n int)")
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH c; TABLE t")
    other = ("other", "public", False, True)
    assert listed() == [("ch", "postgres", False, True), ("ch", "postgres", True, True), other]
    ((host, port, tls, version),) = db.run(
        "SELECT DISTINCT host, port, tls, server_version FROM chc_fdw_get_connections()"
    )
    assert (host, str(port), tls) == (*login[:2], None) and db.remote("SELECT version()").startswith(version)
    assert db.value("SELECT chc_fdw_disconnect('ch')") == 1 and listed() == [("ch", "postgres", True, False), other]
    assert len(db.run("FETCH ALL c")) == 8 and listed() == [other]
    assert db.value("SELECT chc_fdw_disconnect_all()") == 1 and db.connections() == 0
    assert db.error("SELECT chc_fdw_disconnect('nowhere')").pgcode == "42704"


def in_background(db, sql):
    thread = threading.Thread(target=lambda: pytest.raises(db.connection.Error, db.run, sql))
    thread.start()
    return thread


@pytest.mark.parametrize("end", ["pg_cancel_backend", "pg_terminate_backend"])
def test_progress_is_seen_from_another_session(db, end):
    db.view(
        "slow", "n bigint", "SELECT number AS n FROM numbers(100000) WHERE NOT sleep(0.01) SETTINGS max_block_size = 1"
    )
    watcher, pid = db.another(), db.connection.get_backend_pid()
    thread = in_background(db, "SELECT max(n) FROM slow")
    shown = "SELECT pid, server_name, total_rows, query_id FROM chc_fdw_progress()"
    wait_until(lambda: watcher.run(f"{shown} WHERE read_rows > 20 AND received_rows > 20 AND received_bytes > 0"))
    query_id = db.remote("SELECT query_id FROM system.processes WHERE endsWith(query, '.`slow`')")
    assert watcher.run(shown) == [(pid, "ch", 100000, query_id)]
    assert watcher.run(f"SET ROLE alice; {shown}") == []
    assert len(watcher.run(f"RESET ROLE; GRANT pg_read_all_stats TO alice; SET ROLE alice; {shown}")) == 1
    watcher.run(f"RESET ROLE; SELECT {end}({pid})")
    thread.join()
    wait_until(lambda: watcher.run(shown) == [])


def test_progress_shows_sixteen_queries_of_a_session(db):
    db.view("t", "n int", "SELECT number AS n FROM numbers(9)")
    db.run("BEGIN;" + "".join(f"DECLARE c{i} CURSOR FOR TABLE t; FETCH c{i};" for i in range(18)))
    assert db.value("SELECT count(DISTINCT query_id) FROM chc_fdw_progress()") == 16
    assert len(db.run("FETCH ALL c17")) == 8
    assert db.run("COMMIT; SELECT 1 FROM chc_fdw_progress()") == []


def test_waits_have_names(db):
    def wait_in(event, sql):
        name = event if db.connection.server_version >= 170000 else "Extension"
        thread = in_background(db, sql)
        wait_until(lambda: watcher.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = %s", name))
        db.connection.cancel()
        thread.join()

    watcher = db.another()
    db.table("t", "s String", options="write_mode 'immediate'")
    with Listener() as silent, Proxy(db.clickhouse) as proxy:
        db.use_port(silent.port)
        wait_in("ChcFdwConnect", "TABLE t")
        db.use_port(proxy.port)
        wait_in("ChcFdwReceive", query("SELECT sleep(3)", "n int"))
        proxy.client_fault = ("stall", 100000)
        db.use_port(proxy.port)
        wait_in("ChcFdwSend", "INSERT INTO t SELECT repeat('x', 1000) FROM generate_series(1, 100000)")
