"""Several hosts, dead connections and silent servers: what is tried again, and what is not."""
import threading

import pytest
from proxy import Listener, Proxy
from session import wait_until

from tools.clickhouse import embedded_server
from tools.scratch import free_port

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

TOTAL = "SELECT sum(n) FROM t"


@pytest.fixture
def db(db, pushdown):
    db.table("t", "n Int32")
    db.remote("INSERT INTO t SELECT number FROM numbers(1000)")
    return db


@pytest.fixture
def proxy(db):
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        assert db.value(TOTAL) == 499500
        yield proxy


def use_ports(db, *ports):
    db.run("ALTER SERVER ch OPTIONS (SET host %s)", " , ".join(f"127.0.0.1:{port}" for port in ports))


def ports_in_use(db):
    return {port for (port,) in db.run("SELECT port FROM chc_fdw_get_connections()")}


def test_hosts_that_are_down_silent_or_wrong_are_passed_over(db):
    with Listener() as silent, Proxy(db.clickhouse) as good:
        db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '1')")
        use_ports(db, free_port(), silent.port, db.clickhouse.http_port, good.port)
        assert db.value(TOTAL) == 499500
        good.drop_connections()
        assert db.value(TOTAL) == 499500 and silent.accepted == 1


def test_the_ports_may_be_a_list(db, proxy):
    db.run("ALTER SERVER ch OPTIONS (SET host '127.0.0.1,127.0.0.1', SET port %s)", f"{free_port()}, {proxy.port}")
    assert db.value(TOTAL) == 499500 and ports_in_use(db) == {proxy.port}


def test_the_error_says_what_is_wrong_with_each(db):
    with Listener() as silent:
        down = free_port()
        db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '100ms')")
        use_ports(db, down, silent.port)
        error = db.error(TOTAL)
    assert error.pgcode == "08001"
    assert f"port {down}: Connection refused" in error.pgerror and f"port {silent.port}: timed out" in error.pgerror


def test_a_wrong_password_goes_to_one_host(db, embedded, proxy):
    with Proxy(db.clickhouse) as second:
        use_ports(db, proxy.port, second.port)
        db.log_in_as("app", "wrong")
        assert db.error(TOTAL).pgcode == "28P01" and second.accepted == 0


def test_a_session_stays_with_a_host_until_it_fails(db, proxy):
    with Proxy(db.clickhouse) as second:
        use_ports(db, proxy.port, second.port)
        assert db.value(TOTAL) == 499500 and ports_in_use(db) == {proxy.port}
        db.run("BEGIN; INSERT INTO t VALUES (1)")
        proxy.fault = ("cut", 0)
        proxy.drop_connections()
        db.run("COMMIT")
        proxy.fault = None
        second.drop_connections()
        db.run("ALTER SERVER ch OPTIONS (ADD updatable 'true')")
        assert db.value(TOTAL) == 499501 and ports_in_use(db) == {second.port}
        db.run("SELECT chc_fdw_disconnect('ch')")
        assert db.value(TOTAL) == 499501 and ports_in_use(db) == {proxy.port}


def test_a_connection_to_the_host_that_was_left_is_not_used_again(db, proxy):
    with Proxy(db.clickhouse) as second:
        use_ports(db, proxy.port, second.port)
        db.run("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH c")
        proxy.fault = ("cut", 0)
        assert db.value(TOTAL) == 499500 and ports_in_use(db) == {proxy.port, second.port}
        assert len(db.run("FETCH ALL c")) == 999 and ports_in_use(db) == {second.port}


def test_a_host_that_takes_logins_and_answers_no_query_is_left(db, proxy):
    with Proxy(db.clickhouse) as second:
        proxy.client_fault = ("stall", 100)
        db.run("ALTER SERVER ch OPTIONS (ADD receive_timeout '+1')")
        use_ports(db, proxy.port, second.port)
        assert db.value(TOTAL) == 499500 and ports_in_use(db) == {second.port}


def test_a_cancel_while_connecting_moves_on_to_the_next_host(db, proxy):
    with Listener() as silent:
        use_ports(db, silent.port, proxy.port)
        assert db.error(f"SET statement_timeout = '1s'; {TOTAL}").pgcode == "57014"
        assert db.value(TOTAL) == 499500 and silent.accepted == 1


