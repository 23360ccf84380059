"""Declared secrets, and credentials that are issued for one job."""

import base64
import json
import subprocess
import urllib.parse

import pytest
from harness import rules, sha256, wait_for
from jobs import (LINGER, PYTHON, assert_blocked, assert_tidy, assert_verified, await_line, crash,
                  finish, paths, replace_helper, run, run_python, start, stderr, stdout)

VALUE = "inert value+for&tests=7c41"
SPELLINGS = [VALUE, base64.b64encode(VALUE.encode()).decode()[:-4], VALUE.encode().hex(),
             urllib.parse.quote(VALUE, safe=""), urllib.parse.quote_plus(VALUE)]
PRELUDE = """
import base64, gzip, io, os, sys, tarfile, time, urllib.parse, zipfile
value = os.environ["TOKEN"]
spellings = [value, base64.b64encode(value.encode()).decode(), value.encode().hex(),
             urllib.parse.quote(value, safe=""), urllib.parse.quote_plus(value)]
def zipped(name, data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return out.getvalue()
def tarred(name, data):
    out, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()
def write(name, data):
    open(name, "wb").write(data)
write("clean.txt", b"clean")
"""


def assert_nowhere(gate, *shown):
    stored = [path.read_bytes() + bytes(path) for path in gate.store.rglob("*") if path.is_file()]
    for spelling in SPELLINGS:
        assert not any(spelling.encode() in content for content in stored)
        assert not any(spelling in str(text) for text in shown)


def run_with_secret(gate, source):
    gate.env["TOKEN"] = VALUE
    gate.write("job.py", PRELUDE + source)
    done = gate.finish(start(gate, f"{PYTHON} /in/job.py", inputs=["job.py"], secrets=["TOKEN"]))
    assert_nowhere(gate, done.stdout, done.stderr)
    return assert_tidy(gate, json.loads(done.stdout))


def test_a_printed_secret_is_redacted(anyone):
    report = assert_verified(run_with_secret(anyone, """
print("ordinary", *spellings, sep="\\n")
for character in value:
    os.write(2, character.encode())
    time.sleep(0.002)
"""))
    assert stdout(report).startswith("ordinary\n") and stdout(report).count("[redacted:TOKEN]") == 5
    assert stderr(report) == "[redacted:TOKEN]" and report["receipt"]["redactions"] == 6


LEAKS = {
    "content": "for i, text in enumerate(spellings + [value]): write(f'{i}.txt', text.encode())",
    "name": "for text in spellings: write(text, b'text')",
    "folder": "os.makedirs(value + '/empty'); os.mkfifo(value + '/pipe')",
    "link": "os.symlink(value, 'link')",
    "nested": "write('a.tar.gz', tarred('b.zip', zipped('c.gz', gzip.compress(value.encode()))))",
    "zip member's name": "write('a.tar.gz', tarred('b.zip', zipped(value, 'text')))",
    "tar member's name": "write('a.zip', zipped('b.tar.gz', tarred(value, b'text')))",
    "hostile member's name": "write('a.tar.gz', tarred('../' + value, b'text'))",
}


@pytest.mark.parametrize("leak", LEAKS)
def test_output_that_holds_a_secret_is_not_kept(gate, leak):
    report = run_with_secret(gate, LEAKS[leak])
    assert report["state"] == "artifact_rejected" and "secret.declared" in rules(report)
    assert [one["path"] for one in report["artifacts"] if not one["purged"]] == ["clean.txt"]
    assert "rotate" in str(report["findings"]).lower()
    kept = {sha256(path.read_bytes()) for path in gate.store.rglob("*") if path.is_file()}
    assert all(one["sha256"] not in kept for one in report["artifacts"]
               if one["purged"] and leak != "name")


def test_a_finding_does_not_show_a_secret(gate):
    finding = run_with_secret(gate, "os.mkfifo(value)")["findings"][0]
    assert (finding["rule"], finding["path"]) == ("entry.special", ["[redacted:TOKEN]"])


def test_a_secret_in_the_stdout_artifact_is_not_kept(anyone):
    anyone.env["TOKEN"] = VALUE
    report = run(anyone, 'echo "$TOKEN"', secrets=["TOKEN"], stdout="answer.txt")
    assert report["verdicts"]["policy"] == "FAIL" and "rotate" in report["recovery"]["action"]
    assert_nowhere(anyone, report)


def test_without_the_worker_a_secret_is_still_not_kept(gate):
    replace_helper(gate, "holdgate-inspect", "exit 1")
    assert run_with_secret(gate, "write('a.txt', value.encode())")["state"] == "artifact_rejected"


def test_a_secret_that_would_be_stored_with_the_request_is_refused(gate):
    policy = gate.policy(job={"secrets": ["TOKEN"]})
    assert "not set" in gate.refusal("run", *policy, "--", "true")
    gate.env["TOKEN"] = VALUE
    gate.write("settings.txt", VALUE)
    refusals = [gate.refusal("run", *policy, *words) for words in (
        ["--", "echo", VALUE], ["--label", f"a={VALUE}", "--", "true"],
        ["--input", "settings.txt", "--", "true"])]
    assert all("holds the value of the secret TOKEN" in refusal for refusal in refusals)
    assert gate.runs() == []
    assert_nowhere(gate, *refusals)


