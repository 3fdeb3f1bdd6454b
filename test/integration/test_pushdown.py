"""What is sent to ClickHouse, what is not, and what EXPLAIN says of it. test_differential.py checks the answers."""
import re
from decimal import Decimal
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "pushdown.md"


@pytest.fixture
def shop(db):
    db.remote(
        "CREATE TABLE orders (id Int32, who Int32, item String, n Nullable(Int16)) ENGINE = MergeTree ORDER BY id"
    )
    db.remote("INSERT INTO orders VALUES (1, 1, 'tea', 2), (2, 1, 'Zinc', NULL), (3, 2, ' 7', 0), (4, 9, '8', 5)")
    db.remote("CREATE TABLE people (who Int32, name String, tags Array(String)) ENGINE = MergeTree ORDER BY who")
    db.remote("INSERT INTO people VALUES (1, 'ann', ['a']), (2, 'bob', []), (3, 'cy', ['b'])")
    db.import_all()
    return db


@pytest.mark.parametrize(
    "sql, rows",
    [
        ("SELECT id FROM orders WHERE n > 1 ORDER BY id DESC LIMIT 1 OFFSET 1", [(1,)]),
        ("SELECT DISTINCT who FROM orders ORDER BY 1", [(1,), (2,), (9,)]),
        ("SELECT who, avg(n) FROM orders GROUP BY 1 HAVING count(*) > 1", [(1, Decimal("2.0000000000000000"))]),
        ("SELECT count(DISTINCT who) FILTER (WHERE n >= 0), sum(n) FILTER (WHERE id > 9) FROM orders", [(3, None)]),
        ("SELECT name, tags FROM orders JOIN people USING (who) WHERE id = 1", [("ann", ["a"])]),
        ("SELECT id, name FROM orders LEFT JOIN people USING (who) ORDER BY id DESC LIMIT 1", [(4, None)]),
        ("SELECT count(*), count(id), count(name) FROM orders FULL JOIN people USING (who)", [(5, 4, 4)]),
        ("SELECT name FROM people p WHERE EXISTS (SELECT FROM orders WHERE who = p.who AND id > p.who + 1)", []),
        ("SELECT name FROM people p WHERE NOT EXISTS (SELECT FROM orders WHERE who = p.who)", [("cy",)]),
        ("SELECT count(*) FROM orders, people", [(12,)]),
        ("SELECT id FROM orders WHERE n <> 0 AND 10 / n = 2", [(4,)]),
        ("SELECT tableoid::regclass::text, o::text FROM orders o ORDER BY id LIMIT 1", [("orders", "(1,1,tea,2)")]),
    ],
)
def test_a_statement_is_one_remote_query(shop, sql, rows):
    assert shop.sent_whole(sql) == rows


@pytest.mark.parametrize(
    "sql, reason",
    [
        ("SELECT id FROM orders WHERE initcap(item) = 'a'", 'Condition on "item": no rule has initcap(text)'),
        ("SELECT id FROM orders WHERE item ~ '(a)\\1'", "PostgreSQL and RE2 may disagree"),
        ("SELECT id FROM orders WHERE initcap(item) = 'a' AND 1 / n = 1", '"n": it could raise an error for a row'),
        ("SELECT count(*) FROM orders WHERE random() < 2", "Grouping: a local condition comes first"),
        ("SELECT mode() WITHIN GROUP (ORDER BY n) FROM orders", "Grouping: no rule has mode(smallint)"),
        ("SELECT who FROM orders GROUP BY 1 HAVING variance(n) > 1", "an aggregate that PostgreSQL finishes"),
        ("SELECT who FROM orders GROUP BY ROLLUP (who, initcap(item))", "Statement: no rule has initcap(text)"),
        (
            "SELECT tags FROM orders LEFT JOIN people USING (who)",
            'Join: an outer join would have to make column "tags"',
        ),
        ("SELECT id FROM orders ORDER BY item USING ~<~", "ORDER BY: the order is not the default one"),
        ("SELECT id FROM orders ORDER BY n OFFSET 1 FETCH FIRST 1 ROW WITH TIES", "LIMIT: WITH TIES is not sent"),
        ("SELECT sum(n) OVER (ORDER BY n GROUPS 1 PRECEDING) FROM orders", "Statement: ClickHouse has no frames"),
        (
            "SELECT (SELECT max(id) FROM orders WHERE n = 1 OR who = 9 / k) FROM (VALUES (1), (random()::int)) p (k)",
            "the row of an outer query",
        ),
    ],
)
def test_explain_says_why_something_is_not_sent(shop, sql, reason):
    assert reason in "\n".join(note for scan in shop.scans(sql) for note in scan.get("Not Sent", []))


def test_a_collation_keeps_only_order_local(shop):
    if not shop.run("SELECT 1 FROM pg_collation WHERE collname = 'en-US-x-icu'"):
        pytest.skip("needs a PostgreSQL with ICU")
    shop.run('ALTER FOREIGN TABLE orders ALTER item TYPE text COLLATE "en-US-x-icu"')
    assert shop.sent_whole("SELECT item, count(*) FROM orders WHERE item ILIKE 'z%' GROUP BY 1") == [("Zinc", 1)]
    assert shop.sent_whole("SELECT count(*) FROM orders a JOIN orders b USING (item) WHERE item <> 'tea'") == [(3,)]
    last = "SELECT item FROM orders WHERE item > 'a' ORDER BY item DESC LIMIT 1"
    assert shop.value(last) == "Zinc"
    assert [note.split(": ")[0] for note in shop.scans(last)[0]["Not Sent"]] == ['Condition on "item"', "ORDER BY"]


