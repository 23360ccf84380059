"""Going back to runs: reverify, rollback, imported receipts, and acting on many at once."""

import json
import os
import subprocess
import time

import pytest
from harness import ACCEPT, MARKER, rules
from stores import tamper

REJECT = {"use": "command", "with": {"run": ["false"], "fail_exit": [1]}}


def learn(gate, phrase):
    gate.write("signatures/new.ndb", f"Test.New:0:*:{phrase.encode().hex()}\n")


def test_new_signatures_find_what_was_shipped_and_where(gate):
    for name in ("harmless words", "newly known words", "newly known words, never released"):
        gate.write("a.txt", name)
        release = [] if "never" in name else ["--release-to", name]
        gate.submit(*gate.accepting(), *release, "a.txt")
    learn(gate, "newly known words")

    lines = gate.json("reverify", "--released", code=1)["runs"]
    assert [(line["state"], line["destinations"]) for line in lines] == [
        ("verified", [str(gate.folder / "harmless words")]),
        ("artifact_rejected", [str(gate.folder / "newly known words")])]
    report = gate.json("show", lines[1]["run_id"])
    scans = [check for check in report["verifications"] if check["check"] == "malware"]
    assert [scan["verdict"] for scan in scans] == ["PASS", "FAIL"]
    assert "rollback" in report["recovery"]["next_command"] and report["decision"] == "unknown"


def test_one_command_clears_200_held_runs_and_loads_the_engine_once(gate):
    gate.write("a.txt", "a")
    policy = gate.policy(outputs=[{"path": "*", "oracles": "none"}])
    for _ in range(100):
        pair = [gate.start("submit", *policy, "--signatures", "none", "a.txt") for _ in range(2)]
        assert [gate.finish(process).returncode for process in pair] == [2, 2]
    other = gate.submit("a.txt")["run_id"]
    assert len(gate.json("reverify", "--rule", "malware", "--dry-run")["runs"]) == 200

    # The signatures go as soon as the first run is through, so a second load would fail.
    process = gate.start("reverify", "--rule", "malware.no_signatures")
    first = os.read(process.stdout.fileno(), 1)
    (gate.folder / "signatures/test.ndb").unlink()
    assert first and gate.finish(process).returncode == 0
    assert [run["run_id"] for run in gate.runs("--state", "succeeded_unverified")] == [other]
    assert len(gate.runs("--state", "manual", "--limit", "500")) == 200


@pytest.mark.parametrize("keys, state", [
    ({"checks": {"malware": "off"}}, "artifact_rejected"),
    ({"checks": {"malware": {"signatures": "none"}}}, "artifact_rejected"),
    ({"waivers": [{"rule": "malware.match", "path": "*", "reason": "x", "expires": "2999-01-01"}]},
     "verified"),
])
def test_a_fail_stands_until_its_check_passes_or_is_waived(gate, keys, state):
    gate.write("a.txt", MARKER)
    gate.submit(*gate.accepting(), "a.txt")
    if "checks" in keys:
        del gate.env["HOLDGATE_SIGNATURES"]
    assert gate.report("reverify", "last", *gate.accepting(**keys))["state"] == state


@pytest.mark.parametrize("oracles, state", [
    ("none", "artifact_rejected"), (["text"], "artifact_rejected"), ([ACCEPT], "verified"),
])
def test_an_oracles_fail_is_lifted_only_by_that_oracle(gate, oracles, state):
    gate.write("a.txt", "a")
    gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": [REJECT]}]), "a.txt")
    policy = gate.policy(outputs=[{"path": "*", "oracles": oracles}])
    assert gate.report("reverify", "last", *policy)["state"] == state


def test_dropping_the_use_that_failed_does_not_lift_it(gate):
    gate.write("a.txt", "a")
    gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": [ACCEPT, REJECT]}]), "a.txt")
    for oracles, state in (([ACCEPT], "artifact_rejected"), ([ACCEPT, ACCEPT], "verified")):
        policy = gate.policy(outputs=[{"path": "*", "oracles": oracles}])
        assert gate.report("reverify", "last", *policy)["state"] == state


def test_a_match_is_put_in_doubt_only_by_the_signatures_that_made_it(gate):
    gate.write("a.txt", "some words")
    learn(gate, "some words")
    gate.submit(*gate.accepting(), "a.txt")
    gate.write("other/a.ndb", f"Test.Marker:0:*:{MARKER.hex()}\n")
    assert gate.report("reverify", "last", "--signatures", "other")["state"] == "artifact_rejected"
    (gate.folder / "signatures/new.ndb").unlink()
    report = gate.report("reverify", "last")
    assert report["state"] == "succeeded_unverified"
    assert rules(report, "UNKNOWN") == {"malware.vanished"}


