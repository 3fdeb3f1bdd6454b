-- IMPORT FOREIGN SCHEMA.
\i sql/setup.psql

CREATE VIEW imported AS
SELECT relname, ftoptions[2] AS remote, string_agg(attname, ', ' ORDER BY attnum) AS columns
FROM pg_foreign_table JOIN pg_class c ON c.oid = ftrelid LEFT JOIN pg_attribute ON attrelid = ftrelid AND attnum > 0
GROUP BY 1, 2 ORDER BY 1;
CREATE PROCEDURE forget() LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT 'DROP FOREIGN TABLE ' || string_agg(ftrelid::regclass::text, ', ') FROM pg_foreign_table);
END $$;

CALL ch($$CREATE TABLE plain (id Int8, twice Int16 MATERIALIZED id * 2, thrice Int16 ALIAS id * 3, input Int8 EPHEMERAL 0)
          ENGINE = MergeTree ORDER BY id$$);
CALL ch($$CREATE MATERIALIZED VIEW copies ENGINE = Memory AS SELECT id FROM plain$$);
CALL ch($$INSERT INTO plain VALUES (1)$$);
CALL ch($$CREATE TABLE Hits (UserID Int8, userid Int8, `it's "x"` Int8) ENGINE = Memory$$);
CALL ch($$CREATE TABLE rollup (day Date, users AggregateFunction(uniq, UInt64), states Array(AggregateFunction(sum, Int8)), `\xFF` Int8) ENGINE = Memory$$);
CALL ch($$CREATE VIEW parameterized AS SELECT {n:Int8} AS n$$);

-- What cannot be imported stops nothing else.
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
TABLE imported;
ALTER FOREIGN TABLE plain RENAME TO renamed;
SELECT * FROM renamed, copies, (SELECT count(*) FROM "Hits") hits;
CALL forget();

IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (plain, "Hits", missing) FROM SERVER ch INTO test;
TABLE imported;
CALL forget();
IMPORT FOREIGN SCHEMA chc_fdw_regress EXCEPT (rollup, parameterized, Hits) FROM SERVER ch INTO test;
TABLE imported;
CALL forget();

-- Letter case matters only where it has to.
IMPORT FOREIGN SCHEMA "CHC_fdw_regress" LIMIT TO (Hits) FROM SERVER ch INTO test;
TABLE imported;
SELECT count(*) FROM Hits;
CALL forget();
CALL ch($$CREATE TABLE HITS (a Int8) ENGINE = Memory$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (Hits) FROM SERVER ch INTO test;

IMPORT FOREIGN SCHEMA "no' such\" FROM SERVER ch INTO test;
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test OPTIONS (all 'true');

-- Names that PostgreSQL cannot have.
\set long a_name_that_goes_on_and_on_until_it_is_longer_than_the_limit_of
CALL ch(replace($$CREATE VIEW LONG_63 AS SELECT 1 AS xmin, 2 AS xmin_1, 3 AS LONG_a, 4 AS LONG_b, 5 AS LONG$$, 'LONG', :'long'));
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (:long) FROM SERVER ch INTO test;
SELECT * FROM :long \gx
