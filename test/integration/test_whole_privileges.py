"""Privileges and user mappings hold with the planner hook as they do without it."""
import pytest
from shop import open_shop

DENIED = "42501"
SQL = "SELECT max(id) FROM people p WHERE EXISTS (SELECT FROM {} WHERE who = p.id AND n > 4)"


@pytest.fixture(params=["on", "off"])
def shop(db, embedded, request):
    open_shop(db).view("whoami", "name text", "SELECT currentUser() AS name")
    db.run(
        f"""SET chc_fdw.whole_statements = {request.param};
            CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user 'app', password 'secret');
            GRANT SELECT ON people, whoami TO alice"""
    )
    db.is_hooked = request.param == "on"
    return db


def test_each_table_and_column_needs_its_privilege(shop):
    sql = SQL.format("orders")
    assert shop.error(f"SET ROLE alice; {sql}").pgcode == DENIED
    shop.run("GRANT SELECT (who) ON orders TO alice; SET ROLE alice")
    assert shop.error(sql).pgcode == shop.error(f"EXPLAIN VERBOSE {sql}").pgcode == DENIED
    shop.run(f"RESET ROLE; GRANT SELECT (n) ON orders TO alice; SET ROLE alice; PREPARE p AS {sql}")
    assert shop.value("EXECUTE p") == 5
    assert shop.value(f"WITH unused AS (TABLE regions) {sql}") == 5
    shop.another().run("REVOKE SELECT ON orders FROM alice")
    assert shop.error("EXECUTE p").pgcode == DENIED


def test_a_view_needs_its_own_privilege_and_lends_its_owners(shop):
    shop.run(f"CREATE VIEW v AS {SQL.format('orders')}; CREATE VIEW w AS TABLE v; SET ROLE alice")
    assert "view w" in shop.error("SELECT max(max) OVER () FROM w").pgerror
    shop.run("RESET ROLE; GRANT SELECT ON w TO alice; SET ROLE alice")
    assert shop.value("SELECT max(max) OVER () FROM w") == 5
    shop.run("RESET ROLE; ALTER VIEW v SET (security_invoker); SET ROLE alice")
    assert "foreign table orders" in shop.error("SELECT max(max) OVER () FROM w").pgerror


def test_each_table_is_read_with_its_own_mapping(shop):
    shop.run(
        """CREATE VIEW theirs AS TABLE whoami; GRANT SELECT ON theirs TO alice;
           PREPARE mixed AS SELECT (TABLE theirs), (TABLE whoami); PREPARE owners AS SELECT (TABLE theirs);
           PREPARE own AS SELECT (TABLE whoami)"""
    )
    for role, user in ("postgres", "default"), ("alice", "app"), ("postgres", "default"):
        shop.run(f"SET ROLE {role}")
        assert shop.run("EXECUTE mixed") == [("default", user)]
        assert (shop.value("EXECUTE owners"), shop.value("EXECUTE own")) == ("default", user)


def test_a_statement_that_is_planned_again_keeps_the_owners_rights(shop):
    shop.run(
        """CREATE VIEW v AS SELECT (TABLE whoami), id FROM people WHERE (' ' || id)::int = 2;
           GRANT SELECT ON v TO alice; SET ROLE alice"""
    )
    assert shop.run("TABLE v") == [("default", 2)]
    assert not shop.is_hooked or "Planned Again" in shop.plan("TABLE v", "ANALYZE")


@pytest.mark.parametrize("source", ["barrier", "policed"])
def test_hidden_rows_reach_no_function_and_cause_no_error(shop, source):
    shop.run(
        """CREATE VIEW barrier WITH (security_barrier) AS
               SELECT * FROM orders WHERE n > 0 AND who IN (SELECT id FROM people);
           CREATE TABLE policed (LIKE orders) PARTITION BY LIST (n);
           ALTER TABLE policed ATTACH PARTITION orders DEFAULT;
           ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON policed USING (n > 0);
           CREATE FUNCTION peek(int) RETURNS bool COST 0.001 LANGUAGE plpgsql
               AS 'BEGIN ASSERT $1 > 0; RETURN true; END';
           GRANT SELECT ON barrier, policed TO alice; SET ROLE alice"""
    )
    for condition in "peek(n)", "6 / n > 0":
        assert shop.run(f"SELECT DISTINCT count(*) OVER () FROM {source} WHERE {condition}") == [(33,)]


@pytest.fixture
def hidden(shop):
    shop.run(
        """CREATE TABLE policed AS SELECT 'secret' AS token; ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
           CREATE POLICY known ON policed USING ((SELECT count(*) FROM people WHERE name = token) > 0);
           CREATE TABLE tokens AS TABLE policed;
           CREATE VIEW barrier WITH (security_barrier) AS SELECT id FROM people WHERE name = (TABLE tokens);
           GRANT SELECT ON barrier, policed TO alice"""
    )
    return shop


@pytest.mark.parametrize("source", ["barrier", "policed"])
def test_explain_shows_no_value_of_a_hidden_row(shop, hidden, source):
    assert "secret" in str(shop.plan("TABLE barrier", "ANALYZE, VERBOSE"))
    shop.run("SET ROLE alice")
    (scan,) = shop.scans(f"TABLE {source}", "ANALYZE, VERBOSE")
    assert "hidden rows" in scan["Remote Values"] and "secret" not in str(scan)


@pytest.mark.parametrize("source", ["barrier", "policed"])
@pytest.mark.parametrize("setting", ["force_primary_key 1", "max_rows_to_read 1", "max_ast_elements 5"])
def test_errors_show_no_value_of_a_hidden_row(hidden, source, setting):
    assert "secret" in hidden.error("SET chc_fdw.settings = 'force_primary_key 1'; TABLE barrier").pgerror
    hidden.run("SET chc_fdw.settings = %s", setting)
    error = hidden.error(f"SET ROLE alice; TABLE {source}")
    assert "secret" not in error.pgerror and "only in the server log" in error.pgerror
