"""Encrypted connections, whom they trust, and what a wrong port looks like."""
import os
import random
import time
from dataclasses import replace

import pytest
from proxy import Proxy
from session import REMOTE_DB, Session, wait_until
from tls import Certificates, tls_port

from tools.postgres import postgres_server
from tools.scratch import scratch_folder

CLOUD_HOST = "abc123.eu-west-1.aws.clickhouse.cloud"
CLOUD_ADDRESS = "127.94.4.{}".format(os.getpid() % 250 + 1)  # loopback, with its port 9440 free
TOTAL = "SELECT sum(n) FROM t"

pytestmark = pytest.mark.parametrize("pushdown", ["off"])


@pytest.fixture(scope="module")
def files():
    with scratch_folder() as folder:
        files = Certificates(folder)
        files.authority("ca")
        files.authority("other_ca")
        files.issue("server", "DNS:localhost,IP:127.0.0.1")
        files.issue("named", "DNS:localhost")
        files.issue("elsewhere", "DNS:elsewhere.test,IP:127.0.0.2")
        files.issue("expired", "DNS:localhost,IP:127.0.0.1", days=0)
        files.issue("forged", "DNS:localhost,IP:127.0.0.1", "other_ca")
        files.issue("cloud", "DNS:*.eu-west-1.aws.clickhouse.cloud")
        files.issue("client", "DNS:client.test")
        files.openssl("pkey -in client.key -aes256 -passout pass:hunter3 -out locked.key")
        (folder / "both.pem").write_text((folder / "client.crt").read_text() + (folder / "client.key").read_text())
        (folder / "both.pem").chmod(0o644)
        wait_until(lambda: time.time() > (folder / "expired.crt").stat().st_mtime + 1)
        yield files


@pytest.fixture
def db(db, pushdown):
    db.view("t", "n int", "SELECT number AS n FROM numbers(1000)")
    return db


def native(db):
    return db.clickhouse.host, db.clickhouse.port


def use_tls(db, files, port):
    db.use_port(port)
    db.run("ALTER SERVER ch OPTIONS (ADD sslrootcert %s)", files["ca.crt"])


def refusal(db):
    error = db.error(TOTAL)
    assert error.pgcode == "08001"
    return error.pgerror


@pytest.mark.parametrize("compression", ["none", "lz4"])
def test_rows_go_both_ways_unseen(db, files, compression):
    db.table("big", "n Int32, s String")
    db.run("ALTER SERVER ch OPTIONS (ADD compression %s, ADD secure 'on')", compression)
    rows = "SELECT n, 'classified' || md5(n::text) AS s FROM generate_series(1, 200000) n"
    with tls_port(files, native(db)) as port, Proxy(replace(db.clickhouse, host="127.0.0.1", port=port)) as proxy:
        use_tls(db, files, proxy.port)
        db.run(f"INSERT INTO big {rows}")
        assert db.value(f"SELECT count(*) FROM big FULL JOIN ({rows}) r USING (n, s)") == 200000
        assert db.run("SELECT tls FROM chc_fdw_get_connections()") == [("TLSv1.3",)] and proxy.accepted == 1
        assert len(proxy.from_server) > 5e6 and b"classified" not in proxy.from_server + proxy.from_client


def test_partitions_run_at_once(db, files):
    db.run("CREATE TABLE whole (n int) PARTITION BY LIST ((n % 3))")
    for i in range(3):
        db.view(f"p{i}", "n int", f"SELECT number * 3 + {i} AS n FROM numbers(3000) SETTINGS max_block_size = 7")
        db.run(f"ALTER TABLE whole ATTACH PARTITION p{i} FOR VALUES IN ({i})")
    with tls_port(files, native(db)) as port:
        use_tls(db, files, port)
        assert sorted(db.run("TABLE whole")) == [(n,) for n in range(9000)]


@pytest.mark.parametrize(
    "certificate, host, cause",
    [
        ("elsewhere", "localhost", "hostname mismatch"),
        ("elsewhere", "127.0.0.1", "IP address mismatch"),
        ("named", "127.0.0.1", "IP address mismatch"),
        ("expired", "localhost", "has expired"),
        ("forged", "localhost", "issuer"),
    ],
)
def test_a_bad_certificate_gets_no_password(db, files, certificate, host, cause):
    with Proxy(db.clickhouse) as behind, tls_port(files, ("127.0.0.1", behind.port), certificate) as port:
        use_tls(db, files, port)
        db.run("ALTER SERVER ch OPTIONS (SET host %s)", host)
        message = refusal(db)
        assert cause in message and "sslrootcert" in message and not behind.from_client


@pytest.mark.parametrize("option", ["secure 'true'", "sslrootcert ' System '", "min_tls_version 'tlsv1.2'"])
def test_a_private_authority_is_not_trusted_unasked(db, files, option):
    with tls_port(files, native(db)) as port:
        db.use_port(port)
        db.run(f"ALTER SERVER ch OPTIONS (ADD {option})")
        assert "certificate cannot be trusted" in refusal(db)


def test_the_name_chooses_the_certificate(db, files):
    with tls_port(files, native(db), "forged", by_name=[("localhost", "server"), ("127.0.0.1", "server")]) as port:
        use_tls(db, files, port)
        assert "cannot be trusted" in refusal(db)  # an address is not sent
        db.run("ALTER SERVER ch OPTIONS (SET host 'localhost')")
        assert db.value(TOTAL) == 499500


