"""A scan fetches only the leaves that its query uses, and answers as a local copy does."""
import re

import pytest

pytestmark = pytest.mark.parametrize("pushdown", ["off"])

COLUMNS = """id Int32,
    at Tuple(lat Float64, lon Float64, name String, box Tuple(w Int8, h Array(Int8))),
    u Tuple(Int8, String),
    maybe Nullable(Tuple(s LowCardinality(String), list Array(Int8), inner Tuple(x Int8, y Nullable(Int8)))),
    list Array(Tuple(s String, n Nullable(Int16), parts Array(Tuple(p String, q Int8)))),
    holes Array(Nullable(Tuple(s String, n Int8))),
    grid Array(Array(Tuple(s String, n Int8))),
    m Map(Int8, Tuple(a Int8, b String)),
    odd Array(Tuple(size0 Int8, b Int8)),
    dots Tuple(a Tuple(b Int8), `a.c` Int8),
    t Tuple(id Int8, b Int8)"""
EVENTS = "`ev.name` Array(String), `ev.n` Array(Int8)"
EVERYTHING = "id, at, u, maybe, list, holes, grid, m, odd, dots, t, ev.name, ev.n"

CASES = {
    "SELECT (at).lon FROM t": "at.lon",
    "SELECT (at).box.h, (at).lat FROM t WHERE (at).name > 'a'": "at.lat, at.name, at.box.h",
    "SELECT (at).box FROM t": "at.box",
    "SELECT (u).f2 FROM t": "u.2",
    "SELECT (maybe).inner.x FROM t": "maybe.inner.x",
    "SELECT (maybe).inner.y FROM t": "maybe",
    "SELECT (maybe).s FROM t": "maybe",
    "SELECT (maybe).list FROM t": "maybe",
    "SELECT cardinality((maybe).list) FROM t": "maybe",
    "SELECT (maybe).inner FROM t": "maybe",
    "SELECT (maybe).s, maybe IS NULL FROM t": "maybe",
    "SELECT list[1].n, list[2].parts[1].q FROM t": "list.n, list.parts.q",
    "SELECT (list[2:3])[1].s FROM t": "list.s",
    "SELECT list[cardinality(list)].s FROM t": "list.s",
    "SELECT cardinality(list), array_length(ev, 1) FROM t": "list.n, ev.n",
    "SELECT cardinality(list[1].parts) FROM t": "list.parts.q",
    "SELECT list[1].s, list[2] FROM t": "list",
    "SELECT holes[1].n, cardinality(holes) FROM t": "holes.n",
    "SELECT holes[1].n, holes[1] IS NULL FROM t": "holes",
    "SELECT (grid[2])[1].n, cardinality(grid[1]) FROM t": "grid.n",
    "SELECT m[1].key FROM t": "m.keys",
    "SELECT m[1].value.b FROM t": "m.values.b",
    "SELECT ev FROM t": "ev.name, ev.n",
    "SELECT odd[1].size0, (dots).a.b, (t.t).id FROM t": "odd, dots, t",
    "SELECT e.name FROM t, unnest(ev) e": "ev.name",
    "SELECT e.name, ordinality FROM t LEFT JOIN unnest(ev) WITH ORDINALITY e ON e.n > 0": "ev.name, ev.n",
    "SELECT count(*) FROM t, unnest(ev)": "ev.n",
    "SELECT e, e.n FROM t, unnest(ev) e": "ev.name, ev.n",
    "SELECT p.q FROM t, unnest(list) l, unnest(l.parts) p": "list.parts.q",
    "SELECT e.s FROM t, unnest(grid) g, unnest(g) e": "grid.s",
    "SELECT e.s FROM t, unnest(list, ev) e(s, n1, parts, name, n2)": "list, ev.name, ev.n",
    "SELECT (unnest(list)).s FROM t": "list.s",
    "SELECT (at).box.w, sum((at).box.h[1]) FROM t GROUP BY 1 HAVING max((at).name) > ''": "at.name, at.box",
    "SELECT min((at).name) FROM t": "at.name",
    "SELECT (u).f1 FROM t GROUP BY u": "u",
    "SELECT (u).f1 FROM t ORDER BY u LIMIT 5": "u",
    "SELECT (u).f1, rank() OVER (ORDER BY (u).f2) FROM t": "u",
    "SELECT (a).lon FROM (SELECT at AS a FROM t) s": "at.lon",
    "SELECT (a).lon FROM (SELECT at AS a FROM t OFFSET 0) s": "at",
    "SELECT (at).lon, to_jsonb(t.*)->'at' FROM t": EVERYTHING,
    "SELECT (at).lon, (SELECT (at).name) FROM t": "at",
    "SELECT (at).lon, x FROM t, LATERAL (SELECT (at).name AS x OFFSET 0) s": "at.lon, at.name",
    "SELECT (at).lon FROM t WHERE EXISTS (SELECT FROM few WHERE k = (at).box.w)": "at.lon, at.box.w",
    "SELECT (at).lon, x FROM few LEFT JOIN (SELECT *, coalesce((u).f2, '') x FROM t) s ON id = k": "id, at.lon, u.2",
    "SELECT (at).lon FROM (TABLE t UNION ALL TABLE copy) s WHERE (at).name > 'a'": "at.lon, at.name",
    "SELECT s FROM (SELECT (at).box AS b, (at).lon FROM t UNION ALL SELECT NULL, 1) s": "at.lon, at.box",
    "SELECT (at).lon, (CASE WHEN id > 5 THEN u END).f1 FROM t": "id, at.lon, u",
    "SELECT (at).lon FROM parent WHERE (at).box.w > 0": "at.lon, at.box.w",
    "SELECT (at).lon, parent::text FROM parent": "at",
    "SELECT (at).lon FROM secured": "at.lon, at.name",
    "UPDATE few SET k = (at).box.w FROM t WHERE id = k RETURNING k": "id, at.box.w",
}


