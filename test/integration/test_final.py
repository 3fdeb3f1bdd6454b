"""Tables whose engines merge rows are read with FINAL, for every user and through whatever forwards to them."""
import pytest
from session import wait_until

pytestmark = pytest.mark.parametrize("pushdown", ["on", "off"])

USERS = ["default", "reader", "old"]


def create(db, name, engine):
    """Two versions of one row, in parts that stay apart."""
    db.remote(f"CREATE TABLE {name} (k Int8, v Int8, sign Int8) ENGINE = {engine} ORDER BY k")
    db.remote(f"SYSTEM STOP MERGES {name}")
    db.remote(f"INSERT INTO {name} VALUES (1, 1, 1)")
    db.remote(f"INSERT INTO {name} VALUES (1, 2, 1)")


def values(db, table):
    db.run(f"CREATE FOREIGN TABLE IF NOT EXISTS {table} (v int) SERVER ch")
    return db.value(f"SELECT array_agg(v ORDER BY v) FROM {table}")


def log_in(db, user):
    db.log_in_as(user, "" if user == "default" else "secret")


@pytest.mark.parametrize("user", USERS)
def test_engines(db, embedded, user):
    log_in(db, user)
    for engine, expected in {"": [1, 2], "Replacing": [2], "Summing": [3], "Coalescing": [2]}.items():
        create(db, f"t{engine.lower()}", f"{engine}MergeTree")
        assert values(db, f"t{engine.lower()}") == expected
    create(db, "collapsing", "CollapsingMergeTree(sign)")
    assert values(db, "collapsing") == [2]
    assert db.run("EXPLAIN VERBOSE TABLE collapsing")[-1][0].endswith("`collapsing` FINAL")


@pytest.mark.parametrize("user", USERS)
def test_the_option_turns_it_off(db, embedded, user):
    log_in(db, user)
    create(db, "t", "ReplacingMergeTree")
    db.run("CREATE FOREIGN TABLE t (v int) SERVER ch OPTIONS (final ' Off')")
    assert values(db, "t") == [1, 2]


@pytest.mark.parametrize("user", ["default", "reader", "far"])
@pytest.mark.parametrize("engine, expected", [("ReplacingMergeTree", [2]), ("MergeTree", [1, 2])])
def test_tables_that_forward(db, embedded, user, engine, expected):
    log_in(db, user)
    create(db, "t", engine)
    db.remote("CREATE TABLE source AS t ENGINE = Null")
    db.remote("CREATE MATERIALIZED VIEW mv TO t AS SELECT * FROM source")
    db.remote("CREATE TABLE merged AS t ENGINE = Merge(chc_fdw_test, '^(t|merged)$')")
    db.remote("CREATE TABLE spread AS t ENGINE = Distributed(here, chc_fdw_test, t)")
    db.remote("CREATE TABLE twice AS t ENGINE = Distributed(here, chc_fdw_test, spread)")
    db.remote("CREATE TABLE opaque AS cluster(here, chc_fdw_test, t)")
    db.remote(f"CREATE TABLE distant AS t ENGINE = Remote('127.0.0.1:{db.clickhouse.port}', chc_fdw_test, t)")
    db.remote("CREATE VIEW raw AS SELECT * FROM t")
    for _ in range(2):
        for table in "mv", "merged", "spread", "twice", "opaque", "distant":
            assert values(db, table) == expected, table
        assert values(db, "raw") == [1, 2]
    for table in "mv", "merged", "spread", "twice":
        ending = f"`{table}` FINAL" if engine != "MergeTree" else f"`{table}`"
        assert db.run(f"EXPLAIN VERBOSE TABLE {table}")[-1][0].endswith(ending)


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("engine", ["Replacing", "Summing", "Aggregating", "Coalescing"])
def test_the_answer_does_not_depend_on_what_is_selected(db, embedded, user, engine):
    columns = """`ENGINE = Memory` Int8 COMMENT ') AS TO a.b', a Int8, b Int8, pair Tuple(x Nullable(Int8), y Int8),
                 top SimpleAggregateFunction(max, Tuple(x Int8, y Int8)), statMap Nested(id Int8, hits Int8)"""
    settings = "SETTINGS allow_dimensions_outside_sorting_key = 1" * (engine == "Aggregating")
    db.remote(f"CREATE TABLE t ({columns}) ENGINE = {engine}MergeTree ORDER BY `ENGINE = Memory` {settings}")
    db.remote("SYSTEM STOP MERGES t")
    db.remote("INSERT INTO t VALUES (1, 1, 5, (1, 1), (1, 1), [1, 2], [10, 20]), (2, 1, 1, (0, 0), (0, 0), [], [])")
    db.remote("INSERT INTO t VALUES (1, -1, 5, (NULL, 2), (5, 0), [2, 3], [5, 7]), (2, -1, -1, (0, 0), (0, 0), [], [])")
    db.remote("CREATE TABLE source AS t ENGINE = Null")
    db.remote("CREATE MATERIALIZED VIEW mv TO t AS SELECT * FROM source")
    db.remote("CREATE TABLE merged AS t ENGINE = Merge(chc_fdw_test, '^t$')")
    db.remote("CREATE TABLE opaque AS cluster(here, chc_fdw_test, t)")
    log_in(db, user)
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public; CREATE TABLE copy AS TABLE t")
    for selected in "count(*)", "a", "(pair).x", "(top).x", '(unnest("statMap")).hits':
        local = db.run(f"SELECT {selected} FROM copy ORDER BY 1")
        for table in "t", "mv", "merged", "opaque":
            assert db.run(f"SELECT {selected} FROM {table} ORDER BY 1") == local != [], (table, selected)


