"""Commands under --server, held against their local forms."""

import base64
import contextlib
import copy
import json
import os
import re
import signal
import stat
import threading
from pathlib import Path

import pytest
from harness import ACCEPT, MARKER, PATIENCE, rules, sha256, wait_for
from jobs import LINGER, Handler, Mock
from service import EXEMPT, QUICK, file, shared_service
from stores import store_name

pytestmark = pytest.mark.any_backend
# What differs between any two runs: ids, times, what was measured, and what was reused.
CHANCE = re.compile(r"\b[0-9a-f]{16}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b[\d.]+ ?(?:m?s|[KM]iB)\b"
                    r"|(?<=for a reviewer: ).*")
MEASURED = re.compile(r"_ms$|_bytes$|^(project|version|peak_.*|reused.*)$")


@pytest.fixture(scope="module")
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


def comparable(document):
    if document.get("route") == "hosted_run":
        document["route"] = "local_run"
        if document["state"] not in ("awaiting_approval", "cancelled", "blocked"):
            assert document["history"].pop(0)["state"] == "draft"  # its time in the queue
    return {key: value for key, value in document.items() if not MEASURED.search(key)}


def steady(text):
    if text.startswith("{"):
        text = json.dumps(json.loads(text, object_hook=comparable), indent=1)
    return [line for line in CHANCE.sub("#", text).splitlines() if "of the project" not in line]


class Twins:
    """Does everything once locally and once through the service, each to a run of its own."""

    def __init__(self, service, form):
        self.service, self.form = service, form
        self.runs = {}

    def call(self, side, actor, words):
        gate = self.service.caller(name=actor).cli
        if side == "local":
            gate = copy.copy(self.service.gate)
            gate.env = gate.env | {"HOLDGATE_ACTOR": actor}
        spellings = {"RUN": self.runs.get(side)}
        if side == "local" and "--policy" in words:
            name = words[words.index("--policy") + 1]
            spellings[name] = gate.folder / f"policies/default/{name}.json"
        done = gate.call(*self.form, *(spellings.get(word, word) for word in words))
        if words[0] in ("run", "submit"):
            self.runs[side] = self.service.gate.runs()[0]["run_id"]
        return done

    def __call__(self, *words, code=0, actor="maker"):
        local, remote = (self.call(side, actor, words) for side in ("local", "remote"))
        assert (local.returncode, remote.returncode) == (code, code), (local, remote)
        assert steady(remote.stdout) == steady(local.stdout)
        assert steady(remote.stderr) == steady(local.stderr)
        return remote.stdout


@pytest.fixture(params=[["--json"], []], ids=["json", "text"])
def twins(request, service):
    service.gate.write("a.txt", "a")
    return Twins(service, request.param)


def test_a_held_run_goes_the_same_way(twins):
    twins("submit", "--policy", "held", "--label", "a=b", "--purpose", "é", "a.txt", code=2)
    twins("wait", "RUN", code=2)
    twins("wait", "RUN", "--reviewed", "--timeout", "1ms", code=4)
    twins("release", "RUN", "--to", "nowhere", code=2)
    twins("review", "RUN", "accept", code=64)
    twins("reverify", "RUN", code=2)
    twins("review", "RUN", "defer", "--reason", "later", actor="other")
    twins("review", "RUN", "accept", "--pilot", "--reason", "\x1b[2J", actor="other")
    twins("review", "RUN", "reject", "--reason", "late", actor="other", code=64)
    twins("reverify", "RUN", "--policy", "scanned", actor="other")
    twins("cancel", "RUN", code=64)
    twins("rollback", "RUN", "--reason", "wrong")
    twins("reverify", "RUN", code=1)
    twins("release", "RUN", "--to", "nowhere", code=1)


def test_waivers_are_drafted_the_same_way(twins):
    twins.service.gate.write("b.csv", '1,"=HYPERLINK(""https://example.org"",""x"")"\n')
    twins("submit", "--policy", "held", "b.csv", code=1)
    assert "active.formula" in twins("waivers", "RUN", "--reason", "a fixture")


@pytest.mark.parametrize("script, code", [
    ("cat /in/named > b; printf 'out\\033\\n'", 0), ("echo err >&2; exit 3", 3),
])
def test_a_job_goes_the_same_way(twins, script, code):
    twins("run", "--policy", "default", "--input", "named=a.txt", "--", "sh", "-c", script,
          code=code)
    twins("logs", "RUN")
    twins("retry", "RUN", code=code or 64)


def test_a_job_that_awaits_approval_goes_the_same_way(twins):
    job = ["run", "--policy", "approved", "--", "touch", "a"]
    twins(*job, code=4)
    twins("cancel", "RUN")
    twins("wait", "RUN", code=3)
    twins("retry", "RUN", code=4)
    twins(*job, code=4)
    twins("approve", "RUN", "--refuse", "--reason", "no", actor="other")
    twins(*job, code=4)
    remote = twins.service.caller(name="other").cli
    assert remote.json("approve", twins.runs["remote"], "--yes")["state"] == "approved"
    assert remote.report("wait", twins.runs["remote"])["state"] == "manual"


