"""Columns that are left out or computed, RETURNING, triggers, constraints, partitions and privileges."""
import pytest

REMOTE = """id Int32, note Nullable(String) DEFAULT 'none', twice Int32 DEFAULT id * 2, zero Int8, empty Nullable(Int8),
            m Int32 MATERIALIZED id + 1, a Int32 ALIAS id + 2"""
DECLARED = "id int, note text, twice int, zero int, empty int, m int, a int"
DEFAULTS = (1, "none", 2, 0, None, 2, 3)


@pytest.fixture(params=["imported", "declared"])
def t(request, db):
    db.table("t", REMOTE, DECLARED if request.param == "declared" else None)
    return request.param


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t (id) VALUES (1)",
        "INSERT INTO t VALUES (1)",
        "INSERT INTO t VALUES (1, DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT)",
        "INSERT INTO t (id) SELECT 1 ON CONFLICT DO NOTHING",
        "CREATE VIEW v AS SELECT twice, id FROM t; INSERT INTO v (id) VALUES (1)",
        "COPY t (id) FROM PROGRAM 'echo 1'",
    ],
)
def test_a_column_left_out_gets_clickhouses_default(db, t, sql):
    db.run(sql)
    assert db.run("TABLE t") == [DEFAULTS]


def test_null_is_not_a_default(db, t):
    db.run("INSERT INTO t (id, note, twice) VALUES (1, NULL, DEFAULT), (2, 'default', DEFAULT)")
    assert db.run("SELECT note, twice FROM t ORDER BY id") == [(None, 2), ("default", 4)]


@pytest.mark.parametrize(
    "wrapper",
    [
        "{}",
        "SELECT 'default'; {}; INSERT INTO other VALUES (1, NULL, 1, 1), (2, 'x', 1, 1), (3, 'x', 1, 1)",
        "PREPARE p AS {}; EXECUTE p",
        "DO $$ BEGIN {}; END $$",
        "WITH new AS ({}) SELECT",
        "EXPLAIN ANALYZE {}",
        "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$ SELECT 1; {} $$; SELECT f()",
    ],
)
def test_default_in_some_rows_of_values(db, t, wrapper):
    db.run("CREATE TABLE other (a int, b text, c int, d int)")
    rows = "(1, DEFAULT, 5, DEFAULT), (2, nullif('a', 'a'), DEFAULT, 7), (3, NULL, default, default)"
    db.run(wrapper.format(f"INSERT INTO t (id, note, twice, zero) VALUES {rows}"))
    assert db.stored("id, note, twice, zero") == "1\tnone\t5\t0,2\t\\N\t4\t7,3\t\\N\t6\t0"


def test_two_inserts_that_look_alike(db, t):
    insert = "INSERT INTO t (id, note) VALUES (1, {}), (2, 'x')"
    error = db.error(f"WITH a AS ({insert.format('DEFAULT')}) {insert.format('NULL || NULL')}")
    assert "cannot tell DEFAULT from NULL" in error.pgerror


def test_a_default_that_changes_is_followed(db, t):
    db.remote("ALTER TABLE t MODIFY COLUMN note DEFAULT 'it\\'s f(x)'")
    assert db.value("INSERT INTO t (id) VALUES (1) RETURNING note") == db.stored("note") == "it's f(x)"


def test_default_values(db):
    db.table("t", "r UInt32 DEFAULT 1 + rand() % 9, k Int8 DEFAULT 4", "r int8, k int")
    db.run("INSERT INTO t DEFAULT VALUES")
    assert db.run("SELECT r > 0, k FROM t") == [(True, 4)]
    db.run("ALTER FOREIGN TABLE t DROP k")
    assert "without any value" in db.error("INSERT INTO t DEFAULT VALUES").pgerror


@pytest.mark.parametrize(
    "sql, words",
    [
        ("INSERT INTO t (id, m) VALUES (1, 2)", "MATERIALIZED"),
        ("INSERT INTO t (id, a) VALUES (1, NULL)", "ALIAS"),
        ("COPY t FROM PROGRAM 'echo 1,x,2,3,4,5,6' CSV", "MATERIALIZED"),
        ("UPDATE t SET m = 1", "MATERIALIZED"),
    ],
)
def test_computed_columns_cannot_be_written(db, t, sql, words):
    error = db.error(sql)
    assert error.pgcode == "428C9" and words in error.pgerror


def test_an_ephemeral_column_can_be_written(db):
    db.table("t", "raw String EPHEMERAL, n UInt64 DEFAULT length(raw)", "raw text, n bigint")
    db.run("INSERT INTO t (raw) VALUES ('abc')")
    assert db.stored("n") == "3"


