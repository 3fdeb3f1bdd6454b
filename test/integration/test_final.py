"""Tables whose engines merge rows are read with FINAL, for every user and through whatever forwards to them."""
import pytest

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


@pytest.mark.parametrize("user", ["default", "reader"])
@pytest.mark.parametrize("engine, expected", [("ReplacingMergeTree", [2]), ("MergeTree", [1, 2])])
def test_tables_that_forward(db, embedded, user, engine, expected):
    log_in(db, user)
    create(db, "t", engine)
    db.remote("CREATE TABLE source AS t ENGINE = Null")
    db.remote("CREATE MATERIALIZED VIEW mv TO t AS SELECT * FROM source")
    db.remote("CREATE TABLE merged AS t ENGINE = Merge(chc_fdw_test, '^t$')")
    db.remote("CREATE TABLE spread AS t ENGINE = Distributed(here, chc_fdw_test, t)")
    db.remote("CREATE VIEW raw AS SELECT * FROM t")
    for _ in range(2):
        assert [values(db, table) for table in ("mv", "merged", "spread", "raw")] == [expected] * 3 + [[1, 2]]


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
    db.remote("DROP TABLE view")
    assert db.error("TABLE view").pgcode == "42P01"


def test_a_known_table_costs_one_query(db, embedded):
    def queries():
        return int(db.remote("SELECT value FROM system.events WHERE event = 'InitialQuery'"))

    create(db, "plain", "MergeTree")
    create(db, "replacing", "ReplacingMergeTree")
    db.remote("ALTER TABLE plain ADD COLUMN p Tuple(a Int8, b Int8)")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    scans = "SELECT (p).a FROM plain; SELECT v FROM replacing"
    db.run(scans)
    before = queries()
    db.run(scans)
    assert queries() - before == 3
