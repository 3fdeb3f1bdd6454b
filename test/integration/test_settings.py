"""ClickHouse settings that users give, query ids, and the errors that remote SQL throws."""
import re
import uuid

import pytest
from proxy import Proxy

BAD_OPTION, BAD_VALUE = "HV024", "22023"


@pytest.fixture
def db(db, encoding):
    db.run("LOAD 'chc_fdw'")
    return db


def on_server(db, settings):
    db.run("ALTER SERVER ch OPTIONS (ADD settings %s)", settings)


def in_session(db, settings):
    db.run("SET chc_fdw.settings = %s", settings)


def seen(db, *names):
    """The values that a scan runs with."""
    db.view("current", "name text, value text", "SELECT name, value FROM system.settings")
    values = dict(db.run("TABLE current"))
    return [values[name] for name in names]


def refusal(give, db, settings):
    with pytest.raises(db.connection.Error) as raised:
        give(db, settings)
    assert raised.value.pgcode == (BAD_OPTION if give is on_server else BAD_VALUE)
    return raised.value.diag.message_hint or raised.value.diag.message_detail


both_ways = pytest.mark.parametrize("give", [on_server, in_session])


@both_ways
def test_every_spelling_arrives(db, give):
    give(db, " MAX_threads 3,\n\tmax_block_size='77' , log_comment'it''s, \\'é\\' = \\\\ {x}?',join_use_nulls =true,")
    names = "max_threads", "max_block_size", "log_comment", "join_use_nulls"
    assert seen(db, *names) == ["3", "77", "it's, 'é' = \\ {x}?", "1"]


@pytest.mark.parametrize("encoding", ["LATIN1"])
def test_values_are_converted_to_utf8(db):
    in_session(db, "log_comment 'é'")
    assert seen(db, "log_comment") == ["é"]


def test_set_overrides_the_server_and_changes_apply_at_once(db):
    names = "max_threads", "max_block_size"
    on_server(db, "max_threads 3, max_block_size 77")
    db.run("BEGIN; SET LOCAL chc_fdw.settings = 'max_threads 5'")
    assert seen(db, *names) == ["5", "77"]
    db.run("COMMIT")
    assert seen(db, *names) == ["3", "77"]
    db.another().run("ALTER SERVER ch OPTIONS (SET settings 'max_threads 4, max_block_size 78')")
    assert seen(db, *names) == ["4", "78"]


@both_ways
def test_bad_syntax_is_explained(db, give):
    for settings, explanation in {
        "max_threads": 'Setting "max_threads" has no value',
        "max_threads =, a 1": 'Setting "max_threads" has no value',
        "max_threads 1 max_block_size 2": 'comma must follow the value of setting "max_threads"',
        "log_comment 'a\\'": 'setting "log_comment" has no closing quote',
        "max_threads 1, Max_Threads 2": 'Setting "max_threads" is given twice',
        "= 1": "Settings are written as",
        "max-threads 1": "Settings are written as",
    }.items():
        assert explanation in refusal(give, db, settings)


@both_ways
def test_what_could_break_an_answer_is_refused(db, give):
    for setting in [
        "limit 1",
        "LIMIT 1",
        "group_by_overflow_mode any",
        "apply_deleted_mask false",
        "aggregate_functions_null_for_empty 1",
        "final 0",
        "network_compression_method lz4",
        "additional_table_filters '{}'",
        "additional_result_filter 'n > 1'",
        "compatibility '21.1'",
        "profile default",
        "parallel_replicas_count 2",
        "count_distinct_implementation uniq",
        "output_format_native_write_json_as_string 1",
        "describe_include_subcolumns 1",
        "query_plan_convert_join_to_in 1",
        "defer_partition_pruning_after_final 0",
    ]:
        assert f'"{setting.split()[0].lower()}"' in refusal(give, db, f"max_threads 1, {setting}")
    give(db, "limit 0, apply_deleted_mask TRUE, result_overflow_mode 'throw', session_timezone 'Asia/Tokyo'")
    assert seen(db, "limit", "session_timezone") == ["0", "Asia/Tokyo"]


def test_the_harmless_values_are_clickhouses_defaults(db, embedded):
    """So a misspelt value in a table of the source would show."""
    checked = 0
    for line in db.remote("SELECT name, default FROM system.settings WHERE NOT is_obsolete FORMAT TSVRaw").split("\n"):
        name, _, default = line.partition("\t")
        try:
            in_session(db, f"{name} 'other'")
        except db.connection.Error as error:
            if harmless := re.search("can only be '(.*)'", error.diag.message_detail):
                assert harmless[1] == default, name
                checked += 1
    assert checked > 50


@both_ways
def test_clickhouse_rejects_a_wrong_name_or_value(db, give):
    db.view("t", "n int", "SELECT 1 AS n")
    give(db, "max_treads 1")
    error = db.error("TABLE t")
    assert error.pgcode == "42704" and "max_treads" in error.diag.message_primary
    in_session(db, "max_threads many")
    assert "many" in db.error("TABLE t").diag.message_primary


