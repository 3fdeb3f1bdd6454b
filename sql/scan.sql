-- Scans: what is fetched, and how they behave inside plans, cursors and transactions.
\i sql/setup.psql

CALL ch($$CREATE TABLE t (id Int32, name String, score Nullable(Float64)) ENGINE = MergeTree ORDER BY id$$);
CALL ch($$INSERT INTO t VALUES (1, 'one', 0.5), (2, 'two', NULL), (3, 'three', 2)$$);
CREATE FOREIGN TABLE t (gone int, id int, name text, score float8) SERVER ch;
ALTER FOREIGN TABLE t DROP gone;

EXPLAIN (VERBOSE, COSTS OFF) SELECT name FROM t;
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM t WHERE score > 1;
EXPLAIN (VERBOSE, COSTS OFF) SELECT count(*) FROM t;
EXPLAIN (COSTS OFF) SELECT * FROM t;
SELECT id FROM t WHERE score > 1;
SELECT count(*) FROM t;
SELECT t, tableoid::regclass FROM t ORDER BY id;
SELECT * FROM t WHERE id = 2 FOR UPDATE;
COPY (SELECT * FROM t ORDER BY id) TO STDOUT;

-- Names stay names.
CALL ch($$CREATE TABLE `we\`ird.t\\` (`a b` Int8, `null` Int8, `x\`, 1 --` Int8, `{p:Int8} ?` Int8, `größe` Int8) ENGINE = Memory$$);
CALL ch($$INSERT INTO `we\`ird.t\\` VALUES (1, 2, 3, 4, 5)$$);
CREATE FOREIGN TABLE weird ("a b" int, "null" int, "x`, 1 --" int, p int OPTIONS (column_name '{p:Int8} ?'), größe int,
                            again int OPTIONS (column_name 'a b')) SERVER ch OPTIONS (table_name 'we`ird.t\');
EXPLAIN (VERBOSE, COSTS OFF) SELECT * FROM weird;
SELECT * FROM weird;

-- Many blocks, and several scans of them at once.
CALL ch($$CREATE VIEW big AS SELECT number AS n, toLowCardinality(toString(intDiv(number, 300))) AS label FROM numbers(200000)$$);
CREATE FOREIGN TABLE big (n bigint, label text) SERVER ch;
SELECT count(*), sum(n), count(*) FILTER (WHERE label <> (n / 300)::text) AS wrong FROM big;
BEGIN;
DECLARE a NO SCROLL CURSOR FOR SELECT * FROM big;
DECLARE b SCROLL CURSOR FOR SELECT n FROM big;
DECLARE held CURSOR WITH HOLD FOR SELECT n FROM big WHERE n % 50000 = 0;
FETCH 1 FROM a;
FETCH ABSOLUTE 100000 FROM b;
FETCH 1 FROM held;
SELECT count(*) FROM big x JOIN big y USING (n);
MOVE 150000 IN a;
FETCH PRIOR FROM b;

-- An error under a savepoint spares the cursors that were open before it.
SAVEPOINT s;
SELECT 1 / (n - 70000) FROM big;
ROLLBACK TO s;
FETCH 1 FROM a;
COMMIT;
FETCH ALL FROM held;
CLOSE held;

-- Every pass of a rescanned table sees the same rows, though these differ on each remote query.
CALL ch($$CREATE VIEW dice AS SELECT number AS n, rand64() AS roll FROM numbers(20000)$$);
CREATE FOREIGN TABLE dice (n int, roll numeric) SERVER ch;
SET work_mem = '64kB';
SELECT count(DISTINCT (SELECT sum(roll) FROM dice WHERE n > -i)) FROM generate_series(1, 4) i;
SELECT count(DISTINCT (SELECT sum(roll) + i - i FROM dice)) FROM generate_series(1, 4) i;
SELECT count(DISTINCT (SELECT s + i - i FROM (SELECT sum(roll) AS s FROM dice) x)) FROM generate_series(1, 4) i;
SELECT count(DISTINCT s) FROM generate_series(1, 4) i, LATERAL (SELECT sum(roll) + i - i AS s FROM dice) x;
WITH RECURSIVE r (i, roll) AS (SELECT 0, NULL::numeric UNION ALL SELECT i + 1, d.roll FROM r, dice d WHERE i < 4 AND n = 7)
SELECT count(roll), count(DISTINCT roll) FROM r;
SET enable_material = off;
SELECT count(*), count(DISTINCT roll) FROM generate_series(1, 4) i LEFT JOIN dice ON n = 7;
RESET enable_material;

-- A pass that stops early leaves the rest for a later one.
SELECT i, (SELECT n FROM big WHERE n >= i LIMIT 1), (SELECT count(*) FROM (SELECT FROM dice LIMIT i) x)
FROM unnest('{5, 2, 100000, 70000, 300000, 9}'::int[]) i;
RESET work_mem;

-- Prepared statements follow changed options and changed remote types.
PREPARE by_id (int) AS SELECT name FROM t WHERE id = $1;
SET plan_cache_mode = force_generic_plan;
EXECUTE by_id(1);
CALL ch($$CREATE VIEW t2 AS SELECT toUInt64(id) AS id, toLowCardinality(upper(t.name)) AS name, reverse(t.name) AS eman FROM t$$);
ALTER FOREIGN TABLE t OPTIONS (ADD table_name 't2');
EXECUTE by_id(2);
ALTER FOREIGN TABLE t ALTER name OPTIONS (ADD column_name 'eman');
EXECUTE by_id(3);
ALTER FOREIGN TABLE t OPTIONS (DROP table_name), ALTER name OPTIONS (DROP column_name);

-- As a partition, and as the source of a write.
CREATE TABLE parent (id int, name text) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE history PARTITION OF parent FOR VALUES FROM (0) TO (10) SERVER ch OPTIONS (table_name 't');
CREATE TABLE recent PARTITION OF parent DEFAULT;
INSERT INTO recent SELECT id + 10, name FROM t;
UPDATE recent SET name = t.name || '!' FROM t WHERE recent.id = t.id + 11;
SELECT tableoid::regclass, * FROM parent ORDER BY id;

-- Changing or locking local rows fetches no more columns than reading them does.
CREATE FOREIGN TABLE half (id int, name text, score date) SERVER ch OPTIONS (table_name 't');
DELETE FROM recent USING half WHERE recent.id = half.id + 12 RETURNING half.name;
SELECT recent.id FROM recent JOIN half ON recent.id = half.id + 10 ORDER BY 1 FOR UPDATE OF recent;
DELETE FROM recent USING t WHERE recent.id = t.id + 11 RETURNING t;
SELECT p FROM parent p WHERE id = 1 FOR UPDATE;