def test_a_host_that_lacks_the_database_is_passed_over(db, embedded, proxy):
    with embedded_server() as empty:
        use_ports(db, empty.port, proxy.port)
        assert db.value(TOTAL) == 499500
        use_ports(db, empty.port, free_port())
        assert "does not exist" in db.error(TOTAL).pgerror


def test_commit_timeout_limits_connecting_too(db, proxy):
    db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '0', ADD commit_timeout '500ms')")
    db.run("BEGIN; INSERT INTO t VALUES (1)")
    proxy.freeze()
    proxy.drop_connections()
    error = db.error("COMMIT")
    assert error.pgcode == "08001" and "Nothing was stored" in error.pgerror


def test_a_frozen_host_is_left_for_the_next(db, proxy):
    with Proxy(db.clickhouse) as second:
        db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '1', ADD receive_timeout '1')")
        use_ports(db, proxy.port, second.port)
        db.run(TOTAL)
        proxy.freeze()
        assert db.value(TOTAL) == 499500 and ports_in_use(db) == {second.port}


@pytest.mark.parametrize(
    "statement, total",
    [
        ("SELECT 1", 499500),
        ("INSERT INTO t VALUES (1)", 499501),
        ("DELETE FROM t WHERE n = 1", 499499),
        ("SELECT chc_fdw_exec('ch', 'INSERT INTO t SELECT 2')", 499502),
        ("IMPORT FOREIGN SCHEMA system LIMIT TO (one) FROM SERVER ch INTO public", 499500),
    ],
)
def test_a_connection_that_dies_without_a_word_is_replaced(db, proxy, statement, total):
    proxy.forget_connections()
    db.run("SET chc_fdw.pushdown = on")
    db.run(statement)
    assert db.value(TOTAL) == total


def test_a_session_that_the_server_finds_too_old_is_replaced(db, proxy):
    proxy.forget_connections(b"\x02" + (749).to_bytes(4, "little") + b"\x00\x05limit\x00\x00")
    assert db.value(TOTAL) == 499500 and proxy.accepted == 2


def test_a_connection_that_dies_before_the_commit_is_replaced(db, proxy):
    db.run("BEGIN; INSERT INTO t VALUES (1)")
    proxy.forget_connections()
    db.run("COMMIT")
    assert db.value(TOTAL) == 499501


@pytest.mark.parametrize(
    "statement, words",
    [
        ("SELECT chc_fdw_exec('ch', 'INSERT INTO t SELECT 7')", b"INSERT INTO t SELECT 7"),
        ("INSERT INTO t VALUES (1684234849)", b"abcd"),
        ("TRUNCATE t", b"TRUNCATE"),
    ],
)
def test_a_write_is_never_sent_twice(db, proxy, statement, words):
    use_ports(db, proxy.port, proxy.port)
    proxy.fatal_words = words
    assert db.error(statement).pgcode == "08007" and proxy.fatalities == 1


def test_a_read_that_kills_its_connection_is_sent_twice_at_most(db, proxy):
    use_ports(db, *[proxy.port] * 4)
    proxy.fatal_words = b"SELECT `n`"
    assert db.error(TOTAL).pgcode == "08006" and proxy.fatalities == 2


def test_a_read_that_has_given_rows_is_not_sent_again(db, proxy):
    db.view("endless", "n bigint", "SELECT number AS n FROM system.numbers")
    use_ports(db, proxy.port, proxy.port)
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH c")
    accepted = proxy.accepted
    proxy.drop_connections()
    assert db.error("MOVE ALL c").pgcode == "08006" and proxy.accepted == accepted


@pytest.mark.parametrize(
    "statement", [TOTAL, "INSERT INTO t VALUES (1)", "SELECT * FROM chc_fdw_query('ch', 'SELECT 1') AS t (n int)"]
)
def test_a_frozen_server_ends_in_a_timeout(db, proxy, statement):
    db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '1', ADD receive_timeout '1'); RESET statement_timeout")
    db.run(TOTAL)
    proxy.freeze()
    error = db.error(statement)
    assert error.pgcode == "08006" and "timed out" in error.pgerror and "receive_timeout" in error.pgerror


