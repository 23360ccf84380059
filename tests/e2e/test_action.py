"""The Action's update of its signatures. test_install.py has its last step.

The real freshclam asks a mirror on loopback. It installs no database that ClamAV has not signed,
so where a download must succeed a stand-in takes its place.
"""

import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import PATIENCE, SOURCE

OLD = {"main.cvd": 62, "daily.cvd": 27000, "bytecode.cvd": 335}
NEW = OLD | {"daily.cvd": 27003}
WARNING = "::warning::The signatures could not be updated"
STAND_IN = """#!/bin/sh
set -e
folder=$(sed -n 's/^DatabaseDirectory //p' "$3")
rm -f "$folder"/*
cp "$HOME"/left/* "$folder"
cat "$HOME/said"
"""


def database(version):
    """Its header is all that freshclam reads of one that it has, or to learn a mirror's version."""
    header = f"ClamAV-VDB:01 Jan 2026 00-00 +0000:{version}:1:90:X:X:test:{1700000000 + version}"
    return header.ljust(512).encode() + b"not signed"


def files(versions):
    return {name: database(version) for name, version in versions.items()}


class Mirror(BaseHTTPRequestHandler):
    """Gives out the headers of `versions`, and answers downloads with `status`."""

    def do_GET(self):
        name = self.path.lstrip("/")
        if name not in self.server.versions:
            status, body = 404, b""
        elif "Range" in self.headers:
            status, body = 206, database(self.server.versions[name])[:512]
        else:
            self.server.downloads.append(name)
            status, body = self.server.status, database(self.server.versions[name])
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(gate):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.versions, server.status, server.downloads = NEW, 200, []
        gate.env["INPUT_SIGNATURE_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def freshclam():
    if not shutil.which("freshclam", path="/usr/bin:/bin"):
        pytest.skip("clamav-freshclam is not installed")


def stand_in(gate, left, said):
    """A freshclam that leaves these files in its folder, says this, and exits 0."""
    for name, content in (left | {"freshclam.dat": b"one machine's"}).items():
        gate.write(f"left/{name}", content)
    gate.write("said", "".join(f"{line}\n" for line in said))
    gate.env["PATH"] = f"{gate.write('bin/freshclam', STAND_IN, 0o755).parent}:/usr/bin:/bin"


def update(gate, cached):
    """Runs the step on a restored cache. Gives what it printed, its outputs and the folder."""
    assert gate.env["INPUT_SIGNATURE_MIRROR"].startswith("http://127.0.0.1:")
    for name, content in files(cached).items():
        gate.write(f"cache/{name}", content)
    outputs, folder = gate.write("outputs"), gate.folder / "cache"
    done = subprocess.run(
        [SOURCE / "packaging/github/signatures", folder], timeout=PATIENCE, text=True,
        env=gate.env | {"GITHUB_OUTPUT": str(outputs)},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    left = {path.name: path.read_bytes() for path in folder.iterdir()}
    return done.stdout, outputs.read_text(), left


def expect_no_update(gate, cached):
    printed, outputs, left = update(gate, cached)
    assert (outputs, left) == ("", files(cached)), printed
    assert WARNING in printed
    return printed


@pytest.mark.parametrize("status", [429, 403])
@pytest.mark.parametrize("cached", [{}, {"daily.cvd": NEW["daily.cvd"]}, OLD],
                         ids=["none", "some", "stale"])
def test_a_refused_download_is_no_update(gate, freshclam, mirror, cached, status):
    mirror.status = status
    assert f"received error code {status}" in expect_no_update(gate, cached)


def test_an_unsigned_download_is_no_update(gate, freshclam, mirror):
    expect_no_update(gate, OLD)
    assert "daily.cvd" in mirror.downloads


def test_signatures_that_are_the_newest_are_not_saved_again(gate, freshclam, mirror):
    printed, outputs, left = update(gate, NEW)
    assert (outputs, left, mirror.downloads) == ("", files(NEW), [])
    assert WARNING not in printed


def offers(name, version):
    return f"{name} database available for download (remote version: {version})"


def keeps(name):
    return f"{name} database is up-to-date (version: {OLD[name]}, sigs: 1, f-level: 90, builder: x)"


OFFERS_ALL = [offers(name.removesuffix(".cvd"), version) for name, version in NEW.items()]
OFFERS_PATCHES = [
    "daily database available for update (local version: 27000, remote version: 27003)",
    keeps("main.cvd"), keeps("bytecode.cvd")]


def patched_to(version):
    return files({"main.cvd": 62, "daily.cld": version, "bytecode.cvd": 335})


@pytest.mark.parametrize("cached, fetched, said", [
    ({}, files(NEW), OFFERS_ALL),
    ({}, files(NEW) | {"daily-27003.cvd.sign": b"#clamsign-1.0\n"}, OFFERS_ALL),
    ({"daily.cvd": NEW["daily.cvd"]}, files(NEW), OFFERS_ALL),
    (OLD, patched_to(27003), OFFERS_PATCHES),
], ids=["first", "with a .sign", "completed", "patched"])
def test_a_whole_update_replaces_the_folder(gate, mirror, cached, fetched, said):
    stand_in(gate, fetched, said)
    printed, outputs, left = update(gate, cached)
    assert (outputs, left) == ("updated=true\n", fetched)
    assert WARNING not in printed


@pytest.mark.parametrize("cached, fetched, said", [
    ({}, files({"daily.cvd": 27003, "bytecode.cvd": 335}), OFFERS_ALL),
    (OLD, patched_to(27002), OFFERS_PATCHES),
    (OLD, files(NEW), [offers("daily", 27003), offers("main", 63), keeps("bytecode.cvd")]),
    (OLD, files(NEW), [offers("daily", 27003), keeps("main.cvd")]),
], ids=["one is missing", "a patch is missing", "one is behind", "one was not asked about"])
def test_part_of_an_update_is_thrown_away(gate, mirror, cached, fetched, said):
    stand_in(gate, fetched, said)
    expect_no_update(gate, cached)
