"""One PostgreSQL connection, with short ways to set up and observe both servers."""
import io
import time

import psycopg2
import pytest

from tools.postgres import PORT, SANITIZE

REMOTE_DB = "chc_fdw_test"
LENIENT = dict.fromkeys(
    ["enable_nullable_tuple_type", "allow_suspicious_low_cardinality_types", "allow_suspicious_variant_types"], "1"
)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Session:
    def __init__(self, postgres, clickhouse):
        self.postgres, self.clickhouse = postgres, clickhouse
        self.connection = psycopg2.connect(
            host=str(postgres.home), port=PORT, user="postgres", dbname="test", client_encoding="UTF8"
        )
        self.connection.autocommit = True
        self.run("SET statement_timeout = '60s'")

    @classmethod
    def in_new_database(cls, postgres, clickhouse, encoding="UTF8", locale="LOCALE 'C'", pushdown="on"):
        postgres.psql(
            f"""DROP DATABASE IF EXISTS test WITH (FORCE);
                DROP ROLE IF EXISTS alice; CREATE ROLE alice;
                CREATE DATABASE test TEMPLATE template0 ENCODING '{encoding}' {locale};
                ALTER DATABASE test SET chc_fdw.pushdown = {pushdown}"""
        )
        session = cls(postgres, clickhouse)
        session.run(
            """CREATE EXTENSION chc_fdw;
               CREATE SERVER ch FOREIGN DATA WRAPPER chc_fdw OPTIONS (host %s, port %s, dbname %s);
               CREATE USER MAPPING FOR CURRENT_USER SERVER ch OPTIONS (user %s, password %s)""",
            *(clickhouse.host, str(clickhouse.port), REMOTE_DB, clickhouse.user, clickhouse.password),
        )
        return session

    def another(self):
        return Session(self.postgres, self.clickhouse)

    def run(self, sql, *parameters):
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, sql, *parameters):
        ((value,),) = self.run(sql, *parameters)
        return value

    def error(self, sql, *parameters):
        with pytest.raises(psycopg2.Error) as raised:
            self.run(sql, *parameters)
        assert raised.value.pgcode is not None, "the backend is gone"
        return raised.value

    def remote(self, sql, **settings):
        return self.clickhouse.sql(sql, database=REMOTE_DB, **settings)

    def table(self, name, remote, declared=None, engine="MergeTree ORDER BY tuple()", options=""):
        """A ClickHouse table, and a foreign table over it that is imported unless it is declared."""
        self.remote(f"CREATE OR REPLACE TABLE {name} ({remote}) ENGINE = {engine}", **LENIENT)
        self.run(f"DROP FOREIGN TABLE IF EXISTS {name}")
        if declared is None:
            self.run(f"IMPORT FOREIGN SCHEMA {REMOTE_DB} LIMIT TO ({name}) FROM SERVER ch INTO public")
        else:
            self.run(f"CREATE FOREIGN TABLE {name} ({declared}) SERVER ch")
        if options:
            self.run(f"ALTER FOREIGN TABLE {name} OPTIONS ({options})")

    def stored(self, what, table="t"):
        """As ClickHouse itself has it, with a comma between rows."""
        return self.remote(f"SELECT {what} FROM {table} ORDER BY ALL FORMAT TSVRaw").replace("\n", ",")

    def count(self, sql):
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.rowcount

    def copy(self, sql, text):
        with self.connection.cursor() as cursor:
            cursor.copy_expert(sql, io.StringIO(text))

    def view(self, name, columns, select):
        """A foreign table over a ClickHouse view."""
        self.remote(f"CREATE OR REPLACE VIEW {name} AS {select}")
        self.run(f"DROP FOREIGN TABLE IF EXISTS {name}; CREATE FOREIGN TABLE {name} ({columns}) SERVER ch")

    def scans(self, sql, options="VERBOSE"):
        """The foreign scans in its plan."""

        def find(plan):
            yield from [plan] if plan["Node Type"] == "Foreign Scan" else []
            for child in plan.get("Plans", []):
                yield from find(child)

        return list(find(self.plan(sql, options)))

    def plan(self, sql, options="VERBOSE"):
        return self.value(f"EXPLAIN ({options}, FORMAT JSON) {sql}")[0]["Plan"]

    def sent_whole(self, sql):
        """Its rows, which one remote query must have given with no help but the select list."""
        plan = self.plan(sql, "ANALYZE, VERBOSE")
        assert plan["Node Type"] == "Foreign Scan" and not {"Filter", "Planned Again"} & plan.keys(), plan
        return self.run(sql)

    def import_all(self):
        self.run(f"IMPORT FOREIGN SCHEMA {REMOTE_DB} FROM SERVER ch INTO public")

    def log_in_as(self, user, password="secret"):
        self.run("ALTER USER MAPPING FOR postgres SERVER ch OPTIONS (SET user %s, SET password %s)", user, password)

    def use_port(self, port):
        self.run("ALTER SERVER ch OPTIONS (SET host '127.0.0.1', SET port %s)", str(port))

    def remote_queries_on(self, table):
        return int(self.remote(f"SELECT count() FROM system.processes WHERE endsWith(query, '.`{table}`')"))

    def descriptors(self):
        return self.value("SELECT count(*) FROM pg_ls_dir('/proc/self/fd')")

    def connections(self):
        return self.value("SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'chc_fdw connection'")

    def memory_kb(self, field):
        if SANITIZE:
            pytest.skip("ASan holds on to freed memory")
        return self.value(f"SELECT substring(pg_read_file('/proc/self/status') FROM '{field}:\\s*(\\d+)')::int")