def test_returning(db, t):
    assert db.run("INSERT INTO t (id) VALUES (1) RETURNING id, note, zero, empty, tableoid::regclass") == [
        (1, "none", 0, None, "t")
    ]
    for what in "twice", "m", "a + 1", "*", "t":
        assert "cannot return column" in db.error(f"INSERT INTO t (id) VALUES (1) RETURNING {what}").pgerror
    assert db.run("TABLE t") == [DEFAULTS]


def test_row_triggers(db, t):
    db.run(
        """CREATE TABLE audit (id int, note text);
           CREATE FUNCTION early() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN
               NEW.twice = CASE WHEN NEW.id = 2 THEN 7 END;
               RETURN CASE WHEN NEW.id <> 3 THEN NEW END;
           END $$;
           CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN INSERT INTO audit VALUES (NEW.id, NEW.note); RETURN NULL; END $$;
           CREATE TRIGGER early BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION early();
           CREATE TRIGGER late AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION late()"""
    )
    assert db.count("INSERT INTO t (id) SELECT generate_series(1, 4)") == 3
    assert db.stored("id, twice") == "1\t2,2\t7,4\t8"
    assert db.run("TABLE audit") == [(1, "none"), (2, "none"), (4, "none")]


def test_local_defaults_and_generated_columns(db):
    db.table(
        "t",
        "id Int32, g Nullable(Int32) DEFAULT 9, m Int32 MATERIALIZED id * 3, UserName String",
        """id serial, gone int, g int GENERATED ALWAYS AS (nullif(id, 1)) STORED,
           m int GENERATED ALWAYS AS (id * 3) STORED, username text""",
    )
    db.run("ALTER FOREIGN TABLE t DROP gone")
    assert db.run("INSERT INTO t (username) VALUES ('a'), ('b') RETURNING m") == [(3,), (6,)]
    assert db.run("SELECT * FROM t ORDER BY id") == [(1, None, 3, "a"), (2, 2, 6, "b")]


def test_local_constraints_hold(db):
    db.table(
        "t", "id Nullable(Int32), n Int32 DEFAULT id", "id int NOT NULL CHECK (id > 0), n int CHECK (n IS NOT NULL)"
    )
    assert db.error("INSERT INTO t VALUES (NULL, 1)").pgcode == "23502"
    assert db.error("INSERT INTO t (n) VALUES (1)").pgcode == "23502"
    assert db.error("INSERT INTO t VALUES (0, 1)").pgcode == "23514"
    db.run("CREATE VIEW v AS SELECT * FROM t WHERE id < 5 WITH CHECK OPTION; INSERT INTO v (id) VALUES (4)")
    assert db.error("INSERT INTO v VALUES (5, 1)").pgcode == "44000"
    assert db.error("UPDATE t SET id = id - 4").pgcode == "23514"
    assert db.error("UPDATE t SET id = NULL").pgcode == "23502"
    assert db.run("TABLE t") == [(4, 4)]


@pytest.fixture
def partitions(db):
    db.table("old", "note String DEFAULT 'none', id Int32", "note text, id int")
    db.run(
        """CREATE TABLE t (id int, note text) PARTITION BY RANGE (id);
           CREATE TABLE new PARTITION OF t FOR VALUES FROM (10) TO (20);
           ALTER TABLE t ATTACH PARTITION old FOR VALUES FROM (0) TO (10)"""
    )


def test_rows_are_routed(db, partitions):
    assert db.run("INSERT INTO t VALUES (1, 'a'), (11, 'b') RETURNING note, tableoid::regclass") == [
        ("a", "old"),
        ("b", "new"),
    ]
    assert db.run("INSERT INTO t (id) VALUES (2) RETURNING *") == [(2, "none")]
    db.copy("COPY t FROM STDIN CSV", "3,c\n12,d\n")
    db.copy("COPY t (id) FROM STDIN", "4\n")
    db.run("UPDATE t SET id = 5 WHERE id = 11")
    assert db.stored("id, note", "old") == "1\ta,2\tnone,3\tc,4\tnone,5\tb"
    assert db.error("INSERT INTO old VALUES ('x', 10)").pgcode == "23514"
    assert db.error("INSERT INTO old (note) VALUES ('x')").pgcode == "23514"


def test_partitions_are_changed_together(db, partitions):
    db.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (11, 'a')")
    assert db.error("UPDATE t SET id = id + 9 WHERE id < 10").pgcode == "23514"
    assert db.error("UPDATE t SET note = (1 / (id - 11))::text WHERE note = 'a'").pgcode == "22012"
    assert db.run("UPDATE t SET note = note || '!' WHERE note = 'a' RETURNING id, note") == [(1, "a!"), (11, "a!")]
    assert db.count("DELETE FROM t WHERE note = 'a!'") == 2 and db.run("TABLE t") == [(2, "b")]
    db.run("TRUNCATE t")
    assert db.stored("count()", "old") == "0"