def test_explain_analyze_shows_what_the_server_did(shop, embedded):
    (scan,) = shop.scans("SELECT item FROM orders WHERE n > 1", "ANALYZE")
    shop.remote("SYSTEM FLUSH LOGS")
    logged = shop.remote(
        f"""SELECT read_rows, read_bytes, result_rows FROM system.query_log
            WHERE query_id = '{scan["Remote Query ID"]}' AND type = 'QueryFinish'"""
    )
    assert logged.split() == [str(scan[name]) for name in ("Remote Rows Read", "Remote Bytes Read", "Rows Received")]
    assert scan["Rows Received"] == 2 and 0 < scan["Bytes Received"] < 5000


@pytest.mark.parametrize(
    "sql, sqlstate, message",
    [
        ("SELECT count(*) FROM orders WHERE id / n > 0", "22012", "division by zero"),
        ("SELECT max(n * 30000::smallint) FROM orders", "22003", "smallint out of range"),
        ("SELECT id FROM orders ORDER BY id * 2000000000", "22003", "integer out of range"),
        ("SELECT sum(item::int) FROM orders", "22P02", 'invalid input syntax for type integer: "tea"'),
    ],
)
def test_an_error_is_postgresqls_own(shop, sql, sqlstate, message):
    assert shop.plan(sql)["Node Type"] == "Foreign Scan"
    error = shop.error(sql)
    assert (error.pgcode, error.diag.message_primary) == (sqlstate, message)


@pytest.mark.parametrize("text", ["it's", "\\", "\\'", "a`b", 'q"', "{x:Int8}", "?", "$1", "%s", "--", "/*", "\n", "é"])
def test_names_and_strings_stay_data(db, text):
    remote_name = "`" + re.sub(r"([`\\])", r"\\\1", text) + "`"
    name = '"' + text.replace('"', '""') + '"'
    db.remote(
        f"""CREATE TABLE {remote_name} ENGINE = Memory AS
            SELECT arrayJoin([unhex('{text.encode().hex()}'), 'other']) AS {remote_name}_, [{remote_name}_] AS a,
                   map({remote_name}_, 'v') AS m""".replace(
            f"{remote_name}_", remote_name[:-1] + "_`"
        )
    )
    db.import_all()
    column, literal = f'x.{name[:-1]}_"', db.value("SELECT quote_literal(%s)", text)
    pattern = db.value("SELECT quote_literal(regexp_replace(%s, '([\\\\%%_])', '\\\\\\1', 'g'))", text)
    for condition in (
        f"{column} = {literal}",
        f"{column} IN ({literal}, '')",
        f"{column} LIKE {pattern}",
        f"replace({column}, {literal}, '') = ''",
        f"x.a @> ARRAY[{literal}]",
        f"x.m ->> {literal} = 'v'",
    ):
        sql = f"SELECT {column}, count(*) FROM {name} x JOIN {name} y USING ({column[2:]}) WHERE {condition} GROUP BY 1"
        assert db.sent_whole(sql) == [(text, 1)]


def test_columns_may_be_named_like_aliases(db):
    db.view("t", "_pg1_1 int, _pg1_2 int", "SELECT 1 AS _pg1_1, 2 AS _pg1_2")
    assert db.run("SELECT a._pg1_2, b._pg1_1 FROM t a JOIN t b ON a._pg1_2 = b._pg1_1 + 1") == [(2, 1)]


def test_a_long_list_is_checked_locally(shop):
    keys = ", ".join(map(str, range(3, 100000)))
    assert shop.value(f"SELECT count(*) FROM orders WHERE id IN ({keys})") == 2


def test_a_user_who_may_not_reset_how_aggregates_work_gets_local_ones(shop, embedded):
    shop.log_in_as("nulls")
    assert [shop.run("SELECT count(*), sum(id) FROM orders WHERE id > 9") for _ in range(2)] == [[(0, None)]] * 2
    assert "profile" in shop.scans("SELECT count(*) FROM orders")[0]["Not Sent"][0]


def test_row_security_comes_before_conditions_that_can_fail(shop):
    shop.run(
        """CREATE TABLE policed (LIKE orders) PARTITION BY LIST (id);
           ALTER TABLE policed ATTACH PARTITION orders DEFAULT;
           ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON policed USING (initcap(item) <> ' 7');
           GRANT SELECT ON policed TO alice;
           CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user 'default', password_required 'false');
           SET ROLE alice"""
    )
    assert shop.run("SELECT id FROM policed WHERE 10 / n = 2") == [(4,)]


def test_the_manual_lists_the_rules(db):
    def cell(text):
        return text.replace("|", "\\|")

    table = "".join(
        f"| {cell(' '.join(f'`{name}`' for name in names.split()))} | {arguments} | {condition} |\n"
        for names, arguments, condition, _ in db.run("SELECT * FROM chc_fdw_rules() WHERE name !~ '^chc_'")
    )
    assert f"|---|---|---|\n{table}\n" in MANUAL.read_text(), f"docs/pushdown.md should have:\n{table}"
    for (name,) in db.run("SELECT name FROM chc_fdw_rules() WHERE name ~ '^chc_'"):
        assert f"`{name}(" in MANUAL.read_text()
