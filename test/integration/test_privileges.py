"""Who may log in, and where passwords may appear."""
import pytest
from proxy import Proxy

PROHIBITED = "2F003"


@pytest.fixture
def db(db, embedded):
    db.view("whoami", "name text", "SELECT currentUser() AS name")
    db.run("GRANT USAGE ON FOREIGN SERVER ch TO alice; GRANT SELECT ON whoami TO alice")
    db.run("GRANT CREATE ON SCHEMA public TO alice")
    return db


def as_alice(db, options):
    db.run(f"SET ROLE alice; CREATE USER MAPPING FOR alice SERVER ch OPTIONS ({options})")


def test_a_password_lets_a_non_superuser_in(db):
    as_alice(db, "user 'app', password 'secret'")
    assert db.value("TABLE whoami") == "app"


@pytest.mark.parametrize(
    "options", ["user 'default'", "user 'default', password ''", "user 'trusted'", "user 'trusted', password 'any'"]
)
def test_nothing_else_does(db, options):
    as_alice(db, options)
    assert db.error("TABLE whoami").pgcode == PROHIBITED
    assert db.error("IMPORT FOREIGN SCHEMA system FROM SERVER ch INTO public").pgcode == PROHIBITED


@pytest.mark.parametrize("options", ["user 'default'", "user 'trusted', password 'any'"])
def test_a_superusers_pooled_connection_is_not_lent(db, options):
    db.run(f"DROP USER MAPPING FOR postgres SERVER ch; CREATE USER MAPPING FOR PUBLIC SERVER ch OPTIONS ({options})")
    assert db.value("TABLE whoami") in options
    assert db.error("SET ROLE alice; TABLE whoami").pgcode == PROHIBITED


def test_the_check_is_made_again_when_the_mapping_changes(db):
    as_alice(db, "user 'app', password 'secret'")
    db.run("TABLE whoami; ALTER USER MAPPING FOR alice SERVER ch OPTIONS (SET user 'trusted')")
    assert db.error("TABLE whoami").pgcode == PROHIBITED


def test_a_new_mapping_takes_over_from_the_public_one(db):
    db.run("CREATE USER MAPPING FOR PUBLIC SERVER ch OPTIONS (user 'app', password 'secret'); SET ROLE alice")
    assert db.value("TABLE whoami") == "app"
    db.another().run("CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user 'trusted', password 'any')")
    assert db.error("TABLE whoami").pgcode == PROHIBITED
    db.another().run("DROP USER MAPPING FOR alice SERVER ch; DROP USER MAPPING FOR PUBLIC SERVER ch")
    assert "user mapping not found" in db.error("TABLE whoami").pgerror


def test_only_a_superuser_can_lift_the_rule(db):
    as_alice(db, "user 'default'")
    lift = "ALTER USER MAPPING FOR alice SERVER ch OPTIONS (ADD password_required 'false')"
    assert db.error(lift).pgcode == "42501"
    db.run(f"RESET ROLE; {lift}; SET ROLE alice")
    assert db.value("TABLE whoami") == "default"
    assert db.error("ALTER USER MAPPING FOR alice SERVER ch OPTIONS (SET user 'trusted')").pgcode == "42501"


def test_a_view_uses_its_owners_mapping(db):
    db.run("CREATE VIEW theirs AS TABLE whoami; GRANT SELECT ON theirs TO alice")
    as_alice(db, "user 'app', password 'secret'")
    assert db.run("TABLE theirs UNION ALL TABLE whoami") == [("default",), ("app",)]


@pytest.mark.parametrize(
    "function, call",
    [("chc_fdw_exec", "('ch', 'SELECT 1')"), ("chc_fdw_query", "('ch', 'SELECT 1') AS t (n int)")],
)
def test_raw_sql_needs_a_grant_usage_and_a_password(db, function, call):
    call = f"SELECT * FROM {function}{call}"
    as_alice(db, "user 'app', password 'secret'")
    assert "permission denied for function" in db.error(call).pgerror
    db.run(f"RESET ROLE; GRANT EXECUTE ON FUNCTION {function} TO alice; SET ROLE alice; {call}")
    db.run("ALTER USER MAPPING FOR alice SERVER ch OPTIONS (SET user 'trusted')")
    assert db.error(call).pgcode == PROHIBITED
    db.run("RESET ROLE; REVOKE USAGE ON FOREIGN SERVER ch FROM alice; SET ROLE alice")
    assert "permission denied for foreign server" in db.error(call).pgerror


def test_check_needs_usage(db):
    as_alice(db, "user 'app', password 'secret'")
    assert db.value("SELECT column_name FROM chc_fdw_check('whoami')") == "name"
    db.run("RESET ROLE; REVOKE USAGE ON FOREIGN SERVER ch FROM alice; SET ROLE alice")
    assert "permission denied for foreign server" in db.error("SELECT chc_fdw_check('whoami')").pgerror