def test_a_secret_in_a_refused_host_name_is_redacted(gate):
    gate.env["TOKEN"] = VALUE
    report = run_python(gate, PRELUDE + """
import socket
with socket.create_connection(("127.0.0.1", 3128)) as proxy:
    proxy.sendall(f"CONNECT {spellings[2]}.invalid:443 HTTP/1.1\\r\\n\\r\\n".encode())
    proxy.recv(999)
""", secrets=["TOKEN"], network=[{"host": "127.0.0.1", "port": 9}])
    assert [event["host"] for event in report["receipt"]["network"]] == ["[redacted:TOKEN].invalid"]
    assert_nowhere(gate, report)


def issuer(gate, issue="", revoke=""):
    """A credential is a file under live/, for as long as it is valid."""
    gate.write("value.txt", VALUE)
    gate.write("issue.sh", f"mkdir -p live; touch live/$HOLDGATE_CREDENTIAL_ID\n{issue}\n"
                           f"cat {gate.folder}/value.txt")
    gate.write("revoke.sh", f"{revoke}\nrm -f live/$HOLDGATE_CREDENTIAL_ID")
    return [{"name": "TOKEN", "issue": ["sh", "issue.sh"], "revoke": ["sh", "revoke.sh"]}]


def live(gate):
    return list(gate.folder.glob("live/*"))


def events(report):
    return [(event["action"], event["succeeded"]) for event in report["receipt"]["credentials"]]


def assert_revoked(gate, report):
    assert events(report) == [("request", True), ("issue", True), ("revoke", True)]
    assert not live(gate)
    assert_nowhere(gate, report)


@pytest.mark.parametrize("script, limits, state", [
    ("echo done > done.txt", {}, "verified"),
    ("exit 1", {}, "failed"),
    (LINGER, {"wall": "500ms"}, "timed_out"),
    ("head -c 2M /dev/zero > /tmp/fill", {"disk": "1MiB"}, "killed"),
])
def test_a_credential_is_revoked_however_the_job_ends(gate, script, limits, state):
    report = run(gate, f'echo "$TOKEN"; {script}', secrets=issuer(gate), limits=limits)
    assert (report["state"], stdout(report)) == (state, "[redacted:TOKEN]\n")
    assert_revoked(gate, report)


def test_a_credential_is_revoked_on_cancel(gate):
    process = await_line(start(gate, f"echo ready; {LINGER}", secrets=issuer(gate)))
    assert live(gate)
    gate.json("cancel", "last")
    assert_revoked(gate, finish(gate, process))


def test_a_credential_is_revoked_if_the_job_cannot_start(gate):
    report = gate.report("run", *gate.policy(job={"secrets": issuer(gate)}), "--", "no-such-thing")
    assert_blocked(report, "was not found")
    assert_revoked(gate, report)


def test_the_next_command_revokes_for_a_killed_supervisor(anyone):
    crash(anyone, await_line(start(anyone, f"echo ready; {LINGER}", secrets=issuer(anyone))))
    assert live(anyone)
    anyone.write("revoke.sh", "exit 1")  # the stored copy is the one that runs
    anyone.runs()
    assert not live(anyone)
    report = assert_tidy(anyone, anyone.json("show", "last"))
    assert report["state"] == "unknown"
    assert_revoked(anyone, report)


def test_a_supervisor_killed_during_the_issue_still_leads_to_a_revoke(gate):
    process = start(gate, "true", secrets=issuer(gate, issue=f"{LINGER}; true"))
    wait_for(lambda: live(gate))
    crash(gate, process)
    assert events(gate.json("show", "last")) == [("request", True), ("revoke", True)]
    assert not live(gate)


def test_a_failed_issue_blocks_the_job_and_is_revoked(gate):
    report = run(gate, "true", secrets=issuer(gate, issue="cat value.txt >&2; exit 1"))
    assert_blocked(report, "cannot issue the secret TOKEN")
    assert events(report) == [("request", True), ("issue", False), ("revoke", True)]
    assert not live(gate) and paths(report) == []
    assert_nowhere(gate, report)


def test_a_failed_revoke_is_the_first_thing_to_do(gate):
    report = run(gate, "echo done > done.txt", secrets=issuer(gate, revoke="exit 1"))
    assert events(report)[-1] == ("revoke", False)
    assert report["recovery"]["action"].startswith("revoke TOKEN by hand")


def test_tokens_and_keys_that_are_printed_are_masked_before_they_are_stored(gate):
    token = "ghp_" + "Zq7mW2xLp9Rt4Kv8" + "Nc3Hd6Yb1Gs5Jf4fT9xB"
    key = subprocess.check_output(["openssl", "genpkey", "-algorithm", "RSA"], text=True,
                                  stderr=subprocess.DEVNULL)
    gate.write("in/leak", f"before {token} after"[::-1] + "\n")
    gate.write("in/key", "".join(line[::-1] + "\n" for line in key.splitlines()))
    script = "rev {0}/leak; rev {0}/key >&2"
    failing = (script + "; rev {0}/leak >&2; false").format("$HOLDGATE_IN/in")
    oracle = {"use": "command", "with": {"run": ["sh", "-c", failing], "fail_exit": 1}}
    policy = gate.policy(outputs=[{"path": "a", "oracles": [oracle]}])
    report = gate.run(script.format("/in/in") + "; echo a > a", "--input", "in", *policy)
    assert report["state"] == "artifact_rejected"
    logs = gate.call("logs", "last")
    assert "before " in logs.stdout and "**** after" in logs.stdout
    assert logs.stderr.count("-----BEGIN") == 2
    stored = b"".join(path.read_bytes() for path in gate.store.rglob("*") if path.is_file())
    assert token.encode() not in stored and key.splitlines()[5].encode() not in stored
