"""Pushdown inside plans of other shapes gives what the same statement gives without it."""
import pytest

TWELVE = " JOIN ".join(["t t0", *(f"t t{i} USING (id)" for i in range(1, 12))])


@pytest.fixture
def t(db):
    db.remote(
        """CREATE TABLE t ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number) AS id, toInt32(id % 3) AS v,
           map('k', toString(id)) AS m, [1, id] AS a, toUInt64(-1) AS misfit FROM numbers(8)"""
    )
    db.run(
        """CREATE FOREIGN TABLE t (id int, v int, m jsonb, a int[], misfit bigint) SERVER ch;
           CREATE FUNCTION odd(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1 % 2 = 1; END';
           CREATE FUNCTION needs_odd(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE COST 1000
               AS 'BEGIN RETURN 1 / ($1 % 2) > 0; END';
           CREATE TABLE parent (LIKE t) PARTITION BY LIST (v);
           CREATE FOREIGN TABLE child PARTITION OF parent DEFAULT SERVER ch OPTIONS (table_name 't')"""
    )
    return db


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT count(*) FROM {TWELVE} WHERE odd(t0.v)",
        "SELECT x.m ->> 'k', unnest(y.a) FROM t x JOIN t y USING (id)",
        "SELECT m ->> 'k', unnest(a) FROM parent",
        "SELECT m -> 'k', m ->> 'none' FROM parent WHERE id > 5",
        "SELECT count(*) FROM t WHERE odd((m ->> 'k')::int)",
        "SELECT unnest(ARRAY[1, 2]), v, count(*) FROM t GROUP BY 1, 2",
        "SELECT id FROM t WHERE needs_odd(id) AND odd(id) ORDER BY id",
        "SELECT id FROM t GROUP BY id HAVING needs_odd(max(id)) AND odd(max(id))",
        "SELECT x.id, y.one FROM t x LEFT JOIN (SELECT id, 1 AS one FROM t WHERE v = 0) y USING (id)",
        "SELECT 'one group' FROM t HAVING now() > '2000-01-01'",
        "SELECT v, sum(id), rank() OVER (ORDER BY sum(id)) FROM t WHERE now() > '2000-01-01' GROUP BY v",
        "SELECT x.id, y.id FROM t x, LATERAL (SELECT id FROM t WHERE v = x.v ORDER BY id DESC LIMIT 1) y",
    ],
)
def test_the_answer_is_the_same(t, sql):
    t.run("SET join_collapse_limit = 12")
    rows = t.run(sql)
    t.run("SET chc_fdw.pushdown = off")
    assert rows and sorted(rows, key=repr) == sorted(t.run(sql), key=repr)


def test_planning_many_joins_keeps_no_sql(t):
    before = t.memory_kb("VmHWM")
    tables = ", ".join(f"t t{i}" for i in range(10))
    conditions = " AND ".join(f"t0.id = t{i}.id" for i in range(1, 10))
    keys = ", ".join(map(str, range(2000)))
    assert t.plan(f"SELECT count(*) FROM {tables} WHERE {conditions} AND t0.v IN ({keys})")["Tables"] == ["t"] * 10
    assert t.memory_kb("VmHWM") - before < 150 * 1024


def test_planning_asks_the_server_nothing_for_a_user_without_privileges(t):
    t.run(
        """CREATE FOREIGN TABLE secret (id int) SERVER ch OPTIONS (query 'SELECT classified');
           CREATE USER MAPPING FOR PUBLIC SERVER ch OPTIONS (password_required 'false'); SET ROLE alice"""
    )
    assert t.error("SELECT * FROM secret WHERE id = 1").diag.message_primary.startswith("permission denied")


def test_a_pruned_partition_needs_no_user_mapping(t):
    t.run("CREATE TABLE hot PARTITION OF parent FOR VALUES IN (7); DROP USER MAPPING FOR postgres SERVER ch")
    assert t.run("SELECT id FROM parent WHERE v = (SELECT 7)") == []
