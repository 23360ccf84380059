"""Retention and the size cap."""

import fcntl
import json
import os
from pathlib import Path

from harness import sha256, wait_for
from jobs import Mock, await_line
from stores import assert_sound, blob, policy, reviewed_policy, submit_text, tamper
from test_job_runtime import write_image


def retention(gate, run_id):
    return gate.json("show", run_id)["artifacts"][0]["retention"]["state"]


def test_expired_bytes_go_and_their_records_stay(gate):
    old = submit_text(gate, "old", *policy(gate, "1ms"))
    shared = submit_text(gate, "shared", *policy(gate, "1ms"))
    kept = submit_text(gate, "shared", *policy(gate))
    gate.write(blob(gate, "orphan"), "orphan")
    head = assert_sound(gate)["head"]

    planned = gate.json("gc", "--dry-run")
    assert assert_sound(gate)["head"] == head and blob(gate, "old").exists()
    done = gate.json("gc")
    for report in (planned, done):
        assert set(report["expired"]) == {f"{old}.1", f"{shared}.1"}
        assert (report["blobs"], report["bytes"]) == (2, len("old" "orphan"))
    assert not blob(gate, "old").exists() and not blob(gate, "orphan").exists()

    assert [retention(gate, run) for run in (old, shared, kept)] == ["expired", "expired", "held"]
    assert assert_sound(gate, "--head", head)["expired"] == 2
    assert len(gate.runs()) == 3 and gate.json("gc")["expired"] == []
    assert "expired" in gate.refusal("release", shared, "--to", "out", code=4)
    gate.json("release", kept, "--to", "out")


def test_an_expired_job_says_so(gate):
    gate.run("echo words; exit 1", *policy(gate, "1ms"))
    gate.json("gc")
    assert "expired" in gate.refusal("logs", "last", code=4)
    assert "expired" in gate.refusal("retry", "last", code=3)
    report = gate.json("show", "last")
    assert "expired" in report["logs"]["stdout"]["problem"]
    assert "expired" in report["recovery"]["action"]


def test_an_expired_run_is_compared_by_file_but_not_read(gate):
    old = submit_text(gate, "old", *policy(gate, "1ms"))
    new = submit_text(gate, "new", *policy(gate))
    gate.json("gc")
    assert "expired" in gate.refusal("cat", old, "a.txt", code=4)
    assert "expired" in gate.call("reverify", old).stderr
    [change] = json.loads(gate.call("diff", "--json", old, new).stdout)["changes"]
    assert change["path"] == "a.txt" and "expired" in change["notes"][0]


def test_the_policy_of_a_later_round_is_kept_and_audited(gate):
    submit_text(gate, "a", *reviewed_policy(gate))
    gate.json("reverify", "last", *policy(gate))
    assert gate.json("gc")["blobs"] == 0
    assert gate.json("reverify", "last")["state"] == "manual"
    blob(gate, (gate.folder / policy(gate)[1]).read_text()).unlink()
    assert len(gate.json("audit", code=1)["faults"]) >= 1


def test_an_expired_run_can_be_rejected_but_not_accepted(gate):
    submit_text(gate, "old", *reviewed_policy(gate, "1ms"))
    gate.json("gc")
    assert "expired" in gate.refusal("review", "last", "accept", "--reason", "old", code=4)
    assert gate.json("review", "last", "reject", "--reason", "old")["state"] == "artifact_rejected"


def test_waiting_and_running_jobs_keep_their_bytes(gate):
    gate.write("in.txt", "input")
    gate.run("exec sleep 600", "--draft", "--input", "in.txt", *policy(gate, "1ms"))
    assert gate.json("gc")["blobs"] == 0
    job = gate.start("start", "last", "--json")
    wait_for(lambda: gate.runs("--state", "running"))
    assert gate.json("gc")["blobs"] == 0
    gate.json("cancel", "last")
    gate.finish(job)
    assert len(gate.json("gc")["expired"]) == 1 and not blob(gate, "input").exists()


