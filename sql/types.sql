-- Each flat type as IMPORT FOREIGN SCHEMA declares it, at the ends of its range.
\i sql/setup.psql

CALL ch($$CREATE TABLE ints (i8 Int8, u8 UInt8, i16 Int16, u16 UInt16, i32 Int32, u32 UInt32, i64 Int64, u64 UInt64)
          ENGINE = Memory$$);
CALL ch($$INSERT INTO ints VALUES (-128, 0, -32768, 0, -2147483648, 0, -9223372036854775808, 0),
          (127, 255, 32767, 65535, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615)$$);
CALL ch($$CREATE VIEW wide AS SELECT bitShiftLeft(toInt128(1), 127) - number AS i128, bitNot(toUInt128(number)) AS u128,
          bitShiftLeft(toInt256(1), 255) - number AS i256, bitNot(toUInt256(number)) AS u256 FROM numbers(2)$$);
CALL ch($$CREATE TABLE decimals (a Decimal(9, 2), b Decimal(18, 18), c Decimal(38, 5), d Decimal(76, 70)) ENGINE = Memory$$);
CALL ch($$INSERT INTO decimals VALUES (0, 0, 0, 0), ('-0.01', '0.000000000000000001', '10000', '-0.5'),
          ('9999999.99', '-0.999999999999999999', '-999999999999999999999999999999999.99999', '123456.0001')$$);
CALL ch($$CREATE VIEW floats AS SELECT toFloat64(x) AS f64, toFloat32(x) AS f32, toBFloat16(f32) AS f16
          FROM values('x String', '1.5', '-0', '0.1', 'inf', '-inf', 'nan')$$);
CALL ch($$CREATE TABLE strings (s String, f FixedString(4), e Enum8('' = -128, 'it\'s' = 127), w Enum16('ü' = -30000, 'b' = 9))
          ENGINE = Memory$$);
CALL ch($$INSERT INTO strings VALUES ('', '', '', 'ü'), ('größe 日本', 'é', 'it\'s', 'b'), (' a ', 'abcd', '', 'b')$$);
CALL ch($$CREATE TABLE times (d Date, d32 Date32, t DateTime, tokyo DateTime('Asia/Tokyo'), ms DateTime64(3, 'UTC'),
          ns DateTime64(9, 'UTC')) ENGINE = Memory$$);
CALL ch($$INSERT INTO times VALUES
          ('1970-01-01', '1900-01-01', 0, '2026-01-01 09:00:00', '1900-01-01 00:00:00.001', '1969-12-31 23:59:59.999999999'),
          ('2149-06-06', '2299-12-31', 4294967295, 0, '2299-12-31 23:59:59.999', '2026-01-01 00:00:00.123456999')$$);
CALL ch($$CREATE VIEW durations AS SELECT toIntervalNanosecond(1999) AS ns, toIntervalMillisecond(-1500) AS ms,
          toIntervalHour(49) AS h, toIntervalWeek(2) AS w, toIntervalQuarter(5) AS q$$);
CALL ch($$CREATE TABLE others (b Bool, u UUID, v4 IPv4, v6 IPv6, total SimpleAggregateFunction(sum, UInt64)) ENGINE = Memory$$);
CALL ch($$INSERT INTO others VALUES (true, '00112233-4455-6677-8899-aabbccddeeff', '10.1.2.3', '2001:db8::1', 7),
          (false, 'ffffffff-ffff-ffff-0000-000000000000', '255.0.0.0', '::ffff:10.1.2.3', 0)$$);
CALL ch($$CREATE TABLE boxes (n Nullable(Int32), ns Nullable(String), l LowCardinality(String),
          ln LowCardinality(Nullable(String)), lf LowCardinality(FixedString(2)), ne Nullable(Enum8('x' = 5))) ENGINE = Memory$$);
CALL ch($$INSERT INTO boxes VALUES (NULL, NULL, '', NULL, '', NULL), (0, '', 'a', '', 'a', 'x'), (1, 'b', 'a', 'b', 'ab', NULL)$$);

IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
SELECT relname, string_agg(attname || ' ' || format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN '' ELSE '?' END,
                           ', ' ORDER BY attnum)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE relnamespace = 'test'::regnamespace AND attnum > 0 GROUP BY 1 ORDER BY 1 \g (format=unaligned)

SELECT * FROM ints ORDER BY 1;
SELECT * FROM wide ORDER BY 1 \gx
SELECT * FROM decimals ORDER BY 1;
SELECT * FROM floats ORDER BY 1;
SELECT *, length(s) AS s_length, length(f) AS f_length FROM strings ORDER BY 1;
SELECT * FROM times ORDER BY 1;
SELECT * FROM durations;
SELECT * FROM others ORDER BY 1;
SELECT * FROM boxes ORDER BY 1;

-- Strings on each side of the sizes where a length or a header grows.
CALL ch($$CREATE VIEW lengths AS SELECT n, repeat('x', n) AS s FROM values('n UInt32', 0, 125, 126, 127, 128, 16383, 16384, 999999)$$);
CREATE FOREIGN TABLE lengths (n int, s text) SERVER ch;
SELECT n, s = repeat('x', n) AS same FROM lengths ORDER BY n;

-- A bare NULL has no type, and reads as any.
CALL ch($$CREATE VIEW nothing AS SELECT NULL AS a, NULL AS b$$);
CREATE FOREIGN TABLE nothing (a date, b int[]) SERVER ch;
SELECT * FROM nothing;
