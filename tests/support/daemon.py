"""Runs the built binary: `run` to its end, and `serve` on a free port."""

import json
import os
import re
import signal
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tests.support.paths import DRIFTD
from tests.support.waiting import wait_until

type Config = Mapping[str, Any]

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_config(folder: Path, config: Config) -> Path:
    """As JSON, which is YAML too."""
    path = folder / "driftd.yaml"
    path.write_text(json.dumps(config, indent=1))
    return path


def driftd(*arguments: object, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    command = [str(DRIFTD), *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False, env={**os.environ, **(env or {})}
    )


def run_json(folder: Path, config: Config, *arguments: object) -> tuple[int, list[dict[str, Any]]]:
    """The exit code and the results of `driftd run`."""
    done = driftd("run", "-c", write_config(folder, config), "--format", "json", *arguments)
    assert done.stdout, done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


class Daemon:
    """`driftd serve`, with its configuration, log and default history in `folder`."""

    def __init__(self, folder: Path, config: Config, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self.env = {**os.environ, "STATE_DIRECTORY": str(folder), **(env or {})}
        self.log_file = folder / "driftd.log"
        self.config_file = self.configure(config)
        self.url = ""
        self.process: subprocess.Popen[bytes]

    def configure(self, config: Config) -> Path:
        """Listens on any free port unless `server.listen` says otherwise."""
        return write_config(self.folder, {**config, "server": {"listen": "127.0.0.1:0", **config.get("server", {})}})

    def start(self, arguments: Sequence[str] = ()) -> None:
        """Returns once it listens. Each start has a new log, and may have a new port."""
        command = [str(DRIFTD), *(arguments or ["serve", "-c", str(self.config_file)])]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.env, cwd=self.folder)
        self.url = self.wait_for_log(r"listening on (https?://[^\s\"]+)")[1]

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait(timeout=60)

    def reload(self, config: Config | None = None) -> bool:
        """Sends SIGHUP, and returns whether the file was taken."""
        if config is not None:
            self.configure(config)
        seen = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        return self.wait_for_log("configuration reloaded|reload failed", seen)[0] == "configuration reloaded"

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    def wait_for_log(self, pattern: str, offset: int = 0) -> re.Match[str]:
        def search() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log[offset:])
            assert found or not ended, f"driftd exited with {self.process.returncode}:\n{self.log}"
            return found

        found = wait_until(search, f"the log line {pattern!r}")
        assert found
        return found

    def request(self, path: str, method: str = "GET", headers: Mapping[str, str] | None = None) -> tuple[int, str]:
        request = urllib.request.Request(self.url + path, headers=dict(headers or {}), method=method)
        try:
            response = _DIRECT.open(request, timeout=30)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read().decode()

    def get(self, path: str) -> Any:
        status, body = self.request(path)
        assert status == 200, f"{path}: {status} {body}"
        return json.loads(body)

    def post(self, name: str, action: str) -> None:
        """`action` is `run`, `pause?for=1h` or `resume`."""
        status, body = self.request(f"{_route(name)}/{action}", "POST")
        assert status < 300, f"{action}: {status} {body}"

    def status(self, name: str) -> dict[str, Any]:
        return dict(self.get(_route(name)))

    def runs(self, name: str) -> list[dict[str, Any]]:
        return list(self.get(f"{_route(name)}/runs"))

    def wait_for_state(self, name: str, state: str, timeout: float = 60) -> dict[str, Any]:
        try:
            found = wait_until(lambda: now if (now := self.status(name))["state"] == state else None, state, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{name} is not {state}: {self.status(name)}\n{self.log[-3000:]}") from error
        assert found
        return found

    def samples(self, name: str, **labels: str) -> list[float]:
        """The value of each series of the metric that has these labels."""
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.request("/metrics")[1], re.MULTILINE)
        return [float(value) for found, value in lines if all(pair in found for pair in wanted)]

    def metric(self, name: str, **labels: str) -> float:
        """The sum of `samples`."""
        return sum(self.samples(name, **labels))

    def wait_for_runs(self, name: str, count: int = 1) -> None:
        """Waits for that many more runs to finish."""
        goal = self.metric("driftd_runs_total", comparison=name) + count
        wait_until(lambda: self.metric("driftd_runs_total", comparison=name) >= goal, f"runs of {name}")


def _route(name: str) -> str:
    return f"/api/v1/comparisons/{quote(name, safe='')}"


@contextmanager
def serving(
    folder: Path, config: Config, env: Mapping[str, str] | None = None, arguments: Sequence[str] = ()
) -> Iterator[Daemon]:
    """A started daemon. One that still runs at the end of the block must exit 0 on SIGTERM."""
    daemon = Daemon(folder, config, env)
    try:
        daemon.start(arguments)
        yield daemon
        if daemon.process.returncode is None:
            assert daemon.stop() == 0, daemon.log
    finally:
        daemon.process.kill()
        daemon.process.wait()
