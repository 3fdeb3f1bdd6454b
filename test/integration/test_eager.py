"""Remote rows are aggregated before they are joined to local ones."""
import pytest
from mixed import open_mixed, same_answer

JOINED = "FROM events e JOIN users u ON who = u.id"
ALL = "count(*), count(price), sum(n), sum(e.id), sum(price), avg(n), avg(price), avg(score), min(at), max(e.code)"
EAGER = [
    f"SELECT region, {ALL} {JOINED} GROUP BY 1",
    f"SELECT {ALL} {JOINED} WHERE region = 'none'",
    f"SELECT u.id, {ALL} FROM users u LEFT JOIN events e ON who = u.id AND n > 3 GROUP BY 1",
    f"SELECT region, {ALL} FROM events e LEFT JOIN users u ON who = u.id WHERE n > 3 GROUP BY 1",
    f"SELECT sum(rate), avg(u.id), count(u.id), min(u.code), count(DISTINCT region), sum(2) {JOINED}",
    "SELECT region, sum(rate), avg(u.id), count(1) FROM events e RIGHT JOIN users u ON who = u.id GROUP BY 1",
    f"SELECT region, at::date, sum(price * n) {JOINED} GROUP BY 1, 2 HAVING count(*) > 9 ORDER BY max(score), 1, 2",
    f"SELECT date_trunc('month', at), sum(score), rank() OVER (ORDER BY count(*)) {JOINED} GROUP BY 1",
    f"SELECT sum(CASE WHEN region = 'r1' THEN price ELSE 0 END), avg(CASE rate WHEN 0 THEN score END) {JOINED}",
    f"SELECT count(*) FILTER (WHERE n > 7), avg(n) FILTER (WHERE n > 9), sum(n) FILTER (WHERE rate > 0) {JOINED}",
    f"SELECT region, sum(price) FROM (SELECT region, price * 2 AS price {JOINED}) s WHERE price > 1 GROUP BY 1",
    "SELECT region, count(*) FROM (SELECT who FROM events WHERE n > 1) e JOIN users ON id = who GROUP BY 1",
    "SELECT region, sum(b.n) FROM users u, events a, kinds b WHERE a.who = u.id AND b.n = a.n GROUP BY 1",
    f"SELECT region, count(*) {JOINED} WHERE EXISTS (SELECT FROM events WHERE id = e.id + 1 AND n = 2) GROUP BY 1",
    "SELECT n, count(*) FROM events WHERE who IN (SELECT id FROM users) GROUP BY 1",
    "SELECT count(*) FROM events WHERE NOT EXISTS (SELECT FROM users WHERE id = who)",
]
LATE = [
    f"SELECT sum(price * rate), count(DISTINCT n) {JOINED}",
    f"SELECT sum(100 / (who - 1)) {JOINED}",
    f"SELECT sum(rate::float8) {JOINED}",
    f"SELECT array_agg(e.id ORDER BY e.id) {JOINED}",
    "SELECT sum(coalesce(n, 5)) FROM users u LEFT JOIN events e ON who = u.id",
    "SELECT count(*) FROM users u LEFT JOIN events e ON who = u.id WHERE e.id IS NULL OR n = 1",
    "SELECT count(*), count(u.id) FROM users u FULL JOIN events e ON who = u.id",
    """SELECT count(*) FROM (SELECT who, coalesce(price, 0) x FROM events) e
       JOIN users ON who = id AND x::text = rate::int::text""",
    "SELECT sum(x) FROM (SELECT who, 100 / (who - 1) x FROM events) e JOIN users ON who = id",
    f"""SELECT count(*) FROM (SELECT (SELECT max(id) FROM users WHERE id < u.id) y {JOINED}) s
        WHERE NOT EXISTS (SELECT FROM users WHERE id = y + 1) OR y = 3""",
    f"SELECT sum(CASE WHEN false THEN (1 / 0)::float8 WHEN rate > 0 THEN score END) {JOINED}",
    "SELECT count(*) FROM users u JOIN events a ON a.id = u.id JOIN events b ON b.who = a.who",
    f"SELECT count(*) {JOINED} WHERE random() >= 0",
]


@pytest.fixture
def mixed(db):
    return open_mixed(db)


def is_grouped(scans):
    return any("GROUP BY" in scan.get("Remote SQL", "") for scan in scans)


@pytest.mark.parametrize("analyzed", [False, True])
def test_facts_are_grouped_by_their_keys(mixed, analyzed):
    mixed.table("kinds", "n Int16")
    mixed.run("INSERT INTO kinds VALUES (1), (2), (2); CREATE TABLE local.kinds AS TABLE kinds")
    mixed.run("ANALYZE events, kinds" if analyzed else "SELECT")
    for sql in EAGER:
        scans = same_answer(mixed, sql)
        assert is_grouped(scans) or "'none'" in sql, sql
        assert not any("Planned Again" in scan for scan in scans), sql


def test_what_cannot_be_split_is_aggregated_after_the_join(mixed):
    for sql in LATE:
        assert not is_grouped(same_answer(mixed, sql)), sql


def test_statistics_keep_a_unique_key_from_being_grouped_by(mixed):
    mixed.run("ANALYZE events")
    assert not is_grouped(same_answer(mixed, "SELECT sum(n) FROM events JOIN users USING (id)"))


def test_a_view_of_the_join_keeps_its_privileges(mixed):
    sql = "SELECT region, sum(n) FROM v GROUP BY 1"
    mixed.run(f"CREATE VIEW v AS SELECT region, n {JOINED}; SET ROLE alice")
    assert "view v" in mixed.error(sql).pgerror
    mixed.run("RESET ROLE; GRANT SELECT ON v TO alice; SET ROLE alice")
    assert is_grouped(mixed.scans(sql, "ANALYZE, VERBOSE"))
    mixed.run("RESET ROLE; ALTER VIEW v SET (security_invoker); GRANT SELECT ON users TO alice; SET ROLE alice")
    assert "foreign table events" in mixed.error(sql).pgerror


def test_row_security_of_the_local_table_holds(mixed):
    mixed.run(
        f"""CREATE VIEW v WITH (security_invoker) AS SELECT region {JOINED}; GRANT SELECT ON v, users, events TO alice;
            CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user %s, password %s, password_required 'false');
            ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON users USING (region = 'r1');
            PREPARE p AS SELECT region, count(*) FROM v GROUP BY 1""",
        *(mixed.clickhouse.user, mixed.clickhouse.password),
    )
    assert len(mixed.run("EXECUTE p")) == 4
    assert len(mixed.run("SET ROLE alice; EXECUTE p")) == 1


def test_an_aggregate_of_a_subquerys_whole_rows(mixed):
    same_answer(mixed, f"SELECT region, count(s), min(s::text) FROM (SELECT region, n {JOINED}) s GROUP BY 1")
