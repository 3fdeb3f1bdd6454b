"""The workloads that read."""
from collections.abc import Iterator

from bench.tables import IMPORTED_TABLES

ANALYSES = {
    "sums by group": "SELECT c8, c10, count(*), sum(c4), avg(c5) FROM orders WHERE c2 > '2022-06-01' GROUP BY 1, 2",
    "sum of products": "SELECT sum(c4 * (1 - c5)) FROM orders",
    "counts by day": "SELECT date_trunc('day', c3), count(*), max(c2) FROM numbers GROUP BY 1 ORDER BY 1",
    "count of distinct values": "SELECT count(DISTINCT c1) FROM numbers WHERE c4 IS NOT NULL",
    "integer arithmetic": "SELECT c1 % 10, sum(c0 + c1 * 2) FROM numbers GROUP BY 1",
    "top ten": "SELECT * FROM numbers ORDER BY c2 DESC, c0 LIMIT 10",
    "LIKE and ILIKE": "SELECT count(*) FROM logs WHERE c0 LIKE '%ab%' AND c1 ILIKE '%TIME; 1%'",
    "array containment": "SELECT count(*) FROM arrays WHERE c1 @> '{tag7}'",
    "join and group": "SELECT o.c8, sum(n.c1) FROM numbers n JOIN orders o USING (c0) GROUP BY 1",
}
MIXED = {
    "join to 500 local keys": "SELECT * FROM chosen JOIN numbers ON c0 = id",
    "grouped join to a local table": "SELECT name, count(*), avg(c2) FROM numbers JOIN teams ON c1 = id GROUP BY 1",
    "subquery for 500 local rows": "SELECT id, (SELECT max(c2) FROM numbers WHERE c1 = id) FROM chosen",
    "array of 100,000 keys": "SELECT count(*) FROM numbers WHERE c0 = ANY (ARRAY(SELECT 7::bigint * id FROM teams))",
}


def workloads() -> Iterator[tuple[str, str]]:
    for table in "numbers", "orders", "logs", "arrays", "vectors", "maps", "documents", "composites":
        yield f"scan {table}", f"EXPLAIN (ANALYZE, TIMING OFF) TABLE {table};"
    yield "one field of composites", "EXPLAIN (ANALYZE, TIMING OFF) SELECT (c0).lon FROM composites;"
    yield "COPY arrays to psql", "COPY (TABLE arrays) TO STDOUT;"
    yield "CREATE TABLE AS arrays", "CREATE TEMPORARY TABLE copy AS TABLE arrays;"
    yield "SELECT orders to psql", "TABLE orders;"
    yield "COPY orders to psql", "COPY (TABLE orders) TO STDOUT;"
    yield "cursor over orders", "BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE orders;" + "MOVE 10000 c;" * 101
    yield "CREATE TABLE AS orders", "CREATE TEMPORARY TABLE copy AS TABLE orders;"
    yield "300 SELECTs of tiny", "TABLE tiny;" * 300
    yield "300 EXECUTEs of tiny", "PREPARE p AS TABLE tiny;" + "EXECUTE p;" * 300
    keys = range(0, 3_000_000, 10_000)
    yield "300 lookups", "".join(f"SELECT * FROM numbers WHERE c0 = {key};" for key in keys)
    prepare = "PREPARE p AS SELECT * FROM numbers WHERE c0 = $1;"
    yield "300 prepared lookups", prepare + "".join(f"EXECUTE p({key});" for key in keys)
    for name, sql in ANALYSES.items():
        yield f"{name}, 10 times", f"{sql};" * 10
    for name, sql in MIXED.items():
        yield name, f"{sql};"
    yield f"IMPORT of {IMPORTED_TABLES} tables", "BEGIN; IMPORT FOREIGN SCHEMA many FROM SERVER ch INTO public;"
