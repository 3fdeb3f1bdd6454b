"""The keys of a join with local rows, and long arrays, go to ClickHouse as external tables."""
import random
import threading

import pytest
from differential.tables import COLUMNS, create_tables
from mixed import open_mixed, same_answer
from session import wait_until
from shop import local_answer

JOIN = "SELECT e.id, region FROM users u JOIN events e ON who = u.id"
USERS = 39


@pytest.fixture
def mixed(db):
    return open_mixed(db)


@pytest.mark.parametrize("analyzed", [False, True])
def test_joins_send_distinct_keys(mixed, analyzed):
    mixed.run("ANALYZE events" if analyzed else "SELECT")
    for sql, keys in {
        JOIN: USERS,
        "SELECT e.id, u.id FROM users u LEFT JOIN events e ON who = u.id AND n < rate": USERS,
        "SELECT e.id, u.id FROM events e RIGHT JOIN users u ON u.id = who": USERS,
        "SELECT id FROM events WHERE who IN (SELECT id FROM users)": USERS,
        "SELECT id FROM users u WHERE EXISTS (SELECT FROM events WHERE who = u.id)": USERS,
        "SELECT id FROM users u WHERE NOT EXISTS (SELECT FROM events WHERE who = u.id)": USERS,
        "SELECT e.id FROM users u JOIN events e ON (who, e.code) = (u.id, u.code)": 48,
        "SELECT e.id FROM users u JOIN events e ON e.id % 5000 = u.id + 1": USERS,
        "SELECT * FROM users JOIN (SELECT who, sum(price) FROM events GROUP BY 1) s ON who = id": USERS,
        "SELECT e.id FROM generate_series(3, 5) k JOIN events e ON e.id = k / 2": 2,
    }.items():
        (scan,) = same_answer(mixed, sql)
        assert scan.get("Keys Sent") == keys and scan["Rows Received"] < 2000, sql


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT e.id, u.id FROM events e LEFT JOIN users u ON who = u.id",
        "SELECT e.id, u.id FROM events e FULL JOIN users u ON who = u.id",
        "SELECT id FROM events WHERE NOT EXISTS (SELECT FROM users u WHERE who = u.id)",
        "SELECT id FROM events WHERE who NOT IN (SELECT id FROM users WHERE id > 0)",
        "SELECT u.id FROM users u LEFT JOIN events e ON n > 7 WHERE coalesce(who, 15) = u.id",
    ],
)
def test_rows_without_a_match_are_fetched_if_they_count(mixed, sql):
    assert "Keys Sent" not in same_answer(mixed, sql)[0]


def test_a_remote_join_gets_the_keys(mixed):
    mixed.run("ANALYZE events")
    (scan,) = same_answer(mixed, "SELECT b.id FROM users u, events a, events b WHERE a.id = u.id AND b.id = a.who")
    assert scan["Keys Sent"] == USERS and len(scan["Tables"]) == 2


def test_keys_use_the_primary_index(mixed):
    (scan,) = same_answer(mixed, "SELECT e.id FROM users u JOIN events e USING (id)")
    assert scan["Remote Rows Read"] < 1000 and "15" not in scan["Remote SQL"]


def test_no_keys_need_no_query(mixed):
    (scan,) = same_answer(mixed, "SELECT e.id FROM users u LEFT JOIN events e ON who = u.id WHERE u.id IS NULL")
    assert scan["Keys Sent"] == 0 and "Remote SQL" not in scan


@pytest.mark.parametrize("setting", ["chc_fdw.max_keys = 10", "chc_fdw.settings = 'max_rows_in_set 10'"])
def test_too_many_keys_fall_back_to_a_plain_scan(mixed, setting):
    mixed.run(f"SET {setting}")
    (scan,) = same_answer(mixed, JOIN)
    assert "more than" in scan["Keys Not Sent"] and "Keys Sent" not in scan and scan["Rows Received"] == 20000


def test_a_key_that_overflows_remotely_is_left_to_postgres(mixed):
    sql = "SELECT e.id FROM users u JOIN events e ON e.n * 5000::int2 = u.id"
    assert mixed.error(sql).pgcode == "22003"
    assert "Keys Not Sent" in same_answer(mixed, sql.replace("e.n * 5000::int2", "(' ' || e.n)::int"))[0]


def test_a_join_that_runs_again_gives_its_rows_again(mixed):
    mixed.run("SET enable_material = off; SET enable_memoize = off")
    for limit in 10, 100:
        mixed.run(f"SET chc_fdw.max_keys = {limit}; SET enable_sort = off; SET work_mem = 64")
        same_answer(mixed, f"SELECT k, s.* FROM generate_series(1, 3) k LEFT JOIN ({JOIN} OFFSET 0) s ON s.id < 50 * k")
    same_answer(mixed, f"SELECT (SELECT count(*) FROM ({JOIN} AND u.id < 99 * k) s) FROM generate_series(1, 3) k")


def test_a_prepared_statement_reads_the_keys_each_time(mixed):
    mixed.run(f"SET plan_cache_mode = force_generic_plan; PREPARE p AS {JOIN} AND region = $1")
    for region in "r1", "r2", "none":
        assert len(mixed.run(f"EXECUTE p('{region}')")) == len(local_answer(mixed, f"{JOIN} AND region = '{region}'"))