def fetched(db, query):
    plan = "\n".join(line for line, in db.run(f"EXPLAIN VERBOSE {query}"))
    return re.search("Remote SQL: SELECT (.*) FROM", plan)[1].replace("`", "")


def answer(db, query):
    rows = db.run(f"BEGIN; {query}")
    db.run("ROLLBACK")
    return sorted(map(repr, rows))


def create(db):
    settings = {"enable_nullable_tuple_type": "1", "flatten_nested": "0"}
    db.remote(f"CREATE TABLE t ({COLUMNS}, {EVENTS}) ENGINE = MergeTree ORDER BY id", **settings)
    db.remote(
        f"""INSERT INTO t SELECT rowNumberInAllBlocks(), * EXCEPT (id, e), e.1, e.2
            FROM (SELECT * FROM generateRandom('{COLUMNS}, e Array(Tuple(String, Int8))', 1, 5, 3) LIMIT 200)""",
        **settings,
    )
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")


def test_queries_fetch_what_they_use(db):
    create(db)
    db.run(
        """CREATE TABLE copy AS TABLE t; CREATE TABLE few AS SELECT generate_series(0, 20) AS k;
           CREATE TABLE parent (at t_at_type) PARTITION BY LIST ((1 + 0 * length((at).name)));
           CREATE FOREIGN TABLE child PARTITION OF parent DEFAULT SERVER ch OPTIONS (table_name 't');
           CREATE VIEW secured AS SELECT at FROM t WHERE (at).name > 'a';
           CREATE SCHEMA local; CREATE TABLE local.t AS TABLE t; CREATE TABLE local.parent AS TABLE parent;
           CREATE VIEW local.secured AS SELECT at FROM local.t WHERE (at).name > 'a'"""
    )
    remote = {query: (fetched(db, query), answer(db, query)) for query in CASES}
    assert {query: columns for query, (columns, _) in remote.items()} == CASES
    db.run("SET search_path = local, public")
    for query, (_, rows) in remote.items():
        assert rows == answer(db, query) != [], query


@pytest.mark.parametrize("user", ["reader", "old"])
def test_views_and_other_users(db, embedded, user):
    """The old analyzer cannot select subcolumns of a view, or a flattened Nested by its name."""
    create(db)
    query = "SELECT (at).lon, list[1].s, to_jsonb(ev) FROM t"
    right = answer(db, query)
    db.remote("CREATE VIEW v AS SELECT * FROM t", flatten_nested="0", enable_nullable_tuple_type="1")
    db.log_in_as(user)
    assert answer(db, query) == right
    db.run("ALTER FOREIGN TABLE t ALTER ev TYPE jsonb")
    assert answer(db, query) == right
    db.run("ALTER FOREIGN TABLE t OPTIONS (SET table_name 'v')")
    assert answer(db, query) == right


