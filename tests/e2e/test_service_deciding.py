"""Decisions bound to what was shown, in bulk and from afar, and those who wait for them."""

import pytest
from harness import PATIENCE
from service import EXEMPT, Service, file

pytestmark = pytest.mark.both_backends


@pytest.fixture
def service(gate):
    with Service(gate) as started:
        started.install("held", outputs=["**"])
        started.install("exempt", **EXEMPT)
        started.install("asking", approval="required", **EXEMPT,
                        job={"network": [{"host": "example.invalid"}]})
        yield started


def reviewers(service):
    return (service.caller("reviewer", name=name) for name in ("ida", "joe"))


def held(service, content=b"a", policy="held"):
    submitter = service.caller("submitter")
    return submitter.show(submitter.submit(file(content), policy=policy))


def asking(service):
    runner = service.caller("runner")
    return runner.show(runner.send_job("echo a > a.txt", policy="asking"))


def test_an_acceptance_does_not_pass_over_a_deferral_unseen(service):
    ida, joe = reviewers(service)
    run = held(service)
    deferred = joe.act(run["attempt_id"], "review", decision="defer", reason="wait").json()
    accept = {"decision": "accept", "reason": "fine"}
    refusal = ida.act(run["attempt_id"], "review", **accept, version=run["version"])
    assert "joe deferred it" in refusal.json(409)["error"]["message"]
    assert len(ida.show(run["run_id"])["outcomes"]) == 1
    accepted = ida.act(run["attempt_id"], "review", **accept, version=deferred["version"]).json()
    assert accepted["state"] == "manual"


@pytest.mark.parametrize("action, body, make", [
    ("review", {"decision": "reject", "reason": "no"}, held),
    ("reverify", {}, held),
    ("rollback", {"reason": "no"}, lambda service: held(service, policy="exempt")),
    ("approve", {"decision": "refuse", "reason": "no"}, asking),
])
def test_each_decision_is_bound_to_the_version_and_the_person(service, action, body, make):
    ida, _ = reviewers(service)
    run = make(service)
    for wrong in ({"actor": "joe"}, {"version": run["version"] - 1}):
        ida.act(run["attempt_id"], action, **body, **wrong).json(409)
    assert ida.show(run["run_id"])["version"] == run["version"]
    shown = {"actor": "ida", "version": run["version"]}
    assert ida.act(run["attempt_id"], action, **body, **shown).json()["version"] > run["version"]
    ida.act(run["attempt_id"], action, **body, **shown).json(409)


def test_a_second_withdrawal_says_that_its_reason_is_not_recorded(service):
    ida, joe = reviewers(service)
    run = held(service, policy="exempt")["run_id"]
    assert ida.cli.call("rollback", run, "--reason", "first").stderr == ""
    again = joe.cli.call("rollback", run, "--reason", "second")
    assert (again.returncode, "ida had withdrawn" in again.stderr) == (0, True)


def test_many_runs_are_decided_from_afar_with_one_reason(service):
    ida, _ = reviewers(service)
    for number in range(3):
        held(service, b"%d" % number)
    state = ["--state", "succeeded_unverified"]
    preview = ida.cli.json("review", *state, "accept", "--reason", "read", "--dry-run")
    assert [line["state"] for line in preview["runs"]] == ["succeeded_unverified"] * 3
    for command, words, after in [("reverify", state, "succeeded_unverified"),
                                  ("review", [*state, "accept", "--reason", "read"], "manual"),
                                  ("rollback", ["--contains", "a.txt", "--reason", "no"],
                                   "rolled_back")]:
        lines = ida.cli.json(command, *words, code=2 if command == "reverify" else 0)["runs"]
        assert [(line["state"], line["error"]) for line in lines] == [(after, None)] * 3


def test_a_refused_job_had_no_effects_and_its_retry_shows_the_refusal(service):
    ida, _ = reviewers(service)
    run = asking(service)["run_id"]
    refused = ida.act(run, "approve", decision="refuse", reason="too wide").json()
    assert (refused["authority"]["refusal"]["reason"], refused["authority"]["approval"]) == (
        "too wide", None)
    assert "reconcile" not in refused["recovery"]["action"] and refused["recovery"]["retry_is_safe"]
    retried = service.caller("runner").act(run, "retry").json(202)
    assert retried["earlier_refusal"]["actor"] == "ida"
    approved = ida.cli.call("approve", run, "--reason", "narrow now")
    assert "ida refused an earlier attempt of this job: too wide" in approved.stderr
    assert "narrow now (by ida)" in approved.stdout


def test_an_approver_is_warned_that_the_policy_has_changed(service):
    run = asking(service)
    assert run["warnings"] == []
    service.install("asking", approval="required")
    [warning] = service.caller().show(run["run_id"])["warnings"]
    assert "asking.json has changed" in warning


def test_a_waiting_pipeline_says_at_once_why_and_where(service):
    ida, _ = reviewers(service)
    service.install("both", approval="required", outputs=["**"])
    pipeline = service.caller("runner").cli.start("run", "--reviewed", "--policy", "both", "--",
                                                  "sh", "-c", "echo a > a.txt")
    for why, action, decision in [("asks for approval", "approve", "approve"),
                                  ("no oracle checks a.txt", "review", "accept")]:
        told, link = pipeline.stderr.readline(), pipeline.stderr.readline()
        run = link.split("/")[-1].strip()
        assert why in told and run in told and f"{service.url}/#/runs/{run}" in link
        ida.act(run, action, decision=decision, reason="fine").json()
    assert pipeline.wait(PATIENCE) == 0


def sign_in(service, secret):
    return service.nobody.request("POST", "/v1/session", b'{"token": "%s"}' % secret.encode(),
                                  {"Content-Type": "application/json", "Origin": service.url})


def test_a_sign_in_link_ends_at_a_restart(service):
    old = service.link
    service.stop()
    service.start()
    sign_in(service, old.split("/")[-1]).json(401)
    sign_in(service, service.link.split("/")[-1]).json()


def test_a_session_can_be_listed_and_revoked_without_its_token(service):
    ida, _ = reviewers(service)
    cookie = {"Cookie": sign_in(service, ida.token).headers["Set-Cookie"].split(";")[0]}
    service.nobody.request("GET", "/v1/session", headers=cookie).json()
    [session] = service.gate.json("token", "list", "--sessions")["tokens"]
    service.gate.json("token", "revoke", session["id"])
    service.nobody.request("GET", "/v1/session", headers=cookie).json(401)
    assert ida.get("/v1/session").json()["name"] == session["name"]