def test_receipts_parameters_and_malware_go_the_same_way(twins):
    gate = twins.service.gate
    oracle = {"use": "command", "with": {"run": ["sh", "-c", "test ${WORD} = yes"],
                                         "fail_exit": [1]}}
    twins.service.install("asks", parameters=["WORD"], **QUICK,
                          outputs=[{"path": "*", "oracles": [oracle]}])
    twins("submit", "--policy", "asks", "--set", "WORD=yes", "a.txt")
    twins("submit", "--policy", "asks", "--set", "WORD=no", "a.txt", code=1)
    twins("submit", "--policy", "asks", "--set", "OTHER=no", "a.txt", code=64)
    twins("submit", "--policy", "default", "missing", code=64)
    for exit_code, code in ((0, 0), (7, 3)):
        gate.write("receipt.json", json.dumps({"exit_code": exit_code}))
        twins("submit", "--policy", "default", "--receipt", "receipt.json", "a.txt", code=code)
    gate.write("bad.txt", MARKER)
    assert "malware.match" in twins("submit", "--policy", "scanned", "bad.txt", code=1)


def test_special_and_ignored_files_go_the_same_way(twins):
    gate = twins.service.gate
    folder = gate.write(f"special{len(twins.form)}/setuid", "a", 0o4755).parent
    gate.write(folder / "cache/a.txt", "a")
    for name in ("pipe", "cache/pipe"):
        os.mkfifo(folder / name)
    (folder / "escape").symlink_to("../../outside")
    twins.service.install("ignoring", ignore=["cache/"], **QUICK, **EXEMPT)
    report = twins("submit", "--policy", "ignoring", folder.name, code=1)
    assert all(rule in report for rule in ("entry.special", "entry.setuid", "link."))
    assert "cache/" not in report


def test_one_run_reads_the_same_from_both_sides(service):
    gate, admin = service.gate, service.caller()
    for number in range(3):
        run = admin.wait(admin.send_job(f"echo {number} | tee a; echo err >&2"))["run_id"]
    for words in (["show", run], ["show", run[:6], "--all"], ["wait", "last"], ["logs", run],
                  ["list"], ["list", "--limit", "2"], ["list", "--before", run, "--limit", "1"],
                  ["list", "--state", "manual", "--newer-than", "1h"], ["list", "--search", "&=+"],
                  ["list", "--digest", sha256(b"1\n")], ["list", "--state", "none"],
                  ["show", "ffffffff"]):
        for form in (["--json"], []):
            local, remote = (side.call(*form, *words) for side in (gate, admin.cli))
            assert remote.returncode == local.returncode
            for theirs, ours in ((remote.stdout, local.stdout), (remote.stderr, local.stderr)):
                assert theirs == ours.replace(store_name(gate), "the project default")


@pytest.mark.parametrize("kind", ["json", "sarif", "junit", "markdown"])
def test_report_files_are_the_same(service, kind):
    gate = service.gate
    gate.write("bad.txt", MARKER)
    service.caller().cli.submit("--policy", "scanned", "--report", f"{kind}=remote", "bad.txt")
    gate.json("show", "last", "--report", f"{kind}=local")
    assert (gate.folder / "remote").read_text() == (gate.folder / "local").read_text()


def snapshot(folder):
    def describe(path):
        mode = path.lstat().st_mode
        return mode, (path.read_bytes() if stat.S_ISREG(mode) else
                      os.readlink(path) if stat.S_ISLNK(mode) else None)

    return {path.relative_to(folder): describe(path) for path in folder.rglob("*")}


def test_a_tree_comes_back_as_it_went(service):
    gate, remote = service.gate, service.caller("submitter").cli
    for name in ("twin", "deep/twin", "a b+c&d=%41?#", 'q"uo\\te', os.fsdecode(b"caf\xe9"), "日本"):
        gate.write(f"tree/{name}", "same" if "twin" in name else os.fsencode(name) + b"\r\n--\r")
    gate.write("tree/empty")
    tree = gate.write("tree/tool", "#!/bin/sh\n", 0o755).parent
    (tree / "hollow").mkdir()
    (tree / "link").symlink_to(os.fsdecode(b"caf\xe9"))
    report = remote.submit("tree", "--release-to", "first")
    assert (report["state"], rules(report)) == ("manual", set())
    remote.json("release", report["run_id"], "--to", "second")
    remote.json("release", report["run_id"], "--to", "second")
    gate.json("release", report["run_id"], "--to", "third")
    for name in ("first", "second", "third"):
        assert snapshot(gate.folder / name) == snapshot(tree)
    assert len(remote.json("show", report["run_id"])["outcomes"]) == len(report["outcomes"]) + 2

    gate.write("a.txt", "a")
    remote.submit("a.txt")
    assert "--replace" in remote.refusal("release", "last", "--to", "first")
    remote.json("release", "last", "--to", "first", "--replace")
    assert os.listdir(gate.folder / "first") == ["a.txt"]


