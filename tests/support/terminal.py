"""Runs the built binary on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import termios
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tests.support.paths import DRIFTD

PATIENCE = 60


class Terminal:
    def __init__(self, device: int, process: subprocess.Popen[bytes]) -> None:
        self.device, self.process = device, process
        self.output = b""
        self.seen = 0

    @property
    def screen(self) -> str:
        return self.output.decode().replace("\r\n", "\n")

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self.device)[3] & termios.ECHO)

    def read(self) -> bool:
        """False once the program has ended."""
        assert select.select([self.device], [], [], PATIENCE)[0], f"no output after:\n{self.screen}"
        try:
            self.output += os.read(self.device, 65536)
        except OSError:
            return False
        return True

    def answer(self, question: str, text: str = "", end: str = "\n") -> None:
        """Waits for a prompt that holds `question`, and types."""
        while not (question.encode() in self.output[self.seen :] and self.output.endswith(b": ")):
            assert self.read(), f"{question!r} was never asked:\n{self.screen}"
        self.seen = len(self.output)
        os.write(self.device, (text + end).encode())

    def finish(self) -> int:
        while self.read():
            pass
        return self.process.wait(PATIENCE)


@contextmanager
def terminal(folder: Path, *arguments: object, env: Mapping[str, str] | None = None) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [str(DRIFTD), *map(str, arguments)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})},
    )
    os.close(theirs)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