def test_frozen_partitions_end_in_a_timeout(db, proxy):
    db.run("CREATE TABLE whole (n bigint) PARTITION BY LIST (n)")
    for i in range(2):
        db.view(
            f"p{i}", "n bigint", f"SELECT {i} AS n FROM system.numbers WHERE sleep(0.01) SETTINGS max_block_size = 1"
        )
        db.run(f"ALTER TABLE whole ATTACH PARTITION p{i} FOR VALUES IN ({i})")
    db.run("ALTER SERVER ch OPTIONS (ADD receive_timeout '1')")
    watcher = db.another()

    def freeze_once_both_wait():
        wait_until(lambda: watcher.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'AppendReady'"))
        proxy.freeze()

    threading.Thread(target=freeze_once_both_wait).start()
    error = db.error("TABLE whole")
    assert error.pgcode == "08006" and "timed out" in error.pgerror


def test_a_slow_query_is_not_silent(db):
    db.view("slow", "n int", "SELECT count() AS n FROM numbers(50) WHERE NOT sleep(0.05) SETTINGS max_block_size = 1")
    db.run("ALTER SERVER ch OPTIONS (ADD receive_timeout '1')")
    assert db.value("TABLE slow") == 50


def test_a_silent_statement_goes_on_while_the_server_answers(db, proxy):
    silent = "SELECT chc_fdw_exec('ch', 'INSERT INTO t SELECT sleep(1.5) + 1')"
    db.run("SET chc_fdw.settings = 'interactive_delay 9000000'")
    db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '2', ADD receive_timeout '300ms')")
    accepted = proxy.accepted
    db.run(silent)
    assert proxy.accepted > accepted + 1 and db.stored("sum(n)") == "499501"

    def freeze_once_running():
        wait_until(lambda: db.remote("SELECT count() FROM system.processes WHERE query LIKE 'INSERT INTO t%'") == "1")
        proxy.freeze()

    threading.Thread(target=freeze_once_running).start()
    assert "timed out" in db.error(silent).pgerror


def test_a_reply_counts_though_the_server_takes_no_new_connection(db, proxy):
    db.run("SET chc_fdw.settings = 'interactive_delay 9000000'")
    db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '3', ADD receive_timeout '300ms')")
    db.run(TOTAL)
    proxy.fault = ("stall", 0)
    db.run("SELECT chc_fdw_exec('ch', 'INSERT INTO t SELECT sleep(1) + 1')")
    assert db.stored("sum(n)") == "499501"


def test_a_cursor_left_idle_fails_clearly(db):
    db.view("endless", "n bigint", "SELECT number AS n FROM system.numbers")
    db.run("ALTER SERVER ch OPTIONS (ADD settings 'send_timeout = 1')")
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE endless; FETCH c")
    wait_until(lambda: db.remote_queries_on("endless") == 0)
    error = db.error("MOVE ALL c")
    assert error.pgcode in ("08006", "08P01") and "send_timeout" in error.pgerror


def test_a_cursor_left_idle_goes_on_if_its_rows_have_been_sent(db):
    db.run("ALTER SERVER ch OPTIONS (ADD settings 'send_timeout = 1, max_block_size = 10', ADD receive_timeout '1')")
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH c; SELECT pg_sleep(2)")
    assert len(db.run("FETCH ALL c")) == 999


def keepalive_seconds(db, port):
    """The time left on the timers of the connections to that port."""
    lines = [line.split() for line in db.value("SELECT pg_read_file('/proc/net/tcp')").splitlines()]
    timers = [line[5].split(":") for line in lines if line[2].endswith(f":{port:04X}") and line[3] == "01"]
    return [int(ticks, 16) / 100 for kind, ticks in timers if kind == "02"]


def test_keepalives(db, proxy):
    wait_until(lambda: [0 < left <= 60 for left in keepalive_seconds(db, proxy.port)] == [True])
    db.run("ALTER SERVER ch OPTIONS (ADD keepalives_idle '10 min')")
    db.run(TOTAL)
    wait_until(lambda: [500 < left <= 600 for left in keepalive_seconds(db, proxy.port)] == [True])
    db.run("ALTER SERVER ch OPTIONS (ADD keepalives '0')")
    assert db.value(TOTAL) == 499500 and keepalive_seconds(db, proxy.port) == []


def test_another_sessions_changes_reach_a_prepared_statement(db, embedded, proxy):
    db.view("whoami", "name text", "SELECT currentUser() AS name")
    db.run("PREPARE p AS TABLE whoami; EXECUTE p")
    db.another().log_in_as("app")
    assert db.value("EXECUTE p") == "app"
    db.another().use_port(db.clickhouse.port)
    assert db.value("EXECUTE p") == "app" and ports_in_use(db) == {db.clickhouse.port}
