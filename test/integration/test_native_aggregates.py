"""ClickHouse's own aggregates give what ClickHouse gives, and its states can be read and merged."""
import json

import pytest

AGGREGATES = {
    "uniq(s)": "uniq(s)",
    "uniq_exact(n) FILTER (WHERE n > 90)": "uniqExactIf(n, n > 90)",
    "uniq_combined(n)": "uniqCombined64(n)",
    "uniq_hll12(n)": "uniqHLL12(n)",
    "quantile(0.9, x)": "quantile(0.9)(x)",
    "quantile_exact(0.5, n)": "quantileExact(0.5)(n)",
    "quantile_tdigest(0.5, x)": "toFloat64(quantileTDigest(0.5)(x))",
    "stddev_samp(x)": "stddevSampStable(x)",
    "stddev_pop(x)": "stddevPopStable(x)",
    "var_samp(x)": "varSampStable(x)",
    "var_pop(x)": "varPopStable(x)",
    "corr(x, n)": "corrStable(x, toFloat64(n))",
    "any(s) FILTER (WHERE n = 7)": "anyIf(s, n = 7)",
    "arg_min(s, x)": "argMin(s, x)",
    "arg_max(day + 1, n)::text": "toString(argMax(day + 1, n))",
    "top_k(2, s)": "topK(2)(s)",
}


@pytest.fixture
def t(db):
    db.remote(
        """CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT toInt32(number) AS n, sqrt(100 - n) AS x,
           toString(toInt8(sqrt(n))) AS s, toDate('2024-01-01') + n AS day FROM numbers(100)"""
    )
    db.remote(
        """CREATE TABLE rollup (k Int8, users AggregateFunction(uniq, Int32), total AggregateFunction(sum, Int32),
           q AggregateFunction(quantilesExact(0.5, 1), Int32)) ENGINE = AggregatingMergeTree ORDER BY k"""
    )
    db.remote("SYSTEM STOP MERGES rollup")
    for rows in "n < 6", "n BETWEEN 4 AND 9":
        db.remote(
            f"""INSERT INTO rollup SELECT n % 2 AS k, uniqState(toInt32(intDiv(n, 2))), sumState(n),
                quantilesExactState(0.5, 1)(n) FROM t WHERE {rows} GROUP BY k"""
        )
    db.import_all()
    return db


def test_each_gives_clickhouses_answer(t):
    for ours, theirs in AGGREGATES.items():
        expected = t.remote(
            f"SELECT {theirs} FROM t FORMAT JSONCompactEachRow", output_format_json_quote_64bit_integers=0
        )
        assert t.sent_whole(f"SELECT chc_fdw_{ours} FROM t") == [tuple(json.loads(expected))], ours
    assert t.run("SELECT name FROM chc_fdw_rules() WHERE name ~ '^chc_' AND uses = 0") == [("chc_fdw_merge",)]


def test_they_can_be_sorted_and_filtered_by(t):
    sql = "SELECT s FROM t GROUP BY s HAVING chc_fdw_uniq(n) < 6 ORDER BY chc_fdw_arg_max(n, x) DESC LIMIT 1"
    assert t.sent_whole(sql) == [("2",)]


def test_they_are_an_error_in_postgresql(t):
    error = t.error("SELECT chc_fdw_uniq(n) FROM t WHERE random() < 2")
    assert error.pgcode == "0A000" and "chc_fdw_uniq can run only on ClickHouse" in error.pgerror


def test_a_state_is_read_as_its_result(t):
    assert t.sent_whole("SELECT * FROM rollup WHERE total > 25") == [(1, 5, 30, [5, 9])]
    assert sorted(t.another().run("TABLE rollup")) == [(0, 5, 24, [4, 8]), (1, 5, 30, [5, 9])]
    t.run("ALTER FOREIGN TABLE rollup OPTIONS (ADD final 'false')")
    assert sorted(t.another().run("SELECT total FROM rollup")) == [(6,), (9,), (18,), (21,)]


def test_states_are_merged(t):
    sql = """SELECT chc_fdw_merge(users), sum(users), chc_fdw_merge(total) FILTER (WHERE k = 0), chc_fdw_merge(q)
             FROM rollup"""
    assert t.sent_whole(sql) == [(5, 10, 24, [5, 9])]
    assert t.error("SELECT chc_fdw_merge(k) FROM rollup").pgcode == "0A000"
