"""Running Holdgate as its users do."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOLDGATE_BUILD", SOURCE / "build"))
IS_SANITIZED = b"__asan_init" in (BUILD / "bin/holdgate").read_bytes()
ORDINARY_USER = 54321
# Stands in for malware. It is put together here so that no file of ours matches it.
MARKER = b"-".join([b"inert", b"marker", b"5b1e07c4", b"for", b"tests"])
# Only there to end a hang: no test asserts anything about time.
PATIENCE = 120

EXIT_CODES = {
    "verified": 0, "manual": 0, "artifact_rejected": 1, "rolled_back": 1,
    "succeeded_unverified": 2, "failed": 3, "partial": 3, "timed_out": 3, "killed": 3,
    "cancelled": 3, "unknown": 3, "PASS": 0, "FAIL": 1, "UNKNOWN": 2,
}
ACCEPT = {"use": "command", "with": {"run": ["true"]}}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def wait_for(condition, what="the condition"):
    """Polls until `condition` gives something, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def rules(report, verdict=None):
    """The rules of a report's findings that block, or of those with one verdict."""
    wanted = {verdict} if verdict else {"FAIL", "UNKNOWN"}
    return {finding["rule"] for finding in report["findings"] if finding["verdict"] in wanted}


def descendants(pid):
    """The processes beneath one that a test started, as {pid: name}."""
    parents, names = {}, {}
    for process in filter(str.isdigit, os.listdir("/proc")):
        try:
            head, _, rest = Path("/proc", process, "stat").read_text("latin-1").rpartition(")")
        except OSError:
            continue
        child = int(process)
        parents[child], names[child] = int(rest.split()[1]), head.partition("(")[2]
    found = {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return {child: names[child] for child in found - {pid}}


class Gate:
    def __init__(self, prefix, folder, user):
        self.prefix, self.folder, self.user = prefix, folder, user
        self.program = prefix / "bin/holdgate"
        self.store = folder / "store"
        self.shared = None  # the SharedStore, unless it has an embedded one
        self.wrapper = []  # a command to run Holdgate under
        self.started = []
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "HOLDGATE_STORE": str(self.store),
            "HOLDGATE_SIGNATURES": str(folder / "signatures"),
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99",
        }
        self.write("signatures/test.ndb", f"Test.Marker:0:*:{MARKER.hex()}\n")

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()
        subprocess.run(["chmod", "-R", "u+rwX", self.folder], check=False)
        shutil.rmtree(self.folder)

    def write(self, name, content="", mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        for made in [path, *path.parents] if self.user else []:
            if made.is_relative_to(self.folder):
                os.chown(made, self.user, self.user)
        return path

    def policy(self, name="policy.json", **keys):
        """Writes a policy, and returns the options that name it."""
        self.write(name, json.dumps({"version": 1, **keys}, indent=1))
        return ["--policy", name]

    def accepting(self, **keys):
        """A policy whose one oracle accepts any output."""
        return self.policy(outputs=[{"path": "**", "allow": ["code"], "oracles": [ACCEPT]}], **keys)

    def start(self, *arguments, **options):
        identity = {"user": self.user, "group": self.user, "extra_groups": []} if self.user else {}
        process = subprocess.Popen(
            [*self.wrapper, self.program, *arguments], cwd=self.folder, env=self.env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            **identity, **options)
        self.started.append(process)
        return process

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=PATIENCE)
        self.started.remove(process)
        assert process.returncode != 99, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def call(self, *arguments):
        return self.finish(self.start(*arguments))

    def json(self, command, *arguments, code=0):
        done = self.call("--json", command, *arguments)
        assert done.returncode == code, done
        return json.loads(done.stdout)

    def report_of(self, process):
        """The report of a command started with --json, whose exit code must fit its state."""
        done = self.finish(process)
        report = json.loads(done.stdout)
        assert "error" not in report, report
        assert done.returncode == EXIT_CODES.get(report.get("state") or report["verdict"], 4), done
        return report

    def report(self, command, *arguments):
        return self.report_of(self.start(command, "--json", *arguments))

    def run(self, script, *options):
        """Runs a shell script as a job."""
        return self.report("run", *options, "--", "sh", "-c", script)

    def submit(self, *arguments):
        return self.report("submit", *arguments)

    def scan(self, *arguments):
        return self.report("scan", *arguments)

    def refusal(self, command, *arguments, code=64):
        """The error of a call that must fail, as its message and remedy."""
        error = self.json(command, *arguments, code=code)["error"]
        return f"{error['message']}; {error['remedy']}"

    def runs(self, *options):
        return self.json("list", *options)["runs"]
