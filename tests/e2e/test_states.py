"""Every state against every action."""

import json
import os
import shutil
import signal

import pytest
from harness import ACCEPT, MARKER, SOURCE, descendants, wait_for

GOOD = "echo a > a"
VERIFYING = {"outputs": [{"path": "*", "oracles": [ACCEPT]}]}
SLOW = {"outputs": [{"path": "*", "oracles": [{"use": "command",
                                               "with": {"run": ["sh", "-c", "sleep 100"]}}]}]}


def ended(script, *then, **keys):
    def make(gate):
        gate.run(script, *gate.policy(**keys))
        if then:
            gate.json(then[0], "last", *then[1:])
    return make


def draft(gate):
    gate.run(GOOD, "--draft", *gate.policy(**VERIFYING))


def active(script, **keys):
    def make(gate):
        process = gate.start("run", *gate.policy(**keys), "--", "sh", "-c", script)
        wait_for(lambda: "sleep" in descendants(process.pid).values())
        return process
    return make


def cancel_requested(gate):
    """Its supervisor is suspended, and so cannot act on the request."""
    process = active("sleep 100")(gate)
    process.send_signal(signal.SIGSTOP)
    gate.start("cancel", "last")
    wait_for(lambda: gate.runs("--state", "cancel_requested"))
    return process


def unknown(gate):
    process = active("sleep 100")(gate)
    process.kill()
    gate.finish(process)


def cancelled(gate):
    draft(gate)
    gate.json("cancel", "last")


REASON = ["--reason", "x"]
ACTIONS = {
    "approve": ["approve", "last"], "refuse": ["approve", "last", "--refuse", *REASON],
    "start": ["start", "last"], "cancel": ["cancel", "last"], "retry": ["retry", "last"],
    "accept": ["review", "last", "accept", *REASON],
    "reject": ["review", "last", "reject", *REASON],
    "defer": ["review", "last", "defer", *REASON], "reverify": ["reverify", "last"],
    "release": ["release", "last", "--to", "out"], "rollback": ["rollback", "last", *REASON],
}
HELD, REJECTED = "succeeded_unverified", "artifact_rejected"

# How to reach a state, and the state that each action leaves. Every other action is refused.
STATES = {
    "draft": (draft, {"start": "verified", "cancel": "cancelled"}),
    "awaiting_approval": (ended(GOOD, approval="required"),
                          {"approve": "approved", "refuse": "blocked", "cancel": "cancelled"}),
    "approved": (ended(GOOD, "approve", approval="required"),
                 {"start": HELD, "cancel": "cancelled"}),
    "blocked": (ended(GOOD, job={"image": {"path": "absent.tar", "sha256": "0" * 64}}),
                {"retry": "blocked"}),
    "running": (active("sleep 100"), {"cancel": "cancelled"}),
    "artifact_pending": (active(GOOD, **SLOW), {"cancel": "cancelled"}),
    "cancel_requested": (cancel_requested, {"cancel": "cancelled"}),
    "cancelled": (cancelled, {"cancel": "cancelled", "retry": "verified"}),
    "timed_out": (ended("sleep 100", job={"limits": {"wall": "50ms"}}), {"retry": "timed_out"}),
    "killed": (ended("kill -9 $$"), {"retry": "killed"}),
    "failed": (ended("exit 1"), {"retry": "failed"}),
    "partial": (ended(f"{GOOD}; exit 1"), {"retry": "partial"}),
    "unknown": (unknown, {"retry": "running"}),
    REJECTED: (ended(f"echo {MARKER.decode()} > a"), {"retry": REJECTED, "reverify": REJECTED}),
    f"{REJECTED} by a reviewer": (ended(GOOD, "review", "reject", *REASON), {"retry": HELD}),
    HELD: (ended(GOOD), {"accept": "manual", "reject": REJECTED, "defer": HELD, "reverify": HELD,
                         "retry": HELD}),
    "verified": (ended(GOOD, **VERIFYING),
                 {"release": "verified", "reverify": "verified", "rollback": "rolled_back"}),
    "manual": (ended(GOOD, "review", "accept", *REASON),
               {"release": "manual", "reverify": "manual", "rollback": "rolled_back"}),
    "rolled_back": (ended(GOOD, "rollback", *REASON, **VERIFYING), {"rollback": "rolled_back"}),
}


def test_every_state_is_reached():
    """test_schemas.py holds the schema to the program, and the next test each entry to its key."""
    schema = json.loads((SOURCE / "schemas/report.schema.json").read_text())
    assert {name.split()[0] for name in STATES} == set(schema["$defs"]["state"]["enum"])


def check_recovery(report):
    recovery = report["recovery"]
    assert recovery["next_command"].startswith("holdgate ")
    assert isinstance(recovery["retry_is_safe"], bool)
    if report["state"] not in ("verified", "manual"):
        assert recovery["owner"] and recovery["action"] and recovery["evidence"]


@pytest.mark.parametrize("name", STATES)
def test_a_state_allows_only_its_own_actions(gate, name):
    make, allowed = STATES[name]
    supervisor = make(gate)
    before = gate.json("show", "last")
    assert before["state"] == name.split()[0]
    check_recovery(before)

    for action in ACTIONS.keys() - allowed.keys():
        done = gate.call(*ACTIONS[action])
        assert done.returncode not in (0, 70) and before["run_id"] in done.stderr, action
    assert gate.json("show", "last") == before and not os.path.exists(gate.folder / "out")

    if supervisor:
        supervisor.send_signal(signal.SIGCONT)
    else:
        shutil.copytree(gate.store, gate.folder / "saved")
    for action, state in allowed.items():
        process = gate.start(*ACTIONS[action])
        if state == "running":
            wait_for(lambda: gate.runs("--state", "running"))
            gate.json("cancel", "last")
        said = gate.finish(process).stderr
        assert "holdgate:" not in said or "had withdrawn" in said, action
        assert gate.json("show", "last")["state"] == state.replace("running", "cancelled"), action
        if not supervisor:
            shutil.rmtree(gate.store)
            shutil.copytree(gate.folder / "saved", gate.store)