def test_limits_apply_to_scans_and_statements_but_not_to_the_catalog(db):
    db.remote("CREATE TABLE t (a Int32, b Int32) ENGINE = Memory AS SELECT number, number FROM numbers(5)")
    in_session(db, "max_result_rows 1, max_rows_to_read 1")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    assert db.error("TABLE t").pgcode == "53400"
    assert db.error("SELECT chc_fdw_exec('ch', 'SELECT * FROM t')").pgcode == "53400"
    db.run("RESET chc_fdw.settings")
    assert len(db.run("TABLE t")) == 5


def test_a_read_only_user_is_told_which_setting_was_refused(db, embedded):
    db.view("t", "n int", "SELECT 1 AS n")
    db.log_in_as("reader")
    in_session(db, "max_block_size 77")
    error = db.error("TABLE t")
    assert error.pgcode == "42501" and 'setting "max_block_size"' in error.diag.message_primary
    in_session(db, "join_use_nulls 0")
    assert db.value("TABLE t") == 1


def test_only_the_server_gives_custom_settings_and_rights(db):
    for setting in "SQL_tenant 2", "custom_tenant 2", "CUSTOM_tenant 2", "readonly 0", "format_csv_delimiter ';'":
        assert 'only in the option "settings"' in refusal(in_session, db, setting)
    on_server(db, "format_csv_delimiter ';'")
    assert seen(db, "format_csv_delimiter") == [";"]


CUSTOM = "SQL_Tenant 7, SQL_low -7, SQL_text '7', SQL_odd 'a''\\\\'"


def test_custom_settings_arrive_with_their_types(db):
    if db.clickhouse.embedded:
        pytest.skip("the embedded ClickHouse has no prefix for custom settings")
    on_server(db, CUSTOM)
    values = ", ".join(f"getSetting('SQL_{name}')" for name in ("Tenant", "low", "text", "odd"))
    db.run("SELECT chc_fdw_exec('ch', %s)", f"CREATE TABLE t ENGINE = Memory AS SELECT {values}")
    assert db.remote("SELECT * FROM t FORMAT Values") == "(7,-7,'7','a\\'\\\\')"


def test_a_server_without_the_prefix_reads_custom_settings_and_names_one(db, embedded):
    on_server(db, CUSTOM)
    with Proxy(db.clickhouse) as proxy:
        db.use_port(proxy.port)
        error = db.error("SELECT chc_fdw_exec('ch', 'SELECT 1')")
        assert b"SQL_Tenant\x02\x08UInt64_7\x07SQL_low\x02\x08Int64_-7\x08SQL_text\x02\x03'7'" in proxy.from_client
    assert error.pgcode == "42704" and "SQL_" in error.diag.message_primary


def test_a_value_set_before_the_library_loads_is_checked(db):
    db.view("t", "n int", "SELECT number AS n FROM numbers(5)")
    bad, good = db.another(), db.another()
    in_session(bad, "additional_result_filter 'n > 2'")
    assert len(bad.run("TABLE t")) == 5
    assert any("WARNING" in notice and "additional_result_filter" in notice for notice in bad.connection.notices)
    in_session(good, "max_result_rows 1")
    assert good.error("TABLE t").pgcode == "53400"
    assert db.error("SET chc_fdw.setings = ''").pgcode == "42602"


def test_each_query_has_an_id_of_its_own(db):
    db.view("t", "id text", "SELECT queryID() AS id")
    ids = [session.value("TABLE t") for session in (db, db.another()) for _ in range(20)]
    assert len(set(ids)) == 40 and all(str(uuid.UUID(id)) == id for id in ids)
    assert len({id[:18] for id in ids}) == 2


@pytest.mark.parametrize("source", ["numbers(9)", "cluster(here, numbers(9))"])
def test_remote_sql_can_throw_an_error_of_postgresql(db, embedded, source):
    select = f"SELECT throwIf(toString(number) IN ('5', 'classified'), 'pg:22012:division by zero') AS n FROM {source}"
    db.view("t", "n int", select)
    in_session(db, "prefer_localhost_replica 0")
    error = db.error("TABLE t")
    assert (error.pgcode, error.diag.message_primary) == ("22012", "division by zero")
    assert "classified" not in error.pgerror and "while executing" not in error.pgerror


@pytest.mark.parametrize("message", ["pg:2201:short", "pg:2201x:lower", "not pg:22012:first"])
def test_other_thrown_messages_stay_clickhouses(db, message):
    db.view("t", "n int", f"SELECT throwIf(number = 5, '{message}') AS n FROM numbers(9)")
    error = db.error("TABLE t")
    assert error.pgcode == "HV000" and error.diag.message_primary.startswith(f"ClickHouse: {message}")