@pytest.mark.parametrize("keys, cause", [
    ({"job": {"secrets": ["TOKEN"]}}, "declares the secret TOKEN"),
    ({"job": {"inputs": ["d"]}}, "adds the input d"),
    ({"ignore": ["sub"]}, "ignores sub/b.txt"),
    ({"checks": {"contract": {"max_files": 1}}}, "fewer files"),
    ({"checks": {"contract": {"max_total": 3}}}, "fewer bytes"),
])
def test_a_policy_that_cannot_be_applied_afterwards_is_refused(gate, keys, cause):
    gate.write("d/a.txt", "aa")
    gate.write("d/sub/b.txt", "bb")
    gate.submit("d")
    assert cause in gate.refusal("reverify", "last", *gate.accepting(**keys))
    assert gate.report("reverify", "last", *gate.accepting())["state"] == "verified"


def test_a_run_does_not_go_stale_by_being_kept(gate):
    oracle = {"use": "fresh", "with": {"max_age": "1s"}}
    os.utime(gate.write("a.txt", "a"), (time.time() + 200,) * 2)
    policy = gate.policy(outputs=[{"path": "*", "oracles": [oracle]}])
    gate.submit(*policy, "a.txt")
    time.sleep(1.1)
    checks = gate.report("reverify", "last")["verifications"]
    first, second = [check["evidence"] for check in checks if check["kind"] == "oracle"]
    assert first == second and "age_seconds" in str(first)


def test_another_policy_is_no_way_round_a_second_reviewer(gate):
    gate.write("a.txt", "a")
    gate.env["HOLDGATE_ACTOR"] = "maker"
    gate.submit(*gate.policy(reviewer="other"), "a.txt")
    assert "somebody else" in gate.refusal("reverify", "last", *gate.accepting())
    gate.env["HOLDGATE_ACTOR"] = "reviewer"
    report = gate.report("reverify", "last", *gate.policy())
    assert {(check["round"], check["actor"]) for check in report["verifications"]} == {
        (1, "maker"), (2, "reviewer")}
    gate.env["HOLDGATE_ACTOR"] = "maker"
    assert "somebody else" in gate.refusal("review", "last", "accept", "--reason", "x")


def test_an_attempt_that_was_retried_cannot_get_out(gate):
    first = gate.run("echo a > a.txt")["attempt_id"]
    gate.report("retry", "last")
    assert "retried" in gate.refusal("review", first, "accept", "--reason", "x")
    assert "retried" in gate.refusal("reverify", first, *gate.accepting())


def test_a_pilot_stays_a_pilot(gate):
    gate.write("a.txt", "a")
    gate.submit("a.txt")
    gate.json("review", "last", "accept", "--pilot", "--reason", "x")
    gate.report("reverify", "last", "--signatures", "none")
    gate.json("review", "last", "defer", "--reason", "x")
    assert gate.report("reverify", "last")["decision"] == "pilot"
    assert gate.json("release", "last", "--to", "out")["outcomes"][-1]["decision"] == "pilot"


def test_reverify_uses_the_stored_policy_and_inputs(gate):
    gate.write("a.txt", "a")
    gate.write("source.txt", "a")
    gate.write("check.sh", 'cmp "$1" "$HOLDGATE_IN/source.txt"')
    oracle = {"use": "command", "with": {"run": ["sh", "check.sh"]}}
    gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": [oracle]}]), "--skip", "malware",
                "--input", "source.txt", "a.txt")
    for name in ("a.txt", "source.txt", "check.sh", "policy.json"):
        (gate.folder / name).unlink()
    report = gate.report("reverify", "last")
    assert report["state"] == "verified" and "malware" not in str(report["not_covered"])


def test_an_acceptance_covers_only_the_doubts_that_it_saw(gate):
    gate.write("a.txt", "some words")
    gate.submit("a.txt")
    gate.json("review", "last", "accept", "--reason", "x")
    assert gate.report("reverify", "last")["state"] == "manual"
    assert gate.report("reverify", "last", "--signatures", "no")["state"] == "succeeded_unverified"
    learn(gate, "some words")
    assert gate.report("reverify", "last")["state"] == "artifact_rejected"


