"""A loopback proxy that can cut, stall or damage what either side sends, and a listener that never answers."""
import contextlib
import socket
import threading


class Listener(contextlib.AbstractContextManager):
    """Accepts connections and leaves them open."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.sockets = []
        self.accepted = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.sockets.append(client)
                self.accepted += 1
                self.serve(client)

    def serve(self, client):
        pass

    def drop_connections(self):
        while self.sockets:
            with self.sockets.pop() as sock:
                hang_up(sock)

    def __exit__(self, *_):
        hang_up(self.listener)
        self.listener.close()
        self.drop_connections()


def hang_up(sock):
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


class Proxy(Listener):
    def __init__(self, clickhouse):
        self.target = (clickhouse.host, clickhouse.port)
        self.fault = None  # ("cut" | "stall" | "flip", offset), for the connections that follow
        self.client_fault = None
        self.from_server = bytearray()  # on the latest connection
        self.from_client = bytearray()
        self.fatal_words = None  # a client that sends them is heard, and cut off without an answer
        self.fatalities = 0
        self.forgotten = {}
        self.is_frozen = False
        super().__init__()

    def forget_connections(self, farewell=b""):
        """As a server does that restarts behind a firewall: each ends only when its client next sends."""
        self.forgotten = dict.fromkeys(self.sockets, farewell)

    def freeze(self):
        self.is_frozen = True

    def serve(self, client):
        server = socket.create_connection(self.target)
        self.sockets.append(server)
        self.from_server, self.from_client = bytearray(), bytearray()
        up, down = (client, server, self.from_client, self.client_fault), (server, client, self.from_server, self.fault)
        for route in up, down:
            route[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pump, args=(*route, route is up), daemon=True).start()

    def pump(self, source, sink, seen, fault, is_up):
        with contextlib.suppress(OSError):
            while data := bytearray(source.recv(65536)):
                kind, offset = fault or (None, -1)
                at = offset - len(seen)
                seen += data
                if self.is_frozen:
                    return
                if source in self.forgotten:
                    source.sendall(self.forgotten[source])
                    break
                if is_up and self.fatal_words and self.fatal_words in data:
                    self.fatalities += 1
                    hang_up(source)
                if not 0 <= at < len(data):
                    sink.sendall(data)
                elif kind == "flip":
                    data[at] ^= 4
                    sink.sendall(data)
                else:
                    sink.sendall(data[:at])
                    if kind == "stall":
                        return
                    break
        hang_up(sink)