def test_the_least_version(db, files):
    with tls_port(files, native(db), more="sslVersionMax = TLSv1.2") as port:
        use_tls(db, files, port)
        assert db.value(TOTAL) == 499500 and db.value("SELECT tls FROM chc_fdw_get_connections()") == "TLSv1.2"
        db.run("ALTER SERVER ch OPTIONS (ADD min_tls_version 'TLSv1.3')")
        assert "protocol version" in refusal(db)


def test_client_certificates(db, files):
    def give(**options):
        options |= {"user": db.clickhouse.user, "password": db.clickhouse.password}
        listed = ", ".join(f"{name} %s" for name in options)
        db.run("DROP USER MAPPING FOR postgres SERVER ch")
        db.run(f"CREATE USER MAPPING FOR postgres SERVER ch OPTIONS ({listed})", *options.values())

    with tls_port(files, native(db), more=f"verifyChain = yes\nCAfile = {files['ca.crt']}") as port:
        use_tls(db, files, port)
        for _ in range(100):  # its refusal races with our first write
            assert "demands a client certificate" in refusal(db)
        give(sslcert=files["forged.crt"], sslkey=files["forged.key"])
        assert "unknown ca" in refusal(db)
        for options in (
            {"sslcert": files["client.crt"], "sslkey": files["client.key"]},
            {"sslcert": files["both.pem"]},
            {"sslcert": files["client.crt"], "sslkey": files["locked.key"], "sslpassword": "hunter3"},
        ):
            give(**options)
            assert db.value(TOTAL) == 499500
        for culprit, options in (
            ("sslcert", {"sslcert": files["missing"]}),
            ("sslcert", {"sslcert": files["client.crt"]}),
            ("sslkey", {"sslcert": files["client.crt"], "sslkey": files["server.key"]}),
            ("sslkey", {"sslcert": files["client.crt"], "sslkey": files["locked.key"]}),
        ):
            give(**options)
            error = db.error(TOTAL)
            assert error.pgcode == "F0000" and f'option "{culprit}"' in error.pgerror
    assert "hunter3" not in db.postgres.log.read_text(errors="replace")


def test_a_missing_authority_file(db, files):
    db.run("ALTER SERVER ch OPTIONS (ADD sslrootcert %s)", files["missing"])
    assert 'option "sslrootcert": No such file' in db.error(TOTAL).pgerror


def test_wrong_ports_are_named(db, files):
    with tls_port(files, native(db)) as port, tls_port(files, (db.clickhouse.host, db.clickhouse.http_port)) as https:
        db.use_port(port)
        message = refusal(db)
        assert "the port expects TLS" in message and '"secure"' in message
        use_tls(db, files, https)
        message = refusal(db)
        assert "speaks HTTP" in message and "9440" in message
    for plain in db.clickhouse.port, db.clickhouse.http_port:
        db.run("ALTER SERVER ch OPTIONS (SET host %s, SET port %s)", db.clickhouse.host, str(plain))
        assert "the port does not speak TLS" in refusal(db)
    db.run("ALTER SERVER ch OPTIONS (SET port %s, ADD secure 'off')", str(db.clickhouse.port))
    assert db.value(TOTAL) == 499500


def test_a_broken_stream_gives_the_right_answer_or_an_error(db, files):
    rng = random.Random(1)
    with tls_port(files, native(db)) as port, Proxy(replace(db.clickhouse, host="127.0.0.1", port=port)) as proxy:
        use_tls(db, files, proxy.port)
        db.run("ALTER SERVER ch OPTIONS (ADD connect_timeout '500ms', ADD receive_timeout '500ms')")
        assert db.value(TOTAL) == 499500
        length, before, failures = len(proxy.from_server), db.descriptors(), []
        for kind in ["cut", "flip"] * 20 + ["stall"] * 3:
            proxy.fault = (kind, rng.randrange(length))
            db.use_port(proxy.port)
            try:
                assert db.value(TOTAL) == 499500
            except db.connection.Error as error:
                failures.append(error.pgcode)
        assert len(failures) > 35 and set(failures) == {"08001", "08006"} and db.descriptors() <= before + 5


def test_a_cloud_host_needs_no_other_option(db, files, monkeypatch):
    """This PostgreSQL has a hosts file and a system authority of its own."""
    hosts = files.folder / "hosts"
    hosts.write_text(f"{CLOUD_ADDRESS} {CLOUD_HOST}\n")
    hosts.chmod(0o644)
    monkeypatch.setenv("LD_PRELOAD", "libnss_wrapper.so")
    monkeypatch.setenv("NSS_WRAPPER_HOSTS", str(hosts))
    monkeypatch.setenv("SSL_CERT_FILE", files["ca.crt"])
    with postgres_server(["COPT=-Werror"]) as postgres:
        monkeypatch.undo()
        cloud = Session.in_new_database(postgres, db.clickhouse)
        cloud.run(f"CREATE FOREIGN TABLE t (n int) SERVER ch OPTIONS (dbname '{REMOTE_DB}')")
        cloud.run("ALTER SERVER ch OPTIONS (DROP port, DROP dbname)")
        with tls_port(files, native(db), "cloud", host=CLOUD_ADDRESS, port=9440):
            for typed in CLOUD_HOST, f" {CLOUD_HOST.upper()}:9440":
                cloud.run("ALTER SERVER ch OPTIONS (SET host %s)", typed)
                assert cloud.value(TOTAL) == 499500
                assert cloud.run("SELECT port, tls FROM chc_fdw_get_connections()") == [(9440, "TLSv1.3")]
