"""What people decide: reviews of unverified runs, and approvals before a job runs."""

import time

import pytest
from harness import ACCEPT, MARKER

JOB = ["--input", "data.txt", "--", "cp", "/in/data.txt", "a.txt"]


@pytest.fixture
def held(gate):
    gate.write("a.txt", "a")
    assert gate.submit("a.txt")["state"] == "succeeded_unverified"
    return gate


@pytest.mark.parametrize("words, state, decision", [
    (["accept"], "manual", "ship"), (["accept", "--pilot"], "manual", "pilot"),
    (["reject"], "artifact_rejected", "hold"), (["defer"], "succeeded_unverified", "hold"),
])
def test_a_review_adds_an_outcome_and_changes_no_verification(held, words, state, decision):
    before = held.json("show", "last")
    after = held.json("review", "last", *words, "--reason", "I read it")
    assert (after["state"], after["decision"]) == (state, decision)
    assert (after["verifications"], after["verdicts"]) == (before["verifications"],
                                                           before["verdicts"])
    held.call("release", "last", "--to", "out")
    assert (held.folder / "out").exists() == (state == "manual")


def test_a_review_needs_a_reason_and_cannot_lift_a_fail(held):
    assert "--reason" in held.refusal("review", "last", "accept")
    held.write("bad.txt", MARKER)
    held.submit("bad.txt")
    assert "artifact_rejected" in held.refusal("review", "last", "accept", "--reason", "x")


def test_of_conflicting_reviews_exactly_one_wins(held):
    reviews = [held.start("review", "last", word, "--reason", "x")
               for word in ["accept", "reject"] * 4]
    assert sorted(held.finish(review).returncode for review in reviews) == [0] + [64] * 7
    assert len(held.json("show", "last")["outcomes"]) == 1


def test_a_policy_can_demand_another_reviewer(gate):
    gate.write("a.txt", "a")
    gate.submit(*gate.policy(reviewer="other"), "a.txt")
    assert "somebody else" in gate.refusal("review", "last", "accept", "--reason", "x")
    gate.env["HOLDGATE_ACTOR"] = "another"
    assert gate.json("review", "last", "accept", "--reason", "x")["state"] == "manual"


def freeze(gate, **keys):
    gate.write("data.txt", "frozen")
    gate.write("check.sh", "true")
    oracle = {"use": "command", "with": {"run": ["sh", "check.sh"]}}
    policy = gate.policy(approval="required", outputs=[{"path": "*", "oracles": [oracle]}], **keys)
    assert gate.report("run", *policy, *JOB)["state"] == "awaiting_approval"


def test_an_approved_job_runs_once_from_its_frozen_bytes(anyone):
    freeze(anyone, job={"network": [{"host": "example.org", "methods": ["GET"]}],
                        "env": {"MODE": "fast"}})
    anyone.refusal("start", "last", code=4)
    boundary = anyone.call("approve", "last").stderr
    assert "example.org, port 80 and 443, GET" in boundary and "data.txt, frozen" in boundary
    assert "MODE=fast" in boundary
    (anyone.folder / "data.txt").unlink()

    report = anyone.report("start", "last", "--release-to", "out")
    assert report["state"] == "verified" and report["authority"]["approval_id"]
    assert (anyone.folder / "out/a.txt").read_text() == "frozen"
    assert "cannot be started" in anyone.refusal("start", "last", code=4)


@pytest.mark.parametrize("changed", ["policy.json", "check.sh", "data.txt"])
def test_a_change_after_approval_blocks_the_job(anyone, changed):
    freeze(anyone)
    anyone.json("approve", "last")
    anyone.write(changed, (anyone.folder / changed).read_text() + "\n")

    report = anyone.report("start", "last")
    assert (report["state"], report["receipt"]["end"]) == ("blocked", "setup_failed")
    assert f"{changed} has changed" in report["receipt"]["cause"]
    assert report["artifacts"] == [] and not list(anyone.store.glob("work/*"))


def test_an_expired_approval_blocks_the_job_and_a_retry_needs_a_new_one(gate):
    freeze(gate, approval_expires="1ms")
    gate.json("approve", "last")
    time.sleep(0.01)
    assert "expired" in gate.report("start", "last")["receipt"]["cause"]
    assert gate.report("retry", "last")["state"] == "awaiting_approval"


def test_a_refused_job_never_starts(gate):
    freeze(gate)
    assert gate.json("approve", "last", "--refuse", "--reason", "no")["state"] == "blocked"
    gate.refusal("start", "last", code=4)


def test_a_draft_can_be_started_or_cancelled(gate):
    gate.write("data.txt", "a")
    policy = gate.policy(outputs=[{"path": "*", "oracles": [ACCEPT]}])
    first, second = (gate.report("run", "--draft", *policy, *JOB) for _ in range(2))
    assert first["state"] == "draft"
    assert gate.report("start", first["run_id"])["state"] == "verified"
    assert gate.json("cancel", second["run_id"])["state"] == "cancelled"
    gate.refusal("start", second["run_id"], code=3)
