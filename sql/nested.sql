-- Arrays, tuples, maps and geo types, as imported and as declared by hand.
\i sql/setup.psql

CALL ch($$CREATE TABLE t (
    id Int8,
    ints Array(Nullable(Int32)),
    words Array(LowCardinality(Nullable(String))),
    grid Array(Array(UInt64)),
    at Tuple(lat Float64, lon Nullable(Float64)),
    pair Tuple(Date, Array(String)),
    maybe Nullable(Tuple(a Nullable(Int8), b Array(Nullable(Tuple(c Array(Int8)))))),
    flat Nested(name String, n Nullable(Int32)),
    labels Map(LowCardinality(String), Array(Decimal(5, 2))),
    counts Map(Int16, Nullable(String))
) ENGINE = MergeTree ORDER BY id SETTINGS enable_nullable_tuple_type = 1$$);
CALL ch($$INSERT INTO t VALUES
    (1, [1, NULL, 3], ['a,b', NULL, 'NULL', ''], [[], [18446744073709551615], [2, 3]], (48.5, 2.25),
     ('2026-01-01', ['x']), (7, [NULL, tuple([]), tuple([1])]), ['a', 'b'], [1, NULL],
     {'z': [1.5], 'aa': [], 'z': [9]}, {2: 'two', -1: NULL, 2: 'again'}),
    (2, [], [], [], (0, NULL), ('1970-01-01', []), NULL, [], [], {}, {}),
    (3, [NULL], [''], [[]], (nan, -inf), ('2149-06-06', ['', '']), (NULL, []), [''], [NULL], {'': []}, {0: ''})$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
SELECT attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE relnamespace = 'test'::regnamespace AND attnum > 0 ORDER BY relname COLLATE "C", attnum;

-- NULL, empty and absent stay distinct at each level.
SELECT * FROM t ORDER BY id \gx

-- Any nested column may be jsonb.
CREATE FOREIGN TABLE j (id int, ints jsonb, words jsonb, grid jsonb[], at jsonb, pair jsonb, maybe jsonb, flat jsonb,
                        labels jsonb, counts jsonb) SERVER ch OPTIONS (table_name 't');
SELECT * FROM j ORDER BY id \gx

-- Named fields match by name in any letter case and order, and need not all be declared. A Map may be its pairs.
CREATE TYPE lon_lat AS (gone int, "LON" float4, lat numeric);
ALTER TYPE lon_lat DROP ATTRIBUTE gone;
CREATE TYPE just_n AS (n bigint);
CREATE TYPE label AS (key varchar(2), value float8[]);
CREATE FOREIGN TABLE d (id int, at lon_lat, flat just_n[], "flat.name" text[], labels label[], ints numeric(3, 1)[])
    SERVER ch OPTIONS (table_name 't');
SELECT * FROM d ORDER BY id;

-- Geo types, and a Nested that is not flattened.
CALL ch($$CREATE TABLE geo (p Point, r Ring, l MultiLineString, m MultiPolygon, g Geometry, n Nested(a Int8, b Nested(c Int8)))
          ENGINE = MergeTree ORDER BY tuple() SETTINGS flatten_nested = 0$$);
CALL ch($$INSERT INTO geo SELECT (1, 2.5), [(0, 0), (1, 1)], [[(0, 0)], []], [[[(1, 2), (3, 4)], []]], (5, 6)::Point,
          [(1, [tuple(2)])]$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (geo) FROM SERVER ch INTO test;
SELECT pg_typeof(p), pg_typeof(r), pg_typeof(l), pg_typeof(m), pg_typeof(g), pg_typeof(n) FROM geo;
SELECT * FROM geo \gx

-- Prints a remote expression as a declared type, or the error.
CREATE FUNCTION read(expression text, declared text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
    detail text;
    hint text;
BEGIN
    CALL ch('CREATE OR REPLACE VIEW v AS SELECT ' || expression || ' AS c SETTINGS enable_nullable_tuple_type = 1');
    EXECUTE format('CREATE FOREIGN TABLE v (c %s) SERVER ch', declared);
    EXECUTE 'SELECT c::text FROM v' INTO result;
    DROP FOREIGN TABLE v;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;
\pset format unaligned
\pset tuples_only on

-- Arrays of arrays may be declared with several dimensions, if they are rectangular.
SELECT read('[[[1, NULL]], [[3, 4]]]', 'int[]');
SELECT read($$CAST([], 'Array(Array(Int8))')$$, 'int[]');
SELECT read('[[1], [2, 3]]', 'int[]');
SELECT read('[[[1], [2]], [[3]]]', 'int[]');
SELECT read($$CAST([[], []], 'Array(Array(Int8))')$$, 'int[]');
SELECT read('[[[[[[1]]]]]]', 'int[]');
SELECT read('[[[[[[[1]]]]]]]', 'int[]');

-- Types that can never match.
CREATE TYPE ab AS (a smallint, b text);
SELECT read($$CAST(tuple(1), 'Tuple(a Int8)')$$, 'ab');
SELECT read($$CAST((1, 'x', 'y'), 'Tuple(a Int8, B String, `b ` String)')$$, 'ab');
SELECT read($$(1, 'x', 3)$$, 'ab');
SELECT read($$[CAST((today(), 'x'), 'Tuple(a Date, b String)')]$$, 'ab[]');
SELECT read('[1]', 'int');
SELECT read('1', 'int[]');
SELECT read('[1]', 'int2vector');
SELECT read('(1, NULL)', 'point');

-- Values that do not fit. The placeholder under a NULL is no value.
SELECT read('[1, 70000]', 'smallint[]');
SELECT read($$[CAST((70000, 'x'), 'Tuple(a Int32, b String)')]$$, 'ab[]');
SELECT read($$map('k', ['\xFF'])$$, 'jsonb');
SELECT read($$['abc']$$, 'varchar(2)[]');
SELECT read($$[if(materialize(1), NULL, materialize((70000, '\xFF')))]$$, 'ab[]');

-- Domains are checked at every level, and only on what is there.
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE TYPE boxed AS (n positive);
CREATE DOMAIN short AS int[] CHECK (cardinality(VALUE) < 2);
CREATE DOMAIN present AS boxed NOT NULL;
SELECT read('[1, 0]', 'positive[]');
SELECT read('[1, NULL]', 'positive[]');
SELECT read('[[1], [2, 3]]', 'short[]');
SELECT read($$CAST([tuple(1), NULL], 'Array(Nullable(Tuple(n Int8)))')$$, 'boxed[]');
SELECT read($$CAST([tuple(1), NULL], 'Array(Nullable(Tuple(n Int8)))')$$, 'present[]');

-- Elements of every way of storing, and types without values.
CREATE TYPE mood AS ENUM ('ok', 'bad');
SELECT read($$CAST(['bad', 'ok'], 'Array(Enum8(''ok'' = 1, ''bad'' = 2))')$$, 'mood[]');
SELECT read($$['{"a": 1}']$$, 'json[]');
SELECT read($$[toUUID('00000000-0000-0001-0000-000000000002'), NULL]$$, 'uuid[]');
SELECT read($$[toIntervalDay(1), NULL]$$, 'interval[]');
SELECT read('[]', 'date[]'), read('[NULL]', 'date[]'), read('tuple()', 'jsonb'), read('[tuple()]', 'jsonb');
SELECT read($$map((1, 'a'), 1.5, (2, 'b'), nan)$$, 'jsonb');

-- Nesting up to the limit, and past it.
SELECT read(repeat('[', 99) || '1' || repeat(']', 99), 'jsonb') = repeat('[', 99) || '1' || repeat(']', 99);
SELECT read(repeat('[', 100) || '1' || repeat(']', 100), 'jsonb');
