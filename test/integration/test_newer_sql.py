"""SQL that PostgreSQL has gained since version 15."""
import pytest
from shop import assert_local_answer, open_shop

JOINED = "SELECT count(*) FROM people p JOIN regions r ON r.id = p.region"


def since(version, db):
    if db.connection.server_version < version * 10000:
        pytest.skip(f"needs PostgreSQL {version}")
    return db


@pytest.mark.parametrize(
    "version, condition",
    [
        (16, "json_object('a': name)::text LIKE '%p1%'"),
        (16, "json_array(id, 1 RETURNING jsonb) = json_array(2, 1 RETURNING jsonb)"),
        (16, "id::text IS JSON SCALAR"),
        (17, "name = json_value(jsonb '\"p1\"', '$')"),
        (17, "json_value(to_jsonb(id), '$ + $x' PASSING 1 AS x RETURNING int ERROR ON ERROR) = 3"),
    ],
)
def test_json_calls_in_conditions(db, version, condition):
    open_shop(since(version, db))
    for sql in (
        f"SELECT id FROM people WHERE {condition}",
        f"SELECT id, count(*) OVER () FROM people WHERE {condition}",
        f"SELECT (SELECT count(*) FROM people WHERE id = r.i OR {condition}) FROM generate_series(1, 2) r (i)",
    ):
        assert_local_answer(db, sql, db.run(sql))


def test_a_subquery_of_returning_reads_the_merge_action(db):
    open_shop(since(17, db))
    merge = "MERGE INTO local.regions USING (SELECT) one ON id = 1 WHEN MATCHED THEN DELETE"
    assert db.value(f"{merge} RETURNING ({JOINED} WHERE merge_action() = 'DELETE')") == 9


def test_a_subquery_of_returning_reads_a_views_old_row(db):
    open_shop(since(18, db)).run("CREATE VIEW v AS SELECT id, 2 AS bound FROM local.regions")
    returning = f"RETURNING ({JOINED} WHERE p.id < old.bound)"
    assert db.value(f"DELETE FROM v WHERE id = 1 {returning}") == 2
    assert db.value(f"INSERT INTO v (id) VALUES (1) {returning}") == 0
    assert "OLD or NEW" in db.error("DELETE FROM regions RETURNING old.id").pgerror


@pytest.fixture
def virtual(db):
    since(18, db).run(
        """CREATE FOREIGN TABLE t (id int NOT NULL, n int, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL NOT NULL,
                                   CHECK (twice < 10)) SERVER ch;
           SELECT chc_fdw_create_remote_table('t')"""
    )
    assert db.run("INSERT INTO t VALUES (1, 2) RETURNING old.id, new.twice") == [(None, 4)]
    return db


def test_a_virtual_column_is_never_asked_of_clickhouse(virtual):
    assert virtual.stored("*") == "1\t2"
    virtual.run("ANALYZE t; CREATE TABLE locked AS SELECT 1 AS id")
    assert virtual.value("SELECT t FROM t JOIN locked USING (id) FOR UPDATE OF locked") == "(1,2,4)"
    assert virtual.value("UPDATE t SET n = 3 RETURNING t") == "(1,3,6)"


def test_constraints_on_a_virtual_column_hold(virtual):
    for value, sqlstate in ("5", "23514"), ("NULL", "23502"):
        assert virtual.error(f"INSERT INTO t VALUES (2, {value})").pgcode == sqlstate
        assert virtual.error(f"UPDATE t SET n = {value}").pgcode == sqlstate
    assert virtual.stored("*") == "1\t2"


def test_a_not_null_that_is_not_valid_lets_nulls_be_read(db):
    since(18, db)
    db.view("t", "n int", "SELECT CAST(NULL AS Nullable(Int32)) AS n")
    db.run("ALTER FOREIGN TABLE t ADD NOT NULL n NOT VALID")
    assert db.run("TABLE t") == [(None,)]
