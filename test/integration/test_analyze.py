"""ANALYZE, and estimates with and without it."""
import pytest
from mixed import open_mixed


def reltuples(db, table):
    return db.value("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", table)


def statistic(db, name, table, column):
    sql = f"SELECT {name} FROM pg_stats WHERE (schemaname, tablename, attname) = ('public', %s, %s)"
    return db.value(sql, table, column)


def estimate(db, sql):
    return db.plan(sql)["Plan Rows"]


def test_estimates_use_clickhouses_count_and_then_the_statistics(db):
    open_mixed(db)
    assert estimate(db, "TABLE events") == 20000
    db.view("v", "id bigint", "SELECT id FROM events")
    assert estimate(db, "SELECT FROM events JOIN v USING (id), users WHERE users.code = 'k1'") == estimate(
        db, "TABLE v"
    )
    db.run("ANALYZE events")
    for name in "n_distinct", "null_frac", "avg_width", "histogram_bounds::text":
        local = f"SELECT attname, {name} FROM pg_stats WHERE tablename = 'events' AND schemaname = %s ORDER BY 1"
        assert db.run(local, "public") == db.run(local, "local")
    assert estimate(db, "SELECT FROM events WHERE n = 3") == 2222


@pytest.mark.parametrize("engine", ["MergeTree ORDER BY id", "ReplacingMergeTree ORDER BY id", "Memory"])
def test_a_large_table_is_sampled_evenly_on_the_server(db, engine):
    db.table("t", "id Int64, tenth UInt8, rare Nullable(Int8)", engine=engine)
    db.remote("INSERT INTO t SELECT number, intDiv(number, 400000), if(number % 4, NULL, 1) FROM numbers(4000000)")
    db.run("SET default_statistics_target = 20; ANALYZE t")
    assert reltuples(db, "t") == 4000000 and statistic(db, "n_distinct", "t", "id") == -1
    assert statistic(db, "null_frac", "t", "rare") == pytest.approx(0.75, abs=0.05)
    assert statistic(db, "most_common_freqs", "t", "tenth") == pytest.approx([0.1] * 10, abs=0.06)


def test_views_empty_tables_nested_columns_and_misfits(db):
    db.view("v", "gone int, n smallint, a int[]", "SELECT number AS n, [n, 1] AS a FROM numbers(40000)")
    db.table("e", "n Int8")
    db.run("ALTER FOREIGN TABLE v DROP gone; ANALYZE v, e")
    assert (reltuples(db, "v"), reltuples(db, "e")) == (40000, 0)
    assert statistic(db, "most_common_elem_freqs[1]", "v", "a") > 0


def test_a_parameterized_view_is_skipped(db):
    db.view("v", "n int, k int OPTIONS (parameter 'true')", "SELECT {k:Int32} AS n")
    db.run("ANALYZE v")
    assert "skipping" in db.connection.notices[-1]


def test_analyze_reads_as_the_tables_owner(db, embedded):
    db.view("v", "name text", "SELECT currentUser() AS name FROM numbers(5)")
    db.run(
        """CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user 'app', password 'secret');
           ALTER FOREIGN TABLE v OWNER TO alice; ANALYZE v"""
    )
    assert statistic(db, "most_common_vals::text", "v", "name") == "{app}"
