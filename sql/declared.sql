-- Hand-written tables: which types may be declared, and what happens to a value that does not fit.
\i sql/setup.psql

-- Reads one ClickHouse expression as a type. An error comes back as its SQLSTATE and detail.
CREATE FUNCTION read_as(expression text, declared text) RETURNS text LANGUAGE plpgsql AS $f$
DECLARE
    result text;
    detail text;
BEGIN
    CALL ch('CREATE OR REPLACE VIEW one AS SELECT ' || expression || ' AS v');
    EXECUTE 'CREATE FOREIGN TABLE one (v ' || declared || ') SERVER ch';
    SELECT format('[%s]', v) INTO result FROM one WHERE v IS NOT NULL;
    DROP FOREIGN TABLE one;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN SQLSTATE || ' ' || coalesce(nullif(detail, ''), SQLERRM);
END $f$;
CREATE FUNCTION cases(lines text) RETURNS TABLE (expression text, declared text, result text) LANGUAGE sql AS $f$
    SELECT e, d, read_as(e, d)
    FROM string_to_table(lines, E'\n') line, btrim(split_part(line, '=>', 1)) e, string_to_table(split_part(line, '=>', 2), ';') t,
         btrim(t) d
$f$;
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on

SELECT * FROM cases($$
    toUInt64(9223372036854775807) => bigint; int; numeric(19); numeric(18); text; float8
    toUInt64(9223372036854775808) => bigint; numeric; float8; real
    toInt32(-32768) => smallint; numeric(7, 2); numeric(6, 2); varchar(5)
    toInt32(-32769) => smallint
    toUInt16(32768) => smallint
    toInt32(16777217) => real; float8
    toInt32(1200) => numeric(2, -2); numeric(2, -3)
    toInt128('-9223372036854775808') => bigint
    toInt128('-9223372036854775809') => bigint
    toUInt256('18446744073709551617') => bigint; float8
    toUInt8(1) => boolean
    toUInt8(2) => boolean
    toInt8(-1) => boolean
    true => int
$$);
SELECT * FROM cases($$
    toDecimal64('-12.50', 2) => numeric; numeric(3, 1); numeric(9, 7); numeric(2); numeric(2, 1); int; float8; real; text
    toDecimal64('-12', 4) => smallint
    toDecimal64('0.1234567', 7) => real; float8
    toDecimal256('0.1', 70) => float8; numeric(1, 1)
    toDecimal256('1e-60', 70) => float8; real
    toFloat64(0.1) => real; numeric; numeric(3, 2); numeric(3); int
    toFloat32(0.1) => float8; numeric
    toFloat64(-3) => real; smallint; numeric
    toFloat32(123456792) => int; numeric
    toFloat64(1e20) => numeric; bigint
    toFloat64(1e300) => real; numeric(9)
    toFloat64(-1.25e-7) => numeric
    toFloat64(9223372036854775808) => bigint
    nan => real; numeric(5); int
    -inf => real; numeric; numeric(5)
$$);

CREATE TYPE mood AS ENUM ('sad', 'glücklich');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN required AS positive NOT NULL;
CREATE DOMAIN code AS varchar(2);
SELECT * FROM cases($$
    'größe' => varchar(5); varchar(4); char(5); char(7); char(4); bpchar; varchar; bytea
    'ab  ' => varchar(3); char(3); char(1)
    'a\xFFb' => text; bytea; jsonb
    'a\0b' => text; bytea
    toFixedString('ab', 4) => bytea; char(3); code
    toLowCardinality('abc') => code
    'glücklich' => mood
    'Sad' => mood
    CAST('sad', 'Enum8(\'sad\' = 1, \'odd\' = 2)') => mood; char(4); varchar(2)
    CAST('odd', 'Enum8(\'sad\' = 1, \'odd\' = 2)') => mood
    toLowCardinality('{"a":  1}') => jsonb; json; uuid
    '00112233-4455-6677-8899-AABBCCDDEEFF' => uuid
    toUUID('00112233-4455-6677-8899-aabbccddeeff') => text
    toIPv4('10.0.0.1') => cidr; text
    toInt8(1) => positive; required
    toInt8(0) => positive; required
    CAST(NULL, 'Nullable(Int8)') => positive; required; int NOT NULL
    nullIf(materialize(toInt32(99999)), 99999) => smallint
    nullIf(materialize('\xFF'), '\xFF') => text; jsonb; mood
$$);

-- A timestamp shows UTC, whatever the zone of the column or the session.
SET timezone = 'America/New_York';
SELECT * FROM cases($$
    toDateTime('2026-01-01 09:00:00', 'Asia/Tokyo') => timestamp; timestamptz(0)
    toDateTime64('1969-12-31 23:59:59.250', 3, 'UTC') => timestamp(2); timestamp(1)
    toDate('2026-02-03') => timestamp
    reinterpret(toInt64(9223372036854775807), 'DateTime64(0)') => timestamptz
    toDate32('1970-01-01') - 2000000000 => date; timestamp
    toIntervalMillisecond(1500) => interval(1); interval(0); interval minute
    toIntervalYear(200000000) => interval
$$);

-- Pairs that can never match.
SELECT * FROM cases($$
    '1' => int; numeric; boolean; date; name; int[]
    toInt32(1) => date; timestamptz; uuid; bytea; jsonb; mood
    toDateTime(0) => date; bigint; text
    toDate(0) => timestamptz
    toFloat64(1) => boolean; text
    sumState(1) => bytea; numeric
    [sumState(1)] => jsonb
$$);
\pset format aligned
\pset tuples_only off

-- Errors name the table and the column.
CALL ch($$CREATE TABLE t (id Int8, big UInt64, s String, n Nullable(Int8)) ENGINE = Memory$$);
CREATE FOREIGN TABLE t (id int, big bigint, s text, n int NOT NULL, wrong date OPTIONS (column_name 's'),
                        p positive OPTIONS (column_name 'id')) SERVER ch;
SELECT wrong FROM t;
CALL ch($$INSERT INTO t VALUES (1, 1, 'caf\xC3', 1), (2, 18446744073709551615, '\xA9', 2), (0, 3, 'fine', NULL)$$);
SELECT big FROM t;
SELECT s FROM t;
SELECT n FROM t;
SELECT p FROM t;

-- Only rows that pass the scan's filter are held against it.
SELECT id, big FROM t WHERE id <> 2 ORDER BY id;
SELECT id, s FROM t WHERE id = 0;
SELECT big FROM t LIMIT 1;
SELECT id FROM t WHERE big IS NULL;

-- A row that one pass skips must not be missing from the next.
SELECT id, (SELECT big FROM t WHERE t.id = wanted.id) FROM (VALUES (0), (2)) wanted (id);