def test_a_domains_constraint_sees_the_whole_value(db):
    db.run(
        "CREATE TYPE range AS (lo int, hi int); CREATE DOMAIN ordered AS range CHECK ((VALUE).lo < (VALUE).hi IS TRUE)"
    )
    db.view("t", "r ordered", "SELECT CAST((1, 2, 3), 'Tuple(lo Int8, hi Int8, other Int8)') AS r")
    assert fetched(db, "SELECT (r).lo FROM t") == "r.lo, r.hi" and db.value("SELECT (r).lo FROM t") == 1


def test_a_column_that_is_named_like_a_subcolumn(db):
    db.run("CREATE TYPE ab AS (a int, b int)")
    db.view("t", "p ab", "SELECT CAST((1, 2), 'Tuple(a Int8, b Int8)') AS p, 9 AS `p.a`")
    assert db.value("SELECT (p).a FROM t") == 1


def test_arrays_of_a_nested_that_differ_in_length(db):
    db.run("CREATE TYPE ab AS (a int, b int)")
    db.view("t", "n ab[]", "SELECT [1] AS `n.a`, [1, 2] AS `n.b`")
    assert 'column "n" of foreign table "t": the arrays of its fields differ in length' in db.error("TABLE t").pgerror


def test_a_member_that_was_added_to_a_memory_table(db):
    db.remote("CREATE TABLE t (ev Nested(s String)) ENGINE = Memory")
    db.remote("INSERT INTO t VALUES (['a', 'b'])")
    db.remote("ALTER TABLE t ADD COLUMN `ev.z` Array(Int8)")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    assert db.run("SELECT cardinality(ev), ev[2].z FROM t") == [(2, 0)]


def test_many_fields_are_fetched_as_one_column(db):
    db.remote(f"CREATE TABLE t (p Tuple({', '.join(f'f{i} Int8' for i in range(100))})) ENGINE = Memory")
    db.run("IMPORT FOREIGN SCHEMA chc_fdw_test FROM SERVER ch INTO public")
    few, many = (fetched(db, f"SELECT {', '.join(f'(p).f{i}' for i in range(n))} FROM t") for n in (32, 33))
    assert few.count("p.f") == 32 and many == "p"


def test_a_table_that_is_altered_since(db):
    def replace(columns, values):
        db.remote(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory", enable_nullable_tuple_type="1")
        db.remote(f"INSERT INTO t VALUES {values}")

    db.run("CREATE TYPE p AS (a int, list int[]); CREATE FOREIGN TABLE t (p p, ev jsonb) SERVER ch")
    replace("p Tuple(a Int8, list Array(Int8)), ev Nested(x Int8)", "((1, [2]), [3])")
    assert db.run("SELECT (p).a, ev FROM t") == [(1, [{"x": 3}])] and db.value("SELECT (p).list FROM t") == [2]

    replace("p Nullable(Tuple(a Int64, list Array(Int8))), ev Nested(x Int8, y Int8)", "(NULL, [3], [4])")
    assert db.value("SELECT (p).a FROM t") is None and db.value("SELECT (p).list FROM t") is None
    assert db.value("SELECT ev FROM t") == [{"x": 3, "y": 4}]

    replace("P Tuple(list Array(Int8), A Int8)", "(([], 5))")
    assert db.value("SELECT (p).a FROM t") == 5

    replace("p Tuple(list Array(Int8), a Int8), P Int8, `p.a` Int8", "(([], 6), 0, 9)")
    assert db.value("SELECT (p).a FROM t") == 6

    replace("P Tuple(list Array(Int8))", "(([]))")
    assert 'Field "a" of type p is missing' in db.error("SELECT (p).a FROM t").pgerror


def test_column_names_match_in_any_letter_case_unless_that_is_ambiguous(db):
    db.view("t", "UserID int, url int, ab int", "SELECT 1 AS UserID, 2 AS URL, 3 AS url, 4 AS AB, 5 AS Ab")
    assert db.run("SELECT UserID, url FROM t") == [(1, 3)]
    assert "case-sensitive" in db.error("SELECT ab FROM t").pgerror
