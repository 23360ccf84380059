"""Retries and idempotency keys, parts of Holdgate that are unavailable, and the doctor."""

import pytest
from harness import rules
from jobs import (LINGER, assert_tidy, assert_verified, await_line, finish, replace_helper, run,
                  start, stdout)

UNIQUE = "cat /proc/sys/kernel/random/uuid > id.txt"


def test_a_retry_is_a_new_attempt_with_the_stored_request(anyone):
    anyone.write("data.txt", "first\n")
    first = run(anyone, "cat /in/data.txt; exit 1", inputs=["data.txt"])
    anyone.write("data.txt", "second\n")
    anyone.write("policy.json", "not a policy")
    second = assert_tidy(anyone, anyone.report("retry", first["run_id"]))
    assert (second["attempt_id"], stdout(second)) == (first["run_id"] + ".2", "first\n")
    assert second["job"]["request_sha256"] == first["job"]["request_sha256"]
    assert anyone.json("show", first["attempt_id"])["receipt"] == first["receipt"]


def test_what_cannot_be_retried(gate):
    process = await_line(start(gate, f"echo ready; {LINGER}"))
    assert "is running" in gate.refusal("retry", "last")
    process.terminate()
    finish(gate, process)
    run(gate, UNIQUE)
    assert "is verified" in gate.refusal("retry", "last")
    gate.submit(gate.write("a.txt", "text"))
    assert "was submitted" in gate.refusal("retry", "last")


def test_an_old_attempt_cannot_be_retried_again(gate):
    first = run(gate, "exit 1")
    gate.report("retry", "last")
    assert "retried already" in gate.refusal("retry", first["attempt_id"])


def test_a_key_returns_the_first_result_and_only_for_the_same_request(gate):
    options = [*gate.accepting(), "--idempotency-key", "nightly"]
    first, second = gate.run(UNIQUE, *options), gate.run(UNIQUE, *options)
    assert assert_tidy(gate, assert_verified(first)) == second
    assert "different request" in gate.refusal("run", *options, "--", "true")
    assert gate.run(UNIQUE, *options[:-1], "other")["run_id"] != first["run_id"]


def test_a_key_covers_the_submitted_bytes(gate):
    options = ["--idempotency-key", "upload", gate.write("a.txt", "text")]
    assert gate.submit(*options) == gate.submit(*options)
    gate.write("a.txt", "other text")
    assert "different request" in gate.refusal("submit", *options)


def test_calls_that_race_with_one_key_run_one_job_on_one_credential(anyone):
    secret = {"name": "TOKEN", "issue": ["sh", "-c", "echo issue >> calls; echo $$-$$-$$"],
              "revoke": ["sh", "-c", "echo revoke >> calls"]}
    options = [*anyone.accepting(job={"secrets": [secret]}), "--idempotency-key", "nightly"]
    racers = [anyone.start("run", "--json", *options, "--", "sh", "-c", UNIQUE) for _ in range(4)]
    reports = [assert_verified(anyone.report_of(racer)) for racer in racers]
    assert all(report == reports[0] for report in reports) and len(anyone.runs()) == 1
    assert (anyone.folder / "calls").read_text() == "issue\nrevoke\n"
    assert_tidy(anyone, reports[0])


@pytest.mark.parametrize("script", [None, "exit 1"])
def test_without_the_worker_nothing_is_verified(anyone, script):
    replace_helper(anyone, "holdgate-inspect", script)
    report = run(anyone, UNIQUE)
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"check.crashed"})
    assert report["receipt"]["exit_code"] == 0 and report["verdicts"]["validity"] == "UNKNOWN"
    assert anyone.call("release", "last", "--to", "released").returncode == 2


def test_without_the_store_no_job_starts(anyone):
    assert_verified(run(anyone, UNIQUE))
    (ledger,) = anyone.store.glob("*.db")
    ledger.write_bytes(b"damaged" * 1000)
    for store in (anyone.store, anyone.write("a-file") / "store"):
        done = anyone.call("run", "--store", store, "--", "echo", "ran")
        assert done.returncode == 70 and "ran\n" not in done.stderr + done.stdout
    assert not list((anyone.store / "work").iterdir())


def diagnoses(gate, code):
    return {one["control"]: one for one in gate.json("doctor", code=code)["controls"]}


def test_the_doctor_agrees_with_a_real_job(anyone):
    found = diagnoses(anyone, 0)
    controls = run(anyone, UNIQUE)["receipt"]["controls"]
    for name in ("sandbox", "broker", "worker", "signatures", "store"):
        assert found[name]["status"] == "ok"
    for name in ("cpu", "memory", "processes"):
        assert found[name]["status"] == {"enforced": "ok", "weaker": "weaker"}[controls[name]]
    assert "weaker" not in controls.values() or "Delegate=yes" in str(found)


def test_the_doctor_gives_a_fix_for_what_is_missing(gate):
    replace_helper(gate, "holdgate-broker")
    (gate.folder / "signatures/test.ndb").unlink()
    missing = {name: one for name, one in diagnoses(gate, 1).items() if one["status"] == "missing"}
    assert set(missing) == {"broker", "signatures"} and all(one["fix"] for one in missing.values())