def test_an_update_of_local_rows_sends_keys_and_rechecks(mixed):
    update = "UPDATE users u SET rate = rate + e.id FROM events e WHERE e.id = u.id AND u.code IN ('k1', 'k3')"
    assert "Join Keys" in str(mixed.plan(update))
    other = mixed.another()
    other.run("BEGIN; UPDATE users SET rate = 100, id = CASE code WHEN 'k1' THEN id END WHERE code IN ('k1', 'k3')")
    waiter = threading.Thread(target=mixed.run, args=[update])
    waiter.start()
    wait_until(lambda: other.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
    other.run("COMMIT")
    waiter.join()
    assert mixed.run("SELECT rate FROM users WHERE code IN ('k1', 'k3') ORDER BY code") == [(115,), (100,)]


def test_merge_and_plpgsql(mixed):
    merge = "MERGE INTO users u USING events e ON e.id = u.id WHEN MATCHED THEN UPDATE SET rate = n"
    assert "Join Keys" in str(mixed.plan(merge)) and mixed.count(merge) == 48
    mixed.run(
        f"""CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql AS $$ DECLARE r record; total bigint := 0;
            BEGIN FOR r IN {JOIN} LOOP BEGIN total := total + r.id; EXCEPTION WHEN OTHERS THEN END; END LOOP;
            RETURN total; END $$"""
    )
    assert mixed.value("SELECT total()") == sum(int(row[0]) for row in local_answer(mixed, JOIN))


def test_only_keys_that_pass_row_security_are_sent(mixed, embedded):
    mixed.run(
        """CREATE USER MAPPING FOR alice SERVER ch OPTIONS (user 'app', password 'secret');
           GRANT SELECT ON users, events TO alice; ALTER TABLE users ENABLE ROW LEVEL SECURITY;
           CREATE POLICY few ON users USING (code::bytea IN ('k1', 'k3')); SET ROLE alice"""
    )
    assert mixed.scans(JOIN, "ANALYZE")[0]["Keys Sent"] == 2


def test_send_keys_false_keeps_all_local_values_at_home(mixed):
    mixed.run(f"PREPARE p AS {JOIN}; EXECUTE p; ALTER SERVER ch OPTIONS (send_keys 'Off')")
    assert "send_keys" in mixed.scans("EXECUTE p")[0]["Not Sent"][0]
    for sql in [
        JOIN,
        "SELECT (SELECT max(id) FROM events WHERE who = u.id) FROM users u",
        "SELECT id FROM events WHERE who = ANY (ARRAY(SELECT id FROM users))",
    ]:
        assert "WHERE" not in same_answer(mixed, sql)[0]["Remote SQL"]


def test_keys_see_the_transactions_own_rows(mixed):
    mixed.run("BEGIN; INSERT INTO events SELECT -1, 15, n, code, price, score, at FROM local.events WHERE id = 0")
    assert (-1, "r1") in mixed.run(JOIN)


def test_a_long_array_is_a_set(mixed):
    mixed.run("SET plan_cache_mode = force_generic_plan")
    mixed.run("PREPARE p (bigint[]) AS SELECT count(*), sum(id) FROM events WHERE id = ANY ($1)")
    call = f"EXECUTE p('{{{','.join(map(str, range(0, 600000, 2)))}}}')"
    assert mixed.sent_whole(call) == [(10000, sum(range(0, 20000, 2)))]
    for test in "who = ANY", "who <> ALL":
        for extra in "", " || NULL::int":
            array = f"ARRAY(SELECT generate_series(0, 2000, 3)){extra}"
            (scan,) = same_answer(mixed, f"SELECT {test} ({array}), count(*) FROM events GROUP BY 1")
            assert scan["Rows Received"] <= 3


def test_each_type_as_keys_and_as_a_long_array(db):
    """Each column is looked up among the values of all columns of its type, which are often out of its range."""
    create_tables(db, random.Random(1))
    db.run("ALTER SCHEMA copies RENAME TO local")
    scalars = [column for column in COLUMNS if not column.type.endswith(("[]", "tuple", "jsonb"))]
    for column in scalars:
        values = " UNION ALL ".join(f"SELECT {c.name} FROM local.keyed" for c in scalars if c.type == column.type)
        db.run(
            f"DROP TABLE IF EXISTS k; CREATE TABLE k (v) AS {values} UNION ALL SELECT {column.name} FROM local.plain"
        )
        for rows in "k", f"(SELECT {column.name} AS v FROM local.indexed) k":
            array = f"ARRAY(SELECT v FROM {rows}, generate_series(1, 15))"
            (scan,) = same_answer(db, f"SELECT id FROM indexed WHERE {column.name} = ANY ({array})")
            assert "_pgset" in scan.get("Remote SQL", ""), (column.name, scan)
        db.run("DELETE FROM k WHERE ctid NOT IN (SELECT min(ctid) FROM k GROUP BY v); ANALYZE k")
        (scan,) = same_answer(db, f"SELECT id FROM keyed JOIN (TABLE k LIMIT 40) k ON v = {column.name}")
        assert "Keys Sent" in scan, column.name


@pytest.mark.parametrize("encoding", ["EUC_JP"])
def test_text_keys_in_another_encoding(mixed):
    mixed.run("UPDATE users SET code = '語' WHERE code = 'k1'")
    assert "Keys Not Sent" in same_answer(mixed, "SELECT e.id FROM users JOIN events e USING (code)")[0]
