"""Generated queries must give the same answers on foreign tables as on local copies. See CONTRIBUTING.md."""
import contextlib
import os
import random
import re

import pytest
from differential.changes import Changes, random_change
from differential.mixed import MixedQuery, MixedStatement
from differential.queries import RandomQuery, Sweep
from differential.runner import Runner, TooManyFailures
from differential.statements import RandomStatement, sweep_statements
from differential.syntax import Node, Reference, Source, value_per_row
from differential.tables import LOCAL, PLAIN, TABLES, create_tables, distribute, partition

SEED = os.environ.get("DIFFERENTIAL_SEED", "1")
QUERIES = int(os.environ.get("DIFFERENTIAL_QUERIES", 120))
MIN_SENT_WHOLE = 5  # of each shape
ICU_COLLATION = "en-US-x-icu"


@pytest.fixture(scope="module")
def collations(postgres):
    return ["C", *postgres.psql(f"SELECT collname FROM pg_collation WHERE collname = '{ICU_COLLATION}'").split()]


@pytest.fixture
def mode():
    return "default"


@pytest.fixture
def locale(mode, collations):
    if mode != "icu":
        return "LOCALE 'C.UTF-8'"
    if ICU_COLLATION not in collations:
        pytest.skip("needs a PostgreSQL with ICU")
    return "LOCALE 'C.UTF-8' LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"


@pytest.fixture
def runner(request, db, mode):
    rng = random.Random(f"{SEED} {mode}")
    create_tables(db, rng)
    if mode.startswith("contrary"):
        request.getfixturevalue("embedded")
        db.log_in_as(mode)
    if mode == "distributed":
        request.getfixturevalue("embedded")
        distribute(db)
    return Runner(db, rng, f"DIFFERENTIAL_SEED={SEED} DIFFERENTIAL_QUERIES={QUERIES}, mode {mode}")


def run(runner, sweep, make_random):
    with contextlib.suppress(TooManyFailures):
        for make in sweep:
            runner.check_one_that_succeeds(make)
        for i in range(QUERIES):
            query = runner.one_with_rows(make_random)
            (runner.check_prepared if i % 8 == 0 else runner.check)(query)
        if runner.db.clickhouse.embedded:
            runner.check_nothing_was_rejected()
    if runner.failures:
        pytest.fail("\n\n".join(runner.failures), pytrace=False)


def run_queries(runner, collations, sweep):
    run(runner, sweep, lambda: RandomQuery(runner.rng, collations).query())


def run_statements(runner, collations, sweep):
    run(runner, sweep, lambda: RandomStatement(runner.rng, collations).statement())


def test_default_user(runner, collations):
    run_queries(runner, collations, Sweep(collations).makers())
    run_statements(runner, collations, sweep_statements(collations))

    # What stays local always agrees. ClickHouse's own aggregates have no local answer, and a test of their own.
    unused = runner.db.run("SELECT name || ' ' || arguments FROM chc_fdw_rules() WHERE uses = 0 AND name !~ '^chc_'")
    if unused:
        pytest.fail("No query used these rules:\n" + "\n".join(rule for (rule,) in unused), pytrace=False)
    counts = {shape: sum(sent) for shape, sent in runner.sent_whole.items()}
    assert min(counts.values()) >= MIN_SENT_WHOLE, str(counts)


@pytest.mark.parametrize("mode", ["icu", "contrary", "contrary_reader"])
def test_other_modes(runner, collations):
    sweep = list(Sweep(collations).makers())
    run_queries(runner, collations, runner.rng.sample(sweep, min(QUERIES, len(sweep))))


@pytest.mark.parametrize("mode", ["icu", "contrary", "contrary_reader", "distributed"])
def test_statements_in_other_modes(runner, collations):
    run_statements(runner, collations, [])


@pytest.mark.parametrize("mode", ["default", "analyzed", "contrary_reader", "distributed"])
def test_mixed_placement(runner, collations, mode):
    partition(runner.db)
    if mode == "analyzed":
        runner.db.run(f"ANALYZE {', '.join(table.name for table in TABLES)}")
    run(runner, [], lambda: MixedQuery(runner.rng, collations).query())
    if mode == "default":
        run(runner, [], lambda: MixedStatement(runner.rng, collations).statement())
        for sign in "Join Keys", "Async Foreign Scan", r"Join[^$]*Remote SQL: .*GROUP BY":
            assert any(re.search(sign, plan) for plan in runner.plans), sign


@pytest.mark.parametrize("mode", ["default", "contrary"])
def test_changes(runner, collations):
    changes = Changes(runner.db)
    for _ in range(QUERIES // 2):
        runner.change_zone()
        changes.check(random_change(runner.rng, runner.rng.choice(collations)))
    assert changes.made >= QUERIES // 10


def test_a_wrong_answer_is_reported(runner):
    runner.db.run(f"UPDATE {LOCAL}.plain SET tame_int2 = 0 WHERE id = 7")
    query = value_per_row(Node(["abs(", Reference(Source(PLAIN, "a"), "tame_int2", "int2"), ")"], "int2"))
    runner.check(query)
    runner.check_prepared(query)
    assert len(runner.failures) == 2
    for report in runner.failures:
        assert re.search(r"(?s)Remote SQL.*\[\('7', '0'\)\].*smallest failing part.*SELECT a.id, a.tame_int2 ", report)
