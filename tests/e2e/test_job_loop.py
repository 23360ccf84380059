"""What an agent's loop needs: live output, chained runs, input of its own, and one call."""

import base64
import hashlib
import json
import shlex

import pytest
from harness import ACCEPT, MARKER, rules, wait_for
from jobs import Mock
from service import EXEMPT, QUICK, shared_service
from stores import place

pytestmark = pytest.mark.any_backend
TOKEN = "npm_" + "rdZya8Kf4ZggqVzpPFUTrz2GlNyhRx7WZAci"
CAT = "cat /in/last/*"


@pytest.fixture(scope="module")
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


def quick(gate, **keys):
    return gate.policy(**QUICK | EXEMPT | keys)


def printed(report):
    return report["logs"]["stdout"]["exact"]


@pytest.mark.parametrize("is_remote", [False, True], ids=["local", "remote"])
@pytest.mark.both_backends
def test_output_comes_while_the_job_runs_and_once(service, is_remote):
    gate = service.caller().cli if is_remote else service.gate
    script = (f"printf 'one\\n{TOKEN[:9]}'; sleep 0.7; echo {TOKEN[9:]}; echo two >&2; "
              "printf 'no end'; sleep 600")
    run = service.caller().send_job(script)
    follower = gate.start("logs", run, "--follow")
    assert follower.stdout.readline() == "one\n"
    masked = follower.stdout.readline()
    assert len(masked) == len(TOKEN) + 1 and TOKEN[9:] not in masked
    assert follower.stderr.readline() == "two\n"
    live = service.caller().get(f"/v1/runs/{run}/logs", stdout_from=4).json()["logs"]["stdout"]
    assert (live["exact"], live["next"]) == (masked, 4 + len(masked))
    assert service.caller().show(run)["state"] == "running"
    gate.json("cancel", run)
    assert (follower.stdout.read(), follower.wait()) == ("no end", 0)


def test_a_key_is_masked_while_the_job_runs_though_its_lines_come_apart(service):
    number = base64.urlsafe_b64encode(hashlib.sha256(b"inert").digest()).decode().rstrip("=")
    halves = [('{\n"d": "%s",', '"kty": "OKP"}'), ("{'d': '%s',", " 'kty': 'OKP'}"),
              ("{\n  kty: 'OKP',", "  d: '%s'\n}"), ('{"p" : "%s",', '"kty" : "EC", "d" : "%s"}')]
    pieces = [f"{half}\n" for key in halves for half in key] + ["-----BEGIN TESTS-----\nd: 1\n"]
    run = service.caller().send_job("".join(
        f"printf %s {shlex.quote(piece.replace('%s', number))}; sleep {0 if index % 2 else 0.7}\n"
        for index, piece in enumerate(pieces)) + "sleep 600")
    follower = service.gate.start("logs", run, "--follow")
    shown = [follower.stdout.readline() for _ in "".join(pieces).splitlines()]
    service.gate.json("cancel", run)
    assert number not in "".join(shown) and shown[-2:] == ["-----BEGIN TESTS-----\n", "d: 1\n"]


def test_json_has_the_exact_text_beside_the_escaped(gate):
    logs = gate.run(r"printf 'a\033[1mb\n'; printf '\377\0' >&2", *quick(gate))["logs"]
    assert logs["stdout"]["exact"] == "a\x1b[1mb\n" and "\x1b" not in logs["stdout"]["text"]
    assert base64.b64decode(logs["stderr"]["exact_base64"]) == b"\xff\0"


def test_a_chain_is_on_record_and_recall_follows_it(gate):
    policy = quick(gate)
    first = gate.run("mkdir d; echo 1 > d/a", *policy)["run_id"]
    second = gate.run("cp /in/last/d/a b", "--from", "last=last", *policy)
    third = gate.run(f"{CAT} > c", "--from", "last=last", "--release-to", "out", *policy)["run_id"]
    assert (gate.folder / "out/c").read_text() == "1\n"
    [parent] = second["artifacts"][0]["provenance"]["from"]
    assert (parent["name"], parent["run_id"], parent["state"]) == ("last", first, "manual")

    recall = gate.json("rollback", first, "--reason", "wrong")["built_on_it"]
    assert [(run["run_id"], run["released"]) for run in recall] == [
        (third, [place(gate, "out")]), (second["run_id"], [])]
    assert "was withdrawn" in gate.refusal("release", third, "--to", "again", code=4)
    assert "was withdrawn" in gate.refusal("run", "--from", f"x={third}", "--", "true")
    gate.json("rollback", "--from", first, "--reason", "built on a wrong run")
    assert {run["state"] for run in gate.runs()} == {"rolled_back"}


