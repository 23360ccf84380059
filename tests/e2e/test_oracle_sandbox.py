"""The programs that an oracle runs: their sandbox, image and network, and what they attach."""

import json
import os
import shutil

import pytest
from harness import BUILD, MARKER, rules, sha256
from jobs import LINGER, PYTHON, assert_tidy, needs
from service import Service, file
from test_attest import attest
from test_job_credentials import TOKEN, certify, guarded
from test_job_images import Layout
from test_job_runtime import member
from test_worker import imitate

POOL = """from concurrent.futures import ProcessPoolExecutor
import os, pty
with ProcessPoolExecutor(2) as pool:
    assert list(pool.map(abs, [-1, -2])) == [1, 2]
os.close(pty.openpty()[0])
os.chmod(open('/tmp/mine', 'w').name, 0o600)
"""
LISTEN = """const server = require('http').createServer((_, reply) => reply.end('up'));
server.listen(0, '127.0.0.1', async () => {
  const reply = await fetch(`http://127.0.0.1:${server.address().port}`);
  process.exit(await reply.text() === 'up' ? 0 : 1);
});"""
TEMPORARY = """class T { public static void main(String[] a) throws Exception {
  java.io.File.createTempFile("abc", null); } }"""


def command(*run, **keys):
    return {"use": "command", "with": {"run": list(run), "fail_exit": 1}, **keys}


def shell(script, **keys):
    return command("sh", "-c", script, **keys)


def attacher(gate, script, *names):
    shutil.copy(BUILD / "tests/plugins/attacher.so", gate.folder)
    return {"use": "./attacher.so", "with": {"script": script, "names": list(names)}}


def policy_of(gate, oracle, **keys):
    gate.write("d/a.txt", "a\n")
    return gate.policy(outputs=[{"path": "**", "oracles": [oracle]}], **keys)


def judged(gate, oracle, **keys):
    report = gate.submit(*policy_of(gate, oracle, **keys), "d")
    return report, [each for each in report["verifications"] if each["kind"] == "oracle"][-1]


@pytest.mark.parametrize("program, name, source", [
    (PYTHON, "pool.py", POOL), ("node", "listen.js", LISTEN), ("java", "T.java", TEMPORARY)],
    ids=["python", "node", "java"])
def test_what_runs_in_a_job_runs_in_an_oracle(gate, program, name, source):
    needs(os.path.basename(program))
    gate.write(name, source)
    report, verification = judged(gate, command(program, name))
    assert report["state"] == "verified", verification
    assert verification["evidence"]["confinement"] == "the job's sandbox"


def test_a_program_reads_the_run_and_changes_nothing(anyone):
    script = 'cat $0 && ! echo b > $0 && ! touch $HOLDGATE_OUT/b && ! ls "$SEEN" && touch own'
    report, verification = judged(anyone, shell(script, env={"SEEN": str(anyone.store / "blobs")}))
    assert (report["state"], verification["evidence"]["stdout"]) == ("verified", "a\n")


@pytest.mark.parametrize("script, limits, words", [
    (f"{LINGER} & {LINGER}", {"wall": "300ms"}, "wall"),
    ("head -c 3000000 /dev/zero > big", {"disk": "1MiB"}, "disk")])
def test_a_limit_is_unknown_whatever_the_program_says(gate, script, limits, words):
    report, verification = judged(gate, shell(script, limits=limits))
    assert verification["verdict"] == "UNKNOWN" and words in verification["findings"][0]["message"]
    assert_tidy(gate, report)


@pytest.mark.parametrize("script, mode, words", [
    ("#!/bin/sh", 0o644, "is not executable"), ("#!/no/such", 0o755, "its interpreter is not")])
def test_a_program_that_cannot_start_is_explained(gate, script, mode, words):
    gate.write("check", script, mode)
    _, verification = judged(gate, command("./check"))
    assert verification["verdict"] == "UNKNOWN" and words in verification["findings"][0]["message"]


def test_without_namespaces_it_is_weaker_and_a_denial_is_no_failure(gate):
    imitate(gate, "no user namespaces")
    _, verification = judged(gate, shell("grep -q a $0"))
    assert verification["verdict"] == "PASS"
    assert verification["evidence"]["confinement"].startswith("weaker: ")
    assert judged(gate, shell("grep -q b $0"))[1]["verdict"] == "FAIL"
    _, verification = judged(gate, command(PYTHON, "-c", "import socket; socket.socket()"))
    assert verification["verdict"] == "UNKNOWN"
    assert "denied it something" in verification["findings"][0]["message"]
    assert judged(gate, shell("true", network=["example.org"]))[1]["verdict"] == "UNKNOWN"


