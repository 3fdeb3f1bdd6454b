\echo Use "CREATE EXTENSION chc_fdw" to load this file. \quit

CREATE FUNCTION chc_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION chc_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER chc_fdw HANDLER chc_fdw_handler VALIDATOR chc_fdw_validator;

CREATE FUNCTION chc_fdw_exec(server text, sql text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION chc_fdw_exec(text, text) IS 'run one ClickHouse statement at once, outside the transaction';

REVOKE ALL ON FUNCTION chc_fdw_exec(text, text) FROM PUBLIC;

CREATE TYPE chc_fdw_level AS (path text, repetition integer, definition integer, value text);

CREATE FUNCTION chc_fdw_shred(value anyelement, type text) RETURNS SETOF chc_fdw_level
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

COMMENT ON FUNCTION chc_fdw_shred(anyelement, text) IS 'the repetition and definition levels of a value';

CREATE FUNCTION chc_fdw_assemble(base anyelement, type text, levels chc_fdw_level[]) RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL RESTRICTED;

COMMENT ON FUNCTION chc_fdw_assemble(anyelement, text, chc_fdw_level[]) IS 'the value that has these levels';