def test_only_ones_own_held_or_failed_run_can_be_built_on(service):
    mine, other = service.caller("runner"), service.caller("runner", name="other")
    for script, policy in (("echo held > a", "held"), ("echo partial > a; false", "default")):
        parent = mine.wait(mine.send_job(script, policy=policy))["run_id"]
        report = mine.cli.run(CAT, "--from", f"last={parent}")
        assert printed(report) == script.split()[1] + "\n"
        assert any(parent in line for line in report["not_covered"])
        assert "not yours" in other.cli.refusal("run", "--from", f"x={parent}", "--", "true")
    stranger = service.caller("runner", "other").cli
    assert "no run" in stranger.refusal("run", "--from", f"x={parent}", "--", "true")


def test_a_file_that_a_verifier_failed_is_never_an_input(gate):
    gate.write("bad.txt", MARKER)
    gate.submit("bad.txt")
    assert "failed its file bad.txt" in gate.refusal("run", "--from", "x=last", "--", "true")
    refusing = {"use": "command", "with": {"run": ["false"], "fail_exit": 1}}
    gate.run("echo a > a", *gate.policy(outputs=[{"path": "a", "oracles": [refusing]}]))
    assert printed(gate.run(CAT, "--from", "last=last")) == "a\n"


def test_a_chained_input_cannot_lie_beside_a_policys_own(service):
    service.gate.write("policies/default/scripts/go.sh", "true")
    service.install("granting", **QUICK, job={"command": ["sh", "/in/scripts/go.sh"],
                                              "inputs": ["scripts"], "network": ["a.example"]})
    cli = service.caller().cli
    parent = cli.run("echo a > json.py")["run_id"]
    assert "among those of a policy" in cli.refusal("run", "--policy", "granting", "--from",
                                                    f"scripts={parent}")


@pytest.mark.parametrize("is_remote", [False, True], ids=["local", "remote"])
def test_a_request_brings_its_input_variables_and_limits(service, is_remote):
    gate = service.caller().cli if is_remote else service.gate
    gate.write("typed", "hello\n")
    report = gate.run("cat; echo $WHO; sleep 600", "--stdin", "typed", "--env", "WHO=a b",
                      "--limit", "wall=500ms", "--classify", "stdin=internal")
    assert (report["state"], printed(report)) == ("timed_out", "hello\na b\n")
    assert report["policy"]["limits"]["wall_ms"] == 500
    assert report["job"]["classifications"] == {"stdin": "internal"}


@pytest.mark.parametrize("job, options, said", [
    ({"command": ["true"]}, ["--env", "A=1"], "job.accept.env"),
    ({"command": ["true"]}, ["--stdin", "policy.json"], "job.accept.stdin"),
    ({"command": ["true"]}, ["--limit", "wall=1s"], "job.accept.limits"),
    ({"command": ["true"], "accept": {"env": ["A"]}}, ["--env", "B=1"], "variable B"),
    ({"env": {"A": "0"}}, ["--env", "A=1"], "variable A"),
    ({"limits": {"wall": "1s"}}, ["--limit", "wall=2s"], "only lower"),
    ({}, ["--limit", "wal=2s"], "wall"),
    ({}, ["--classify", "absent=secret"], "an input's name"),
])
def test_a_request_varies_only_what_its_policy_allows(gate, job, options, said):
    assert said in gate.refusal("run", *gate.policy(job=job), *options, "--", "true")


def test_a_variable_makes_it_another_request(gate):
    policy = quick(gate, job={"command": ["sh", "-c", "echo $A > a"], "accept": {"env": ["A"]}})
    options = [*policy, "--idempotency-key", "k", "--env"]
    assert gate.report("run", *options, "A=1")["state"] == "manual"
    assert "different request" in gate.refusal("run", *options, "A=2")


def test_deleted_inputs_are_reported_and_can_hold_the_run(gate):
    for name in ("src/a.py", "src/test_a.py", "src/cache/x"):
        gate.write(name, "1")
    keys = {"job": {"inputs": ["src"], "copy_inputs": True}, "ignore": ["cache"]}
    script = "echo 2 > src/a.py; rm src/test_a.py"
    report = gate.run(script, *gate.accepting(**keys))
    assert (report["state"], report["deleted"]) == ("verified", ["src/test_a.py"])
    assert "contract.deleted" in rules(report, "NOTE")
    strict = gate.accepting(**keys, checks={"strict": ["contract.deleted"]})
    assert rules(gate.run(script, *strict)) == {"contract.deleted"}
    judge = ACCEPT | {"with": {"run": ["sh", "-c", '! grep -z test_ "$HOLDGATE_DELETED"'],
                               "fail_exit": 1}}
    policy = gate.policy(**keys, outputs=[{"path": "**", "allow": ["code"], "oracles": [judge]}])
    assert gate.run(script, *policy)["state"] == "artifact_rejected"
    assert gate.run("echo 2 > src/a.py", *policy)["state"] == "verified"


