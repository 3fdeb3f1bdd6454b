"""A scan that depends on an outer row takes round trips for few rows, and fetches once for many."""
import pytest
from mixed import open_mixed, same_answer

LOOKUPS = [
    "SELECT k, (SELECT code FROM events WHERE id = k) FROM {}",
    "SELECT k, (SELECT count(*) + sum(price) FROM events WHERE id = k + 1 AND n < 8) FROM {}",
    "SELECT k, s.* FROM {}, LATERAL (SELECT at FROM events WHERE id = k AND n <= k ORDER BY at DESC LIMIT 2) s",
    "SELECT k, s.* FROM {} LEFT JOIN LATERAL (SELECT n, avg(score) FROM events WHERE id = k GROUP BY 1) s ON true",
    "SELECT k, (SELECT b.code FROM events a JOIN events b ON b.id = a.who WHERE a.id = k) FROM {}",
]


def outer(count):
    return f"(SELECT nullif(g * 37 % 1000, 74) AS k FROM generate_series(1, {count}) g OFFSET 0) o"


@pytest.fixture
def mixed(db):
    open_mixed(db, 300000).run("CREATE INDEX ON local.events (id)")
    return db


def test_round_trips_stop_when_they_cost_more_than_one_fetch(mixed):
    mixed.run("ANALYZE events")
    for sql in LOOKUPS:
        (few,) = same_answer(mixed, sql.format(outer(3)))
        assert few.get("Remote Queries") == 3 and few["Rows Received"] <= 3 and "Lookups Stopped" not in few, sql
        (many,) = same_answer(mixed, sql.format(outer(3000)))
        assert many["Remote Queries"] < 50 and "Lookups Stopped" in many, sql


@pytest.mark.parametrize("analyzed", [False, True])
def test_a_range_sends_each_outer_row_while_a_pass_would_cost_more(mixed, analyzed):
    mixed.run("ANALYZE events" if analyzed else "SELECT")
    for sql in [
        "SELECT k, (SELECT count(*) FROM events WHERE id BETWEEN k AND k + 5) FROM {}",
        "SELECT k, id FROM {} JOIN events ON id BETWEEN k AND k + 2",
        "SELECT k, s.* FROM {} LEFT JOIN LATERAL (SELECT id FROM events WHERE id > k AND id < k + 3) s ON true",
    ]:
        (scan,) = same_answer(mixed, sql.format(outer(80)))
        assert scan["Rows Received"] < 250 and "Lookups Stopped" not in scan


def test_a_parameterized_view_is_called_for_each_outer_row(db):
    db.view("v", "n int, k int OPTIONS (parameter 'true')", "SELECT {k:Int32} AS n")
    lookup = "SELECT n FROM v WHERE k = coalesce(g + 1, 0) OFFSET 0"
    assert db.value(f"SELECT sum(n) FROM generate_series(1, 9) g, LATERAL ({lookup}) s") == 54


def test_clickhouses_own_aggregates_stay_on_the_server(db):
    sql = "SELECT sum((SELECT chc_fdw_uniq(n) FROM events WHERE who = k)) FROM generate_series(20, 29) k"
    assert open_mixed(db, 5000).value(sql) == 90


def test_ranges_and_values_that_change_at_different_times(db):
    open_mixed(db, 2000).run("SET work_mem = 64")
    for inner in [
        "SELECT sum(n) FROM events WHERE id BETWEEN k AND k + 5",
        "SELECT count(*) FROM events WHERE who = k AND n = g / 20",
        "SELECT id FROM events WHERE code = 'k' || k ORDER BY id OFFSET g % 3 LIMIT 1",
        "SELECT EXISTS (SELECT FROM events WHERE who = k AND id > g)",
        "SELECT count(*) FROM events WHERE id = k AND 100 / (id - 1999) < 5",
        "SELECT count(*) FROM events WHERE id = k AND (n < 10 OR who = (SELECT id FROM users WHERE id > k))",
        "SELECT count(*) FROM events WHERE CASE WHEN n > 9 THEN who = 1 / (k - k) ELSE who = k END",
    ]:
        same_answer(
            db, f"SELECT g, ({inner}) FROM (SELECT g, g * 7 % 31 AS k FROM generate_series(1, 90) g OFFSET 0) o"
        )


def test_a_scan_that_is_replayed_finds_its_rows_by_hash(mixed):
    """Without an index, this would compare three billion pairs and time out."""
    mixed.run("ALTER SERVER ch OPTIONS (send_keys 'false'); SET work_mem = '1MB'")
    (scan,) = same_answer(mixed, LOOKUPS[0].format(outer(10000)))
    assert scan["Rows Received"] == 300000 and scan["Rows Removed by Filter"] < 100
