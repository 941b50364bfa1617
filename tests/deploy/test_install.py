"""What `make package` and `make install` lay out."""

import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.certificates import self_signed
from tests.support.daemon import write_config
from tests.support.mysql import scratch_server
from tests.support.paths import DRIFTD, ROOT
from tests.support.storage import web_server
from tests.support.tools import run_tool

UNITS = ["driftd.service", "driftd-run.service", "driftd-run.timer"]
TOOLS = ROOT / ".toolchain/build/bin"
ANY_LAYOUT = pytest.mark.parametrize(
    "prefix", ["installed", "unpacked", pytest.param("debian", marks=pytest.mark.debian)], indirect=True
)


def pack(folder, generator):
    run_tool(TOOLS / "cpack", "--config", DRIFTD.parent / "CPackConfig.cmake", "-G", generator, "-B", folder)
    return next(folder.glob("driftd*"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run_tool(TOOLS / "cmake", "--install", DRIFTD.parent, "--prefix", folder / "before the move")
    return (folder / "before the move").rename(folder / "prefix")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return pack(tmp_path_factory.mktemp("archive"), "TGZ")


@pytest.fixture(scope="module")
def unpacked(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    run_tool("tar", "-xzf", archive, "-C", folder)
    return folder


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    package = pack(folder, "DEB")
    assert "ca-certificates" in run_tool("dpkg-deb", "--field", package, "Depends")[0]
    run_tool("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


@pytest.fixture
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def mysql():
    with scratch_server() as server:
        yield server


def run_bare(prefix, *arguments, **env):
    """With no other variables."""
    command = [prefix / "bin/driftd", *arguments]
    return subprocess.run(command, env=env, cwd="/", capture_output=True, text=True, timeout=120, check=False)


def one_missing_row(folder):
    (folder / "a.csv").write_text("id,v\n1,a\n2,b\n")
    (folder / "b.csv").write_text("id,v\n1,a\n")
    return {
        "connections": {side: {"driver": "files", "path": str(folder)} for side in ("source", "target")},
        "defaults": {"source_table": "a.csv", "target_table": "b.csv", "primary_key": "id", "recheck": {"rounds": 0}},
        "comparisons": [{"name": "a b"}, {"name": "$(other)"}],
    }


@ANY_LAYOUT
def test_nothing_names_the_checkout_or_the_toolchain(prefix):
    homes = {bytes(ROOT) + b"/", bytes((ROOT / ".toolchain").resolve())}
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert len(files) > 50
    assert [path for path in files if any(map(path.read_bytes().__contains__, homes))] == []


@ANY_LAYOUT
def test_the_demo_and_a_check_run_in_an_empty_environment(prefix, database, mysql, tmp_path):
    assert run_bare(prefix, "demo").returncode == 0
    database.sql("CREATE TABLE t (id int PRIMARY KEY, at timestamptz)")
    database.sql("INSERT INTO t VALUES (1, '2024-07-01 10:00+00'), (2, NULL)")
    schema = mysql.create_schema()
    schema.sql("CREATE TABLE t (id int PRIMARY KEY, at datetime); INSERT INTO t VALUES (1, '2024-07-01 12:00')")
    config = {
        "connections": {
            "source": {"driver": "postgres", "dsn": database.dsn},
            "target": {**schema.connection(), "timezone": "Europe/Berlin"},
        },
        "comparisons": [{"name": "t", "source_table": "t", "target_table": "t", "recheck": {"rounds": 0}}],
    }
    arguments = ["run", "-c", write_config(tmp_path, config), "--format", "json"]
    assert [each["key"] for each in json.loads(run_bare(prefix, *arguments).stdout)["drift_keys"]] == [[2]]

    loaded = re.findall(r"calling init: (/.*)", run_bare(prefix, *arguments, LD_DEBUG="files").stderr)
    homes = [prefix, "/lib", "/lib64", "/usr/lib", "/usr/lib64"]
    assert [path for path in loaded if not any(map(Path(path).resolve().is_relative_to, homes))] == []
    assert "caching_sha2_password.so" in {Path(path).name for path in loaded}


def test_remote_files_are_read_with_the_bundled_extension_and_verified(installed, tmp_path):
    config = one_missing_row(tmp_path)
    cert, key = self_signed(tmp_path)
    with web_server(tmp_path, cert, key) as server:
        config["connections"]["target"]["path"] = server.url
        arguments = ["run", "-c", write_config(tmp_path, config)]
        assert run_bare(installed, *arguments).returncode == 2
        assert run_bare(installed, *arguments, SSL_CERT_FILE=str(cert)).returncode == 1
    assert b"/etc/ssl/certs\0" in (installed / "lib/driftd/libcrypto.so.3").read_bytes()


def test_the_notices_cover_the_bundled_libraries(installed):
    docs = installed / "share/doc/driftd"
    licences = dict(re.findall(r"^(\S+) \d\S*: (.+)$", (docs / "copyright").read_text(), re.MULTILINE))
    assert {"cli11", "duckdb-extension-httpfs", "libduckdb", "libpq", "mariadb-connector-c", "openssl"} < set(licences)
    # SQLite is in the public domain.
    assert [name for name in licences if not (docs / "licenses" / name).is_dir()] == ["libsqlite"]


def test_the_man_page_and_the_completions_know_the_commands(installed):
    page = gzip.decompress((installed / "share/man/man1/driftd.1.gz").read_bytes()).decode()
    assert {"run", "serve", "diff", "repair"} < set(re.findall(r"^\.SS (\w+)$", page, re.MULTILINE))
    assert r"\-\-metrics\-file" in page

    def complete(*words):
        script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _driftd "$1" "${@: -1}" "${@: -2:1}"'
        completions = installed / "share/bash-completion/completions/driftd"
        command = ["bash", "-c", script + '; echo "${COMPREPLY[*]}"', completions, installed / "bin/driftd", *words]
        return run_tool(*command)[0].split()

    assert complete("ser") == ["serve"]
    assert complete("run", "--con") == ["--config"]
    assert complete("run", "--format", "m") == ["markdown"]


def test_the_example_builds_on_the_installed_library(installed, tmp_path):
    if DRIFTD.parent.name != "build":
        pytest.skip("a library built with a sanitizer needs a program built with it")
    compiler = shutil.which("g++") or TOOLS / "x86_64-conda-linux-gnu-g++"
    options = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run_tool(TOOLS / "cmake", "-S", installed / "share/doc/driftd/deploy/library", "-B", tmp_path, *options)
    run_tool(TOOLS / "cmake", "--build", tmp_path)
    command = [tmp_path / "count_drift", write_config(tmp_path, one_missing_row(tmp_path))]
    done = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "a b drift 1\n$(other) drift 1\n"), done.stderr


@pytest.mark.parametrize(("only", "code", "shown"), [("a b\n", 1, "a b"), ("absent", 3, "no verdict")])
def test_the_action_writes_the_summary(archive, tmp_path, only, code, shown):
    summary, output = tmp_path / "summary", tmp_path / "output"
    env = {
        **os.environ,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(output),
        "PACKAGE": str(archive),
        "CONFIG": str(write_config(tmp_path, one_missing_row(tmp_path))),
        "ONLY": only,
    }
    run_tool(ROOT / "deploy/action/install.sh", env=env)
    assert subprocess.run([ROOT / "deploy/action/check.sh"], env=env, check=False).returncode == code
    assert shown in summary.read_text()
    assert "$" not in summary.read_text()
    assert f"exit-code={code}\n" in output.read_text()


@pytest.fixture(scope="module")
def units(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    for unit in UNITS:
        text = (installed / "lib/systemd/system" / unit).read_text()
        (folder / unit).write_text(text.replace("ExecStart=", f"ExecStart={installed}/bin/"))
    return folder


@pytest.mark.debian
@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_the_unit(units, unit):
    assert "driftd" not in "".join(run_tool("systemd-analyze", "verify", units / unit))


@pytest.mark.debian
@pytest.mark.parametrize("unit", UNITS[:2])
def test_the_service_is_confined(units, unit):
    report, _ = run_tool("systemd-analyze", "security", "--offline=yes", units / unit)
    assert float(re.search(r"Overall exposure level.*: ([\d.]+)", report)[1]) < 2
