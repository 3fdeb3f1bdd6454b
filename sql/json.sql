-- JSON, Variant and Dynamic as jsonb.
\i sql/setup.psql
\pset format unaligned

-- The same documents with a column for each path, with typed paths, and with everything in shared data.
CALL ch($$CREATE TABLE docs (id Int8, j JSON, typed JSON(n Nullable(Decimal(30, 5)), a.b UInt8, SKIP secret),
                             shared JSON(max_dynamic_paths = 0)) ENGINE = MergeTree ORDER BY id$$);
CALL ch($$INSERT INTO docs SELECT id, s, s, s FROM values('id Int8, s String',
    (1, '{"a": {"b": 1, "c": {"d": "é"}}, "n": 9007199254740993, "secret": true}'),
    (2, '{"list": [1, null, 3], "mixed": [1, "two", [3]], "objects": [{"x": 1}, {"y": {"z": 0.1}}], "none": null}'),
    (3, '{"n": 18446744073709551615, "small": 1e-20, "empty": [], "a": {"c": 5}}'),
    (4, '{}'))$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
SELECT id, j, j = shared AS same_when_shared FROM docs ORDER BY id;
SELECT id, typed FROM docs ORDER BY id;

-- They may be declared json or text too.
CREATE FOREIGN TABLE as_text (id int, j json, shared text, typed int) SERVER ch OPTIONS (table_name 'docs');
SELECT j, shared FROM as_text WHERE id = 1;
SELECT typed FROM as_text;

-- jsonb cannot nest under a path that has a value of its own.
CALL ch($$CREATE VIEW clash AS SELECT '{"a": 1, "a.b": 2, "a.c.d": 3, "ab": {"c": 4}}'::JSON AS j$$);
CREATE FOREIGN TABLE clash (j jsonb) SERVER ch;
TABLE clash;

-- Each type inside a Dynamic, in a column of its own and as a shared value.
CALL ch($$CREATE TABLE things (id Int8, d Dynamic, shared Dynamic(max_types = 0) DEFAULT d) ENGINE = MergeTree ORDER BY id$$);
SELECT count(chc_fdw_exec('ch', format('INSERT INTO things (id, d) SELECT %s, %s', id, thing)))
FROM unnest(ARRAY[
    'NULL', 'true', $$'null'$$, $$toFixedString('ab', 4)$$, $$toInt256('-1' || repeat('0', 70))$$,
    $$toDecimal256('1.10', 40)$$, 'toFloat32(0.1)', 'toBFloat16(1.5)', 'nan', '-inf', '-0.', $$toDate32('1900-01-01')$$,
    $$toDateTime('2026-07-01 12:00:00', 'Asia/Tokyo')$$, $$toDateTime64('1969-12-31 23:59:59.123456789', 9, 'UTC')$$,
    $$'-100:02:03.5'::Time64(3)$$, 'toIntervalWeek(2)', $$toUUID('00000000-0000-0001-0000-000000000002')$$,
    $$toIPv4('10.0.0.1')$$, $$toIPv6('::1')$$, $$'it''s'::Enum8('it''s' = -1)$$, $$toLowCardinality('low')$$,
    $$[(1, 'a'), (NULL, 'b')]$$, $$(1, [2])::Tuple(`x y` Int8, z Array(Dynamic))$$, $$map(1, map('k', [1.5]))$$,
    '(1, 2)::Point', $$'{"a": {"b": [{"c": 1}]}}'::JSON(t Int8)$$, $$[1::Int8, NULL]::Array(Variant(Int8, String))$$
]) WITH ORDINALITY AS list(thing, id);
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (things) FROM SERVER ch INTO test;
SELECT id, d, d::text IS NOT DISTINCT FROM shared::text AS same_when_shared FROM things ORDER BY id;

-- Inside other types.
CALL ch($$CREATE TABLE inside (v Variant(Int64, String, Array(Date)), vs Array(Variant(Int64, String)),
                               t Tuple(j JSON, d Dynamic), m Map(String, Dynamic), n Nullable(JSON)) ENGINE = Memory$$);
CALL ch($$INSERT INTO inside VALUES (42, [1, 'one', NULL], ('{"k": 1}', 'x'), {'a': 1, 'b': NULL}, '{}'),
                                    (NULL, [], ('{}', NULL), {}, NULL)$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (inside) FROM SERVER ch INTO test;
TABLE inside;

-- Text that jsonb cannot hold is an error only in a row that is wanted.
CALL ch($$INSERT INTO things (id, d) SELECT 99, ['\0']$$);
CALL ch($$INSERT INTO docs (id, j, shared) SELECT 99, '{"a": {"b": "\\u0000"}}' AS s, s$$);
\set SHOW_CONTEXT never
SELECT count(d), count(shared) FROM things WHERE id < 99;
SELECT d FROM things;
SELECT j FROM docs;
SELECT shared FROM docs;
