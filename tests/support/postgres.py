"""Scratch PostgreSQL servers on loopback.

`python -m tests.support.postgres COMMAND...` runs a command beside one, with a superuser's DSN in DRIFTD_TEST_PG.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from tests.support.waiting import free_port

NOBODY = 65534
# PostgreSQL refuses to run as root. Another user needs one capability to reach a toolchain under root's home.
LEAVE_ROOT = [
    "setpriv",
    f"--reuid={NOBODY}",
    f"--regid={NOBODY}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
]
DEFAULT_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "wal_level": "logical",
    "timezone": "UTC",
}

type Settings = Mapping[str, object]


def unprivileged(command: Sequence[object]) -> list[str]:
    """The command line for a server that will not run as root."""
    return [*(LEAVE_ROOT if os.geteuid() == 0 else []), *map(str, command)]


def hand_over(path: Path) -> None:
    """Gives a file or folder to the user of `unprivileged` commands."""
    if os.geteuid() == 0:
        os.chown(path, NOBODY, NOBODY)


@dataclass(frozen=True)
class Database:
    server: "Postgres"
    name: str

    @property
    def dsn(self) -> str:
        """In keyword form, for the superuser. A keyword that is appended overrides its earlier value."""
        return (
            f"host=127.0.0.1 port={self.server.port} user=postgres password={self.server.password} dbname={self.name}"
        )

    @property
    def url(self) -> str:
        return f"postgresql://postgres:{self.server.password}@127.0.0.1:{self.server.port}/{self.name}"

    def connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(self.dsn, autocommit=True)

    def sql(self, statements: str, parameters: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Returns the rows of the first statement, if it has any."""
        with self.connect() as connection:
            cursor = connection.execute(statements.encode(), parameters)
            return cursor.fetchall() if cursor.description else []

    def value(self, query: str, parameters: Sequence[object] | None = None) -> Any:
        return self.sql(query, parameters)[0][0]


class Postgres:
    """A server from `scratch_server` or `standby`. Every role signs in with a password."""

    def __init__(self, folder: Path, password: str) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.port = free_port()
        self.password = password
        self.admin = self.database("postgres")

    def database(self, name: str) -> Database:
        return Database(self, name)

    def create_database(self, options: str = "") -> Database:
        name = f"test_{secrets.token_hex(6)}"
        self.admin.sql(f"CREATE DATABASE {name} {options}")
        return self.database(name)

    def configure(self, settings: Settings) -> None:
        """Takes effect at the next start."""
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    @property
    def running(self) -> bool:
        return (self.data / "postmaster.pid").exists()

    def start(self) -> None:
        self.run_tool("pg_ctl", "start", "--wait", "--timeout=120", "--log", self.log)

    def stop(self, mode: str = "fast") -> None:
        """The mode `immediate` is a crash."""
        if self.running:
            self.run_tool("pg_ctl", "stop", "--wait", "--timeout=120", "--mode", mode)

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()

    @contextmanager
    def standby(self, settings: Settings | None = None) -> Iterator["Postgres"]:
        """A physical standby that streams from this server."""
        with _unstarted(self.password) as copy:
            copy.run_tool(
                "pg_basebackup", "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "-d", self.admin.dsn
            )
            copy.configure({"port": copy.port, **(settings or {})})
            copy.start()
            yield copy

    def run_tool(self, tool: str, *arguments: object) -> None:
        command = unprivileged([tool, "--pgdata", self.data, *arguments])
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            log = self.log.read_text()[-2000:] if self.log.exists() else ""
            raise RuntimeError(f"{tool} failed: {done.stderr}{log}")


@contextmanager
def _unstarted(password: str) -> Iterator[Postgres]:
    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="driftd-pg-"))
        cleanup.callback(shutil.rmtree, folder)
        hand_over(folder)
        server = Postgres(folder, password)
        cleanup.callback(server.stop, "immediate")
        yield server


@contextmanager
def scratch_server(settings: Settings | None = None) -> Iterator[Postgres]:
    """A new running server, removed with its data at the end of the block."""
    with _unstarted(secrets.token_hex(12)) as server:
        password_file = server.folder / "password"
        password_file.write_text(server.password)
        server.run_tool(
            "initdb",
            "--username=postgres",
            "--auth=scram-sha-256",
            f"--pwfile={password_file}",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        )
        server.configure({**DEFAULT_SETTINGS, "port": server.port, **(settings or {})})
        server.start()
        yield server


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scratch_server() as server:
        return subprocess.call(command, env={**os.environ, "DRIFTD_TEST_PG": server.admin.dsn})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
