"""Runs every linter, on the whole tree unless told otherwise."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(sys.executable).parent
# A change to one of these can raise a finding in any file.
SETTINGS = re.compile(r"\.clang-(format|tidy)|pyproject\.toml|scripts/lint\.py|(.*/)?environment\.yml")
# clang cannot read the header that gcc precompiled.
PRECOMPILED_HEADER = re.compile(r"-include \S*cmake_pch\S*")
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def git_files(*arguments: str) -> set[str]:
    listing = subprocess.check_output(["git", arguments[0], "-z", *arguments[1:]], text=True)
    return {name for name in listing.split("\0") if Path(name).is_file()}


def changed_since(base: str, everything: set[str]) -> set[str]:
    changed = git_files("diff", "--name-only", base) | git_files("ls-files", "--others", "--exclude-standard")
    return everything if any(SETTINGS.fullmatch(name) for name in changed) else changed


def having(files: set[str], *endings: str) -> list[str]:
    return sorted(name for name in files if name.endswith(endings))


def with_includers(files: set[str], everything: set[str]) -> set[str]:
    includes = {name: set(INCLUDE.findall(Path(name).read_text())) for name in having(everything, ".h", ".cpp")}
    while more := {name for name, included in includes.items() if included & files} - files:
        files = files | more
    return files


def tidy_commands(sources: list[str], build: Path) -> list[list[str]]:
    compilations = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
    commands = []
    for source in sources:
        if str(ROOT / source) not in compilations:
            sys.exit(f"{source} is not part of the build in {build}; run `make build` first")
        compiler, *flags = shlex.split(PRECOMPILED_HEADER.sub("", compilations[str(ROOT / source)]["command"]))
        flags = [flag for flag in flags[: flags.index("-o")] if not flag.startswith(("-W", "-O"))]
        sysroot = subprocess.check_output([compiler, "-print-sysroot"], text=True).strip()
        toolchain = [f"--gcc-toolchain={Path(compiler).parent.parent}", f"--sysroot={sysroot}"]
        commands.append(["clang-tidy", "--quiet", source, "--", *toolchain, *flags, "-w"])
    return commands


def format_commands(files: set[str], *, rewrite: bool) -> list[list[str]]:
    clang_format = ["clang-format", *(["-i"] if rewrite else ["--dry-run", "--Werror"])]
    ruff_format = ["ruff", "format", *([] if rewrite else ["--diff"])]
    return [*on(clang_format, having(files, ".h", ".cpp")), *on(ruff_format, having(files, ".py"))]


def script_commands(files: set[str]) -> list[list[str]]:
    python = having(files, ".py")
    return [
        *on(["ruff", "check"], python),
        *on(["mypy"], [name for name in python if not Path(name).name.startswith("test_")]),
        *on(["shellcheck"], having(files, ".sh", ".bash", ".ci/run", "/postinst", "/prerm")),
    ]


def on(command: list[str], files: list[str]) -> list[list[str]]:
    return [command + files] if files else []


def passes(command: Sequence[str]) -> bool:
    done = subprocess.run([TOOLS / command[0], *command[1:]], capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{command[0]} failed:\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="only these, named from the project's root")
    parser.add_argument("--since", metavar="COMMIT", help="only what changed after it, and what includes that")
    parser.add_argument("--format", action="store_true", help="rewrite the files' layout, and check nothing")
    parser.add_argument("--build", type=Path, default=Path("build"), help="a configured build tree")
    options = parser.parse_args()
    os.chdir(ROOT)

    everything = git_files("ls-files", "--cached", "--others", "--exclude-standard")
    files = set(options.files) or everything
    if options.since:
        files = with_includers(changed_since(options.since, everything), everything)
    commands = format_commands(files, rewrite=options.format)
    if not options.format:
        commands += script_commands(files) + tidy_commands(having(files, ".cpp"), options.build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"{len(files)} files, {len(commands)} commands, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