def test_an_old_verification_is_not_released(gate):
    gate.write("a.txt", "a")
    gate.submit(*gate.accepting(release_within="1ms"), "a.txt")
    assert "reverify" in gate.refusal("release", "last", "--to", "out", code=4)
    assert "reverify" in gate.json("show", "last")["recovery"]["next_command"]
    assert "Must be verified again" in gate.call("show", "last", "--report", "markdown=-").stdout
    gate.report("reverify", "last", *gate.accepting(release_within="1h"))
    assert "May be released" in gate.call("show", "last", "--report", "markdown=-").stdout
    gate.json("release", "last", "--to", "out")


def test_rollback_removes_only_what_is_still_the_release(gate):
    for name in ("same.txt", "changed.txt", "sub/same.txt", "moved/same.txt"):
        gate.write(f"d/{name}", "a")
    gate.submit(*gate.accepting(), "--release-to", "out", "d")
    gate.write("out/changed.txt", "b")
    (gate.folder / "out/moved").rename(gate.folder / "elsewhere")
    os.symlink("../elsewhere", gate.folder / "out/moved")

    assert gate.json("rollback", "last", "--reason", "wrong")["removed"] == []
    report = gate.json("rollback", "last", "--reason", "wrong", "--remove", code=4)
    assert (report["state"], report["decision"], len(report["kept"])) == (
        "rolled_back", "rollback", 2)
    assert sorted(os.listdir(gate.folder / "out")) == ["changed.txt", "moved"]
    assert (gate.folder / "elsewhere/same.txt").exists()
    gate.refusal("release", "last", "--to", "again", code=1)


def test_rollback_leaves_a_later_release_whole(gate):
    gate.write("d/shared.txt", "same")
    runs = []
    for version in "12":
        gate.write("d/version.txt", version)
        runs.append(gate.submit(*gate.accepting(), "--release-to", "out", "--replace", "d"))
    report = gate.json("rollback", runs[0]["run_id"], "--reason", "old", "--remove", code=4)
    assert (report["removed"], report["kept"]) == ([], [str(gate.folder / "out/shared.txt")])
    assert len(gate.json("rollback", "last", "--reason", "too", "--remove")["removed"]) == 2


def test_accepting_by_rule_leaves_runs_with_other_doubts(gate):
    gate.write("a.txt", "a")
    subprocess.run(["zip", "-qP", "word", "a.zip", "a.txt"], cwd=gate.folder, check=True)
    gate.submit("a.zip")
    gate.submit("--signatures", "none", "a.zip")
    words = ["--rule", "archive.encrypted", "accept", "--reason", "x"]
    for options, state in ((["--dry-run"], "succeeded_unverified"), ([], "manual")):
        only, both = gate.json("review", *options, *words, code=4)["runs"]
        assert (only["state"], only["error"]) == (state, None)
        assert both["state"] == "succeeded_unverified" and "no_signatures" in both["error"]


def test_a_slip_is_not_answered_with_no_runs(gate):
    assert "no runs at all" in gate.refusal("reverify", "--released")
    gate.submit(gate.write("a.txt", "a"))
    assert "no rule" in gate.refusal("reverify", "--rule", "malwar.match")
    assert gate.json("reverify", "--rule", "oracle.mine")["runs"] == []


def test_many_runs_are_reviewed_at_once(gate):
    gate.write("a.txt", "a")
    held = [gate.submit("--signatures", "none", "a.txt")["run_id"] for _ in range(3)]
    other = gate.submit("a.txt")["run_id"]
    words = ["--rule", "malware.no_signatures", "accept", "--reason", "scanned elsewhere"]
    gate.json("review", held[1], "defer", "--reason", "ask legal")
    lines = gate.json("review", "--dry-run", *words)["runs"]
    assert [line["run_id"] for line in lines] == held
    assert ["deferred it: ask legal" in str(line["warnings"]) for line in lines] == [
        False, True, False]
    assert gate.runs("--state", "manual") == []
    assert {line["state"] for line in gate.json("review", *words)["runs"]} == {"manual"}
    lines = gate.json("review", held[0], other, "reject", "--reason", "x", code=4)["runs"]
    assert [(line["state"], bool(line["error"])) for line in lines] == [
        ("manual", True), ("artifact_rejected", False)]


def test_wait_can_wait_for_a_reviewer(gate):
    gate.write("a.txt", "a")
    gate.submit("a.txt")
    gate.json("wait", "last", code=2)
    gate.json("wait", "last", "--reviewed", "--timeout", "50ms", code=4)
    waiting = gate.start("wait", "--json", "last", "--reviewed")
    gate.json("review", "last", "accept", "--reason", "x")
    assert gate.report_of(waiting)["state"] == "manual"


