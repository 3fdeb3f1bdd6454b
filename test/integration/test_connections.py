"""The pool, compression, and the settings of ClickHouse profiles."""
import re

import pytest
from proxy import Proxy
from session import Session, wait_until

from tools.build import IN_PLACE
from tools.postgres import postgres_server

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

METHOD_BYTES = {"auto": 0x02, "none": 0x02, "lz4": 0x82, "zstd": 0x90}


@pytest.fixture
def proxy(db):
    db.view("t", "n int", "SELECT number AS n FROM numbers(1000)")
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        yield proxy


def total(db):
    return db.value("SELECT sum(n) FROM t")


def test_scans_reuse_a_connection(db, proxy):
    assert [total(db) for _ in range(3)] == [499500] * 3
    assert db.value("SELECT count(*) FROM (TABLE t UNION ALL TABLE t) u") == 2000
    assert proxy.accepted == 1


def test_each_open_scan_has_a_connection_and_four_are_kept(db, proxy):
    db.run("BEGIN")
    for i in range(6):
        assert db.value(f"DECLARE c{i} CURSOR FOR TABLE t; FETCH c{i}") == 0
    assert db.connections() == proxy.accepted == 6
    for i in range(6):
        assert len(db.run(f"FETCH ALL c{i}")) == 999
    assert db.connections() == 4


def test_a_dead_idle_connection_is_replaced(db, proxy):
    total(db)
    proxy.drop_connections()
    assert total(db) == 499500 and proxy.accepted == 2


def test_a_long_idle_connection_is_pinged(db, proxy):
    total(db)
    sent = len(proxy.from_client)
    db.run("SELECT pg_sleep(10.1)")
    assert total(db) == 499500 and proxy.accepted == 1
    assert proxy.from_client[sent : sent + 2] == b"\x04\x01"


def test_changed_options_close_idle_connections_and_spare_running_scans(db, proxy):
    db.run("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH c")
    total(db)
    db.another().run("ALTER SERVER ch OPTIONS (ADD connect_timeout '9')")
    wait_until(lambda: db.connections() == 1)
    assert len(db.run("FETCH ALL c")) == 999 and db.connections() == 0


def test_exec_leaves_no_trace_on_later_queries(db):
    db.view("t", "n int", "SELECT number AS n FROM numbers(1000)")
    db.run("SELECT chc_fdw_exec('ch', 'SET max_rows_to_read = 1')")
    assert total(db) == 499500


def test_exec_takes_a_result_without_its_rows(db):
    assert db.value("SELECT chc_fdw_exec('ch', 'SELECT 1 FORMAT Null')") == ""


def method_of_last_frame(proxy):
    """A result ends with a Data packet whose frame holds the 10 bytes of an empty block."""
    return re.findall(rb"\x01\x00.{16}(.).\x00\x00\x00\x0a\x00\x00\x00", bytes(proxy.from_server), re.S)[-1][0]


@pytest.mark.parametrize("compression", METHOD_BYTES)
def test_compression_is_what_was_asked_for(db, proxy, compression):
    db.run("ALTER SERVER ch OPTIONS (ADD compression %s)", compression)
    assert total(db) == 499500
    assert method_of_last_frame(proxy) == METHOD_BYTES[compression]


@pytest.mark.parametrize("user", ["reader", "chatty"])
def test_a_user_who_may_not_choose_gets_the_servers_compression(db, embedded, proxy, user):
    db.log_in_as(user)
    db.run("ALTER SERVER ch OPTIONS (ADD compression 'zstd')")
    assert [total(db) for _ in range(3)] == [499500] * 3
    assert proxy.accepted == 2 and method_of_last_frame(proxy) == METHOD_BYTES["lz4"]


@pytest.mark.parametrize("user", ["hostile", "chatty", "reader"])
def test_a_profile_changes_no_answer(db, embedded, user):
    db.remote(
        """CREATE TABLE t (n Int32, s LowCardinality(String)) ENGINE = MergeTree ORDER BY n
           SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1"""
    )
    db.remote("INSERT INTO t SELECT number, toString(number % 3) FROM numbers(50)")
    db.log_in_as(user)
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    assert db.run("SELECT count(*), max(s) FROM t") == [(50, "2")]
    db.remote("DELETE FROM t WHERE n >= 40")
    db.remote("UPDATE t SET s = '9' WHERE n = 1")
    assert db.run("SELECT count(*), max(s) FROM t") == [(40, "9")]


def test_a_profile_cannot_cut_a_result_short(db, embedded):
    db.view("t", "n int", "SELECT number AS n FROM numbers(500000)")
    db.log_in_as("hostile")
    assert db.error("SELECT count(n) FROM t").pgcode == "53400"
    db.log_in_as("limited")
    error = db.error("SELECT count(n) FROM t")
    assert error.pgcode == "55000" and 'setting "limit"' in error.pgerror


def test_the_servers_log_is_shown_at_debug1(db, embedded):
    db.view("t", "n int", "SELECT 1 AS n")
    db.log_in_as("chatty")
    db.run("SET client_min_messages = debug1; TABLE t")
    assert any("ClickHouse log:" in notice and "SELECT `n`" in notice for notice in db.connection.notices)


@pytest.mark.skipif(IN_PLACE, reason="would replace the build that the other tests use")
@pytest.mark.parametrize("dropped, kept", [("lz4", "zstd"), ("zstd", "lz4")])
def test_a_build_without_one_library(db, dropped, kept):
    with postgres_server(["COPT=-Werror", f"CHC_NO_{dropped.upper()}=1"]) as postgres:
        (library,) = postgres.home.parent.glob("install/**/chc_fdw.so")
        assert f"lib{dropped}.so".encode() not in library.read_bytes()
        assert f"lib{kept}.so".encode() in library.read_bytes()
        lean = Session.in_new_database(postgres, db.clickhouse)
        lean.view("t", "n int", "SELECT number AS n FROM numbers(1000)")
        assert total(lean) == 499500
        assert lean.error("ALTER SERVER ch OPTIONS (ADD compression %s)", dropped).pgcode == "HV024"
        lean.run("ALTER SERVER ch OPTIONS (ADD compression %s)", kept)
        assert total(lean) == 499500
