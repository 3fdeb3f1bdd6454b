"""A scan beside other sessions."""
import threading

from session import wait_until


def test_a_join_is_checked_again_after_a_concurrent_update(db):
    db.view("t", "id int, bonus int, unused date", "SELECT number AS id, id * 10 AS bonus FROM numbers(3)")
    db.run("CREATE TABLE local AS SELECT id, 0 AS total FROM generate_series(1, 2) id")
    other = db.another()
    other.run("BEGIN; UPDATE local SET total = 1, id = id * id")

    def commit_once_waited_for():
        wait_until(lambda: other.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == 1)
        other.run("COMMIT")

    threading.Thread(target=commit_once_waited_for).start()
    db.run("UPDATE local SET total = total + bonus FROM t WHERE t.id = local.id")
    assert db.run("TABLE local ORDER BY id") == [(1, 11), (4, 1)]
