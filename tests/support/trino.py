"""Scratch Trino servers on loopback, with the catalogs `memory` and `tpch`.

`python -m tests.support.trino COMMAND...` runs a command beside one, with its URL in DRIFTD_TEST_TRINO.
The server is the conda environment of tests/trino/environment.yml, at DRIFTD_TRINO_HOME or else .toolchain/trino.
"""

import hashlib
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.certificates import self_signed
from tests.support.paths import ROOT
from tests.support.waiting import free_port, wait_until

HOME = Path(os.environ.get("DRIFTD_TRINO_HOME", ROOT / ".toolchain" / "trino")).resolve()
SERVER = HOME / "opt" / "trino-server"

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

type Properties = Mapping[str, object]


@dataclass(frozen=True)
class Trino:
    """`url` takes any user. `tls_url` takes the user `reader` with `password`, and shows the certificate `ca_file`."""

    url: str
    tls_url: str
    ca_file: Path
    password: str

    def sql(self, statement: str, schema: str = "default") -> list[list[Any]]:
        """The rows of one statement, in that schema of the catalog `memory`."""
        headers = {"X-Trino-User": "tests", "X-Trino-Catalog": "memory", "X-Trino-Schema": schema}
        request = urllib.request.Request(f"{self.url}/v1/statement", statement.encode(), headers)
        rows: list[list[Any]] = []
        while True:
            with _DIRECT.open(request, timeout=120) as response:
                page = json.load(response)
            if "error" in page:
                raise RuntimeError(page["error"]["message"])
            rows += page.get("data", [])
            if "nextUri" not in page:
                return rows
            request = urllib.request.Request(page["nextUri"], headers=headers)

    def connection(self, schema: str = "default") -> dict[str, str]:
        """For driftd's configuration."""
        return {"driver": "trino", "url": self.url, "catalog": "memory", "schema": schema}


def _write(path: Path, properties: Properties) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


def _configure(folder: Path, catalogs: Mapping[str, Properties]) -> Trino:
    port, tls_port, password, salt = free_port(), free_port(), secrets.token_hex(12), secrets.token_bytes(16)
    cert, key = self_signed(folder)
    (folder / "keystore.pem").write_text(key.read_text() + cert.read_text())
    digest = hashlib.pbkdf2_hmac("sha1", password.encode(), salt, 1000, 64)
    (folder / "passwords").write_text(f"reader:1000:{salt.hex()}:{digest.hex()}\n")
    _write(
        folder / "etc/password-authenticator.properties",
        {"password-authenticator.name": "file", "file.password-file": "passwords"},
    )
    for name, properties in catalogs.items():
        _write(folder / f"etc/catalog/{name}.properties", properties)
    (folder / "plugin").mkdir()
    # Loading every plugin would take a minute.
    for plugin in {"password-authenticators", *(str(each["connector.name"]) for each in catalogs.values())}:
        (folder / "plugin" / plugin).symlink_to(SERVER / "plugin" / plugin)
    _write(
        folder / "etc/config.properties",
        {
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "discovery.uri": f"http://127.0.0.1:{port}",
            "http-server.http.port": port,
            "http-server.https.enabled": "true",
            "http-server.https.port": tls_port,
            "http-server.https.keystore.path": "keystore.pem",
            "http-server.authentication.type": "PASSWORD",
            "http-server.authentication.allow-insecure-over-http": "true",
            "http-server.log.enabled": "false",
            "internal-communication.shared-secret": secrets.token_hex(32),
            "query.min-expire-age": "30s",
        },
    )
    return Trino(f"http://127.0.0.1:{port}", f"https://127.0.0.1:{tls_port}", cert, password)


@contextmanager
def scratch_trino(
    heap_mb: int = 2048, catalogs: Mapping[str, Properties] | None = None, *, brief: bool = False
) -> Iterator[Trino]:
    """A new running server, removed at the end of the block. `memory` holds tables of up to half the heap.

    A `brief` one leaves out Java's optimising compiler, which suits small queries and spoils a benchmark.
    """
    if not SERVER.is_dir():
        raise RuntimeError(f"{SERVER} is missing: run `make test-trino`, or set DRIFTD_TRINO_HOME")
    memory = {"connector.name": "memory", "memory.max-data-per-node": f"{heap_mb // 2}MB"}
    with tempfile.TemporaryDirectory(prefix="driftd-trino-") as name:
        folder = Path(name)
        server = _configure(folder, {"memory": memory, "tpch": {"connector.name": "tpch"}, **(catalogs or {})})
        options = [f"-Xmx{heap_mb}M", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
        if brief:
            options += ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M", "-XX:+UseParallelGC"]
        command = [str(HOME / "bin/java"), *options, "-cp", f"{SERVER}/lib/*", "io.trino.server.TrinoServer"]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

        def ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"Trino did not start: {(folder / 'log').read_text()[-3000:]}")
            try:
                return server.sql("SELECT count(*) FROM tpch.tiny.region") == [[5]]
            except (OSError, RuntimeError):
                return False

        try:
            wait_until(ready, "Trino to start", 300)
            yield server
        finally:
            process.kill()
            process.wait()


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scratch_trino(brief=True) as server:
        return subprocess.call(command, env={**os.environ, "DRIFTD_TEST_TRINO": server.url})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