@pytest.mark.parametrize("user", ["default", "reader"])
def test_a_table_that_is_exchanged(db, embedded, user):
    log_in(db, user)
    create(db, "plain", "MergeTree")
    create(db, "replacing", "ReplacingMergeTree")
    create(db, "hidden", "ReplacingMergeTree")
    db.remote("CREATE VIEW view AS SELECT * FROM hidden")
    db.remote("CREATE TABLE spread AS plain ENGINE = Distributed(here, chc_fdw_test, plain)")
    for other in "plain", "view":
        for expected in [1, 2], [2]:
            for _ in range(3):
                assert values(db, other) == expected
                assert other == "view" or values(db, "spread") == expected
            db.remote(f"EXCHANGE TABLES {other} AND replacing")
        assert values(db, other) == [1, 2]
    db.remote("EXCHANGE TABLES plain AND view")
    wait_until(lambda: values(db, "plain") == [1, 2])
    db.remote("DROP TABLE view")
    assert db.error("TABLE view").pgcode == "42P01"


def test_a_known_table_costs_one_query(db, embedded):
    def queries():
        return int(db.remote("SELECT value FROM system.events WHERE event = 'InitialQuery'"))

    create(db, "plain", "MergeTree")
    create(db, "replacing", "ReplacingMergeTree")
    db.remote("ALTER TABLE plain ADD COLUMN p Tuple(a Int8, b Int8)")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")

    def cost():
        before = queries()
        db.run("SELECT p FROM plain; SELECT v FROM replacing")
        return queries() - before - 1

    assert min(cost() for _ in range(10)) == 2


def test_a_profile_cannot_weaken_it(db, embedded):
    db.table("plain", "v Int8")
    db.table("t", "k Int8, v Int8", engine="ReplacingMergeTree PARTITION BY v ORDER BY k")
    for version in 1, 2:
        db.remote(f"INSERT INTO t VALUES (1, {version})")
    log_in(db, "pinned")
    assert db.run("SELECT v FROM t WHERE v = 1") == []
    log_in(db, "pinned_reader")
    for _ in range(2):
        assert 'setting "defer_partition_pruning_after_final"' in db.error("TABLE t").pgerror
        assert db.run("TABLE plain") == []
