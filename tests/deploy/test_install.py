"""The installed binary and its systemd units."""

import re
from pathlib import Path

import pytest

from tests.support.daemon import write_config
from tests.support.mysql import scratch_server
from tests.support.paths import DRIFTD
from tests.support.tools import run_tool

UNITS = ["driftd.service", "driftd-run.service", "driftd-run.timer"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    cmake = re.search(r"^CMAKE_COMMAND:INTERNAL=(.*)", (DRIFTD.parent / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    run_tool(cmake, "--install", DRIFTD.parent, "--prefix", folder)
    for unit in UNITS:
        path = folder / "lib/systemd/system" / unit
        path.write_text(path.read_text().replace("/usr/local", str(folder)))
    return folder


def test_the_installed_binary_needs_nothing_from_the_toolchain(prefix):
    listing, _ = run_tool("ldd", prefix / "bin/driftd")
    libraries = [Path(name).resolve() for name in re.findall(r"(/.+) \(0x\w+\)$", listing, re.MULTILINE)]
    homes = [prefix, "/lib", "/lib64", "/usr/lib", "/usr/lib64"]
    assert libraries
    assert [library for library in libraries if not any(map(library.is_relative_to, homes))] == []
    assert run_tool(prefix / "bin/driftd", "--version")[0].startswith("driftd ")


def test_the_installed_binary_signs_in_to_mysql_with_its_own_plugins(prefix, tmp_path):
    with scratch_server() as server:
        schema = server.create_schema()
        schema.sql("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u LIKE t")
        config = {
            "connections": {"source": schema.connection(), "target": schema.connection()},
            "comparisons": [{"name": "t", "source_table": "t", "target_table": "u"}],
        }
        _, loaded = run_tool(
            prefix / "bin/driftd", "run", "-c", write_config(tmp_path, config), env={"LD_DEBUG": "files"}
        )
    [plugin] = re.findall(r"calling init: (.*/caching_sha2_password.so)", loaded)
    assert Path(plugin).is_relative_to(prefix)


@pytest.mark.debian
@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_the_unit(prefix, unit):
    assert "driftd" not in "".join(run_tool("systemd-analyze", "verify", prefix / "lib/systemd/system" / unit))


@pytest.mark.debian
@pytest.mark.parametrize("unit", UNITS[:2])
def test_the_service_is_confined(prefix, unit):
    path = prefix / "lib/systemd/system" / unit
    report, _ = run_tool("systemd-analyze", "security", "--offline=yes", path)
    assert float(re.search(r"Overall exposure level.*: ([\d.]+)", report)[1]) < 2
