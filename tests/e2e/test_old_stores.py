"""A store written by any release opens whole. See old_stores/write."""

import json
import subprocess
from pathlib import Path

import pytest
from stores import assert_sound, ledger, policy, submit_text
from test_durability import each_fault, sweep

ARCHIVES = sorted(Path(__file__).with_name("old_stores").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def said(request, gate):
    """Unpacks an old store, and gives what its own version said of it."""
    subprocess.run(["tar", "--no-same-owner", "-xf", request.param], cwd=gate.folder, check=True)
    return json.loads((gate.folder / "said.json").read_text())


def narrowed(new, old):
    """`new` without the fields that were added since `old`."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: narrowed(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


def test_the_current_format_has_a_store(gate):
    gate.runs()
    with ledger(gate) as db:
        [version] = db.execute("PRAGMA user_version").fetchone()
    assert f"format-{version}.tar.xz" in [path.name for path in ARCHIVES]


def test_every_run_reads_as_it_did(gate, said):
    assert [run["run_id"] for run in gate.runs()] == [old["run_id"] for old in said["reports"]]
    for old in said["reports"]:
        del old["recovery"]  # advice, which may get better
        assert narrowed(gate.json("show", old["run_id"], "--all"), old) == old
    assert narrowed(assert_sound(gate), said["audit"]) == said["audit"]


def test_work_goes_on_in_it(gate, said):
    [held] = [run["run_id"] for run in gate.runs("--label", "case=held")]
    [job] = [run["run_id"] for run in gate.runs("--label", "case=job")]
    assert gate.json("gc")["blobs"] == 0
    assert gate.call("logs", job).stdout == "words\n"
    assert gate.report("reverify", held)["state"] == "succeeded_unverified"
    gate.json("review", held, "accept", "--reason", "at last")
    gate.json("release", held, "--to", "out")
    assert (gate.folder / "out/a.txt").read_text() == "waiting"
    submit_text(gate, "new", *policy(gate))
    assert_sound(gate, "--head", said["audit"]["head"])


def format_of(gate):
    with ledger(gate) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_an_audit_reads_it_without_upgrading_it(gate, said):
    before = format_of(gate)
    assert narrowed(assert_sound(gate), said["audit"]) == said["audit"]
    assert format_of(gate) == before


@pytest.mark.parametrize("said", ARCHIVES[:1], indirect=True, ids=["format-1"])
@each_fault
def test_an_upgrade_survives_a_fault_at_each_step(gate, said, fault):
    for _ in sweep(gate, fault, "list"):
        assert len(gate.runs()) == len(said["reports"]) and format_of(gate) > 1
        assert_sound(gate, "--head", said["audit"]["head"])


@pytest.mark.parametrize("said", ARCHIVES[:1], indirect=True, ids=["format-1"])
def test_it_is_not_upgraded_under_an_older_holdgate(gate, said):
    with ledger(gate) as older:
        older.execute("SELECT count(*) FROM runs").fetchall()
        assert "an older Holdgate is using it" in gate.refusal("list", code=70)
    assert format_of(gate) == 1
    assert gate.runs()
