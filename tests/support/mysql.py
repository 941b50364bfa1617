"""Scratch MySQL and MariaDB servers on loopback.

`python -m tests.support.mysql [--mariadb] COMMAND...` runs a command beside one, with an administrator's URL in
DRIFTD_TEST_MYSQL, or in DRIFTD_TEST_MARIADB.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from tests.support.tools import run_tool
from tests.support.waiting import free_port, wait_until

PASSWORD = secrets.token_hex(12)
AS_ROOT = ["--user=root"] if os.geteuid() == 0 else []
SMALL = ["--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0"]
OPTIONS = {
    "mysql": ["--innodb-redo-log-capacity=32M", "--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency"],
    "mariadb": ["--innodb-log-file-size=32M", "--character-set-server=utf8mb4", "--binlog-format=ROW"],
}
PROGRAMS = {"mysql": "mysqld", "mariadb": "mariadbd"}


@dataclass(frozen=True)
class Schema:
    server: "Mysql"
    name: str

    def connect(self) -> Any:
        return pymysql.connect(
            unix_socket=str(self.server.socket),
            user="root",
            database=self.name,
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def sql(self, statements: str) -> list[tuple[Any, ...]]:
        """Returns the rows of the last statement."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statements)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def value(self, query: str) -> Any:
        return self.sql(query)[0][0]

    def connection(self, **keys: object) -> dict[str, object]:
        """For a configuration. None removes a key."""
        place = {"driver": "mysql", "host": "127.0.0.1", "port": self.server.port, "database": self.name}
        merged = {**place, "user": "admin", "password": PASSWORD, **keys}
        return {key: value for key, value in merged.items() if value is not None}


class Mysql:
    """A server from `scratch_server`. Only the user `admin` signs in over TCP."""

    def __init__(self, make: str, folder: Path) -> None:
        self.make = make
        self.data = folder / "data"
        self.socket = folder / "socket"
        self.log = folder / "server.log"
        self.port = free_port()
        self.admin = Schema(self, "mysql")
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"mysql://admin:{PASSWORD}@127.0.0.1:{self.port}"

    def create_schema(self) -> Schema:
        name = f"test_{secrets.token_hex(6)}"
        self.admin.sql(f"CREATE DATABASE {name}")
        return Schema(self, name)

    def start(self, options: Sequence[str]) -> None:
        place = [f"--datadir={self.data}", f"--socket={self.socket}", f"--port={self.port}", "--bind-address=127.0.0.1"]
        replication = [f"--server-id={self.port}", "--log-bin=binlog", "--relay-log=relay", "--skip-name-resolve"]
        command = [PROGRAMS[self.make], "--no-defaults", *AS_ROOT, *SMALL, *OPTIONS[self.make], *place, *replication]
        with self.log.open("a") as log:
            self.process = subprocess.Popen([*command, *options], stdout=log, stderr=log)
        wait_until(self._answers, "the server to start", timeout=120)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def follow(self, source: "Mysql") -> None:
        """Replicates all that the source has logged."""
        word, position = ("SOURCE", "AUTO_POSITION = 1") if self.make == "mysql" else ("MASTER", "USE_GTID = slave_pos")
        terms = ["HOST = '127.0.0.1'", f"PORT = {source.port}", "USER = 'admin'", f"PASSWORD = '{PASSWORD}'", position]
        change = "CHANGE REPLICATION SOURCE TO SOURCE_SSL = 1," if self.make == "mysql" else "CHANGE MASTER TO"
        self.admin.sql(f"{change} {', '.join(f'{word}_{term}' for term in terms)}; START REPLICA")

    def catch_up(self, source: "Mysql") -> None:
        mysql = self.make == "mysql"
        position = source.admin.value("SELECT @@global.gtid_executed" if mysql else "SELECT @@gtid_binlog_pos")
        wait = "WAIT_FOR_EXECUTED_GTID_SET" if mysql else "MASTER_GTID_WAIT"
        assert self.admin.value(f"SELECT {wait}('{position}', 60)") == 0, self.log.read_text()[-2000:]

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.admin.sql("STOP REPLICA SQL_THREAD")
        try:
            yield
        finally:
            self.admin.sql("START REPLICA SQL_THREAD")

    def _answers(self) -> bool:
        assert self.process
        assert self.process.poll() is None, self.log.read_text()[-2000:]
        try:
            return self.socket.exists() and bool(self.admin.sql("SELECT 1"))
        except pymysql.OperationalError:
            return False


@cache
def _template(make: str) -> tempfile.TemporaryDirectory[str]:
    """A data folder to copy, since making one takes seconds."""
    folder = tempfile.TemporaryDirectory(prefix="driftd-my-")
    options = ["--no-defaults", *AS_ROOT, f"--datadir={folder.name}", OPTIONS[make][0]]
    if make == "mysql":
        run_tool("mysqld", *options, "--initialize-insecure", "--skip-log-bin")
        (Path(folder.name) / "auto.cnf").unlink()  # Each copy makes its own UUID.
    else:
        run_tool("mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db")
    return folder


@contextmanager
def scratch_server(make: str = "mysql", options: Sequence[str] = ()) -> Iterator[Mysql]:
    """A new running server, removed with its data at the end of the block. `make` is `mysql` or `mariadb`."""
    with ExitStack() as cleanup:
        server = Mysql(make, Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="driftd-my-"))))
        shutil.copytree(_template(make).name, server.data)
        cleanup.callback(server.stop)
        server.start(options)
        server.admin.sql(f"""SET sql_log_bin = 0; DROP USER IF EXISTS root@'127.0.0.1';
            CREATE USER admin IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON *.* TO admin""")
        yield server


def main(command: list[str]) -> int:
    make = command.pop(0).removeprefix("--") if command[:1] == ["--mariadb"] else "mysql"
    if not command:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scratch_server(make) as server:
        if make == "mysql" and server.admin.value("SELECT @@version").startswith("9."):
            server.admin.sql("INSTALL COMPONENT 'file://component_classic_hashing'")  # So that MD5 is tried too.
        return subprocess.call(command, env={**os.environ, f"DRIFTD_TEST_{make.upper()}": server.url})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