def test_an_oracle_has_the_jobs_image_or_its_own(gate):
    image = Layout(gate).image([member("data/a")], Env=["GREETING=hello"], Entrypoint=["false"])
    look = "echo $GREETING /data/*; read line < $0; echo $line"
    for keys, job in [({"image": image}, {}), ({"image": "job"}, {"image": image})]:
        _, verification = judged(gate, shell(look, **keys), job=job)
        assert verification["evidence"]["stdout"] == "hello /data/a\na\n"
    assert "needs a job.image" in gate.refusal(
        "submit", *policy_of(gate, shell("true", image="job")), "d")

    (gate.folder / "layout").rename(gate.folder / "away")
    report, _ = judged(gate, shell("true", image=image))
    assert (report["state"], rules(report, "UNKNOWN")) == ("succeeded_unverified",
                                                           {"check.incomplete"})
    (gate.folder / "away").rename(gate.folder / "layout")
    assert gate.report("reverify", "last")["state"] == "verified"


def test_an_oracle_asks_a_service_with_a_credential_that_its_program_never_holds(gate):
    needs("curl", "openssl")
    with guarded(certify(gate, "api")) as api:
        network = [api.rule(ca="api.pem", credential="AUDITOR", paths="/echo")]
        oracle = shell(f"env; curl -sf {api.url}/echo", network=network)
        report, verification = judged(gate, oracle)
        assert "AUDITOR, which is not set" in verification["findings"][0]["message"]

        gate.env["AUDITOR"] = TOKEN
        report, verification = judged(gate, oracle)
        assert report["state"] == "verified" and TOKEN not in json.dumps(report)
        assert [(each["method"], each["path"], each["credential"]) for each in
                verification["network"] if each["path"]] == [("GET", "/echo", "AUDITOR")]

        for code, also in [(0, set()), (1, {"oracle.failed"})]:
            report, verification = judged(
                gate, shell(f"curl -s {api.url}/other; exit {code}", network=network))
            assert (verification["verdict"], report["state"]) == ("UNKNOWN", "succeeded_unverified")
            assert rules(report, "UNKNOWN") == {"network.refused"} | also
        assert len(api.requests) == 1
        assert "no job or oracle can have it" in gate.refusal("submit", *policy_of(
            gate, oracle, destinations={"x": {"publish": "true", "secrets": "AUDITOR"}}), "d")


def test_calls_run_side_by_side_and_are_recorded_in_order(gate):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is one processor")
    for name in "bcd":
        gate.write(f"d/{name}.txt", name)
    report, _ = judged(gate, shell("date +%s%N; sleep 0.5; date +%s%N"))
    calls = [each for each in report["verifications"] if each["kind"] == "oracle"]
    assert [each["paths"] for each in calls] == [[f"{name}.txt"] for name in "abcd"]
    spans = [[int(time) for time in each["evidence"]["stdout"].split()] for each in calls]
    assert any(later[0] < earlier[1] for earlier, later in zip(spans, spans[1:]))


def test_an_attachment_is_kept_shown_attested_and_released(gate):
    oracle = attacher(gate, "echo '{}' > sbom.json", "reports/sbom.json")
    report, verification = judged(gate, oracle, release_evidence="evidence")
    assert [(each["path"], each["sha256"]) for each in verification["attachments"]] == [
        ("reports/sbom.json", sha256(b"{}\n"))]
    name = f"evidence/{verification['id']}/reports/sbom.json"
    gate.json("gc"), gate.json("keygen")
    assert gate.call("cat", "last", f"/{name}").stdout == "{}\n"
    gate.json("release", "last", "--to", "out")
    assert (gate.folder / "out" / name).read_text() == "{}\n"
    assert sha256(b"{}\n") in json.dumps(attest(gate))
    assert gate.call("audit").returncode == 0

    judged(gate, oracle)
    gate.json("release", "last", "--to", "plain")
    assert os.listdir(gate.folder / "plain") == ["a.txt"]
    assert sha256(b"{}\n") in json.dumps(attest(gate))


def test_an_attachment_is_checked_like_an_artifact(gate):
    spelled = "".join(f"\\{byte:03o}" for byte in MARKER)
    report, verification = judged(gate, attacher(gate, f"printf '{spelled}' > bad; date > good",
                                                 "bad", "good"))
    assert rules(report, "UNKNOWN") == {"check.attachment"}
    assert [each["path"] for each in verification["attachments"]] == ["good"]
    for script, name in [("date > a", "../a"), ("ln -s /etc/passwd a", "a"), ("mkfifo a", "a")]:
        _, verification = judged(gate, attacher(gate, script, name))
        assert (verification["verdict"], verification["attachments"]) == ("UNKNOWN", [])


def test_attachments_are_checked_by_the_services_engine_and_by_one_shared_in_bulk(gate):
    def kept(report):
        return [len(each["attachments"]) for each in report["verifications"]
                if each["kind"] == "oracle"]

    oracle = {"use": "command", "with": {"run": ["sh", "-c", "rev $0 > r.txt"], "attach": "r.txt"}}
    with Service(gate) as service:
        service.install("attaching", outputs=[{"path": "**", "oracles": [oracle]}])
        caller = service.caller()
        runs = [caller.submit(file(), file(content, "b.txt"), policy="attaching")
                for content in (MARKER[::-1], b"b")]
        assert [kept(caller.show(run)) for run in runs] == [[1, 0], [1, 1]]
    assert gate.call("reverify", *runs).returncode == 2
    assert [kept(gate.json("show", run)) for run in runs] == [[1, 0] * 2, [1, 1] * 2]
