"""scripts/demo, with and without user namespaces."""

import re
import subprocess

import pytest
from harness import PATIENCE, SOURCE
from hosts import NO_USER_NAMESPACES

OUTCOMES = ["verified", "artifact_rejected: oracle.failed", "artifact_rejected: path.traversal",
            "succeeded_unverified"]


@pytest.mark.parametrize("host, command", [([], "run"), (NO_USER_NAMESPACES, "submit")],
                         ids=["sandboxed", "no user namespaces"])
def test_the_demo_shows_its_four_outcomes(gate, host, command):
    del gate.env["HOLDGATE_SIGNATURES"]
    done = subprocess.run(
        [*host, SOURCE / "scripts/demo"], cwd=gate.prefix.parent, capture_output=True, text=True,
        env=gate.env | {"HOLDGATE_BUILD": gate.prefix.name}, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr

    preface, *steps = done.stdout.split("\n=== ")
    commands = re.findall(r"^\$ holdgate (\w+)", done.stdout, re.M)
    assert commands == [command] * 4 + ["release", "list"]
    for step, outcome in zip(steps, OUTCOMES):
        assert f"\n{outcome}" in step
    assert (SOURCE / "examples/sales-report/dist/report.json").read_text() in steps[0]
    assert len(re.findall(r"\b[0-9a-f]{16}\b", steps[-1])) == 4

    why, fix = preface.splitlines()[:2]
    assert ("user namespaces" in why and f"{gate.program} doctor" in fix) == (command == "submit")