def test_a_run_does_not_expire_under_its_release(gate):
    submit_text(gate, "old", *policy(gate, "1ms"))
    (gate.folder / "site").mkdir()
    parent = os.open(gate.folder / "site", os.O_RDONLY)
    fcntl.flock(parent, fcntl.LOCK_EX)
    release = gate.start("release", "last", "--to", "site/out")
    wait_for(lambda: any("->" in line and str(release.pid) in line.split()
                         for line in Path("/proc/locks").read_text().splitlines()))
    assert gate.json("gc")["expired"] == []
    os.close(parent)
    assert gate.finish(release).returncode == 0
    assert len(gate.json("gc")["expired"]) == 1


def test_images_and_downloads_stay_while_a_run_pins_them(gate):
    pinned, spare = (gate.write(f"store/images/{sha256(name)}/file") for name in (b"a", b"b"))
    job = {"image": {"path": "image.tar", "sha256": sha256(b"a")},
           "fetch": [{"url": "https://example.invalid/d.txt", "sha256": sha256(b"download")}]}
    gate.run("true", "--draft", *policy(gate, "1ms", job=job))
    assert_sound(gate)
    download = gate.write(blob(gate, "download"), "download")
    assert gate.json("gc")["images"] == 1
    assert pinned.exists() and download.exists() and not spare.exists()
    gate.json("cancel", "last")
    gate.json("gc")
    assert not pinned.exists() and not download.exists() and os.listdir(gate.store / "work") == []


def test_a_running_job_keeps_its_image_and_download(gate):
    script = "echo ready; read go < $0; read a < /in/d; read b < /etc/edition; echo $a $b > a.txt"
    go = gate.write("signals/empty").with_name("go")
    os.mkfifo(go)
    go.chmod(0o644)
    with Mock() as server:
        job = {"image": write_image(gate), "mounts": [str(go.parent)],
               "fetch": [{"url": server.url, "sha256": sha256(b"hello\n"), "name": "d"}]}
        options = policy(gate, "1ms", job=job)
        # The only record that names them is now due to expire.
        gate.run("true", *options)
        process = await_line(gate.start("run", "--json", *options, "--", "sh", "-c", script, go))
        assert len(server.requests) == 1
    during = gate.json("gc")
    assert (len(during["expired"]), during["images"]) == (1, 0) and blob(gate, "hello\n").exists()
    assert_sound(gate)
    go.write_text("\n")
    assert gate.report_of(process)["artifacts"][0]["sha256"] == sha256(b"hello first\n")
    assert_sound(gate)
    assert gate.json("gc")["images"] == 1 and not blob(gate, "hello\n").exists()


def test_nothing_is_deleted_while_a_record_cannot_be_read(gate):
    submit_text(gate, "kept", *policy(gate))
    tamper(gate, "UPDATE artifacts SET body = '[]'")
    assert "holdgate audit" in gate.refusal("gc", code=70)
    assert blob(gate, "kept").exists()


def test_the_cap_refuses_before_anything_is_recorded(gate):
    for name in "ab":
        gate.write(f"{name}.txt", f"{name} line\n" * 100_000)
    assert gate.json("gc", "--max-size", "1MiB")["max_bytes"] == 1 << 20
    for _ in range(2):
        gate.submit(*policy(gate, "1ms"), "a.txt")
    before = assert_sound(gate)
    assert "its cap is 1" in gate.refusal("submit", *policy(gate), "b.txt", code=70)
    gate.refusal("run", "--input", "b.txt", "--", "true", code=70)
    assert assert_sound(gate) == before

    gate.json("gc")
    gate.submit(*policy(gate), "b.txt")
    gate.refusal("submit", *policy(gate), "a.txt", code=70)
    gate.json("gc", "--max-size", "none")
    gate.submit(*policy(gate), "a.txt")
    for wrong in (["0"], ["lots"], ["1GiB", "--dry-run"]):
        gate.refusal("gc", "--max-size", *wrong)