def test_an_attestation_is_the_same_and_verifies(service):
    gate, remote = service.gate, service.caller("submitter").cli
    service.install("checked", **QUICK, outputs=[{"path": "*", "oracles": [ACCEPT]}])
    gate.write("a.txt", "a")
    remote.submit("--policy", "checked", "a.txt")
    for predicate in ("holdgate", "slsa-vsa"):
        theirs = remote.json("attest", "last", "--predicate", predicate)
        ours = gate.json("attest", "last", "--predicate", predicate, "--key", "holdgate.key")
        assert steady(base64.b64decode(theirs["payload"]).decode()) == steady(
            base64.b64decode(ours["payload"]).decode())
        gate.write("attestation.json", json.dumps(theirs))
        gate.json("verify", "--key", "holdgate.pub", "--attestation", "attestation.json", "a.txt")


def test_a_waiting_pipeline_goes_on_when_a_reviewer_accepts(service):
    submitter = service.caller("submitter")
    run = submitter.submit(policy="held")
    waiting = submitter.cli.start("wait", "--json", run, "--reviewed", "--release-to", "awaited")
    service.await_requests(f"/v1/runs/{run}", 2)
    service.gate.json("review", run, "accept", "--reason", "decided on the store itself")
    assert service.gate.report_of(waiting)["state"] == "manual"
    assert (service.gate.folder / "awaited/a.txt").read_text() == "a"


def test_an_interrupt_cancels_the_run(service):
    runner = service.caller("runner")
    process = runner.cli.start("run", "--json", "--", "sh", "-c", LINGER)
    wait_for(lambda: runner.runs(state="running"), "the job")
    process.send_signal(signal.SIGINT)
    assert service.gate.report_of(process)["state"] == "cancelled"


@pytest.mark.parametrize("fault, words", [
    (None, None), ("bytes", "has the digest"), ("path", "../escaped"), ("link", "a.txt"),
    ("short", "ends before"), ("long", "longer than"), ("cut once", None),
    ("records", "makes no sense"), ("page", "not as Holdgate does"),
])
def test_the_client_takes_nothing_on_trust(service, gate, fault, words):
    report = service.caller().show(service.caller().submit(file(b"a1")), records="true")
    artifacts = report["records"]["artifacts"]
    if fault == "path":
        artifacts[0]["path"] = "../escaped"
    elif fault == "link":
        artifacts[:] = [{"path": "a.txt", "kind": "link", "target": str(gate.folder)},
                        artifacts[0] | {"path": "a.txt/escaped"}]
    elif fault == "records":
        report["records"] = {}

    cuts = [fault] if fault == "cut once" else []

    class Impostor(Handler):
        def do_GET(self):
            self.read_body()
            body = b"<html>" if fault == "page" else json.dumps(report).encode()
            if "/download" in self.path:
                body = {"bytes": b"b1", "short": b"a", "long": b"a12"}.get(fault, b"a1")
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[:1] if "/download" in self.path and cuts and cuts.pop() else body)

        do_POST = do_GET

    gate.env["HOLDGATE_TOKEN"] = "any"
    with Mock() as mock:
        mock.RequestHandlerClass = Impostor
        done = gate.call("release", "--server", mock.url, "last", "--to", "out")
    assert (done.returncode == 0) == (gate.folder / "out").exists() == (words is None)
    assert (words or "") in done.stderr and not (gate.folder / "escaped").exists()


def wait_at_mock(gate, answer, *options):
    """Runs `wait --reviewed`. `answer` is given the client's pid, and gives each reply's body."""
    class Scripted(Handler):
        def do_GET(self):
            body = answer(wait_for(lambda: gate.started)[-1].pid)
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

    gate.env["HOLDGATE_TOKEN"] = "any"
    with Mock() as mock:
        mock.RequestHandlerClass = Scripted
        return gate.finish(gate.start("wait", "--server", mock.url, "last", "--reviewed", *options))


def test_a_long_wait_does_not_grow(service, gate):
    held, passed = (service.caller().show(service.caller().submit(policy=name), records="true")
                    for name in ("held", "default"))
    held["records"]["request"]["purpose"] = "x" * 500_000
    peaks_kib = []

    def answer(pid):
        status = Path(f"/proc/{pid}/status").read_text()
        peaks_kib.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]))
        return json.dumps(held if len(peaks_kib) < 30 else passed).encode()

    gate.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    assert wait_at_mock(gate, answer).returncode == 0
    assert peaks_kib[-1] - peaks_kib[9] < 5000  # half of what keeping each report would take


def test_a_wait_times_out_though_the_service_hangs(service, gate):
    reports = [service.caller().show(service.caller().submit(policy="held"), records="true")]
    has_ended = threading.Event()

    def answer(_):
        return json.dumps(reports.pop() if reports else has_ended.wait(2 * PATIENCE)).encode()

    assert wait_at_mock(gate, answer, "--timeout", "500ms").returncode == 4
    has_ended.set()
