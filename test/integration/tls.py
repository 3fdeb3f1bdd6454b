"""Throwaway certificates, and stunnel as the TLS port that the embedded ClickHouse lacks."""
import contextlib
import socket
import subprocess

from session import wait_until

from tools.scratch import free_port

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


class Certificates:
    """Each is NAME.crt with NAME.key, readable by the PostgreSQL server."""

    def __init__(self, folder):
        self.folder = folder

    def openssl(self, arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=self.folder, check=True, capture_output=True)
        for path in self.folder.iterdir():
            path.chmod(0o644)

    def authority(self, name):
        self.openssl(f"req -x509 {NEW_KEY} -subj /CN={name} -keyout {name}.key -out {name}.crt")

    def issue(self, name, names, authority="ca", days=2):
        self.openssl(f"req {NEW_KEY} -subj /CN={name} -addext subjectAltName={names} -keyout {name}.key -out request")
        self.openssl(
            f"""x509 -req -in request -copy_extensions copy -days {days} -CA {authority}.crt -CAkey {authority}.key
                -out {name}.crt"""
        )

    def __getitem__(self, file):
        return str(self.folder / file)


def listens(host, port):
    with contextlib.suppress(OSError), socket.create_connection((host, port)):
        return True


@contextlib.contextmanager
def tls_port(certificates, target, name="server", more="", host="127.0.0.1", port=None, by_name=()):
    """`more` is lines for stunnel. A client that asks for a name in by_name gets that certificate instead."""

    def service(title, certificate, line):
        return f"""[{title}]
                   connect = {target[0]}:{target[1]}
                   cert = {certificates[certificate + ".crt"]}
                   key = {certificates[certificate + ".key"]}
                   TIMEOUTclose = 0
                   {line}
                   {more}
                """

    port = port or free_port()
    config = "foreground = quiet\nsyslog = no\npid =\n" + service("main", name, f"accept = {host}:{port}")
    config += "".join(service(asked, given, f"sni = main:{asked}") for asked, given in by_name)
    with subprocess.Popen(["stunnel4", "-fd", "0"], stdin=subprocess.PIPE, text=True) as process:
        try:
            with process.stdin:
                process.stdin.write(config)
            wait_until(lambda: listens(host, port) or process.poll() is not None)
            assert process.poll() is None
            yield port
        finally:
            process.kill()