def test_only_a_superuser_names_files(db):
    db.run("GRANT USAGE ON FOREIGN DATA WRAPPER chc_fdw TO alice")
    as_alice(db, "user 'app'")
    db.run("CREATE SERVER hers FOREIGN DATA WRAPPER chc_fdw OPTIONS (secure 'on', sslrootcert 'system')")
    for statement in (
        "CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (sslrootcert 'a')",
        "ALTER SERVER hers OPTIONS (SET sslrootcert 'a')",
        "ALTER USER MAPPING FOR alice SERVER ch OPTIONS (sslcert 'a')",
        "ALTER USER MAPPING FOR alice SERVER ch OPTIONS (sslkey 'a')",
    ):
        assert db.error(statement).pgcode == "42501"
    db.run("RESET ROLE; ALTER USER MAPPING FOR alice SERVER ch OPTIONS (sslcert 'a'); SET ROLE alice")
    assert db.error("ALTER USER MAPPING FOR alice SERVER ch OPTIONS (SET user 'admin')").pgcode == "42501"


def test_writes_need_a_password_too(db):
    db.table("t", "n Int8")
    db.run("GRANT ALL ON t TO alice")
    as_alice(db, "user 'trusted', password 'any'")
    for statement in "INSERT INTO t VALUES (1)", "DELETE FROM t", "TRUNCATE t":
        assert db.error(statement).pgcode == PROHIBITED


def test_each_host_must_demand_the_password(db):
    with Proxy(db.clickhouse) as first, Proxy(db.clickhouse) as second:
        db.run("ALTER SERVER ch OPTIONS (SET host %s)", f"127.0.0.1:{first.port},127.0.0.1:{second.port}")
        as_alice(db, "user 'app', password 'secret'")
        db.run("TABLE whoami")
        first.drop_connections()
        db.run("TABLE whoami")
        assert first.accepted == 3
        first.fault = ("cut", 0)
        first.drop_connections()
        db.run("TABLE whoami")
        assert second.accepted == 2 and second.from_client.endswith(b"\x03app\x00")  # no password follows


def test_exec_refuses_other_wrappers_and_read_only_transactions(db):
    db.run("CREATE FOREIGN DATA WRAPPER other; CREATE SERVER other FOREIGN DATA WRAPPER other")
    assert db.error("SELECT chc_fdw_exec('other', 'SELECT 1')").pgcode == "42809"
    assert db.error("BEGIN READ ONLY; SELECT chc_fdw_exec('ch', 'SELECT 1')").pgcode == "25006"


def test_passwords_reach_no_error_plan_or_log(db):
    db.log_in_as("app", "hunter2")
    refused = db.error("TABLE whoami")
    assert refused.pgcode == "28P01"
    seen = [refused.pgerror, db.error("EXPLAIN VERBOSE TABLE whoami").pgerror]
    for options in "pasword 'hunter2'", "password 'hunter2', user ''":
        seen.append(db.error(f"CREATE USER MAPPING FOR alice SERVER ch OPTIONS ({options})").pgerror)
    for options in "password 'hunter2'", "SET host 'clickhouse://app:hunter2@db'":
        seen.append(db.error(f"ALTER SERVER ch OPTIONS ({options})").pgerror)
    db.error("DO $$ BEGIN CREATE USER MAPPING FOR alice SERVER ch OPTIONS (passwd 'hunter2'); END $$")
    log = db.postgres.log.read_text(errors="replace")
    assert "pasword" in log and "hunter2" not in "".join(seen) + log


def test_a_cursor_uses_the_mapping_of_whoever_opened_it(db):
    db.run(
        """CREATE FUNCTION open_it() RETURNS refcursor SECURITY DEFINER LANGUAGE plpgsql AS $$
               DECLARE c refcursor = 'theirs'; BEGIN OPEN c FOR TABLE whoami; RETURN c; END $$"""
    )
    as_alice(db, "user 'app', password 'secret'")
    assert db.value("BEGIN; SELECT open_it(); FETCH theirs") == "default"
    assert db.value("DECLARE hers CURSOR FOR TABLE whoami; RESET ROLE; FETCH hers") == "app"


@pytest.mark.parametrize("declared, sqlstate", [("varchar(3)", "22001"), ("jsonb", "22P02")])
def test_errors_quote_no_value_from_a_hidden_row(db, declared, sqlstate):
    db.view("t", f"tenant int, v {declared}", "SELECT 2 AS tenant, 'classified' AS v")
    db.run("SET chc_fdw.pushdown = off")  # or the hidden row would not be fetched
    db.run(
        f"""CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM t WHERE tenant = 1;
            CREATE TABLE policed (tenant int, v {declared}) PARTITION BY LIST (tenant);
            ALTER TABLE policed ATTACH PARTITION t DEFAULT;
            ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON policed USING (tenant = 1);
            GRANT SELECT ON barrier, policed TO alice"""
    )
    as_alice(db, "user 'app', password 'secret'")
    for source in "barrier", "policed":
        error = db.error(f"SELECT v FROM {source} WHERE v IS NULL OR random() < 0")
        assert error.pgcode == sqlstate and 'column "v" of foreign table "t"' in error.pgerror
        assert "classified" not in error.pgerror
    db.run("RESET ROLE; GRANT SELECT (v) ON t TO alice; SET ROLE alice")
    assert "classified" in db.error("SELECT v FROM t").pgerror
