"""chc_fdw_check finds each difference, and its fixes leave none."""
import pytest

EVERYTHING = """
    id UInt64, name LowCardinality(Nullable(String)), price Decimal(9, 2), at DateTime64(3), tags Array(Array(Int32)),
    pair Tuple(a Int8, b Array(Array(Int32))), pairs Array(Tuple(String, Float64)), by_name Map(String, Int8),
    by_id Map(Int8, String), doc JSON, place Point, area Polygon, n Nested(x Int8, y String), `Odd "name"` Bool,
    xmin Int8, total AggregateFunction(sum, Int32), derived Int8 ALIAS xmin, scratch Int8 EPHEMERAL 0"""
TYPES = """SELECT attname, format_type(atttypid, atttypmod), attnotnull, attfdwoptions FROM pg_attribute
           WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""


def findings(db, table="t"):
    return db.run("SELECT severity, column_name FROM chc_fdw_check(%s)", table)


def mend(db, table="t"):
    for (fix,) in db.run("SELECT fix FROM chc_fdw_check(%s)", table):
        db.run(fix)
    assert findings(db, table) == []
    db.run(f"TABLE {table}")


def test_an_imported_table_has_none_even_if_it_is_renamed(db):
    db.table("t", EVERYTHING)
    db.run("ALTER FOREIGN TABLE t RENAME TO u")
    assert findings(db, "u") == []


def test_the_fixes_for_an_empty_table_are_an_import(db):
    db.table("t", EVERYTHING, "")
    assert {severity for severity, _ in db.run("BEGIN READ ONLY; SELECT severity, 1 FROM chc_fdw_check('t')")} == {
        "warning"
    }
    db.run("COMMIT")
    mend(db)
    mended = db.run(TYPES)
    db.run("DROP FOREIGN TABLE t")
    db.import_all()
    assert len(mended) == 17 and mended == db.run(TYPES)


@pytest.mark.parametrize(
    "remote, declared, severity",
    [
        ("String", "integer", "error"),
        ("Array(Int32)", "integer", "error"),
        ("Tuple(a Int32)", "pair", "error"),
        ("Int64", "integer", "warning"),
        ("UInt64", "bigint", "warning"),
        ("Int64", "float8", "warning"),
        ("Float64", "numeric", "warning"),
        ("Decimal(9, 3)", "numeric(9, 2)", "warning"),
        ("String", "varchar(9)", "warning"),
        ("String", "jsonb", "warning"),
        ("Int32", "positive", "warning"),
        ("Array(Int64)", "integer[]", "warning"),
        ("Array(Array(Int32))", "integer[]", "warning"),
        ("Tuple(a Int32, b String, c Date)", "pair", "warning"),
        ("Array(Tuple(a Int64, b String))", "pair[]", "warning"),
        ("Nullable(Int32)", "integer", "warning"),
        ("DateTime64(3)", "timestamptz(2)", "warning"),
        ("Int32", "numeric(9)", "warning"),
        ("Enum8('a' = 1, 'c' = 2)", "letter", "warning"),
        ("String", "letter", "warning"),
        ("Date", "boolean DEFAULT true", "error"),
        ("Enum8('a' = 1, 'b' = 2)", "letter", "note"),
        ("DateTime", "timestamptz(0)", "note"),
        ("DateTime64(9)", "timestamptz(6)", "note"),
        ("Decimal(9, 2)", "numeric(10, 3)", "note"),
        ("Int32", "numeric(10)", "note"),
        ("Int32", "bigint", "note"),
        ("Int32", "float8", "note"),
        ("UInt64", "numeric", "note"),
        ("String", "bytea", "note"),
        ("DateTime", "timestamp", "note"),
        ("Tuple(a Int8, b String)", "pair", "note"),
        ("Array(Int32)", "jsonb", "note"),
        ("Tuple(a Int32, b String)", "pair", None),
    ],
)
def test_types(db, remote, declared, severity):
    db.run("CREATE TYPE pair AS (a int, b text); CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    db.run("CREATE TYPE letter AS ENUM ('a', 'b')")
    db.table("t", f"c {remote}", f"c {declared} NOT NULL")
    assert findings(db) == ([(severity, "c")] if severity else [])
    mend(db)


def test_remote_changes(db):
    db.table("t", "id Int32, gone Int8, grown Int16, pair Tuple(a Int8), firm Nullable(Int8), n Nested(x Int8)")
    db.run("TABLE t")
    db.remote(
        """ALTER TABLE t DROP COLUMN gone, MODIFY COLUMN grown Int64, MODIFY COLUMN pair Tuple(a Int8, b Date),
           MODIFY COLUMN firm Int8 DEFAULT 0, ADD COLUMN n.y Array(String), ADD COLUMN fresh UUID"""
    )
    assert findings(db) == [
        ("error", "gone"),
        ("warning", "grown"),
        ("warning", "pair"),
        ("warning", "n"),
        ("warning", "fresh"),
        ("note", "firm"),
    ]
    assert db.run("SELECT problem, fix FROM chc_fdw_check('t') WHERE column_name = 'grown'") == [
        (
            "Type smallint may not hold every value of ClickHouse type Int64.",
            "ALTER FOREIGN TABLE public.t ALTER COLUMN grown TYPE bigint;",
        )
    ]
    mend(db)


def test_names(db):
    db.remote("CREATE TABLE Hits (UserID Nullable(Int16), a Nullable(Int16), b Nullable(Int16)) ENGINE = Memory")
    db.run(
        """CREATE SCHEMA "My schema";
           CREATE FOREIGN TABLE "My schema".hits (userid smallint, b smallint OPTIONS (column_name 'A')) SERVER ch"""
    )
    assert findings(db, '"My schema".hits') == [("error", None), ("warning", "b_1"), ("note", "userid"), ("note", "b")]
    mend(db, '"My schema".hits')


def test_members_subcolumns_and_virtual_columns(db):
    declared = '"n.x" smallint[] NOT NULL, "p.a" smallint NOT NULL, "p.z" int, _part text NOT NULL, _none int'
    db.table("t", "n Nested(x Int8, y Int8), p Tuple(a Int8)", declared)
    assert findings(db) == [("error", "p.z"), ("error", "_none"), ("warning", "n.y"), ("warning", "p")]
    mend(db)


def test_a_table_defined_by_a_query(db):
    db.run("CREATE FOREIGN TABLE t (a date NOT NULL) SERVER ch OPTIONS (query 'SELECT 1 AS a, [2] AS b -- end')")
    assert findings(db) == [("error", "a"), ("warning", "b")]
    mend(db)


def test_what_no_alter_mends(db):
    db.table("t", "id Int8, bits QBit(Float32, 8)")
    db.remote("CREATE VIEW v AS SELECT {n: Int8} AS a")
    db.run("CREATE FOREIGN TABLE v (a int, n int OPTIONS (parameter 'true')) SERVER ch")
    db.run("CREATE FOREIGN TABLE missing (a int) SERVER ch")
    for table, severity, words in ("t", "note", "QBit"), ("v", "note", "view"), ("missing", "error", "no table"):
        ((found, problem, fix),) = db.run("SELECT severity, problem, fix FROM chc_fdw_check(%s)", table)
        assert found == severity and words in problem and fix is None
    assert db.error("SELECT chc_fdw_check('pg_class')").pgcode == "42809"


def test_the_worse_fixes_run_without_the_notes(db):
    db.table("t", "a Array(Array(Int32)), b Array(Array(Int32))", "a jsonb NOT NULL")
    db.run(db.value("SELECT fix FROM chc_fdw_check('t') WHERE severity <> 'note'"))
    assert findings(db) == [("note", "a")]


@pytest.mark.parametrize(
    "family",
    [
        "CREATE TABLE child () INHERITS (t)",
        "CREATE TABLE parent (LIKE t) PARTITION BY LIST (a); ALTER TABLE parent ATTACH PARTITION t DEFAULT",
    ],
)
def test_no_fix_touches_another_table(db, family):
    db.table("t", "a Int64, fresh Int8", "a int, gone int")
    db.run(family)
    assert db.run("SELECT fix, problem LIKE '%parent or child%' FROM chc_fdw_check('t')") == [(None, True)] * 4


def test_columns_that_cannot_be_read(db):
    db.table("t", "AB Int16, Ab Int16, e Int16 EPHEMERAL 0", "ab smallint, e smallint NOT NULL")
    problems = dict(db.run("SELECT column_name, problem FROM chc_fdw_check('t')"))
    assert "letter case" in problems["ab"] and "EPHEMERAL" in problems["e"]
