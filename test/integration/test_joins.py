"""Each kind of join gives the local answer, whichever algorithm ClickHouse takes and whichever side it builds from."""
import itertools

import pytest

KINDS = [
    "SELECT a.id, b.id FROM {0}a a JOIN {0}b b ON {1}",
    "SELECT a.id, b.id FROM {0}a a LEFT JOIN {0}b b ON {1}",
    "SELECT a.id, b.id FROM {0}a a FULL JOIN {0}b b ON {1}",
    "SELECT a.id, 0 FROM {0}a a WHERE EXISTS (SELECT FROM {0}b b WHERE {1})",
    "SELECT a.id, 0 FROM {0}a a WHERE NOT EXISTS (SELECT FROM {0}b b WHERE {1})",
]
KEYS = ["a.k = b.k", "a.n = b.n AND a.k + 1 = b.k"]
RESIDUALS = ["true", "a.f", "b.f", "a.f AND b.f", "(a.f OR b.f)", "a.id < b.id", "(a.n < b.k OR a.f OR b.n IS NULL)"]
ALGORITHMS = ["hash", "parallel_hash", "grace_hash", "full_sorting_merge,hash", "partial_merge,hash", "auto"]


@pytest.fixture
def tables(db):
    for name in "ab":
        db.remote(
            f"""CREATE TABLE {name} ENGINE = MergeTree PARTITION BY id % 4 ORDER BY id
                AS WITH cityHash64('{name}', id) AS h
                SELECT toInt32(number) AS id, toInt32(h % 23) AS k, nullIf(toInt32(h % 5), 0) AS n,
                       toBool(h % 7 < 2) AS f, concat(if(h % 3 = 0, '+', ''), toString(k)) AS digits
                FROM numbers(60)"""
        )
    db.import_all()
    db.run("CREATE TABLE local_a AS TABLE a; CREATE TABLE local_b AS TABLE b")
    return db


def answer(db, kind, prefix, condition):
    return sorted(db.run(kind.format(prefix, condition)), key=repr)


@pytest.mark.parametrize("swap", ["true", "false"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_conditions_beside_the_keys(tables, algorithm, swap):
    settings = f"join_algorithm '{algorithm}', query_plan_join_swap_table {swap}, parallel_hash_join_threshold 0"
    tables.run("SET chc_fdw.settings = %s", settings)
    for kind, key, residual in itertools.product(KINDS, KEYS, RESIDUALS):
        condition = f"{key} AND {residual}"
        assert answer(tables, kind, "", condition) == answer(tables, kind, "local_", condition), (kind, condition)
        if algorithm == "hash":
            tables.sent_whole(kind.format("", condition))


@pytest.mark.parametrize("condition", ["a.digits::int = b.digits::int", "(' ' || a.k)::int = b.k + 1"])
def test_a_key_that_only_postgresql_can_compute(tables, condition):
    for kind in KINDS:
        assert answer(tables, kind, "", condition) == answer(tables, kind, "local_", condition), kind
