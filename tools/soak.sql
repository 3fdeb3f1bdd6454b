-- The PostgreSQL side of the soak. Each pgbench client calls step() over and over.
--
-- pgbench drops a client at its first error, and PL/pgSQL cannot catch the error of a COMMIT. So a client sends its
-- statements through dblink to a second backend, its worker. Only workers use chc_fdw or are cancelled, and a client
-- always lives to record what its worker was told.
CREATE EXTENSION dblink;
CREATE EXTENSION chc_fdw;
CREATE SERVER ch FOREIGN DATA WRAPPER chc_fdw
    OPTIONS (host '127.0.0.1', port :'port', dbname 'soak', compression 'lz4', connect_timeout '60');
CREATE USER MAPPING FOR CURRENT_USER SERVER ch;
IMPORT FOREIGN SCHEMA soak FROM SERVER ch INTO public;
CREATE FOREIGN TABLE streamed (attempt bigint, n integer, words text[]) SERVER ch
    OPTIONS (table_name 'writes', write_mode 'immediate');

CREATE TABLE local_facts AS TABLE facts;
CREATE INDEX ON local_facts (id);
CREATE TABLE wanted AS SELECT generate_series(1, 5000, 100) AS id;
ANALYZE local_facts, wanted;

CREATE PROCEDURE compare(query text) LANGUAGE plpgsql AS $$
DECLARE
    rows_of constant text := 'SELECT array_agg(q::text ORDER BY q::text) FROM (' || query || ') q';
    remote text[];
    local text[];
BEGIN
    EXECUTE replace(rows_of, '@facts', 'facts') INTO remote;
    EXECUTE replace(rows_of, '@facts', 'local_facts') INTO local;
    ASSERT remote = local, 'wrong answer to ' || query;
END $$;

CREATE FUNCTION batch(attempt bigint, first integer, last integer) RETURNS TABLE (a bigint, n integer, words text[])
    LANGUAGE sql AS $$ SELECT attempt, n, ARRAY[n::text, 'word'] FROM generate_series(first, last) n $$;

-- An operation that succeeds stores the rows numbered 1 to `rows`. In its statements, @id is the attempt's number.
CREATE TABLE operations (name text PRIMARY KEY, rows integer, statements text[]);
INSERT INTO operations VALUES
    ('scan', 0, ARRAY[$$CALL compare('SELECT * FROM @facts WHERE id BETWEEN @id % 4000 AND @id % 4000 + 300')$$]),
    ('aggregate', 0, ARRAY[$$CALL compare('SELECT label, avg(price) FROM @facts WHERE id > @id % 99 GROUP BY 1')$$]),
    ('join', 0, ARRAY[$$CALL compare('SELECT id, items FROM @facts JOIN wanted USING (id)')$$]),
    ('abandoned cursor', 0, ARRAY['BEGIN', 'DECLARE c CURSOR FOR TABLE endless', 'MOVE 5 FROM c', 'COMMIT']),
    ('timeout', 0, ARRAY['BEGIN', 'SET LOCAL statement_timeout = 100', 'DO $$ BEGIN PERFORM FROM endless; END $$']),
    ('insert', 3, ARRAY['INSERT INTO writes SELECT * FROM batch(@id, 1, 3)']),
    ('load', 5000, ARRAY['INSERT INTO writes SELECT * FROM batch(@id, 1, 5000)']),
    ('immediate insert', 100, ARRAY['INSERT INTO streamed SELECT * FROM batch(@id, 1, 100)']),
    ('rollback', 0, ARRAY['BEGIN', 'INSERT INTO writes SELECT * FROM batch(@id, 1, 10)', 'ROLLBACK']),
    ('transaction', 20, ARRAY[
        'BEGIN', 'INSERT INTO writes SELECT * FROM batch(@id, 1, 10)',
        'SAVEPOINT s', 'INSERT INTO writes SELECT * FROM batch(@id, 5, 30)', 'ROLLBACK TO s',
        'INSERT INTO writes SELECT * FROM batch(@id, 11, 20)',
        'DO $$ BEGIN ASSERT (SELECT count(*) FROM writes WHERE attempt = @id) = 20; END $$', 'COMMIT']);

CREATE TABLE workers (client integer PRIMARY KEY, pid integer);
CREATE TABLE outages (during tstzrange);
CREATE SEQUENCE attempt_ids;

-- The last three columns measure the idle worker afterwards.
CREATE TABLE attempts (
    id bigint, client integer, operation text, during tstzrange, sqlstate text, message text,
    descriptors integer, private_kb integer, contexts_kb integer
);

