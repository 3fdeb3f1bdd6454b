-- The validator. It never connects.
\i sql/setup.psql

CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (hots 'x');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS ("PORT" '1');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (database 'x');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (password 'x');
ALTER USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (username 'x');
ALTER USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (host 'x');
CREATE FOREIGN TABLE t (a int) SERVER ch OPTIONS (tablename 'x');
CREATE FOREIGN TABLE t (a int) SERVER ch OPTIONS (database 'x');
CREATE FOREIGN TABLE t (a int OPTIONS (name 'x')) SERVER ch;
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (driver 'binary');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (sslmode 'require');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (ssl 'true');
CREATE FOREIGN TABLE t (a int) SERVER ch OPTIONS (engine 'MergeTree');
ALTER FOREIGN DATA WRAPPER chc_fdw OPTIONS (debug 'on');

CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host 'https://db.example');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host 'db.example:http');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host 'a,,b');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host 'a b');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host 'a,b,c', port '1,2');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (secure 'require');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (min_tls_version 'TLSv1');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (sslrootcert ' ');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (keepalives_idle '1d');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (keepalives_count '128');
ALTER USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (sslkey 'key.pem');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host ' ');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (port '65536');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (port '9000x');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (compression 'gzip');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (connect_timeout '-1');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (connect_timeout '');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (dbname '');
ALTER USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (password_required 'maybe');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (settings 'max_threads');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (settings 'max_threads 2, limit 10');
CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (settings 'final = 1');
SET chc_fdw.settings = 'profile = web';
SET chc_fdw.settings = 'SQL_tenant = 1';
CREATE FOREIGN TABLE t (a int) SERVER ch OPTIONS (query ' ; ;');
CREATE FOREIGN TABLE t (a int) SERVER ch OPTIONS (query 'SELECT 1 AS a', table_name 'x');
CREATE FOREIGN TABLE t (a int OPTIONS (parameter 'p')) SERVER ch;

CREATE SERVER s FOREIGN DATA WRAPPER chc_fdw OPTIONS (host '[::1]', port ' 1 ', compression ' ZStd', connect_timeout '2.5');
ALTER SERVER s OPTIONS (SET host '::1', SET connect_timeout '500 MS');
ALTER SERVER s OPTIONS (SET host 'a:1, [::1]:2 ,::1', SET port '1,2, 3', secure ' AUTO', keepalives_count ' 3 ');
CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (password '', password_required ' Off ');
CREATE FOREIGN TABLE t (a int) SERVER s;
DROP SERVER s CASCADE;

-- Untidy values work as the tidy ones do. A table's dbname overrides its server's.
\set untidy_host ' ' :host ' '
ALTER SERVER ch OPTIONS (SET host :'untidy_host', ADD compression 'LZ4 ');
CREATE FOREIGN TABLE one (dummy int) SERVER ch OPTIONS (dbname 'system');
SELECT * FROM one;