def test_list_filters_by_policy_label_and_age(gate):
    gate.write("a.txt", "a")
    wanted = gate.submit(*gate.policy(name="one"), "--label", "a.b=1", "--label", "c=2", "a.txt")
    gate.submit("--label", "a.b=1", "a.txt")
    for options in (["--policy", "one"], ["--label", "a.b=1", "--label", "c=2"]):
        [run] = gate.runs(*options)
        assert (run["run_id"], run["reason"]) == (wanted["run_id"], "no oracle checks a.txt")
    assert (len(gate.runs("--newer-than", "1h")), gate.runs("--older-than", "1h")) == (2, [])


def submit_with(gate, receipt, content="a"):
    gate.write("a.txt", content)
    gate.write("receipt.json", json.dumps(receipt, indent="\t"))
    return gate.submit(*gate.accepting(), "--receipt", "receipt.json", "a.txt")


@pytest.mark.parametrize("receipt, state, execution", [
    ({"exit_code": 0, "executor": "other", "more": {"than": "we read"}}, "verified", "UNKNOWN"),
    ({"receipt": {"end": "exited", "exit_code": 0}, "run_id": "theirs"}, "verified", "UNKNOWN"),
    ({"exit_code": 2}, "partial", "FAIL"),
    ({"exit_code": -9}, "partial", "FAIL"),
    ({"end": "timed_out"}, "timed_out", "FAIL"),
    ({"end": "cancelled", "exit_code": 0}, "cancelled", "FAIL"),
    ({"exit_code": 0, "limits_hit": ["memory"]}, "artifact_rejected", "UNKNOWN"),
    ({"end": "exited", "exit_code": 0, "signal": "KILL"}, "killed", "FAIL"),
    ({"state": "cancelled", "receipt": {"exit_code": 0}}, "cancelled", "FAIL"),
    ({"exit_code": 0, "verdicts": {"policy": "FAIL"}}, "artifact_rejected", "UNKNOWN"),
    ({"exit_code": 0, "denials": [{"forbidden": True}]}, "artifact_rejected", "UNKNOWN"),
    ({"exit_code": 0, "denials": [{"forbidden": False}]}, "verified", "UNKNOWN"),
    ({"receipt": {"exit_code": 0, "network": [{"allowed": False}]}}, "artifact_rejected",
     "UNKNOWN"),
    ({"exit_code": 0, "expires_at": "2020-01-01T00:00:00+01:00"}, "cancelled", "UNKNOWN"),
])
def test_an_imported_receipt_can_only_lower_the_state(gate, receipt, state, execution):
    report = submit_with(gate, receipt)
    assert (report["state"], report["verdicts"]["execution"]) == (state, execution)
    assert (report["route"], report["receipt"]["source"]) == ("client_owned", "reported")
    assert report["verdicts"]["policy"] != "PASS"


def test_a_result_for_a_cancelled_run_is_inspected_and_held_for_good(gate):
    draft = gate.report("run", "--draft", "--", "true")["run_id"]
    gate.json("cancel", draft)
    report = submit_with(gate, {"exit_code": 0, "run_id": draft}, MARKER)
    assert (report["state"], rules(report)) == ("cancelled", {"malware.match"})
    gate.refusal("reverify", "last", code=3)
    gate.report("retry", draft)
    assert submit_with(gate, {"exit_code": 0, "run_id": draft})["state"] == "cancelled"
    assert submit_with(gate, {"exit_code": 0, "run_id": f"{draft}.2"})["state"] == "verified"


def test_a_result_is_no_way_round_an_approval(gate):
    waiting = gate.run("true", *gate.policy(approval="required"))["run_id"]
    assert submit_with(gate, {"exit_code": 0, "run_id": waiting})["state"] == "cancelled"


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", '{"exit_code": "no"}', '{"end": "fine"}'])
def test_a_receipt_that_says_nothing_usable_is_refused(gate, text):
    gate.write("a.txt")
    gate.write("r.json", text)
    assert "the receipt r.json" in gate.refusal("submit", "--receipt", "r.json", "a.txt")
    assert gate.runs() == []


def test_a_run_that_cannot_be_read_is_not_taken_for_a_strangers(gate):
    draft = gate.report("run", "--draft", "--", "true")["run_id"]
    gate.json("cancel", draft)
    tamper(gate, "UPDATE requests SET body = '[]'")
    gate.write("receipt.json", json.dumps({"exit_code": 0, "run_id": draft}))
    gate.refusal("submit", "--receipt", "receipt.json", gate.write("a.txt", "a"), code=70)
