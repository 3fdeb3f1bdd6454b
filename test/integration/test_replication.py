"""Writes by the workers of logical replication."""
from session import Session, wait_until

from tools.postgres import PORT, postgres_server


def test_a_subscription_copies_into_a_foreign_partition_and_fires_triggers(db):
    db.remote("CREATE TABLE cold (id Int32, n Nullable(Int32) DEFAULT 7) ENGINE = Memory")
    with postgres_server(["COPT=-Werror"], "-c wal_level=logical") as postgres:
        subscriber = Session.in_new_database(postgres, db.clickhouse)
        postgres.psql(
            """CREATE TABLE t (id int, n int); INSERT INTO t VALUES (1, NULL); CREATE PUBLICATION p FOR TABLE t;
               SELECT pg_create_logical_replication_slot('s', 'pgoutput')"""
        )
        subscriber.run(
            """CREATE TABLE t (id int, n int) PARTITION BY RANGE (id); CREATE TABLE hot PARTITION OF t DEFAULT;
               CREATE FOREIGN TABLE cold PARTITION OF t FOR VALUES FROM (0) TO (10) SERVER ch;
               CREATE FUNCTION archive() RETURNS trigger LANGUAGE plpgsql
                   AS 'BEGIN INSERT INTO public.cold (id) VALUES (new.n); RETURN new; END';
               CREATE TRIGGER archive BEFORE INSERT ON hot FOR EACH ROW EXECUTE FUNCTION archive();
               ALTER TABLE hot ENABLE REPLICA TRIGGER archive"""
        )
        subscriber.run(
            "CREATE SUBSCRIPTION s CONNECTION %s PUBLICATION p WITH (create_slot = false)",
            f"host={postgres.home} port={PORT} user=postgres dbname=postgres",
        )
        wait_until(lambda: subscriber.value("SELECT srsubstate IN ('s', 'r') FROM pg_subscription_rel"))
        postgres.psql("INSERT INTO t VALUES (10, 2)")
        wait_until(lambda: subscriber.value("SELECT count(*) FROM hot"))
        assert subscriber.run("TABLE cold ORDER BY id") == [(1, None), (2, 7)]
