"""Scratch servers of files on loopback: SeaweedFS for S3, and a web server."""

import http.server
import json
import re
import secrets
import ssl
import subprocess
import tempfile
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from tests.support.waiting import free_port, wait_until

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class S3:
    port: int
    filer_port: int
    key_id: str
    secret: str

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def put(self, name: str, content: bytes) -> None:
        """`name` starts with the bucket, which need not exist."""
        url = f"http://127.0.0.1:{self.filer_port}/buckets/{quote(name)}"
        _DIRECT.open(urllib.request.Request(url, content, method="PUT"), timeout=30).close()

    def is_ready(self) -> bool:
        try:
            self.put("ready/probe", b"x")
            _DIRECT.open(f"{self.endpoint}/healthz", timeout=30).close()
        except (urllib.error.URLError, ConnectionError):
            return False
        return True


@contextmanager
def s3_server() -> Iterator[S3]:
    """Its one user may only read and list."""
    ports: set[int] = set()
    while len(ports) < 8:
        ports.add(free_port())
    flags = {
        f"{part}.port{kind}": ports.pop() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    s3 = S3(flags["s3.port"], flags["filer.port"], "KEY" + secrets.token_hex(8), secrets.token_hex(20))
    user = {"name": "reader", "credentials": [{"accessKey": s3.key_id, "secretKey": s3.secret}]}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [{**user, "actions": ["Read", "List"]}]}))
        command = (
            f"weed server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir={folder} -master.telemetry=false -master.peers=none "
            f"-master.volumeSizeLimitMB=64 -volume.max=100 -volume.minFreeSpace=0 -filer.localSocket={folder}/f "
            f"-s3 -s3.config={folder}/s3.json -s3.port.iceberg=0 -s3.localSocket={folder}/s"
        )
        arguments = [*command.split(), *(f"-{flag}={port}" for flag, port in flags.items())]
        with subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log) as process:
            try:
                wait_until(lambda: process.poll() is not None or s3.is_ready(), "SeaweedFS", 120)
                assert process.poll() is None, Path(folder, "log").read_text()
                yield s3
            finally:
                process.kill()


class WebServer(http.server.ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.token: str | None = None  # The bearer token that it demands.
        self.plain = False  # Sends neither ranges nor dates, as a script behind a web server does.
        self.cut_after: int | None = None  # Ends each body early.

    def handle_error(self, _request: object, _address: object) -> None:
        """Clients hang up in some tests."""


class _Handler(http.server.BaseHTTPRequestHandler):
    server: WebServer

    def do_HEAD(self) -> None:
        self._start()

    def do_GET(self) -> None:
        self.wfile.write(self._start()[: self.server.cut_after])

    def log_message(self, *_arguments: object) -> None:
        pass

    def _start(self) -> bytes:
        file = self.server.folder / unquote(self.path).lstrip("/")
        offered = self.headers.get("Authorization", "")
        if self.server.token and offered != f"Bearer {self.server.token}":
            self.send_error(401, f"refused {offered}")
            return b""
        if not file.is_file():
            self.send_error(404)
            return b""
        whole = body = file.read_bytes()
        wanted = None if self.server.plain else re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(206 if wanted else 200)
        if wanted:
            body = whole[int(wanted[1]) : int(wanted[2]) + 1]
            self.send_header("Content-Range", f"bytes {wanted[1]}-{int(wanted[1]) + len(body) - 1}/{len(whole)}")
        if not self.server.plain:
            self.send_header("Last-Modified", self.date_time_string(file.stat().st_mtime))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body


@contextmanager
def web_server(folder: Path, cert: Path, key: Path) -> Iterator[WebServer]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    with WebServer(folder) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