-- Also ends a failed transaction. A connection's buffers come and go with it, so only private_kb counts them.
CREATE FUNCTION settle_and_measure_contexts() RETURNS integer LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        BEGIN
            PERFORM dblink_exec('worker', 'ROLLBACK');
            RETURN kb FROM dblink('worker', $q$SELECT sum(used_bytes)::bigint / 1024 FROM pg_backend_memory_contexts
                                               WHERE name <> 'chc_fdw connection'$q$) AS answer (kb integer);
        EXCEPTION WHEN query_canceled THEN
        END;
    END LOOP;
END $$;

CREATE PROCEDURE try(client integer, pid integer, operation operations) LANGUAGE plpgsql AS $$
DECLARE
    attempt attempts := (nextval('attempt_ids'), client, operation.name, NULL, '00000', NULL, NULL, NULL, NULL);
    began constant timestamptz := clock_timestamp();
    statement text;
BEGIN
    BEGIN
        FOREACH statement IN ARRAY operation.statements LOOP
            PERFORM dblink_exec('worker', replace(statement, '@id', attempt.id::text));
        END LOOP;
    EXCEPTION WHEN OTHERS OR query_canceled OR assert_failure THEN
        attempt.sqlstate := SQLSTATE;
        attempt.message := SQLERRM;
    END;
    attempt.during := tstzrange(began, clock_timestamp(), '[]');
    attempt.contexts_kb := settle_and_measure_contexts();
    attempt.descriptors := count(*) FROM pg_ls_dir(format('/proc/%s/fd', pid));
    attempt.private_kb := substring(pg_read_file(format('/proc/%s/status', pid)) FROM 'RssAnon:\s*(\d+)');
    INSERT INTO attempts SELECT attempt.*;
    IF attempt.sqlstate = '08001' THEN
        PERFORM pg_sleep(0.2); -- leaves ClickHouse the processor to start with
    END IF;
END $$;

-- A worker is started once, so the loss of one ends its client. It tries every operation first, to fill its caches.
CREATE PROCEDURE start_worker(client integer) LANGUAGE plpgsql AS $$
DECLARE
    pid integer;
    operation operations;
BEGIN
    PERFORM dblink_connect('worker', format('host=%L port=%s user=postgres options=-cclient_min_messages=error',
                                            current_setting('unix_socket_directories'), current_setting('port')));
    pid := answer.pid FROM dblink('worker', 'SELECT pg_backend_pid()') AS answer (pid integer);
    FOR operation IN TABLE operations LOOP
        CALL try(client, pid, operation);
    END LOOP;
    INSERT INTO workers VALUES (client, pid);
END $$;

CREATE PROCEDURE step(me integer) LANGUAGE plpgsql AS $$
DECLARE
    worker constant integer := pid FROM workers WHERE client = me;
    operation operations;
BEGIN
    IF worker IS NULL THEN
        CALL start_worker(me);
    ELSIF random() < 0.1 THEN
        PERFORM pg_cancel_backend(pid) FROM (SELECT pid FROM workers ORDER BY random() LIMIT 1) victim;
    ELSE
        SELECT * INTO operation FROM operations ORDER BY random() LIMIT 1;
        CALL try(me, worker, operation);
    END IF;
END $$;

-- What the manual promises of each attempt's rows.
CREATE VIEW outcomes AS
SELECT id, rows, operation, sqlstate,
       CASE WHEN sqlstate = '00000' THEN 'committed'
            WHEN sqlstate = '08007' OR operation = 'immediate insert' AND sqlstate <> '08001' THEN 'in doubt'
            ELSE 'failed' END AS outcome
FROM attempts JOIN operations ON name = operation;

-- A cancel can come at any time, and leaves a commit in doubt. A connection may fail only while ClickHouse is away.
CREATE VIEW unexpected_errors AS
SELECT operation, sqlstate, min(message) AS message, count(*) FROM attempts
WHERE sqlstate <> '00000' AND NOT (sqlstate IN ('57014', '08007') AND message LIKE 'canceling statement%')
  AND NOT (sqlstate IN ('08001', '08006', '08007') AND EXISTS (SELECT FROM outages o WHERE o.during && attempts.during))
GROUP BY 1, 2;

-- Use rises and falls with the last operation, but a leak raises the least of it. The first quarter is for warming up.
CREATE VIEW floors AS
SELECT client, quarter, count(*) AS samples,
       min(descriptors) AS descriptors, min(private_kb) AS private_kb, min(contexts_kb) AS contexts_kb
FROM (SELECT *, ntile(4) OVER (PARTITION BY client ORDER BY id) AS quarter
      FROM (SELECT *, row_number() OVER (PARTITION BY client ORDER BY id) AS n FROM attempts) numbered
      WHERE n > (SELECT count(*) FROM operations)) warm
GROUP BY 1, 2;