def test_more_partitions_than_wait_at_once(db):
    db.run("CREATE TABLE t (id int) PARTITION BY LIST (id)")
    for i in range(20):
        db.table(f"p{i}", "id Int32", engine="Memory")
        db.run(f"ALTER TABLE t ATTACH PARTITION p{i} FOR VALUES IN ({i})")
    db.run("INSERT INTO t SELECT i % 20 FROM generate_series(1, 2000) i")
    assert db.run("SELECT DISTINCT count(*) FROM t GROUP BY id") == [(100,)] and db.connections() <= 4


WRITES = [
    "INSERT INTO t VALUES (1)",
    "COPY t FROM PROGRAM 'echo 1'",
    "UPDATE t SET id = 1",
    "DELETE FROM t",
    "TRUNCATE t",
]


def test_updatable(db):
    db.table("t", "id Int32")
    assert '"deferred", "immediate"' in db.error("ALTER SERVER ch OPTIONS (write_mode 'now')").pgerror
    db.run("ALTER SERVER ch OPTIONS (updatable 'off')")
    for sql in WRITES:
        assert "does not allow" in db.error(sql).pgerror
    db.run("ALTER FOREIGN TABLE t OPTIONS (updatable 'on'); INSERT INTO t VALUES (1)")
    assert db.stored("id") == "1"


def test_tables_that_take_no_writes(db):
    db.view("t", "id int", "SELECT 1 AS id")
    assert {db.error(sql).pgcode for sql in WRITES} == {"42809"}
    db.remote("DROP VIEW t")
    assert {db.error(sql).pgcode for sql in WRITES} == {"42P01"}
    db.run("ALTER FOREIGN TABLE t OPTIONS (query 'SELECT 1 AS id')")
    assert {db.error(sql).pgcode for sql in WRITES} == {"55000"}


def test_a_read_only_user_stores_nothing(db, embedded):
    db.table("t", "id Int32")
    db.run("INSERT INTO t VALUES (2)")
    db.log_in_as("reader")
    for sql in WRITES:
        error = db.error(sql)
        assert error.pgcode == "25006" and "Nothing was stored" in error.pgerror
    assert db.stored("id") == "2"


def test_writes_need_a_password_and_use_a_views_owner(db):
    db.table("t", "id Int32")
    db.run(
        """CREATE VIEW v AS TABLE t; GRANT ALL ON t, v TO alice;
           CREATE USER MAPPING FOR alice SERVER ch; SET ROLE alice"""
    )
    assert {db.error(sql).pgcode for sql in WRITES if "PROGRAM" not in sql} == {"2F003"}
    db.run("INSERT INTO v VALUES (1), (2)")
    assert db.count("DELETE FROM v WHERE id = 1") == 1 and db.stored("id") == "2"


def test_names_stay_names(db):
    db.remote("CREATE TABLE `a\\`b'); --` (`c\\\\\\`) d` String) ENGINE = Memory")
    db.import_all()
    table, column = '"a`b\'); --"', '"c\\`) d"'
    db.run(f"INSERT INTO {table} VALUES ('x'), ('y')")
    db.run(f"UPDATE {table} SET {column} = {column} || '\\''' WHERE {column} = 'x'")
    db.run(f"DELETE FROM {table} WHERE {column} = 'y'")
    assert db.run(f"TABLE {table}") == [("x\\'",)]


def test_default_beside_one_of_a_domain(db):
    db.run("CREATE DOMAIN five AS int DEFAULT 5")
    db.table("t", "n Int32, s Nullable(String) DEFAULT 'x'", "n five, s text")
    db.run("INSERT INTO t VALUES (DEFAULT, DEFAULT), (1, 'a')")
    assert db.stored("n, s") == "1\ta,5\tx"


def test_a_check_sees_a_constant_default(db):
    db.table("t", "id Int32, n Int32, d Int32 DEFAULT 7", "id int, n int CHECK (n > 0), d int CHECK (d <> 7)")
    assert {db.error(f"INSERT INTO t (id, {column}) VALUES (1, 1)").pgcode for column in "nd"} == {"23514"}


def test_merge_and_row_security_of_the_parent(db, partitions):
    db.run("MERGE INTO t USING (SELECT 1 AS n) s ON id = 15 WHEN NOT MATCHED THEN INSERT (id) VALUES (n)")
    db.run(
        """ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (note = 'mine');
           CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user %s, password %s, password_required 'false');
           GRANT ALL ON t TO alice; SET ROLE alice; INSERT INTO t VALUES (2, 'mine')""",
        *(db.clickhouse.user, db.clickhouse.password),
    )
    assert "row-level security" in db.error("INSERT INTO t VALUES (3, 'theirs')").pgerror
    assert db.stored("id, note", "old") == "1\tnone,2\tmine"
    assert db.count("DELETE FROM t") == 1 and db.stored("id", "old") == "1"
