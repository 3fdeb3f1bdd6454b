-- The types and comments that IMPORT FOREIGN SCHEMA makes.
\i sql/setup.psql
\pset format unaligned

CREATE VIEW types AS
SELECT typname, coalesce(string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum),
                         format_type(typbasetype, typtypmod)) AS definition, relkind
FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0
WHERE typnamespace = 'test'::regnamespace AND (typtype = 'd' OR relkind IN ('c', 'f'))
GROUP BY t.oid, typname, typbasetype, typtypmod, relkind ORDER BY typname COLLATE "C";

CALL ch($$CREATE TABLE t (
    at Tuple(lat Float64, `Near by` Array(Tuple(String, Decimal(9, 2)))) COMMENT 'where it''s',
    ev Nested(name String, state AggregateFunction(count), n Int8) COMMENT 'what happened',
    `ev.short` Array(String) ALIAS arraySlice(ev.name, 1, 1),
    cube Array(Array(Array(UInt64))),
    times Array(Array(DateTime)),
    shelves Array(Array(Tuple(a Int8))),
    bad Tuple(a Int8, b AggregateFunction(count)),
    `x.a` Array(Int8), `x.b` Int8
) ENGINE = Memory COMMENT 'all sorts'$$);
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
TABLE types;
SELECT objsubid, description FROM pg_description WHERE objoid = 't'::regclass ORDER BY 1;

-- A second import reuses the types.
CREATE TABLE before AS TABLE types;
DROP FOREIGN TABLE t;
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
TABLE types EXCEPT TABLE before;

-- It leaves alone one of another shape, with a constraint or of another owner, and finds its own names again.
DROP FOREIGN TABLE t;
ALTER TYPE t_ev_type RENAME ATTRIBUTE n TO m;
ALTER DOMAIN timestamp_with_time_zone_array SET NOT NULL;
ALTER TYPE t_at_type OWNER TO pg_monitor;
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
TABLE types EXCEPT TABLE before ORDER BY 1;
TRUNCATE before;
INSERT INTO before TABLE types;
DROP FOREIGN TABLE t;
IMPORT FOREIGN SCHEMA chc_fdw_regress FROM SERVER ch INTO test;
TABLE types EXCEPT TABLE before;

-- Names that are too long, or that a sequence or a table still to come has.
\set long a_name_that_goes_on_and_on_until_it_is_longer_than_the_limit_ééé
CALL ch(replace($$CREATE TABLE a (`LONG1` Tuple(`LONG1` Int8, `LONG2` Int8), `LONG2` Tuple(b Int8), c Tuple(c Int8), d Tuple(d Int8))
                  ENGINE = Memory$$, 'LONG', :'long'));
CALL ch($$CREATE TABLE a_c_type (n Int8) ENGINE = Memory$$);
CALL ch($$INSERT INTO a VALUES ((1, 2), (3), (4), (5))$$);
CREATE SEQUENCE a_d_type;
IMPORT FOREIGN SCHEMA chc_fdw_regress EXCEPT (t) FROM SERVER ch INTO test;
TABLE types EXCEPT TABLE before ORDER BY 1;
SELECT a FROM a;

-- The target need not be on the search path, and may be temporary.
CREATE SCHEMA "Odd schema";
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (t) FROM SERVER ch INTO "Odd schema";
SELECT pg_typeof((NULL::"Odd schema".t).cube);
SET client_min_messages = warning;
DROP SCHEMA "Odd schema" CASCADE;
IMPORT FOREIGN SCHEMA chc_fdw_regress LIMIT TO (a) FROM SERVER ch INTO pg_temp;
SELECT a FROM pg_temp.a;
