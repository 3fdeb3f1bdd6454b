"""The table `events` on ClickHouse and `users` in PostgreSQL. The schema `local` has a copy of the first."""
from collections import Counter

from shop import digits, local_answer

EVENTS = """SELECT toInt64(number) AS id, nullIf(toInt32(number * 7 % 500), 13) AS who, toInt16(number % 9) AS n,
                   concat('k', toString(number % 300)) AS code, nullIf(toDecimal64(number % 23 / 4, 2), 1) AS price,
                   number % 40 / 8 AS score, toDateTime('2024-01-01', 'UTC') + number * 60 AS at
            FROM numbers({})"""


def open_mixed(db, rows=20000):
    """Some users have no id, and some share one."""
    db.remote(
        f"CREATE TABLE events ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 64 AS {EVENTS.format(rows)}"
    )
    db.import_all()
    db.run(
        """CREATE SCHEMA local; CREATE TABLE local.events AS TABLE events;
           CREATE TABLE users AS SELECT nullif(i % 40 * 15, 30) AS id, 'r' || i % 4 AS region, 'k' || i AS code,
                                        i % 3 * 0.5 AS rate FROM generate_series(1, 50) i;
           ANALYZE users, local.events"""
    )
    return db


def same_answer(db, sql):
    """Returns the foreign scans, as they ran."""
    expected = local_answer(db, sql)
    assert expected, "a query without rows shows little"
    assert Counter(digits(db.run(sql))) == Counter(expected)
    return db.scans(sql, "ANALYZE, VERBOSE")
