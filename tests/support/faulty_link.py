"""A loopback relay to a test's own server that can fail as a network does."""

import re
import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class FaultyLink(socketserver.ThreadingTCPServer):
    request_queue_size = 64

    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self.upstream = ("127.0.0.1", server_port)
        self.silent = False  # Accepts connections and holds them open, but passes nothing.
        self.cut_after: int | None = None  # Closes a connection this many bytes into one answer.
        self.cuts = 0
        self.relayed: list[int] = []  # The size of each piece, in either direction.
        self.slow_marker: bytes | None = None  # Holds each request that contains it for a second.
        self.hold_at: bytes | None = None  # Holds a request that matches this pattern for as long as it is set.
        self.holding = threading.Event()
        self.closing = threading.Event()

    def finish_request(self, request: object, _address: object) -> None:
        assert isinstance(request, socket.socket)
        with suppress(ConnectionError), socket.create_connection(self.upstream) as server:
            self._relay(request, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        answered = 0
        while not self.closing.is_set():
            ready = select.select([client, server], [], [], 0.05)[0]
            if self.silent:
                self.closing.wait(0.05)
                continue
            for sender in ready:
                if not (data := sender.recv(8192)):
                    return
                answered = answered + len(data) if sender is server else 0
                if self.cut_after is not None and answered > self.cut_after:
                    self.cuts += 1
                    return
                if sender is client and self.slow_marker and self.slow_marker in data:
                    self.closing.wait(1)
                while (
                    sender is client
                    and (held := self.hold_at)
                    and re.search(held, data)
                    and not self.closing.wait(0.05)
                ):
                    self.holding.set()
                self.relayed.append(len(data))
                (client if sender is server else server).sendall(data)


@contextmanager
def faulty_link(server_port: int) -> Iterator[FaultyLink]:
    with FaultyLink(server_port) as link:
        thread = threading.Thread(target=link.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield link
        finally:
            link.closing.set()
            link.shutdown()
            thread.join()
