"""Running jobs, looking for what they leave behind, and servers on loopback for them to call."""

import contextlib
import glob
import http.server
import os
import shutil
import ssl
import threading
from pathlib import Path

import pytest
from harness import wait_for

PYTHON = "/usr/bin/python3"
# Outlasts any test, and still ends by itself if a test should fail to end it.
LINGER = "sleep 100"


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name, path="/usr/bin:/bin")]
    if missing:
        pytest.skip(f"{', '.join(missing)} is not installed")


def processes_of(gate):
    """Holdgate's processes work in the gate's folder, and a job's have a part of it mounted."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if gate.folder.name in (process / "mountinfo").read_text(errors="replace") or \
                    gate.folder.name in os.readlink(process / "cwd"):
                found.append(int(process.name))
    return found


def cgroups_of(attempt_id):
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    return [group for _, controllers, own in (line.split(":", 2) for line in lines)
            for group in glob.glob(f"/sys/fs/cgroup/{controllers}/{own}/holdgate-{attempt_id}-*")]


def assert_tidy(gate, report):
    """No process, mount, cgroup or workspace is left. Returns the report."""
    # The inspection workers are killed as a group, and only their parent is waited for.
    wait_for(lambda: not processes_of(gate), "the last process to go")
    assert not cgroups_of(report["attempt_id"])
    assert not list((gate.store / "work").iterdir())
    return report


def start(gate, script, checks=None, **job):
    """Starts a shell script as a job, under a policy that accepts any output."""
    policy = gate.accepting(job=job, checks=checks or {})
    return gate.start("run", "--json", *policy, "--", "sh", "-c", script)


def finish(gate, process):
    report = assert_tidy(gate, gate.report_of(process))
    assert report["receipt"]["cleanup_failures"] == []
    return report


def run(gate, script, **job):
    return finish(gate, start(gate, script, **job))


def run_python(gate, source, **job):
    gate.write("job.py", source)
    return run(gate, f"exec {PYTHON} /in/job.py", inputs=["job.py"], **job)


def await_line(process, line="ready"):
    """Returns the process once its job has printed this line."""
    assert f"{line}\n" in iter(process.stderr.readline, ""), process.stdout.read()
    return process


def crash(gate, process):
    """Kills a supervisor outright, and waits until all that it started has gone by itself."""
    process.kill()
    gate.finish(process)
    wait_for(lambda: not processes_of(gate), "the orphans to go")


def stdout(report):
    return report["logs"]["stdout"]["text"]


def stderr(report):
    return report["logs"]["stderr"]["text"]


def paths(report):
    return [artifact["path"] for artifact in report["artifacts"]]


def assert_verified(report):
    assert report["state"] == "verified", (report["history"], report["logs"], report["findings"])
    assert report["receipt"]["limits_hit"] == []
    return report


def assert_blocked(report, words):
    assert (report["state"], report["receipt"]["end"]) == ("blocked", "setup_failed")
    assert words in report["receipt"]["cause"]
    assert report["verdicts"]["execution"] == "UNKNOWN" and report["artifacts"] == []


def replace_helper(gate, name, script=None):
    """Gives the gate an installation in which one helper program is a script, or is missing."""
    prefix = gate.folder / "installed"
    shutil.copytree(gate.prefix, prefix)
    (helper,) = prefix.rglob(name)
    helper.unlink()
    if script:
        gate.write(helper, f"#!/bin/sh\n{script}\n", 0o755)
    gate.program = prefix / "bin/holdgate"


class Handler(http.server.BaseHTTPRequestHandler):
    """/to/URL redirects, /bytes/N is that long, and anything else says hello."""

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def answer(self):
        self.server.requests.append((self.command, self.path, self.read_body()))
        kind, _, rest = self.path[1:].partition("/")
        body = b"x" * int(rest) if kind == "bytes" else b"hello\n"
        with contextlib.suppress(OSError):
            self.send_response(302 if kind == "to" else 200)
            self.send_header("Location", rest)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class Mock(http.server.ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def rule(self, **keys):
        return {"host": "127.0.0.1", "port": self.server_port, **keys}
