"""A scratch Prometheus on loopback, with the project's configuration and alert rules."""

import http.client
import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

from tests.support.paths import ROOT
from tests.support.waiting import free_port, wait_until

SETTINGS = ROOT / "deploy" / "prometheus"


@dataclass(frozen=True)
class Prometheus:
    port: int

    def get(self, path: str) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def is_ready(self) -> bool:
        try:
            return self.get("/-/ready")[0] == 200
        except ConnectionError:
            return False

    def query(self, expression: str) -> list[dict[str, Any]]:
        status, body = self.get("/api/v1/query?" + urlencode({"query": expression}))
        assert status == 200, f"{expression}: {body!r}"
        return list(json.loads(body)["data"]["result"])

    def wait_for(self, expression: str) -> list[dict[str, Any]]:
        return wait_until(lambda: self.query(expression), expression)


@contextmanager
def scraping(target: str, folder: Path) -> Iterator[Prometheus]:
    """Only the target and the intervals differ from the shipped files."""
    config = yaml.safe_load((SETTINGS / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [target]
    shutil.copytree(SETTINGS, folder)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    server = Prometheus(free_port())
    with subprocess.Popen(["prometheus", f"--web.listen-address=127.0.0.1:{server.port}"], cwd=folder) as process:
        try:
            wait_until(server.is_ready, "Prometheus to start")
            yield server
        finally:
            process.kill()
