"""Headless Chromium, driven through chromedriver's HTTP protocol."""

import base64
import json
import os
import shutil
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.waiting import free_port, wait_until

TAB, ENTER = "\ue004", "\ue007"

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def _call(url: str, body: object = None, method: str = "POST") -> Any:
    data = None if body is None else json.dumps(body).encode()
    try:
        with _DIRECT.open(urllib.request.Request(url, data, method=method), timeout=120) as answer:
            return json.load(answer)["value"]
    except urllib.error.HTTPError as refusal:
        raise AssertionError(f"{url}: {json.load(refusal)['value']['message']}") from None


class Browser:
    def __init__(self, session: str) -> None:
        self.session = session

    def visit(self, url: str, width: int = 1280, scheme: str = "light") -> None:
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **screen)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        _call(f"{self.session}/url", {"url": url})

    def devtools(self, command: str, **parameters: object) -> Any:
        return _call(f"{self.session}/goog/cdp/execute", {"cmd": command, "params": parameters})

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return _call(f"{self.session}/execute/sync", {"script": f"return {expression}", "args": arguments})

    def texts(self, selector: str) -> list[str]:
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
        return list(self.evaluate(f"{shown}.map((each) => each.textContent.trim())", selector))

    def wait_for(self, selector: str, text: str = "") -> None:
        wait_until(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def press(self, keys: str) -> None:
        strokes = [{"type": stroke, "value": key} for key in keys for stroke in ("keyDown", "keyUp")]
        _call(f"{self.session}/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]})

    def tab_to(self, text: str) -> None:
        for _ in range(40):
            self.press(TAB)
            if self.texts(":focus") == [text]:
                return
        raise AssertionError(f"Tab does not reach {text!r}")

    def complaints(self) -> list[str]:
        """Script errors, failed requests and breaches of the content security policy since the last call."""
        return [entry["message"] for entry in _call(f"{self.session}/se/log", {"type": "browser"})]

    def pdf(self) -> bytes:
        return base64.b64decode(self.devtools("Page.printToPDF")["data"])


def _program(name: str) -> str:
    found = shutil.which(name)
    assert found, f"{name} is not on PATH: install Debian's chromium and chromium-driver"
    return found


def _answers(url: str) -> bool:
    try:
        return bool(_call(f"{url}/status", method="GET")["ready"])
    except OSError:
        return False


@contextmanager
def headless_browser(folder: Path) -> Iterator[Browser]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    flags = [*_FLAGS, f"--user-data-dir={folder / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    wanted = {"goog:chromeOptions": {"binary": _program("chromium"), "args": flags}}
    with subprocess.Popen([_program("chromedriver"), f"--port={port}", "--silent"]) as driver:
        try:
            wait_until(lambda: _answers(url), "chromedriver")
            session = f"{url}/session/{_call(f'{url}/session', {'capabilities': {'alwaysMatch': wanted}})['sessionId']}"
            try:
                yield Browser(session)
            finally:
                _call(session, method="DELETE")
        finally:
            driver.terminate()