def test_one_call_runs_a_job_and_returns_its_files(service):
    def call(policy):
        order = {"command": ["sh", "/in/go.sh"], "stdin": "typed", "files": {
            "typed": "é", "go.sh": r"cat > a; printf '\377' > b; head -c 300000 /dev/zero > c"}}
        headers = {"Content-Type": "application/json"}
        return service.caller().request("POST", "/v1/jobs", order, headers,
                                        wait="60s", inline="true", policy=policy).json()

    report = call("default")
    assert [(file["path"], file.get("text"), file.get("base64")) for file in report["files"]] == [
        ("a", "é", None), ("b", None, "/w=="), ("c", None, None)]
    assert report["outcomes"][-1]["action"] == "release"
    held = call("held")
    assert held["state"] == "succeeded_unverified" and "files" not in held


def test_an_approval_binds_the_program(gate):
    tool = gate.write("tools/bin/tool", "#!/bin/sh\necho a > a\n", 0o755)
    policy = quick(gate, approval="required", job={"mounts": ["tools"]})
    for content, state in (("b", "blocked"), (None, "manual")):
        gate.report("run", *policy, "--", "tool")
        gate.json("approve", "last")
        if content:
            tool.write_text(f"#!/bin/sh\necho {content} > a\n")
        report = gate.report("start", "last")
        assert report["state"] == state
        assert ("program tool has changed" in report["receipt"]["cause"]) == bool(content)


def test_an_approver_can_defer_or_send_back(service):
    maker, reviewer = service.caller("runner"), service.caller("reviewer").cli
    run = maker.send_job("true", policy="approved")
    done = reviewer.call("approve", run, "--defer", "--reason", "ask security")
    assert "stopped by" in done.stderr and "way back" in done.stderr
    [row] = [row for row in reviewer.runs("--deferred") if row["run_id"] == run]
    assert (row["state"], row["deferral"]["reason"]) == ("awaiting_approval", "ask security")
    report = reviewer.json("approve", run, "--send-back", "--reason", "pin the version")
    assert (report["state"], report["authority"]["sent_back"]) == ("blocked", True)
    assert "edit the job" in report["recovery"]["action"]


@pytest.mark.parametrize("job, asks", [
    ({}, False),
    ({"network": [{"host": "a.example", "methods": ["GET"]}]}, False),
    ({"network": [{"host": "a.example", "methods": ["GET", "POST"]}]}, True),
    ({"network": ["a.example"]}, True),
    ({"secrets": [{"name": "A", "issue": ["echo", "a-value"]}]}, True),
])
def test_approval_is_asked_only_for_side_effects(gate, job, asks):
    report = gate.run("echo a > a", *quick(gate, approval="side_effects", job=job))
    assert report["state"] == ("awaiting_approval" if asks else "manual")
    assert report["policy"]["side_effects"]["needs_approval"] == asks


def test_a_request_can_expire_without_any_approval(gate):
    gate.run("true", "--draft", "--start-within", "1ms", *quick(gate, start_within="1d"))
    wait_for(lambda: gate.json("show", "last")["warnings"])
    assert "request expired" in gate.report("start", "last")["receipt"]["cause"]


def test_the_report_states_the_contract_and_what_was_not_verified(gate):
    with Mock() as mock:
        gate.env["KEY"] = "an inert value"
        policy = quick(gate, retention="2d", job={"secrets": ["KEY"], "network": [mock.rule()]})
        report = gate.run(f"curl -s -d x {mock.url} > a", *policy)
    stated = report["policy"]
    assert (stated["secrets"], stated["retention_ms"]) == (["KEY"], 2 * 86400000)
    assert stated["network"][0]["host"] == mock.rule()["host"]
    assert stated["side_effects"]["network"] == "write"
    assert "/out" in stated["filesystem"]["writable"]
    assert report["authority"]["can_stop"][0] == report["authority"]["actor"]
    assert any(line.startswith("remote effects") for line in report["not_covered"])
    assert "an inert value" not in json.dumps(report)
