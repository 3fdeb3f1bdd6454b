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

CREATE FUNCTION chc_fdw_create_remote_table(
    foreign_table regclass,
    engine text DEFAULT 'MergeTree',
    order_by text DEFAULT NULL,
    partition_by text DEFAULT NULL,
    ttl text DEFAULT NULL,
    settings text DEFAULT NULL,
    types jsonb DEFAULT NULL,
    if_not_exists boolean DEFAULT false
) RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION chc_fdw_create_remote_table IS 'create the ClickHouse table for a foreign table, and return the SQL';

REVOKE ALL ON FUNCTION chc_fdw_create_remote_table FROM PUBLIC;

CREATE FUNCTION chc_fdw_query(server text, sql text) RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION chc_fdw_query IS 'the rows of a query in ClickHouse''s SQL';

REVOKE ALL ON FUNCTION chc_fdw_query FROM PUBLIC;

CREATE FUNCTION chc_fdw_check(foreign_table regclass)
    RETURNS TABLE (severity text, column_name text, problem text, fix text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;

COMMENT ON FUNCTION chc_fdw_check IS 'how a foreign table differs from its ClickHouse table';

CREATE FUNCTION chc_fdw_get_connections()
    RETURNS TABLE (server_name text, user_name text, host text, port integer, tls text, server_version text,
                   in_use boolean, valid boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED ROWS 10;

COMMENT ON FUNCTION chc_fdw_get_connections IS 'this session''s connections to ClickHouse';

CREATE FUNCTION chc_fdw_disconnect(server text) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

COMMENT ON FUNCTION chc_fdw_disconnect IS 'close this session''s idle connections to a server';

CREATE FUNCTION chc_fdw_disconnect_all() RETURNS integer
    AS 'MODULE_PATHNAME', 'chc_fdw_disconnect' LANGUAGE C PARALLEL RESTRICTED;

COMMENT ON FUNCTION chc_fdw_disconnect_all IS 'close this session''s idle connections to ClickHouse';

CREATE FUNCTION chc_fdw_progress()
    RETURNS TABLE (pid integer, server_name text, query_id text, started_at timestamptz, read_rows bigint,
                   total_rows bigint, read_bytes bigint, received_rows bigint, received_bytes bigint, sent_bytes bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED ROWS 10;

COMMENT ON FUNCTION chc_fdw_progress IS 'the ClickHouse queries that all sessions are running';

CREATE TYPE chc_fdw_level AS (path text, repetition integer, definition integer, value text);

CREATE FUNCTION chc_fdw_shred(value anyelement, type text) RETURNS SETOF chc_fdw_level
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

COMMENT ON FUNCTION chc_fdw_shred(anyelement, text) IS 'the repetition and definition levels of a value';

CREATE FUNCTION chc_fdw_assemble(base anyelement, type text, levels chc_fdw_level[]) RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL RESTRICTED;

COMMENT ON FUNCTION chc_fdw_assemble(anyelement, text, chc_fdw_level[]) IS 'the value that has these levels';

CREATE FUNCTION chc_fdw_rules(OUT name text, OUT arguments text, OUT condition text, OUT uses bigint)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

COMMENT ON FUNCTION chc_fdw_rules() IS 'what can be sent to ClickHouse, and how often this session has sent it';

-- ClickHouse's own aggregates. Their transition function only raises an error.

CREATE FUNCTION chc_fdw_remote_only(anyelement, "any") RETURNS anyelement AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION chc_fdw_remote_only(anyelement, "any", "any") RETURNS anyelement AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION chc_fdw_remote_only(anyarray, integer, anyelement) RETURNS anyarray AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE AGGREGATE chc_fdw_uniq("any") (sfunc = chc_fdw_remote_only, stype = bigint, initcond = '0');
CREATE AGGREGATE chc_fdw_uniq_exact("any") (sfunc = chc_fdw_remote_only, stype = bigint, initcond = '0');
CREATE AGGREGATE chc_fdw_uniq_combined("any") (sfunc = chc_fdw_remote_only, stype = bigint, initcond = '0');
CREATE AGGREGATE chc_fdw_uniq_hll12("any") (sfunc = chc_fdw_remote_only, stype = bigint, initcond = '0');
CREATE AGGREGATE chc_fdw_quantile(level float8, float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_quantile_exact(level float8, float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_quantile_tdigest(level float8, float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_stddev_samp(float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_stddev_pop(float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_var_samp(float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_var_pop(float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_corr(float8, float8) (sfunc = chc_fdw_remote_only, stype = float8);
CREATE AGGREGATE chc_fdw_any(anyelement) (sfunc = chc_fdw_remote_only, stype = anyelement);
CREATE AGGREGATE chc_fdw_arg_min(anyelement, "any") (sfunc = chc_fdw_remote_only, stype = anyelement);
CREATE AGGREGATE chc_fdw_arg_max(anyelement, "any") (sfunc = chc_fdw_remote_only, stype = anyelement);
CREATE AGGREGATE chc_fdw_top_k(k integer, anyelement) (sfunc = chc_fdw_remote_only, stype = anyarray, initcond = '{}');
CREATE AGGREGATE chc_fdw_merge(anyelement) (sfunc = chc_fdw_remote_only, stype = anyelement);
