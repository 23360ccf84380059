"""Kills, failed writes, a full disk and a crowd: nothing acknowledged is lost."""

import itertools
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import IS_SANITIZED
from stores import assert_sound, blob, policy, reviewed_policy, start_with_fault, submit_text

each_fault = pytest.mark.parametrize("fault", ["kill", "fail"])
# A sanitized build is several times slower, so there the sweeps only sample the steps.
STRIDE = 7 if IS_SANITIZED else 1


def sweep(gate, fault, *arguments, stride=STRIDE, code=0):
    """Spoils each I/O step in turn, from the same start. Yields whether the command said done."""
    head = ["--head", assert_sound(gate)["head"]] if gate.store.exists() else []
    saved = {path: shutil.copytree(path, f"{path}.saved")
             for path in (gate.store, gate.folder / "site") if path.exists()}
    for step in itertools.count(1, stride):
        process, mark = start_with_fault(gate, fault, step, *arguments)
        done = gate.finish(process)
        if not mark.exists():
            assert step > 5 and done.returncode == code, done
            return
        print(f"step {step}: {done}")
        assert done.returncode in ([-signal.SIGKILL] if fault == "kill" else [code, 70])
        if gate.store.exists():
            assert_sound(gate, *head)
        yield done.returncode == code
        shutil.rmtree(gate.store, ignore_errors=True)
        for path, copy in saved.items():
            shutil.rmtree(path, ignore_errors=True)
            shutil.copytree(copy, path)


@each_fault
def test_making_a_store(gate, fault):
    # Nearly all of its steps write the schema's pages, in one transaction.
    for _ in sweep(gate, fault, "list", stride=3 * STRIDE):
        assert gate.runs() == []


@each_fault
def test_submit(gate, fault):
    submit_text(gate, "earlier", *policy(gate))
    gate.write("new.txt", "new")
    for is_done in sweep(gate, fault, "submit", *policy(gate), "new.txt"):
        *new, earlier = [run["state"] for run in gate.runs()]
        assert earlier == "manual" and os.listdir(gate.store / "work") == []
        assert new == ["manual"] or (not is_done and new in ([], ["succeeded_unverified"]))


@each_fault
def test_review(gate, fault):
    submit_text(gate, "held", *reviewed_policy(gate))
    for is_done in sweep(gate, fault, "review", "last", "accept", "--reason", "read it"):
        report = gate.json("show", "last")
        found = report["state"], len(report["outcomes"])
        assert found == ("manual", 1) or (not is_done and found == ("succeeded_unverified", 0))


@each_fault
@pytest.mark.parametrize("code, end", [(0, "verified"), (1, "artifact_rejected")])
def test_reverify(gate, fault, code, end):
    gate.write("d/a.txt", "some words")
    gate.write("d/b.txt", "for the oracle, which is not shown a match")
    first = gate.submit(*gate.accepting(), "d")
    if end == "artifact_rejected":
        gate.write("signatures/new.ndb", f"Test.New:0:*:{b'some words'.hex()}\n")
    seen = set()
    for is_done in sweep(gate, fault, "reverify", "last", code=code):
        report = gate.json("show", "last")
        kinds = [each["kind"] for each in report["verifications"] if each["round"] == 2]
        if report["history"] == first["history"]:
            assert (report["state"], kinds, is_done) == ("verified", [], False)
        elif kinds.count("oracle") == 2 or (kinds and end == "artifact_rejected"):
            assert report["state"] == end
        else:
            assert (report["state"], is_done) == ("succeeded_unverified", False)
            accepted = gate.call("review", "last", "accept", "--reason", "x").returncode == 0
            assert accepted == ("verifier" in kinds)
            assert gate.report("reverify", "last")["state"] == end
        assert os.listdir(gate.store / "work") == []
        seen.add(report["state"])
    assert STRIDE > 1 or seen >= {"verified", end}


@each_fault
def test_release(gate, fault):
    gate.write("new/b.txt", "more")
    submit_text(gate, "new", *policy(gate))
    out = gate.write("site/out/old.txt", "old").parent
    for is_done in sweep(gate, fault, "release", "last", "--to", "site/out", "--replace"):
        files = {path.name: path.read_text() for path in out.iterdir()}
        is_there = files == {"a.txt": "new", "b.txt": "more"}
        assert is_there or (not is_done and files == {"old.txt": "old"})
        outcomes = gate.json("show", "last")["outcomes"]
        assert [each["destination"] for each in outcomes[1:]] == [str(out)] * is_there
        assert os.listdir(out.parent) == ["out"]


@each_fault
def test_gc(gate, fault):
    submit_text(gate, "old", *policy(gate, "1ms"))
    submit_text(gate, "kept", *policy(gate))
    for is_done in sweep(gate, fault, "gc"):
        assert not (is_done and blob(gate, "old").exists())
        gate.json("gc")
        assert blob(gate, "kept").exists() and not blob(gate, "old").exists()


FULL_DISK = """
holdgate=$1; shift
try() { "$holdgate" "$@" --quiet; echo "$1 $?"; }
try submit "$@" old.txt
try submit "$@" huge.txt
cat /dev/zero > disk/filler
try submit "$@" new.txt
try release last --to disk/out
try gc
try audit
try submit "$@" new.txt
try release last --to disk/out
try audit
ls -A disk
"""


def test_a_full_disk_refuses_work_and_gc_frees_it(gate):
    (gate.folder / "disk").mkdir()
    gate.wrapper = ["bwrap", "--dev-bind", "/", "/", "--size", str(6 << 20),
                    "--tmpfs", str(gate.folder / "disk")]
    if not shutil.which("bwrap") or subprocess.run([*gate.wrapper, "true"]).returncode != 0:
        pytest.skip("bwrap cannot mount a small tmpfs here")
    gate.wrapper += ["sh", "-c", FULL_DISK, "-"]
    gate.env["HOLDGATE_STORE"] = "disk/store"
    for name, lines in {"old": 500_000, "huge": 2_000_000, "new": 1}.items():
        gate.write(f"{name}.txt", f"{name}\n" * lines)
    done = gate.call(*policy(gate, "1ms"))
    assert done.stdout.splitlines() == [
        "submit 0", "submit 70", "submit 70", "release 70", "gc 0", "audit 0",
        "submit 0", "release 0", "audit 0", "filler", "out", "store"], done.stderr
    assert "No space left" in done.stderr


def test_sixteen_processes_lose_nothing(gate):
    brief, lasting = reviewed_policy(gate, "1ms"), reviewed_policy(gate)
    gate.json("list")

    def work(worker):
        kept = []
        for turn in range(2):
            # The same bytes are garbage to one run and needed by the next.
            name = gate.write(f"{worker}/a.txt", f"turn {turn} of pair {worker // 2}").parent
            gate.submit(*brief, name)
            collector = gate.start("gc")
            kept.append(gate.submit(*lasting, name)["run_id"])
            gate.json("review", kept[-1], "accept", "--reason", "read it")
            collected = gate.finish(collector)
            assert collected.returncode == 0, collected
        assert_sound(gate)
        return kept

    with ThreadPoolExecutor(16) as workers:
        kept = set().union(*workers.map(work, range(16)))
    gate.json("gc")
    report = assert_sound(gate)
    assert (report["attempts"], report["expired"]) == (64, 32)
    assert {run["run_id"] for run in gate.runs("--state", "manual")} == kept
